//! Keeps lists of findings short enough for a site record and for status.

use crate::api::replication_state::{Finding, Findings};

/// The rest are only counted. The dump's directory has them all.
const FINDINGS_SHOWN: usize = 50;

pub fn findings(objects: Vec<Finding>) -> Option<Findings> {
    let mut all = Findings { count: objects.len() as u64, objects };
    all.truncate(FINDINGS_SHOWN);
    (all.count > 0).then_some(all)
}

/// Where both name an object, the later reason counts.
pub fn joined(earlier: Option<Findings>, later: Option<Findings>) -> Option<Findings> {
    let (Some(earlier), Some(mut all)) = (&earlier, later.clone()) else { return earlier.or(later) };
    let rest: Vec<_> =
        earlier.objects.iter().filter(|old| all.objects.iter().all(|new| new.name != old.name)).collect();
    all.count += earlier.count - (earlier.objects.len() - rest.len()) as u64;
    all.objects.extend(rest.into_iter().cloned());
    all.truncate(FINDINGS_SHOWN);
    Some(all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::replication_state::OPEN_WRITER;

    #[test]
    fn what_stops_a_failover_is_shown_behind_any_number_of_open_writers() {
        let open: Vec<_> = (0..60).map(|n| Finding { name: format!("t{n}"), reason: OPEN_WRITER.into() }).collect();
        let broken = vec![Finding { name: "orders".into(), reason: "it is broken".into() }];
        for all in [findings([&open[..], &broken].concat()), joined(findings(broken), findings(open))] {
            let all = all.unwrap();
            assert_eq!(all.objects.len(), FINDINGS_SHOWN);
            assert_eq!(all.lasting().unwrap(), "61 object(s) are unprotected, such as orders: it is broken");
        }
    }
}
