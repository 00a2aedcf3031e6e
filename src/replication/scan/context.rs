//! What every stage of one scan is given.

use super::focus::Part;
use super::glance::Glance;
use super::request::ScanRequest;
use crate::fault::Result;
use crate::replication::definition::{Definition, Translator};
use crate::replication::dump::DumpDirectory;
use crate::replication::inventory::{Inventory, ShardStore};
use crate::replication::pair::Pair;
use crate::replication::policy::Migration;
use crate::site::locations::Locations;
use crate::storage::Uri;
use crate::storage::format::Format;
use std::collections::BTreeSet;
use std::sync::Arc;
use tokio::sync::Semaphore;

/// Each keeps some manifests in memory.
const SURVEYS_AT_ONCE: usize = 4;

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Dump(&'a DumpDirectory),
    Plan,
    /// Notes where the sites differ, for a cycle that looks only there.
    Scout,
    Verify {
        checksum: bool,
    },
}

pub struct Context<'a> {
    pub pair: &'a Pair,
    pub purpose: Purpose<'a>,
    pub request: &'a ScanRequest,
    pub translator: Translator,
    /// The rule applies only on the way out from the first primary.
    pub migration: Option<&'a Migration>,
    pub shards: ShardStore,
    pub surveys: Semaphore,
    /// A scan has one if it is to give a recovery point.
    pub glance: Option<Arc<Glance>>,
}

impl<'a> Context<'a> {
    /// `names` are those of the primary's tables and functions, in scope or not.
    pub fn new(
        pair: &'a Pair,
        purpose: Purpose<'a>,
        request: &'a ScanRequest,
        inventory: &Inventory,
        names: BTreeSet<String>,
        glance: Option<Arc<Glance>>,
    ) -> Self {
        let (primary, standby) = (&pair.primary, &pair.standby);
        let trees = inventory.objects.iter().flat_map(|entry| &entry.trees);
        let translator = Translator {
            locations: Locations::new(&primary.home.config, &standby.home.config, pair.policy.copies_files, trees)
                .into(),
            databases: [primary, standby].map(|site| site.database().to_owned()),
            dialects: [primary, standby].map(|site| site.catalog.dialect()),
            names,
            trust: pair.policy.trust.clone(),
        };
        let migration = pair.policy.migration.as_ref().filter(|_| pair.leaves_origin());
        let (shards, surveys) = (ShardStore::at(&standby.home), Semaphore::new(SURVEYS_AT_ONCE));
        Self { pair, purpose, request, translator, migration, shards, surveys, glance }
    }

    /// Where an object's rewritten files wait for the load.
    pub fn staging(&self, object: usize) -> Option<Uri> {
        let Purpose::Dump(directory) = self.purpose else { return None };
        Some(self.pair.standby.home.layout.staging().join(format!("{}/rewritten-{object}", directory.number)))
    }

    pub async fn save<T: Format>(&self, name: &str, content: &T) -> Result<()> {
        match self.purpose {
            Purpose::Dump(directory) => directory.save(name, content).await,
            Purpose::Plan | Purpose::Scout | Purpose::Verify { .. } => Ok(()),
        }
    }

    /// Only a scout keeps track of where an object differs.
    pub fn note_for_scout(&self, differing: &mut Option<Part>, part: impl FnOnce() -> Part) {
        if let Purpose::Scout = self.purpose {
            differing.get_or_insert_default().merge(part());
        }
    }

    pub fn checksum(&self) -> bool {
        matches!(self.purpose, Purpose::Verify { checksum: true })
    }

    pub fn has_unmarked_compactions(&self) -> bool {
        self.translator.dialects.iter().any(|dialect| dialect.has_unmarked_compactions)
    }

    /// Only a verification looks for what leads from the standby to the primary.
    pub fn pointer(&self, present: &Definition) -> Option<String> {
        let Purpose::Verify { .. } = self.purpose else { return None };
        self.translator.pointer(present)
    }
}
