//! Keeps lists of findings short enough for a site record and for status.

use crate::api::replication_state::{Finding, Findings};

/// The rest are only counted. The dump's directory has them all.
const FINDINGS_SHOWN: usize = 50;

pub fn findings(mut objects: Vec<Finding>) -> Option<Findings> {
    let count = objects.len() as u64;
    objects.truncate(FINDINGS_SHOWN);
    (count > 0).then_some(Findings { count, objects })
}

/// Where both name an object, the later reason counts.
pub fn joined(earlier: Option<Findings>, later: Option<Findings>) -> Option<Findings> {
    let (Some(earlier), Some(mut all)) = (&earlier, later.clone()) else { return earlier.or(later) };
    let rest: Vec<_> =
        earlier.objects.iter().filter(|old| all.objects.iter().all(|new| new.name != old.name)).collect();
    all.count += earlier.count - (earlier.objects.len() - rest.len()) as u64;
    all.objects.extend(rest.into_iter().take(FINDINGS_SHOWN - all.objects.len()).cloned());
    Some(all)
}
