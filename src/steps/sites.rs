//! Finds the one site that a step is for.

use crate::fault::{Kind, Result, invalid};
use crate::replication::policy::Policy;
use crate::site::Home;
use crate::site::SiteOpener;
use crate::site::record::Role;

/// Opens the named site, or else the one in this role by the record with the highest epoch that can be read.
pub async fn choose(policy: &Policy, sites: &dyn SiteOpener, name: Option<&str>, role: Role) -> Result<Home> {
    let [first, second] = &policy.sites;
    let name = match name {
        Some(name) => name.to_owned(),
        None => {
            let read = async |site| sites.open(site)?.read_record().await;
            let answers: [_; 2] = futures::join!(read(first), read(second)).into();
            let deciding = answers.iter().flatten().flatten().max_by_key(|record| record.epoch);
            let primary = match (deciding, answers.iter().find_map(|answer| answer.as_ref().err())) {
                (Some(record), _) => record.sides().0,
                (None, None) => &policy.initial_primary,
                (None, Some(fault)) if fault.kind == Kind::Invalid => return Err(fault.clone()),
                (None, Some(fault)) => return Err(fault.clone().within("cannot tell which site is the primary")),
            };
            if (first.name == primary) == (role == Role::Primary) { first } else { second }.name.clone()
        }
    };
    let unknown =
        || invalid("--site", format_args!("the policy has no such site; use {} or {}", first.name, second.name));
    sites.open(policy.sites.iter().find(|site| site.name == name).ok_or_else(unknown)?)
}
