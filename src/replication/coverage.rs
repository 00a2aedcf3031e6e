//! Finds the primary's databases that no policy with this `replicationDir` protects.

use super::census::DEFAULT_DATABASE;
use super::pair::Pair;
use crate::api::coverage::Uncovered;
use crate::catalog::{CONNECTIONS, Domain, is_system_database};
use crate::clock;
use crate::digest::digest;
use crate::fault::Result;

use crate::site::record::Coverage;
use crate::tasks::each;
use jiff::SignedDuration;
use std::collections::BTreeSet;

const NAMES_SHOWN: usize = 20;
/// Otherwise each of a site's policies would read the records of all the others in every cycle.
const RECORDS_TRUSTED_FOR: SignedDuration = SignedDuration::from_hours(1);
/// A deleted policy leaves its records. One that runs every week has moved its recovery point by then.
const ABANDONED_AFTER: SignedDuration = SignedDuration::from_hours(8 * 24);

/// Gives `earlier` if the primary cannot be asked, since credentials may reach only the policy's own directory.
pub async fn find(pair: &Pair, members: &[String], earlier: Option<&Coverage>) -> Option<Coverage> {
    let found = look(pair, members, earlier).await;
    found
        .inspect_err(|fault| tracing::debug!("cannot tell which databases have no policy: {fault}"))
        .ok()
        .or(earlier.cloned())
}

async fn look(pair: &Pair, members: &[String], earlier: Option<&Coverage>) -> Result<Coverage> {
    let primary = &pair.primary;
    let (home, domain, now) = (&primary.home, primary.domain(), clock::now());
    let members: BTreeSet<_> = members.iter().map(|member| domain.database(member)).collect();
    let mut others = BTreeSet::from_iter(primary.catalog.database_names().await?);
    others.retain(|name| !members.contains(name.as_str()) && !is_system_database(name));
    if others.contains(DEFAULT_DATABASE) && primary.catalog.table_names(DEFAULT_DATABASE).await?.is_empty() {
        others.remove(DEFAULT_DATABASE);
    }
    let top = &home.config.replication_dir.uri;
    let directories = if others.is_empty() { Vec::new() } else { home.storage.at(top)?.subdirectories(top).await? };
    let with_directory = &others & &BTreeSet::from_iter(directories);
    let digest = digest(Vec::from_iter(with_directory.iter().map(String::as_str)).join(" "));
    let is_recent =
        |earlier: &&Coverage| earlier.digest == digest && now.duration_since(earlier.checked) < RECORDS_TRUSTED_FOR;
    let (recordless, checked) = match earlier.filter(is_recent) {
        Some(earlier) => (earlier.recordless.clone(), earlier.checked),
        None => {
            let missing = each(CONNECTIONS, &with_directory, async |name| {
                Ok((!has_policy(pair, name).await).then(|| name.clone()))
            });
            (missing.await?.into_iter().flatten().collect(), now)
        }
    };
    let is_excluded = |name: &String| domain.estate().is_some_and(|estate| estate.excludes(name));
    let mut names =
        Vec::from_iter(others.into_iter().filter(|name| !with_directory.contains(name) || recordless.contains(name)));
    names.sort_by_key(is_excluded);
    let (count, excluded) = (names.len() as u64, names.iter().filter(|name| is_excluded(name)).count() as u64);
    names.truncate(NAMES_SHOWN);
    Ok(Coverage { uncovered: Uncovered { count, excluded, names }, digest, checked, recordless })
}

/// A record that is closed to this user, or of a newer release, is taken for a live policy's.
async fn has_policy(pair: &Pair, database: &str) -> bool {
    let Ok(own) = pair.primary.home.beside(Domain::of(database)).read_record().await else { return true };
    let Some(own) = own else { return false };
    let domain = own.group.as_deref().map_or_else(|| Domain::of(database), Domain::of_group);
    let [here, there] = [&pair.primary, &pair.standby].map(|site| site.home.beside(domain.clone()));
    let (Ok(Some(here)), Ok(Some(there))) = futures::join!(here.read_record(), there.read_record()) else {
        return true;
    };
    let latest = here.position.complete_as_of.max(there.position.complete_as_of);
    here.pair_id != there.pair_id || latest.is_none_or(|time| clock::now().duration_since(time) < ABANDONED_AFTER)
}
