//! When a policy's recovery point is too old.

use super::conditions::{READY, find};
use super::policy::{ReplicationPolicySpec, SHORTEST_PACED_INTERVAL};
use super::policy_status::PolicyStatus;
use super::schedule::{Schedule, is_continuous};
use jiff::Timestamp;
use std::time::Duration;

/// What a cycle gets, from the moment that it is due, where no objective is set.
const GRACE: Duration = Duration::from_secs(3600);

pub fn check(spec: &ReplicationPolicySpec) -> Result<(), String> {
    objective(spec).map(drop)
}

fn objective(spec: &ReplicationPolicySpec) -> Result<Option<Duration>, String> {
    let given = spec.recovery_point_objective.as_ref().map(|text| text.parse()).transpose();
    given.map_err(|problem| format!("spec.recoveryPointObjective: {problem}"))
}

/// `None` for a policy that has a recovery point, runs only on request and sets no objective.
pub fn deadline(spec: &ReplicationPolicySpec, status: &PolicyStatus, created: Timestamp) -> Option<Timestamp> {
    let objective = objective(spec).unwrap_or_default();
    let Some(point) = status.state.complete_as_of.as_ref().map(|time| time.0) else {
        // A new policy has none, nor has one just after a failover. Either has been unready since.
        let since = find(&status.conditions, READY).map_or(created, |ready| ready.last_transition_time.0);
        return since.checked_add(objective.unwrap_or(GRACE)).ok();
    };
    if let Some(objective) = objective {
        return point.checked_add(objective).ok();
    }
    let due = match Schedule::of(spec) {
        Ok(Some(schedule)) => schedule.next_after(point)?,
        Ok(None) if !is_continuous(spec) => return None,
        // A schedule that cannot be read starts no cycle, which must not silence the alert.
        _ => {
            let given = spec.scan_interval.as_ref().and_then(|text| text.parse().ok());
            let paced = || status.state.following?.scan_interval_seconds.map(Duration::from_secs);
            point.checked_add(given.or_else(paced).unwrap_or(SHORTEST_PACED_INTERVAL)).ok()?
        }
    };
    due.checked_add(GRACE).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::units::DurationText;
    use serde_json::{Value, from_value, json};

    fn deadline_of(schedule: Option<&str>, objective: Option<&str>, status: &Value) -> Option<String> {
        let spec = ReplicationPolicySpec {
            schedule: schedule.map(Into::into),
            recovery_point_objective: objective.map(|text| DurationText(text.into())),
            scan_interval: Some(DurationText("2h".into())),
            ..Default::default()
        };
        let created = "2026-01-01T00:00:00Z".parse().unwrap();
        deadline(&spec, &from_value(status.clone()).unwrap(), created).map(|time| time.strftime("%d %H:%M").to_string())
    }

    #[test]
    fn the_deadline_follows_the_objective_or_else_the_schedule() {
        let status = json!({"completeAsOf": "2026-01-05T03:00:10Z"});
        for (schedule, objective, expected) in [
            (Some("0 3 * * *"), None, Some("06 04:00")),
            (Some("0 3 * * *"), Some("15m"), Some("05 03:15")),
            (Some("continuous"), None, Some("05 06:00")),
            (Some("nonsense"), None, Some("05 06:00")),
            (None, None, None),
            (None, Some("24h"), Some("06 03:00")),
        ] {
            assert_eq!(deadline_of(schedule, objective, &status).as_deref(), expected, "{schedule:?} {objective:?}");
        }
    }

    #[test]
    fn a_policy_without_a_recovery_point_has_a_deadline_too() {
        assert_eq!(deadline_of(None, None, &json!({})).as_deref(), Some("01 01:00"));
        let ready = json!({"type": "Ready", "status": "False", "reason": "", "message": "",
            "lastTransitionTime": "2026-01-09T12:00:00Z"});
        let failed_over = json!({"conditions": [ready]});
        assert_eq!(deadline_of(Some("0 3 * * *"), Some("10m"), &failed_over).as_deref(), Some("09 12:10"));
    }
}
