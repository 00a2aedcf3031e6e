//! Goes back to a random recovery point, and compares its rows with what the primary had while it was read.

use super::Verdict;
use super::rules::{self, RESTORED};
use super::settings::chance;
use super::stage::{Stage, Weather};
use super::world::World;
use crate::api::history::PointRow;
use crate::api::replication_state::Findings;
use crate::site::record::Role;
use crate::steps::step::Action;
use crate::testing::reader::Row;
use crate::testing::site::Site;
use crate::testing::sites::{self, Told};
use serde_json::json;
use std::collections::BTreeSet;

async fn fair(stage: &Stage, action: Action) -> Verdict<Told> {
    Ok(stage.run(action, Weather::Fair).await?.ok_or("a worker died with no fault")?)
}

async fn history(stage: &Stage) -> Verdict<Told> {
    fair(stage, Action::History { release: None }).await
}

async fn any_point(stage: &Stage) -> Verdict<Option<PointRow>> {
    let points: Vec<PointRow> =
        serde_json::from_value(history(stage).await?.json["recoveryPoints"].clone()).unwrap_or_default();
    Ok(stage.world().rng.choice(points))
}

pub async fn check_all_are_offered(stage: &Stage) -> Verdict {
    let told = history(stage).await?;
    let world = stage.world();
    let warning = told.json["warnings"][0].as_str().unwrap_or_default();
    let last = warning.split([' ', ',']).find_map(|word| word.parse::<jiff::Timestamp>().ok());
    let is_excused = |point| Some(point) < world.last_break || world.doubtful_points.contains(&point);
    // An old primary keeps in place what a table only borrowed, so that is in no trash to be carried.
    let primary = &world.sites[world.primary];
    let lacked = warning.split(' ').find_map(|word| word.strip_prefix(&world.standby().root())?.rsplit_once('/'));
    let is_borrowed = lacked.is_some_and(|(directory, name)| {
        ["-data", "-source"].iter().any(|end| directory.ends_with(end))
            && primary.bucket.files(&(primary.root() + directory)).contains_key(name)
    });
    if told.code == 0 && (is_borrowed || last.is_none_or(is_excused)) {
        Ok(())
    } else {
        Err(format!("{}, and {warning}", told.message()))
    }
}

pub async fn restore(stage: &Stage) -> Verdict {
    let Some(point) = any_point(stage).await? else { return Ok(()) };
    // At an estate's primary the copies would become members.
    let site = {
        let world = &mut *stage.world();
        if world.rng.bool() || world.standby().estate.is_some() {
            world.standby().clone()
        } else {
            world.sites[world.primary].clone()
        }
    };
    let action = sites::restore(
        Some(&crate::tasks::unique_id().unwrap()),
        json!({"asOf": point.complete_as_of, "suffix": RESTORED, "site": site.name}),
    );
    let has_rival = chance(&mut stage.world().rng, 50);
    let rival = has_rival.then(|| stage.start(Action::Sync, Weather::Changeable));
    stage.run(action.clone(), Weather::Changeable).await?;
    if let Some(rival) = rival {
        stage.finish(rival).await?;
    }
    let told = fair(stage, action).await?;
    let is_offered =
        history(stage).await?.json["recoveryPoints"].to_string().contains(&point.complete_as_of.to_string());
    let names = Vec::from_iter(site.metastore.lock().databases.keys().filter(|name| name.ends_with(RESTORED)).cloned());
    match told.code {
        0 | 3 => {
            let copies = names.iter().map(|name| (site.beside(name), name.replace(RESTORED, "")));
            check(&stage.world(), &point, &point.unprotected, copies)?;
        }
        // After a forced failover, the old primary's tables may differ from its inventory.
        _ if is_offered && Some(point.complete_as_of) > stage.world().last_break => {
            return Err(format!("a point that is offered is not restored: {}", told.message()));
        }
        _ => {}
    }
    for name in names {
        site.metastore.lock().databases.remove(&name);
        ["managed", "external"]
            .iter()
            .for_each(|root| site.bucket.delete_below(&format!("{}/{root}/{name}.db", site.root())));
    }
    Ok(())
}

pub async fn rewind(stage: &Stage, name: &str) -> Verdict {
    let is_standby = stage.world().standby_record().is_some_and(|record| record.role == Role::Standby);
    let Some(point) = any_point(stage).await?.filter(|_| is_standby) else { return Ok(()) };
    stage.lose_primary();
    let standby = stage.world().standby().clone();
    let spec = json!({"promote": standby.name, "mode": "Forced", "acceptDataLoss": true, "asOf": point.complete_as_of});
    stage.run(sites::failover(name, spec.clone()), Weather::Changeable).await?;
    let told = fair(stage, sites::failover(name, spec)).await?;
    let world = &mut *stage.world();
    world.faults.outage = None;
    match told.code {
        0 | 3 => {
            let unprotected = serde_json::from_value(told.json["unprotected"].clone()).unwrap();
            check(
                world,
                &point,
                &unprotected,
                standby.databases().into_iter().map(|name| (standby.beside(&name), name)),
            )?;
            world.swap_roles();
            Ok(())
        }
        // That point is from before a failover.
        2 if standby.record().is_some_and(|record| record.epoch > 1) => Ok(()),
        _ => Err(format!("a point that is offered is not promoted: {}", told.message())),
    }
}

/// Each copy is one database, with the name that it had at the point.
fn check(
    world: &World,
    point: &PointRow,
    unprotected: &Option<Findings>,
    copies: impl Iterator<Item = (Site, String)>,
) -> Verdict {
    let (mut rows, is_estate) = (BTreeSet::<Row>::new(), world.standby().estate.is_some());
    let claim = rules::Claim {
        point: None,
        event: None,
        unprotected: unprotected.as_ref(),
        counts_trash: false,
        once_read: &rows.clone(),
    };
    for (copy, database) in copies {
        let is_named = |table: &str| claim.names(&if is_estate { format!("{database}.{table}") } else { table.into() });
        rules::check_whole(&world.truth, &copy, |table| is_named(table) || !world.ever_damaged.is_empty())?;
        for (table, read) in copy.read() {
            let is_late = |row: &&Row| world.truth.births.get(*row).is_some_and(|born| *born > point.read_until);
            if let Some(row) = read.iter().flat_map(|it| it.all()).find(is_late).filter(|_| !is_named(&table)) {
                return Err(format!("{table} has {row}, which was written after {}", point.read_until));
            }
        }
        rows.extend(rules::readable_rows(&copy));
    }
    let owed = world.owed.get(&point.complete_as_of).filter(|_| *unprotected == point.unprotected);
    match owed.and_then(|owed| owed.difference(&rows).next()) {
        Some(row) => {
            Err(format!("the point {} lacks {row}, which the primary had all the while", point.complete_as_of))
        }
        None => Ok(()),
    }
}
