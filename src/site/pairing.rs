//! Decides, from the two records, which site is the primary and what is to be written before a cycle.

use super::record::{Position, Record, Role};
use crate::api::replication_state::Approval;
use crate::digest::{Canonical, digest};
use crate::fault::{Kind, Result};

/// A site as it is now.
#[derive(Clone, Debug)]
pub struct Observed {
    pub name: String,
    pub metastore_uuid: String,
    pub record: Option<Record>,
}

/// Sites are given by index.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    Ready,
    Write { site: usize, record: Box<Record>, needs: Option<Approval> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub primary: usize,
    pub next: Next,
}

/// `sites` are in the order of their names. `new_pair_id` is used only if neither has a record.
pub fn decide(sites: &[Observed; 2], initial_primary: &str, new_pair_id: &str) -> Result<Decision> {
    check(sites)?;
    let write = |site, record, needs| Next::Write { site, record: Box::new(record), needs };
    let Some((known, record)) = sites.iter().enumerate().find_map(|(n, site)| Some((n, site.record.as_ref()?))) else {
        let first = Record::new(&sites[0].name, &sites[1].name, initial_primary, new_pair_id, &sites[0].metastore_uuid);
        return Ok(Decision { primary: usize::from(first.role == Role::Standby), next: write(0, first, None) });
    };
    let primary = if record.role == Role::Primary { known } else { 1 - known };
    let approval = |site: usize, what| rebuilt(sites, site, site == primary, what);
    let other = 1 - known;
    let next = if sites[other].record.is_none() {
        // Only the second record of a pair in the making can be missing without having been lost.
        let lost = record.paired || other == 0;
        write(other, counterpart(record, &sites[other]), lost.then(|| approval(other, "has lost its record")))
    } else if let Some((site, record)) = find(sites, |site, record| record.metastore_uuid != site.metastore_uuid) {
        let mut record = Record { metastore_uuid: sites[site].metastore_uuid.clone(), ..record.clone() };
        if record.role == Role::Standby {
            // The recovery point, and a pending dump, were for the old metastore.
            let Position { dumps, inventory, members, .. } = record.position;
            record.position = Position { dumps, inventory, members, refilling: true, ..Position::default() };
        }
        write(site, record, Some(approval(site, "has another metastore than before")))
    } else if let Some((site, record)) = find(sites, |_, record| !record.paired) {
        write(site, Record { paired: true, ..record.clone() }, None)
    } else {
        Next::Ready
    };
    Ok(Decision { primary, next })
}

fn find(sites: &[Observed; 2], test: impl Fn(&Observed, &Record) -> bool) -> Option<(usize, &Record)> {
    sites
        .iter()
        .enumerate()
        .find_map(|(n, site)| site.record.as_ref().filter(|record| test(site, record)).map(|r| (n, r)))
}

pub fn check(sites: &[Observed; 2]) -> Result<()> {
    sites.iter().flat_map(|site| &site.record).try_for_each(Record::check_ungrouped)?;
    for (site, peer) in [(&sites[0], &sites[1]), (&sites[1], &sites[0])] {
        if let Some(record) = site.record.as_ref().filter(|record| record.site != site.name || record.peer != peer.name)
        {
            return Err(Kind::RecordConflict.because(format!(
                "site {}: its replicationDir has the record of site {}, paired with {}; use those names, or another replicationDir",
                site.name, record.site, record.peer
            )));
        }
    }
    let (Some(first), Some(second)) = (&sites[0].record, &sites[1].record) else { return Ok(()) };
    if first.pair_id == second.pair_id && first.epoch == second.epoch && first.role != second.role {
        return Ok(());
    }
    let tell = |record: &Record| {
        format!("{} is {:?} at epoch {} of pair {}", record.site, record.role, record.epoch, record.pair_id)
    };
    let remedy = remedy(first, second);
    Err(Kind::RecordConflict.because(format!(
        "the site records disagree: {}, and {}; {remedy}",
        tell(first),
        tell(second)
    )))
}

/// Tells what to do about two records that do not fit each other.
pub fn remedy(first: &Record, second: &Record) -> &'static str {
    let newer = if first.epoch > second.epoch { first } else { second };
    let is_known = first.pair_id == second.pair_id && first.epoch != second.epoch;
    match newer.role == Role::Primary && is_known || first.provisional != second.provisional {
        true => "run sync, which makes the site that was promoted last the primary",
        false => {
            "keep both, and check each replicationDir. If they are right, make the policy again, and give the site whose \
             record has the wrong role a new, empty replicationDir: sync then names the primary, and asks before it changes anything"
        }
    }
}

fn counterpart(record: &Record, site: &Observed) -> Record {
    Record {
        paired: record.paired,
        role: record.role.opposite(),
        epoch: record.epoch,
        history: record.history.clone(),
        ..Record::new(&record.peer, &record.site, &record.origin, &record.pair_id, &site.metastore_uuid)
    }
}

fn rebuilt(sites: &[Observed; 2], site: usize, is_primary: bool, what: &str) -> Approval {
    let (name, other) = (&sites[site].name, &sites[1 - site]);
    let consequence = if is_primary {
        format!(
            "keeps it as the primary, and REMOVES from {0} whatever it lacks; \
             if it was rebuilt empty or from a backup, do not approve, but force a failover to {0}",
            other.name
        )
    } else {
        format!(
            "keeps it as the standby, and copies the database to it from {}; do not approve if applications write to {name}",
            other.name
        )
    };
    // The survivor's dump number moves on, so a token that was left in place cannot approve a second loss of the primary.
    let survivor = other.record.as_ref().map_or("None".into(), |record| {
        format!("Some(({}, {}, {}))", record.pair_id.canonical(), record.epoch, record.position.dumps.canonical())
    });
    Approval {
        reason: format!("site {name} {what}, so it may have been rebuilt. Approval {consequence}"),
        token: digest(format!("{name} {what} {} {survivor}", sites[site].metastore_uuid)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fresh() -> [Observed; 2] {
        ["east", "west"].map(|name| Observed { name: name.into(), metastore_uuid: name.into(), record: None })
    }

    /// Follows the decisions to the end; gives the primary and the approvals that were needed.
    fn settle(sites: &mut [Observed; 2], initial: &str) -> (usize, Vec<Approval>) {
        let mut approvals = Vec::new();
        loop {
            match decide(sites, initial, "pair").unwrap() {
                Decision { primary, next: Next::Ready } => return (primary, approvals),
                Decision { next: Next::Write { site, record, needs }, .. } => {
                    sites[site].record = Some(*record);
                    approvals.extend(needs);
                }
            }
        }
    }

    #[test]
    fn the_token_for_a_rebuilt_site_keeps_its_value() {
        let mut sites = fresh();
        assert_eq!(rebuilt(&sites, 1, false, "has no record").token, "f249d7196ed8aa0dbd4c8126");
        let mut survivor = Record::new("east", "west", "east", "pair", "east");
        survivor.position.dumps = crate::site::DumpNumber(7);
        sites[0].record = Some(survivor);
        assert_eq!(rebuilt(&sites, 1, false, "has no record").token, "647547b004791b91ae64fed3");
    }

    #[test]
    fn the_first_record_fixes_the_primary() {
        let mut sites = fresh();
        let Next::Write { site: 0, record, .. } = decide(&sites, "west", "pair").unwrap().next else { panic!() };
        sites[0].record = Some(*record);
        assert_eq!(settle(&mut sites, "east"), (1, vec![]));
        assert!(sites.iter().all(|site| site.record.as_ref().unwrap().paired));
    }

    #[test]
    fn a_rebuilt_site_needs_one_approval_and_keeps_its_role() {
        for (site, lose_record) in [(0, true), (0, false), (1, true), (1, false)] {
            let mut sites = fresh();
            settle(&mut sites, "east");
            sites[site].metastore_uuid = "new".into();
            sites[site].record.take_if(|_| lose_record);
            let (primary, approvals) = settle(&mut sites, "west");
            assert_eq!((primary, approvals.len()), (0, 1));
            assert_eq!(approvals[0].reason.contains("REMOVES"), site == 0);
        }
    }

    #[test]
    fn records_of_other_sites_or_pairs_are_refused() {
        let changes: [fn(&mut Record); 3] =
            [|r| r.peer = "north".into(), |r| r.pair_id = "other".into(), |r| r.role = Role::Primary];
        for change in changes {
            let mut sites = fresh();
            settle(&mut sites, "east");
            change(sites[1].record.as_mut().unwrap());
            assert_eq!(decide(&sites, "east", "pair").unwrap_err().kind, Kind::RecordConflict);
        }
    }
}
