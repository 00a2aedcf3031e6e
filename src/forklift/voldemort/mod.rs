//! Voldemort, on its own wire protocols. The partitions are those of the source's ring.

// These speak the protocol.
mod connection;
#[cfg(any(test, feature = "fuzz"))]
pub mod fuzz;
mod messages;
mod shape;
mod xml;

// These are pure rules.
mod copy;
mod definition;
mod digest;
mod print;
mod ring;
mod versions;

// These know the servers.
mod checks;
mod cluster;
mod listing;
mod node;
mod sentinel;
mod shelf;
mod store;
mod walk;

// These verify.
mod mend;
mod verify;

use super::settings::End;
use super::settle::Aim;
use super::shelf::Shelf;
use super::{Run, Settings, Stores};
use crate::api::forklift::{Mode, Verify};
use crate::api::forklift_state::KeyCounts;
use crate::api::partitions::Partitions;
use crate::fault::Result;
use crate::tasks::each;
use cluster::Cluster;
use copy::Stamp;
use futures::future::try_join_all;
use sentinel::Sentinel;
use std::sync::{Arc, OnceLock};
use store::Store;
use tokio::sync::Mutex;
use walk::{Batch, Reach, Walk};

const NODES_AT_ONCE: usize = 16;

struct Voldemort {
    settings: Settings,
    source: Arc<Cluster>,
    destinations: Vec<Arc<Cluster>>,
    routes: Vec<Route>,
    sentinels: Mutex<Vec<Sentinel>>,
}

/// One store, at the source and at each destination.
struct Route {
    from: Store,
    /// Each comes with what the survey allows there.
    to: Vec<(Store, OnceLock<Aim>)>,
}

/// One store, at the source and at one destination.
struct Pair<'a> {
    settings: &'a Settings,
    run: &'a Run,
    from: &'a Store,
    to: &'a Store,
    keeps_siblings: bool,
}

pub(super) async fn connect(settings: &Settings) -> Result<Box<dyn Stores>> {
    let mut clusters = Vec::new();
    for end in [&settings.source].into_iter().chain(&settings.destinations) {
        clusters.push(Arc::new(Cluster::connect(end).await?));
    }
    checks::distinct(&clusters)?;
    let (source, destinations) = (clusters.remove(0), clusters);
    let mut routes = Vec::new();
    for from in checks::sources(settings, &source)? {
        let counterpart = |cluster| Ok((checks::counterpart(settings, &from, cluster)?, OnceLock::new()));
        routes.push(Route { to: destinations.iter().map(counterpart).collect::<Result<_>>()?, from });
    }
    let mut all = Voldemort { settings: settings.clone(), source, destinations, routes, sentinels: Mutex::default() };
    all.check_destinations().await?;
    let nodes: Vec<_> = all.destinations.iter().flat_map(|cluster| cluster.nodes.values()).collect();
    all.sentinels = Mutex::new(each(NODES_AT_ONCE, nodes, Sentinel::post).await?);
    Ok(Box::new(all))
}

pub(super) async fn shelf(end: &End) -> Result<Box<dyn Shelf>> {
    Ok(Box::new(shelf::Writable::new(&Arc::new(Cluster::connect(end).await?))))
}

impl Voldemort {
    async fn check_destinations(&self) -> Result<()> {
        for (index, cluster) in self.destinations.iter().enumerate() {
            let stores: &Vec<_> = &self.routes.iter().map(|route| &route.to[index].0.definition).collect();
            let checks: Vec<_> =
                cluster.nodes.values().map(|node| checks::ready(&self.settings, cluster, node, stores)).collect();
            each(NODES_AT_ONCE, checks, std::convert::identity).await?;
        }
        Ok(())
    }

    fn pair<'a>(&'a self, from: &'a Store, to: &'a Store, run: &'a Run) -> Pair<'a> {
        let settings = &self.settings;
        Pair { settings, run, from, to, keeps_siblings: settings.mode == Mode::NoResolution && !settings.overwrite }
    }

    async fn write(&self, route: &Route, batch: Batch, run: &Run) -> Result<()> {
        run.pace(batch.rows.len()).await?;
        let (Settings { mode, overwrite, .. }, now) = (&self.settings, jiff::Timestamp::now().as_millisecond());
        let mut writes = Vec::new();
        for (to, _) in &route.to {
            writes.push((to, Stamp::new(*mode, *overwrite, &to.cluster.ring, now).entries(&batch.rows)));
        }
        try_join_all(writes.iter().map(|(to, entries)| to.write(entries)).collect::<Vec<_>>()).await?;
        // A delete that overtook the write left no trace at a destination. But it reached the source first.
        let deleted = match self.settings.verify {
            Some(Verify::None) => Default::default(),
            _ => route.from.lost(&batch.rows, &run.tally).await?,
        };
        for (to, entries) in &writes {
            for entry in entries {
                if deleted.contains(&entry.key) {
                    to.delete(&entry.key, &entry.versioned.clock).await?;
                }
            }
        }
        let (read, times) = (batch.new, route.to.len() as u64);
        let gone = read.min((batch.rows.iter().filter(|row| row.is_absent()).count() + deleted.len()) as u64);
        run.tally.count(KeyCounts {
            read,
            written: (read - gone) * times,
            vanished: gone * times,
            ..Default::default()
        });
        Ok(())
    }

    async fn compare(&self, route: &Route, batch: Batch, run: &Run) -> Result<()> {
        for (to, aim) in &route.to {
            self.pair(&route.from, to, run).compare(&batch, aim.get().copied().unwrap_or(Aim::Report(""))).await?;
        }
        Ok(())
    }
}

#[async_trait::async_trait]
impl Stores for Voldemort {
    fn names(&self) -> Vec<String> {
        self.routes.iter().map(|route| route.from.name().to_owned()).collect()
    }

    fn partitions(&self) -> Partitions {
        self.source.ring.partitions().collect()
    }

    fn units(&self, wanted: &Partitions) -> Vec<Partitions> {
        wanted.iter().map(|partition| [partition].into_iter().collect()).collect()
    }

    async fn expected_keys(&self, _: &Partitions) -> Option<u64> {
        None
    }

    async fn copy(&self, unit: &Partitions, run: &Run) -> Result<()> {
        let settings = &self.settings;
        let reach = if settings.mode == Mode::GlobalResolution { Reach::AllReplicas } else { Reach::FirstReplica };
        for route in &self.routes {
            for partition in unit.iter().collect::<Vec<_>>() {
                let walk = Walk { store: &route.from, partition, reach, settings, run };
                walk.each(|batch| self.write(route, batch, run)).await?;
            }
        }
        Ok(())
    }

    async fn survey(&self, wanted: &Partitions, repair: bool, run: &Run) -> Result<()> {
        for route in &self.routes {
            for (to, aim) in &route.to {
                let allowed = self.pair(&route.from, to, run).survey(wanted, repair).await?;
                aim.get_or_init(|| allowed);
            }
        }
        Ok(())
    }

    async fn verify(&self, unit: &Partitions, _: bool, run: &Run) -> Result<()> {
        for route in &self.routes {
            for partition in unit.iter().collect::<Vec<_>>() {
                let walk =
                    Walk { store: &route.from, partition, reach: Reach::AllReplicas, settings: &self.settings, run };
                walk.each(|batch| self.compare(route, batch, run)).await?;
            }
        }
        Ok(())
    }

    async fn loss(&self) -> Option<String> {
        let sentinels = std::mem::take(&mut *self.sentinels.lock().await);
        let result = match each(NODES_AT_ONCE, sentinels, Sentinel::relieve).await {
            Ok(_) => self.check_destinations().await,
            Err(fault) => Err(fault),
        };
        result.err().map(|fault| fault.message)
    }
}

/// What Voldemort 1.10.26 itself computed or sent.
#[cfg(test)]
fn recorded(name: &str) -> serde_json::Value {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("e2e/forklift/voldemort/recorded").join(name);
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}
