//! The step that restores a recovery point's tables into other databases.

use super::report::{Outcome, Payload, Reason, Report, Survey};
use super::sites::{choose, keeper_and_doubt};
use super::step::RestoreOrder;
use crate::api::Time;
use crate::api::plan::{Plan, PlannedTable};
use crate::api::replication_state::{Finding, ReplicationState};
use crate::api::restore::{RestoreRequestSpec, Restored};
use crate::digest::digest;
use crate::fault::{Kind, Result, invalid};
use crate::recovery::restore::{Destination, Naming, Restore, Selection, Ticket, forget};
use crate::replication::cycle::locking::{Holder, interruptible};
use crate::replication::dump::Manifest;
use crate::replication::history::Point;
use crate::replication::inventory::Class;
use crate::replication::pair::progress::Progress;
use crate::replication::policy::Policy;
use crate::site::findings::findings;
use crate::site::record::Role;
use crate::site::{Site, SiteOpener};

pub async fn run(
    policy: &Policy,
    (order, asked_at): (&RestoreOrder, jiff::Timestamp),
    sites: &dyn SiteOpener,
    holder: Holder<'_>,
    progress: &Progress,
) -> Result<Report> {
    let (spec, stop) = (&order.spec, holder.stop);
    let naming = match (&spec.into, &spec.suffix) {
        (Some(into), None) => Naming::Into(into),
        (None, Some(suffix)) if !suffix.is_empty() => Naming::Suffix(suffix),
        _ => return Err(invalid("--into", "give this or --suffix, and not both")),
    };
    if !policy.copies_files {
        return Err(invalid("spec.files.mode", "with None, Requeen keeps no files, so it can restore none"));
    }
    let asked = digest(serde_json::json!(RestoreRequestSpec { pod: None, ..spec.clone() }).to_string());
    let id = &order.name.as_ref().map_or(asked.clone(), |name| format!("request-{}", digest(name)));
    if let Some(earlier) = interruptible(stop, earlier_run(policy, order, sites, id)).await? {
        return match earlier.order == asked {
            true => Ok(report(earlier, Vec::new())),
            false => {
                Err(invalid("metadata.name", "a request of this name has restored something else; use a new name"))
            }
        };
    }
    let prepare = async {
        let (home, history, doubt) = keeper_and_doubt(policy, sites).await?;
        let target = choose(policy, sites, Some(spec.site.as_deref().unwrap_or(home.name())), Role::Standby).await?;
        let ticket = Ticket::find(&target, id).await?.filter(|ticket| ticket.order == asked);
        let point = match &ticket {
            Some(ticket) => history.exactly(ticket.point).ok_or_else(|| {
                Kind::Invalid.because(format!(
                    "the recovery point {} has expired since this restore began; choose another, and another database",
                    ticket.point
                ))
            })?,
            None => history.named("--as-of", &spec.as_of, asked_at)?,
        };
        let is_named =
            spec.as_of.parse().is_ok_and(|time: jiff::Timestamp| time.as_second() == point.complete_as_of.as_second());
        if let Some(fault) = doubt.filter(|_| ticket.is_none() && !is_named && history.points.last() == Some(point)) {
            return Err(Kind::Unavailable.because(format!(
        "{}, and it may have a later recovery point; try again, or give --as-of {} for the last one that site {} keeps",
        fault.parts().0, point.complete_as_of, home.name()
    )));
        }
        let (source, target) = futures::try_join!(Site::connect(home), Site::connect(target))?;
        let names = Vec::from_iter(spec.tables.iter().flatten().map(|name| name.to_lowercase()));
        let selection = Selection::new(source.domain(), point.open_members(&source.home).await?, &names, naming);
        let mut selection =
            selection.map_err(|fault| fault.within(format_args!("the recovery point {}", point.complete_as_of)))?;
        let destination = Destination::new(policy, &source, &target, (id, &selection))?;
        let restore =
            Restore { policy, source: &source, point, selection: &selection, destination: &destination, progress };
        let broken = restore.broken_at_the_time().await?;
        selection.objects.retain(|(entry, _)| !broken.contains(&entry.label()));
        Ok((source, point.clone(), selection, destination, ticket))
    };
    let (source, point, selection, destination, earlier) = &interruptible(stop, prepare).await?;
    let restore = Restore { policy, source, point, selection, destination, progress };
    let ticket = earlier.clone().unwrap_or_else(|| new_ticket(asked, point, selection, destination));
    if earlier.is_none() {
        interruptible(stop, destination.check_free(policy, &source.home, selection)).await?;
    }
    if earlier.is_none() || order.dry_run {
        let manifest = interruptible(stop, restore.rehearse()).await?;
        if order.dry_run {
            return Ok(rehearsed(ticket, &manifest));
        }
        destination.home.make_private().await?;
        ticket.save(&destination.home, id).await?;
    }
    destination.create_databases(selection).await?;
    let warnings = restore.run(holder).await?;
    if let Some(Finding { name, reason }) = interruptible(stop, restore.reconcile()).await?.first() {
        return Err(Kind::NotReady
            .because(format!("{name} has changed since it was restored: {reason}; restore into another database")));
    }
    let ticket = Ticket { is_done: true, ..ticket };
    match order.name {
        Some(_) => ticket.save(&destination.home, id).await?,
        None => Ticket::delete(&destination.home, id).await?,
    }
    forget(&source.home, &destination.home, id).await?;
    Ok(report(ticket, warnings))
}

/// The roles may have changed since a request ran, so both sites are asked. One that is down cannot tell.
async fn earlier_run(
    policy: &Policy,
    order: &RestoreOrder,
    sites: &dyn SiteOpener,
    id: &str,
) -> Result<Option<Ticket>> {
    let asked = policy
        .sites
        .iter()
        .filter(|_| order.name.is_some())
        .map(async |site| Ticket::find(&sites.open(site)?, id).await);
    Ok(futures::future::join_all(asked).await.into_iter().flatten().flatten().find(|ticket| ticket.is_done))
}

fn new_ticket(order: String, point: &Point, selection: &Selection, destination: &Destination) -> Ticket {
    let unprotected = selection.objects.iter().filter_map(|(entry, _)| {
        let (all, database) = (point.unprotected.as_ref()?, Class::Database.label(entry.name.split('.').next()?));
        let named = all.objects.iter().find(|it| it.name == entry.label() || it.name == database);
        let reason = named
            .map(|it| it.reason.as_str())
            .or(all.may_include(&entry.label()).then_some("it may be among those that were only counted"))?;
        Some(Finding {
            name: entry.label(),
            reason: format!("it may be older than the recovery point, since {reason}"),
        })
    });
    let is_absent = |it: &&Finding| {
        selection.is_whole
            && selection.objects.iter().all(|(entry, _)| entry.label() != it.name)
            && !selection.has_database(&it.name)
    };
    let absent = point.unprotected.iter().flat_map(|all| &all.objects).filter(is_absent).cloned();
    let restored = Restored {
        complete_as_of: Some(Time(point.complete_as_of)),
        site: destination.home.name().to_owned(),
        databases: selection.databases.values().cloned().collect(),
        objects: selection.objects.len() as u64,
    };
    Ticket {
        order,
        point: point.complete_as_of,
        restored,
        unprotected: unprotected.chain(absent).collect(),
        is_done: false,
    }
}

fn told(verb: &str, Ticket { restored, point, .. }: &Ticket) -> String {
    let into = crate::replication::census::some_names(&restored.databases);
    format!("{verb} {} object(s) as of {point:.0} into {into} at site {}", restored.objects, restored.site)
}

fn judged(message: String, unprotected: Vec<Finding>) -> Report {
    let state = ReplicationState { unprotected: findings(unprotected), ..Default::default() };
    let report = match state.unprotected.as_ref().and_then(|all| all.summary()) {
        Some(summary) => {
            Report::new(Outcome::Incomplete, Reason::Unprotected, format!("{message}, but at that time {summary}"))
        }
        None => Report::new(Outcome::Done, Reason::Succeeded, message),
    };
    Report { state, ..report }
}

fn report(ticket: Ticket, warnings: Vec<Finding>) -> Report {
    let mut report = judged(told("restored", &ticket), ticket.unprotected).with(Payload::Restored(ticket.restored));
    report.state.warnings.extend(warnings.iter().take(3).map(|it| format!("{}: {}", it.name, it.reason)));
    report
}

fn rehearsed(ticket: Ticket, manifest: &Manifest) -> Report {
    let tables = manifest.objects.iter().map(|it| PlannedTable {
        name: it.label(),
        action: "create".into(),
        changes: it.changes,
    });
    let plan = Some(Plan { changes: manifest.changes, tables: tables.collect() });
    judged(told("would restore", &ticket), ticket.unprotected)
        .with(Payload::Survey(Survey { checks: Vec::new(), plan }))
}
