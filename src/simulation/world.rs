//! Stands between the workers and the servers. At each request it checks the rules, and lets writers and faults act.

use super::Verdict;
use super::faults::Faults;
use super::history::{History, time};
use super::rules::{self, Claim, LastCopies};
use super::settings::{Cue, Settings, chance};
use super::truth::Life;
use super::truth::Truth;
use super::writers::Writers;
use crate::clock;
use crate::site::claim::Stage;
use crate::site::record::{Position, Record, Role};
use crate::testing::network::{Fate, Request};
use crate::testing::reader::Row;
use crate::testing::site::Site;
use bytes::Bytes;
use fastrand::Rng;
use jiff::Timestamp;
use std::collections::BTreeMap;
use std::collections::BTreeSet;

pub struct World {
    pub rng: Rng,
    pub sites: [Site; 2],
    /// The writers are at this site. It changes only once a promotion has been checked.
    pub primary: usize,
    pub records: [Option<Record>; 2],
    record_bytes: [Option<Bytes>; 2],
    pub truth: Truth,
    pub writers: Writers,
    pub faults: Faults,
    pub last_copies: [LastCopies; 2],
    /// A load that gave no recovery point is the last, or was a follower's and ended after that point.
    pub has_partial_load: bool,
    /// The rows that the standby has shown after any load.
    pub once_read: BTreeSet<Row>,
    /// For each recovery point, the rows that the primary had all the while that it was read, and that it has to have.
    pub owed: BTreeMap<Timestamp, BTreeSet<Row>>,
    /// The points that named an object. It may have been half changed, so they need not be offered.
    pub doubtful_points: BTreeSet<Timestamp>,
    /// What was lost with a primary, or while a database was no member, may be needed by the points before this.
    pub last_break: Option<Timestamp>,
    pub is_following: bool,
    followers_partial_load: Option<Timestamp>,
    /// Someone has removed a file at the standby, which no cycle can know of yet.
    pub has_lost_file: bool,
    /// The paths of the directories that have ever lost one.
    pub ever_damaged: Vec<String>,
    /// A database has come back to its copy, which is then someone else's work wherever it differs.
    pub has_rejoined: bool,
    pub cue: Cue,
    history: History,
    verdict: Verdict,
}

impl World {
    pub fn new(rng: Rng, settings: &Settings, sites: [Site; 2], history: History) -> Self {
        let (records, record_bytes, truth, faults, last_copies) = Default::default();
        let writers = Writers::new(settings.clone(), history.clone());
        let (primary, has_partial_load, has_lost_file, cue, verdict) = (0, false, false, settings.cues[0], Ok(()));
        Self {
            rng,
            sites,
            primary,
            records,
            record_bytes,
            truth,
            writers,
            faults,
            last_copies,
            has_partial_load,
            once_read: BTreeSet::new(),
            owed: BTreeMap::new(),
            doubtful_points: BTreeSet::new(),
            last_break: None,
            is_following: false,
            followers_partial_load: None,
            has_lost_file,
            ever_damaged: Vec::new(),
            has_rejoined: false,
            cue,
            history,
            verdict,
        }
    }

    pub fn standby(&self) -> &Site {
        &self.sites[1 - self.primary]
    }

    pub fn standby_record(&self) -> Option<&Record> {
        self.records[1 - self.primary].as_ref()
    }

    pub fn is_damaged(&self, site: &Site, table: &str) -> bool {
        self.ever_damaged.contains(&site.directory(table).replace(&site.root(), ""))
    }

    /// Gives the first rule that was broken so far.
    pub fn verdict(&mut self) -> Verdict {
        self.read_records();
        self.verdict.clone()
    }

    fn note(&mut self, verdict: Verdict) {
        if let (Ok(()), Err(problem)) = (&self.verdict, &verdict) {
            self.history.tell(format!("BROKEN: {problem}"));
            self.verdict = verdict;
        }
    }

    pub fn meet(&mut self, request: &Request) -> Option<Fate> {
        self.read_records();
        let site = usize::from(*request.site != *self.sites[0].name);
        self.note(rules::check_writer(request, self.records[site].as_ref()));
        if site == self.primary && self.may_write() {
            self.writers.meet(request, &self.sites[site], &mut self.truth);
            if request.call.starts_with(self.cue.call) && chance(&mut self.rng, self.cue.percent) {
                self.write(&request.subject);
            }
        }
        self.history.add(request);
        let fate = self.faults.fate(request);
        if let Some(fate) = fate.as_ref().filter(|_| self.faults.outage.is_none()) {
            self.history.tell(format!("FAULT {fate:?} at {request}"));
        }
        fate
    }

    /// Writers may be slow to heed a fence, but they have stopped by the time that the standby is ready.
    fn may_write(&self) -> bool {
        let is_ready =
            |record: &Record| record.claim.as_ref().is_some_and(|it| matches!(it.stage, Stage::Ready { .. }));
        self.faults.outage.is_none() && self.standby_record().is_none_or(|it| it.role == Role::Standby && !is_ready(it))
    }

    /// Takes a few steps, most likely on a table whose location or name is in `near`.
    pub fn write(&mut self, near: &str) {
        let point = self.standby_record().and_then(|record| record.position.complete_as_of);
        for _ in 0..if self.may_write() { self.rng.usize(1..12) } else { 0 } {
            self.writers.advance(&mut self.rng, &self.sites[self.primary], &mut self.truth, (near, point));
        }
    }

    fn read_records(&mut self) {
        for site in 0..2 {
            let bytes = self.sites[site].record_bytes();
            if bytes != self.record_bytes[site] {
                self.record_bytes[site] = bytes;
                let before = std::mem::replace(&mut self.records[site], self.sites[site].record());
                self.note(rules::check_one_primary(&self.records));
                if let Some(before) = before.filter(|before| site != self.primary && before.position.pending.is_some())
                {
                    self.check_load(&before.position);
                }
            }
        }
    }

    fn check_load(&mut self, before: &Position) {
        let Some(now) = self.standby_record().map(|it| it.position.clone()).filter(|it| it.pending.is_none()) else {
            return;
        };
        if now.last_load != before.last_load {
            let is_partial = now.complete_as_of == before.complete_as_of;
            if is_partial && self.is_following {
                self.followers_partial_load = Some(clock::now());
            }
            self.has_partial_load = is_partial || self.followers_partial_load > now.complete_as_of;
        }
        let named: Vec<_> =
            now.unprotected.iter().flat_map(|it| &it.objects).map(|it| (&it.name, &it.reason)).collect();
        self.history.tell(format!("a load has ended at the point {:?}, with {named:?}", now.complete_as_of.map(time)));
        self.once_read.extend(rules::readable_rows(self.standby()));
        let claim = Claim {
            point: now.complete_as_of.filter(|_| !self.has_lost_file),
            event: None,
            unprotected: now.unprotected.as_ref(),
            counts_trash: self.has_partial_load,
            once_read: &self.once_read,
        };
        let rows = rules::check_rows(&self.truth, self.standby(), &claim);
        if let Some(point) = claim.point.filter(|point| Some(*point) != before.complete_as_of) {
            // A row that a job moved meanwhile was replaced, and a cycle on events may have followed only half of that.
            let is_owed =
                |(_, life): &(&Row, &Life)| claim.covers(life) && !(claim.counts_trash && life.moved.is_some());
            self.doubtful_points.extend(claim.unprotected.map(|_| point));
            self.owed
                .entry(point)
                .or_insert(self.truth.rows.iter().filter(is_owed).map(|(row, _)| row.clone()).collect());
        }
        // A promotion would leave these tables as they are. It may still have to mend those that are named.
        let whole = (claim.point.is_some() && now.last_load != before.last_load)
            .then(|| rules::check_whole(&self.truth, self.standby(), |table| claim.names(table)));
        self.note(rows);
        self.note(whole.unwrap_or(Ok(())));
        self.note(self.last_copies[1 - self.primary].check(self.standby()));
    }

    /// The old primary's jobs die where they are, and new ones start at the other site.
    pub fn swap_roles(&mut self) {
        let (old, new) = (self.primary, 1 - self.primary);
        self.writers.abandon(&self.sites[old]);
        // Requeen leaves alone a database that the new primary never got, so a person has to remove it.
        let kept = self.sites[new].databases();
        self.sites[old]
            .metastore
            .lock()
            .databases
            .retain(|name, _| self.sites[old].estate.is_none() || kept.contains(name));
        let [had, mut has] = [old, new].map(|site| rules::readable_rows(&self.sites[site]));
        // A damaged table may be unreadable, but the files that it still has are no last copies.
        for path in &self.ever_damaged {
            for beside in ["", "-data", "-source"] {
                has.extend(rules::rows_in_files(&self.sites[new], &(self.sites[new].root() + path + beside), |_| true));
            }
        }
        // So are those that arrived before their partition was registered: a writer there may delete them.
        for (name, table) in self.sites[new].tables().iter().filter(|(_, it)| it.definition.is_partitioned()) {
            let is_plain = !table.definition.kind().is_transactional();
            has.extend(rules::rows_in_files(&self.sites[new], &self.sites[new].directory(name), |_| is_plain));
        }
        self.last_copies[new] = LastCopies::default();
        self.last_copies[old] = LastCopies { rows: &had - &has, is_approved: false };
        (self.primary, self.has_partial_load, self.has_lost_file) = (new, false, false);
        self.once_read.clone_from(&had);
        self.truth.start_epoch(&self.sites[new]);
    }
}
