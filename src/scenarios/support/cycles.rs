//! Runs steps, edits their policy and reads their reports.

use super::*;
use crate::steps::step::Step;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

impl Sites {
    /// Sets a field of the policy by a path such as `deletes/maxFiles` or `sites/1/warehouse`. `null` removes it.
    pub fn set(&mut self, path: &str, value: Value) {
        let mut spec = json!(self.spec);
        *path.split('/').fold(&mut spec, |at, key| match key.parse::<usize>() {
            Ok(index) => &mut at[index],
            Err(_) => &mut at[key],
        }) = value;
        self.spec = serde_json::from_value(spec).unwrap();
    }

    /// Gives the database another name at `west`.
    pub fn name_standby(&mut self, database: &str) {
        self.west = self.west.beside(database);
        self.set("sites/1/database", json!(database));
    }

    pub async fn sync(&self) -> Told {
        self.run(Action::Sync, 0).await
    }

    /// Runs a step to its end, whatever its exit code.
    pub async fn attempt(&self, action: Action) -> Told {
        self.start(self.step(action)).finish().await.expect("the worker was killed")
    }

    /// Checks that a cycle waits, and leaves the standby as it was.
    pub async fn sync_needing_approval(&self) -> Told {
        let standby = self.sides().1;
        let before = standby.snapshot();
        let waiting = self.run(Action::Sync, 5).await;
        assert_eq!(standby.snapshot(), before);
        waiting
    }

    /// Runs a step with the token that `waiting` asked for, and checks its exit code.
    pub async fn run_approved(&self, action: Action, waiting: &Told, code: u8) -> Told {
        let step = Step { approve: Some(waiting.token().expect("nothing waits for approval")), ..self.step(action) };
        let told = self.start(step).finish().await.expect("the worker was killed");
        assert_eq!(told.code, code, "{}", told.json);
        told
    }

    pub async fn approve(&self, waiting: &Told) -> Told {
        self.run_approved(Action::Sync, waiting, 0).await
    }

    /// One more cycle changes nothing at the standby.
    pub async fn assert_settled(&self) {
        let standby = self.sides().1;
        let before = standby.snapshot();
        self.network.take_requests();
        self.sync().await;
        let mut calls = self.network.take_requests();
        calls.retain(|it| *it.site == *standby.name && it.server == Server::Catalog);
        assert!(!calls.is_empty());
        calls.retain(|it| it.effect == Effect::Write);
        assert!(calls.is_empty(), "{calls:?}");
        assert_eq!(standby.snapshot(), before);
    }

    /// Runs a cycle, and gives the files in the primary's warehouses whose content it asked for.
    pub async fn files_read_by_sync(&self) -> BTreeSet<String> {
        self.network.take_requests();
        self.sync().await;
        let (primary, mut reads) = (self.sides().0, self.network.take_requests());
        reads.retain(|it| *it.site == *primary.name && ["get", "read"].contains(&it.call));
        let own = format!("{}/requeen", primary.root());
        reads.into_iter().map(|it| it.subject).filter(|uri| !uri.starts_with(&own)).collect()
    }
}

impl Told {
    pub fn reason(&self) -> &str {
        self.json["reason"].as_str().unwrap()
    }

    /// Says why it waits for approval.
    pub fn question(&self) -> &str {
        self.json["approval"]["reason"].as_str().unwrap()
    }

    /// Gives the reason for each name in `unprotected` or `differences`.
    pub fn findings(&self, field: &str) -> BTreeMap<&str, &str> {
        let all = self.json[field]["objects"].as_array().into_iter().flatten();
        all.map(|it| (it["name"].as_str().unwrap(), it["reason"].as_str().unwrap())).collect()
    }

    pub fn unprotected(&self) -> BTreeMap<&str, &str> {
        self.findings("unprotected")
    }

    /// Gives a count of `lastLoad`, such as `filesCopied`.
    pub fn loaded(&self, count: &str) -> u64 {
        self.json["lastLoad"][count].as_u64().unwrap()
    }
}
