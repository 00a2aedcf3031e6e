//! Finds the one site that a step is for.

use crate::fault::{Fault, Kind, Result, invalid};
use crate::replication::history::{self, History};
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

/// Opens the site that keeps the history. A standby's own record vouches for it, so the primary is not called.
///
/// The site that was promoted serves until its standby has a recovery point.
pub async fn keeper(policy: &Policy, sites: &dyn SiteOpener) -> Result<(Home, History)> {
    keeper_and_doubt(policy, sites).await.map(|(home, history, _)| (home, history))
}

/// Also gives why the other site could not be asked, if that may have later points.
pub async fn keeper_and_doubt(policy: &Policy, sites: &dyn SiteOpener) -> Result<(Home, History, Option<Fault>)> {
    let mut order = policy.sites.each_ref();
    order.sort_by_key(|site| site.name == policy.initial_primary);
    let (mut found, mut trouble) = (Vec::new(), None);
    for config in order {
        let read = async {
            let home = sites.open(config)?;
            let (record, history) = futures::try_join!(home.read_record(), history::open(&home))?;
            Result::Ok(record.filter(|_| !history.points.is_empty()).map(|record| (home, record, history)))
        };
        match read.await {
            Ok(Some((home, record, history))) => {
                record.check_ungrouped()?;

                if record.role == Role::Standby {
                    return Ok((home, history, None));
                }
                found.push((record.epoch, home, history));
            }
            Ok(None) => {}
            Err(fault) => trouble = trouble.or(Some(fault)),
        }
    }
    match found.into_iter().max_by_key(|(epoch, ..)| *epoch) {
        Some((_, home, history)) => Ok((home, history, trouble)),
        None => Err(trouble.unwrap_or_else(|| Kind::NotReady.because("no recovery point is kept yet; run a cycle"))),
    }
}
