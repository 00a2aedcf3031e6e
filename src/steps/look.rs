//! The steps that change nothing: `plan`, `verify` and `status`.

use crate::replication::preflight::question::Question;
use crate::replication::{coverage, grants};

use super::Progress;
use super::report::{Outcome, Payload, Reason, Report, Survey};
use crate::api::plan::{Check, CheckResult};
use crate::api::progress::ProgressStage;
use crate::api::replication_state::{Finding, PolicyPhase, ReplicationState};
use crate::fault::Result;
use crate::replication::cycle::damage;
use crate::replication::pair::{Pair, Pairing, homes};
use crate::replication::policy::Policy;
use crate::replication::scan::ScanRequest;
use crate::replication::scan::{Purpose, Scan, scan};
use crate::replication::{preflight, status};
use crate::site::Home;
use crate::site::SiteOpener;
use crate::site::findings::{findings, joined};

struct Comparison {
    scan: Scan,
    /// It has what this scan found unprotected, and the approval that a cycle would wait for.
    state: ReplicationState,
    /// These objects' bookkeeping is damaged.
    doubts: Vec<Finding>,
    /// It tells how the sites' grants differ, if they do.
    grants: Option<Check>,
}

async fn compare(policy: &Policy, homes: [Home; 2], progress: &Progress, purpose: Purpose<'_>) -> Result<Comparison> {
    let (pair, approval) = Pair::connect(policy, homes, Pairing::Look, progress).await?;
    let position = pair.record.as_ref().map(|record| record.position.clone()).unwrap_or_default();
    let scan = scan(&pair, &position, purpose, ScanRequest::thorough()).await?;
    // Until a dump is loaded, its files look like someone else's.
    let for_load =
        || scan.question(&pair, &position).map(|question| question.approval).filter(|_| position.pending.is_none());
    let roster = scan.roster();
    let gap = grants::compare(&pair, &roster.members).await?;
    let state = ReplicationState {
        primary: Some(pair.primary.name().to_owned()),
        standby: Some(pair.standby.name().to_owned()),
        unprotected: findings(scan.unprotected()),
        approval: approval.or_else(for_load).or(roster.takeover.clone()),
        size: Some(scan.size()),
        uncovered: coverage::find(&pair, &roster.members, None).await.map(|coverage| coverage.uncovered),
        missing_grants: gap.as_ref().ok().map(|gap| gap.missing.len() as u64),
        ..pair.record.as_ref().map(status::state).unwrap_or_default()
    };
    let (doubts, grants) = (damage::doubts(&pair.standby.home, &position).await?, grants_check(&pair, gap));
    Ok(Comparison { scan, state, doubts, grants })
}

fn grants_check(pair: &Pair, gap: Result<grants::Gap>) -> Option<Check> {
    let question = Question { site: pair.standby.name(), check: "grants" };
    let gap =
        match gap {
            Ok(gap) => gap,
            Err(fault) => {
                return Some(question.warning(
                    format!("they cannot be compared: {fault}"),
                    "let Requeen's user list privileges and roles",
                ));
            }
        };
    let tell =
        |rights: &[_], what: &str| Some(format!("{} grant(s) {what}, such as {}", rights.len(), rights.first()?));
    let told = [tell(&gap.missing, "of the primary's are missing"), tell(&gap.extra, "are only here")];
    let remedy = match (gap.missing.is_empty(), pair.policy.copies_grants) {
        (true, _) => "revoke any that should not be there, since Requeen revokes only what it has granted",
        (false, true) => "run a cycle, which grants them",
        (false, false) => "set spec.grants to Copy, or grant them by other means",
    };
    let detail = Vec::from_iter(told.into_iter().flatten()).join(", and ");
    (!detail.is_empty()).then(|| question.warning(detail, remedy))
}

fn failure(checks: &[Check]) -> Option<Report> {
    let mut failed = checks.iter().filter(|check| check.result == CheckResult::Failed);
    let Check { site, check, detail, .. } = failed.next()?;
    let more = Some(failed.count()).filter(|more| *more > 0).map(|more| format!("; and {more} more check(s) failed"));
    let message = format!("site {site}: {check}: {detail}{}", more.unwrap_or_default());
    Some(Report::new(Outcome::Failed, Reason::SiteUnavailable, message))
}

pub async fn plan(policy: &Policy, sites: &dyn SiteOpener, progress: &Progress) -> Result<Report> {
    let homes = homes(policy, sites)?;
    progress.begin(ProgressStage::Connecting, 0, 0, 0);
    let mut checks = preflight::checks(policy, &homes).await;
    if let Some(failure) = failure(&checks) {
        return Ok(failure.with(Payload::checks(checks)));
    }
    let unplanned = |fault| (Report::from(fault), None);
    let (report, plan) = compare(policy, homes, progress, Purpose::Plan).await.map_or_else(
        unplanned,
        |Comparison { scan, state, doubts, grants }| {
            checks.extend(grants);
            doubts.iter().for_each(|doubt| tracing::warn!("{}: {}", doubt.name, doubt.reason));
            let plan = scan.plan();
            let mut report = Report::of_state(state, format!("a cycle would change {} table(s)", plan.tables.len()));
            if report.outcome == Outcome::Done && plan != Default::default() {
                report.phase = PolicyPhase::Pending;
            }
            // The checks tell how the settings are now.
            report.state.warnings.clone_from(&scan.roster().warnings);
            (report, Some(plan))
        },
    );
    Ok(report.with(Payload::Survey(Survey { checks, plan })))
}

pub async fn verify(policy: &Policy, sites: &dyn SiteOpener, progress: &Progress, checksum: bool) -> Result<Report> {
    let Comparison { scan, state, mut doubts, grants } =
        compare(policy, homes(policy, sites)?, progress, Purpose::Verify { checksum }).await?;
    let mut state = ReplicationState { approval: None, ..state };
    let told = grants
        .map(|Check { site, detail, remedy, .. }| format!("site {site}: {detail}; {}", remedy.unwrap_or_default()));
    match told {
        Some(reason) if policy.copies_grants && state.missing_grants != Some(0) => {
            doubts.push(Finding { name: grants::GRANTS.into(), reason })
        }
        told => state.warnings.extend(told),
    }
    let Some(differences) = joined(findings(scan.differences()), findings(doubts)) else {
        let how = match (policy.copies_files, checksum) {
            (false, _) => "by their definitions",
            (true, false) => "by their definitions and the versions of their files",
            (true, true) => "byte for byte",
        };
        return Ok(Report::of_state(state, format!("the sites are equal, {how}")));
    };
    let report = Report::new(Outcome::Incomplete, Reason::Differs, format!("{} object(s) differ", differences.count));
    Ok(Report { state, payload: Payload::Differences(differences), ..report })
}

pub async fn status(policy: &Policy, sites: &dyn SiteOpener) -> Result<Report> {
    let (state, checks) = status::read(policy, sites).await;
    let Some(state) = state else {
        let silent = || Report::new(Outcome::Failed, Reason::SiteUnavailable, "neither site answers");
        return Ok(failure(&checks).unwrap_or_else(silent).with(Payload::checks(checks)));
    };
    let message = match (&state.complete_as_of, &state.standby) {
        (Some(time), Some(standby)) => format!("site {standby} is complete as of {:.0}", time.0),
        _ => "no recovery point is known".into(),
    };
    // It answers a question, so what it finds is no failure of its own.
    let report = Report::of_state(state, message);
    Ok(Report { outcome: Outcome::Done, payload: Payload::checks(checks), ..report })
}
