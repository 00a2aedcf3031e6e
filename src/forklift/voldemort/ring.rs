//! Where a key lives: the ring of `cluster.xml`, and a store's way of placing replicas on it.

use crate::api::partitions::Partition;
use serde::Deserialize;
use std::collections::BTreeMap;

const MOST_PARTITIONS: usize = 65_535;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct NodeId(pub u16);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct ZoneId(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    pub host: String,
    pub admin_port: u16,
    pub zone: ZoneId,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ring {
    pub servers: BTreeMap<NodeId, Server>,
    /// The partition is the index. It is never empty.
    owners: Vec<NodeId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Routing {
    Consistent {
        factor: usize,
    },
    Zoned {
        factors: BTreeMap<ZoneId, usize>,
    },
    /// Every node has every key.
    All,
}

#[derive(Deserialize)]
struct ClusterXml {
    #[serde(default)]
    server: Vec<ServerXml>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct ServerXml {
    id: NodeId,
    host: String,
    socket_port: u16,
    admin_port: Option<i32>,
    #[serde(default)]
    partitions: String,
    #[serde(default)]
    zone_id: ZoneId,
}

/// 32-bit FNV-1a, read as Java reads it.
fn hash(key: &[u8]) -> i32 {
    key.iter().fold(0x811c_9dc5_u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)).cast_signed()
}

impl Ring {
    pub fn parse(xml: &str) -> Result<Self, String> {
        let cluster: ClusterXml = super::xml::parse(xml)?;
        let (mut servers, mut owners) = (BTreeMap::new(), BTreeMap::new());
        for server in cluster.server {
            for text in server.partitions.split(',').map(str::trim).filter(|text| !text.is_empty()) {
                let partition: Partition = text.parse().map_err(|_| "a partition is not a number below 65535")?;
                if owners.insert(partition, server.id).is_some() {
                    return Err(format!("partition {partition} has two owners"));
                }
            }
            let given = server.admin_port.and_then(|port| u16::try_from(port).ok());
            let admin_port = given.unwrap_or(server.socket_port.wrapping_add(1));
            let found = Server { host: server.host.trim().to_lowercase(), admin_port, zone: server.zone_id };
            if servers.insert(server.id, found).is_some() {
                return Err(format!("node {} is listed twice", server.id.0));
            }
        }
        let count = owners.keys().next_back().map(|last| usize::from(*last) + 1);
        if count != Some(owners.len()) || owners.len() > MOST_PARTITIONS {
            return Err("its partitions are not 0, 1, 2 and so on".into());
        }
        Ok(Self { servers, owners: owners.into_values().collect() })
    }

    pub fn partitions(&self) -> std::ops::Range<Partition> {
        0..self.owners.len() as Partition
    }

    pub fn owner(&self, partition: Partition) -> Option<NodeId> {
        self.owners.get(usize::from(partition)).copied()
    }

    pub fn master(&self, routing: &Routing, key: &[u8]) -> Partition {
        match routing {
            Routing::All => 0,
            _ => (hash(key).saturating_abs() as usize % self.owners.len()) as Partition,
        }
    }

    /// Gives them in order of preference. There may be fewer than the factor asks for.
    pub fn replicas(&self, routing: &Routing, master: Partition) -> Vec<NodeId> {
        let mut wanted = match routing {
            Routing::All => return self.servers.keys().copied().collect(),
            Routing::Consistent { factor } => BTreeMap::from([(None, *factor)]),
            Routing::Zoned { factors } => factors.iter().map(|(zone, factor)| (Some(*zone), *factor)).collect(),
        };
        let mut replicas = Vec::new();
        for node in self.owners.iter().cycle().skip(master.into()).take(self.owners.len()) {
            let zone = self.servers.get(node).map(|server| server.zone);
            let left = wanted.get_mut(&zone.filter(|_| matches!(routing, Routing::Zoned { .. })));
            if let Some(left) = left.filter(|left| **left > 0 && !replicas.contains(node)) {
                *left -= 1;
                replicas.push(*node);
            }
            if wanted.values().all(|left| *left == 0) {
                break;
            }
        }
        replicas
    }
}

#[cfg(test)]
mod tests {
    use super::super::definition::Definitions;
    use super::super::recorded;
    use super::*;
    use serde_json::json;

    #[test]
    fn keys_are_routed_as_voldemort_routes_them() {
        let (recorded, mut checked) = (recorded("routing.json"), 0);
        for layout in recorded["layouts"].as_array().unwrap() {
            let text = |name: &str| layout[name].as_str().unwrap();
            let ring = Ring::parse(text("cluster_xml")).unwrap();
            let store = Definitions::parse(text("stores_xml")).unwrap().store(text("store")).unwrap();
            for case in layout["keys"].as_array().unwrap() {
                let key = hex::decode(case["key_hex"].as_str().unwrap()).unwrap();
                let master = ring.master(&store.routing, &key);
                let nodes: Vec<u16> = ring.replicas(&store.routing, master).iter().map(|node| node.0).collect();
                let expected = json!([case["hash"], case["master_partition"], case["replica_nodes"]]);
                assert_eq!(json!([hash(&key), master, nodes]), expected, "{}", text("name"));
                checked += 1;
            }
        }
        assert_eq!(checked, 2000);
    }

    #[test]
    fn a_ring_with_a_gap_or_an_overlap_is_refused() {
        let ring = |lists: &[&str]| {
            let server = |(id, list)| {
                format!(
                    "<server><id>{id}</id><host>h</host><socket-port>1</socket-port><partitions>{list}</partitions></server>"
                )
            };
            Ring::parse(&format!("<cluster>{}</cluster>", lists.iter().enumerate().map(server).collect::<String>()))
        };
        assert_eq!(ring(&["2 , 0", "", "1"]).unwrap().partitions(), 0..3);
        for lists in [&["0", "2"][..], &["0, 1", "1"], &[""], &[], &["-1"]] {
            assert!(ring(lists).is_err(), "{lists:?}");
        }
    }
}
