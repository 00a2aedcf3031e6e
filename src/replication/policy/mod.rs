//! A policy's spec, checked and with its defaults.

pub mod scope;
mod trust;

pub use trust::Trust;

use crate::api::policy::{DEFAULT_LOCK_TIMEOUT, FilesMode, RebuildMode, ReplicationPolicySpec};
use crate::api::policy::{GrantsMode, LONGEST_GROUP};
use crate::api::text::is_resource_name;
use crate::api::units::DurationText;
use crate::catalog::CatalogKind;
use crate::catalog::is_drill_clone;
use crate::catalog::{Domain, Estate};
use crate::digest::digest;
use crate::fault::{Result, invalid};
use crate::site::database_name;
use crate::site::{SiteConfig, check_apart};
use regex::Regex;
use scope::Scope;
pub use scope::whole_name;
use serde_json::json;
use std::num::NonZeroU64;
use std::time::Duration;

/// All of them write their heartbeats to one record.
const MOST_WORKERS: u32 = 32;
const SHORTEST_LOCK_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Policy {
    /// They are in the order of their names.
    pub sites: [SiteConfig; 2],
    pub initial_primary: String,
    pub scope: Scope,
    pub trust: Trust,
    pub copies_files: bool,
    pub copies_grants: bool,
    pub bytes_per_second: Option<NonZeroU64>,
    pub parallelism: usize,
    pub files_memory: u64,
    pub trash_retention: Duration,
    pub limits: DeleteLimits,
    pub adopt: bool,
    pub migration: Option<Migration>,
    pub rebuilds_after_failover: bool,
    pub lock_timeout: Duration,
    /// Without one, scans are paced.
    pub scan_interval: Option<Duration>,
    pub recovery_point_objective: Option<Duration>,
    /// A digest of all that decides, beside the primary itself, what the standby should have.
    pub basis: String,
}

/// `None` is the default rule.
#[derive(Clone, Debug, Default)]
pub struct DeleteLimits {
    pub tables: Option<u32>,
    pub partitions: Option<u32>,
    pub files: Option<u32>,
    routine: Option<Regex>,
}

impl DeleteLimits {
    /// Whether the table's losses never wait for approval.
    pub fn allows(&self, table: &str) -> bool {
        self.routine.as_ref().is_some_and(|pattern| pattern.is_match(table))
    }
}

#[derive(Clone, Debug)]
pub struct Migration {
    pub owner: String,
    pub allow_conversion: bool,
}

impl Policy {
    /// The other one of the two sites.
    pub fn peer(&self, site: &str) -> &SiteConfig {
        let [first, second] = &self.sites;
        if first.name == site { second } else { first }
    }

    pub fn new(spec: &ReplicationPolicySpec) -> Result<Self> {
        let (files, deletes) = (spec.files.clone().unwrap_or_default(), spec.deletes.clone().unwrap_or_default());
        let copies_files = files.mode.unwrap_or_default() == FilesMode::Copy;
        let rate = files.max_bytes_per_second.map(|rate| rate.parse()).transpose();
        let domain = domain(spec)?;
        let policy = Self {
            sites: sites(spec, &domain, copies_files)?,
            initial_primary: spec.initial_primary.clone(),
            scope: Scope::new(&spec.tables.clone().unwrap_or_default(), domain)?,
            trust: Trust::new(&spec.trust.clone().unwrap_or_default())?,
            copies_files,
            copies_grants: spec.grants == Some(GrantsMode::Copy),
            bytes_per_second: rate
                .map_err(|problem| invalid("spec.files.maxBytesPerSecond", problem))?
                .and_then(NonZeroU64::new),
            parallelism: files.parallelism.unwrap_or(64) as usize,
            files_memory: spec.files_memory().map_err(|problem| invalid("spec.files.memory", problem))?,
            trash_retention: duration(
                "spec.deletes.trashRetention",
                &deletes.trash_retention,
                Duration::from_secs(72 * 3600),
            )?,
            limits: DeleteLimits {
                tables: deletes.max_tables,
                partitions: deletes.max_partitions,
                files: deletes.max_files,
                routine: deletes
                    .allow
                    .as_deref()
                    .map(|pattern| whole_name("spec.deletes.allow", pattern))
                    .transpose()?,
            },
            adopt: spec.adopt.unwrap_or_default(),
            migration: spec.migration.as_ref().map(|migration| Migration {
                owner: migration.owner.clone().unwrap_or_else(|| "hive".into()),
                allow_conversion: migration.allow_conversion.unwrap_or_default(),
            }),
            rebuilds_after_failover: spec
                .materialized_views
                .as_ref()
                .is_some_and(|views| views.rebuild == Some(RebuildMode::AfterFailover)),
            lock_timeout: duration("spec.lockTimeout", &spec.lock_timeout, DEFAULT_LOCK_TIMEOUT)?,
            scan_interval: given_duration("spec.scanInterval", &spec.scan_interval)?,
            recovery_point_objective: given_duration("spec.recoveryPointObjective", &spec.recovery_point_objective)?,
            basis: digest(
                json!([env!("CARGO_PKG_VERSION"), spec.sites, spec.trust, spec.migration, copies_files]).to_string(),
            ),
        };
        if policy.scan_interval.is_some_and(|interval| interval < Duration::from_secs(1)) {
            return Err(invalid("spec.scanInterval", "it is too short; use at least 1s"));
        }
        if files.workers.is_some_and(|workers| !(1..=MOST_WORKERS).contains(&workers)) {
            return Err(invalid("spec.files.workers", format_args!("it is out of range; use 1 to {MOST_WORKERS}")));
        }
        if let Some(index) =
            spec.sites.iter().position(|site| policy.rebuilds_after_failover && site.hive_server2.is_none())
        {
            let problem = "materializedViews.rebuild: AfterFailover needs it; set its uri to thrift://host:port";
            return Err(invalid(&format!("spec.sites[{index}].hiveServer2"), problem));
        }
        if policy.copies_grants && policy.sites.iter().any(|site| site.catalog_kind() != CatalogKind::Hive) {
            return Err(invalid("spec.grants", "only a Hive metastore has grants that can be copied; remove it"));
        }
        if !(1..=256).contains(&policy.parallelism) {
            return Err(invalid("spec.files.parallelism", "it is out of range; use 1 to 256"));
        }
        if policy.lock_timeout < SHORTEST_LOCK_TIMEOUT {
            return Err(invalid(
                "spec.lockTimeout",
                format_args!("it is too short for heartbeats; use at least {SHORTEST_LOCK_TIMEOUT:?}"),
            ));
        }
        Ok(policy)
    }
}

pub fn duration(field: &str, text: &Option<DurationText>, default: Duration) -> Result<Duration> {
    Ok(given_duration(field, text)?.unwrap_or(default))
}

fn given_duration(field: &str, text: &Option<DurationText>) -> Result<Option<Duration>> {
    text.as_ref().map(|text| text.parse().map_err(|problem| invalid(field, problem))).transpose()
}

fn domain(spec: &ReplicationPolicySpec) -> Result<Domain> {
    let databases = match (&spec.database, &spec.databases) {
        (Some(name), None) if is_drill_clone(name) => {
            return Err(invalid(
                "spec.database",
                "it is a drill's clone, which a later drill removes; use `requeen restore` for a copy that stays",
            ));
        }
        (Some(name), None) => return database_name("spec.database", name, CatalogKind::Rest).map(Domain::Database),
        (None, Some(databases)) => databases,
        (None, None) => {
            return Err(invalid(
                "spec.database",
                "this field is required, unless spec.databases is set; give one of them",
            ));
        }
        (Some(_), Some(_)) => return Err(invalid("spec.databases", "spec.database is set too; remove one of them")),
    };
    let group = databases.group.clone().unwrap_or_default();
    if !is_resource_name(&group) || group.len() > LONGEST_GROUP {
        let problem = format!(
            "{group:?} cannot name a group; set it to at most {LONGEST_GROUP} lower-case letters, digits, dots and hyphens"
        );
        return Err(invalid("spec.databases.group", problem));
    }
    let pattern = |field, text: &Option<String>| text.as_deref().map(|text| whole_name(field, text)).transpose();
    let include = pattern("spec.databases.include", &databases.include)?;
    let exclude = pattern("spec.databases.exclude", &databases.exclude)?;
    Ok(Domain::Estate(
        Estate { group, include, exclude, nests: spec.sites.iter().all(|site| site.iceberg_rest.is_some()) }.into(),
    ))
}

fn sites(spec: &ReplicationPolicySpec, domain: &Domain, copies_files: bool) -> Result<[SiteConfig; 2]> {
    let [first, second] = &spec.sites[..] else {
        return Err(invalid("spec.sites", format_args!("it has {} sites; give exactly two", spec.sites.len())));
    };
    let (first, second) = (SiteConfig::new(0, first, domain)?, SiteConfig::new(1, second, domain)?);
    if first.name == second.name {
        return Err(invalid(
            "spec.sites[1].name",
            format_args!("both sites are named {:?}; give each its own name", first.name),
        ));
    }
    if spec.initial_primary != first.name && spec.initial_primary != second.name {
        let problem = format!("{:?} is not a site; use {:?} or {:?}", spec.initial_primary, first.name, second.name);
        return Err(invalid("spec.initialPrimary", problem));
    }
    if first.domain.name() == second.domain.name() && first.servers.catalog.is_same(&second.servers.catalog) {
        let field = format!("spec.sites[1].{}", second.catalog_kind().address_field());
        return Err(invalid(&field, "both sites have the same metastore and database; correct one of them"));
    }
    for own in first.directories().filter(|root| first.shares(&second, &root.uri)) {
        // With no files to copy, two metastores may describe the same ones.
        let may_share =
            |other: &&crate::site::Root| !copies_files && first.roots.contains(own) && second.roots.contains(other);
        second.directories().filter(|other| !may_share(other)).try_for_each(|other| check_apart(own, other))?;
    }
    Ok(if first.name < second.name { [first, second] } else { [second, first] })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::spec;
    use serde_json::{Value, json};

    fn refusal(pointer: &str, field: &str, value: Value) -> Option<String> {
        let mut spec = serde_json::to_value(spec()).unwrap();
        spec.pointer_mut(pointer).unwrap()[field] = value;
        Policy::new(&serde_json::from_value(spec).unwrap()).err().map(|fault| fault.message)
    }

    #[test]
    fn each_bad_value_is_refused_by_its_field() {
        let cases = [
            ("", "database", json!("a.b"), "spec.database"),
            ("", "initialPrimary", json!("north"), "spec.initialPrimary"),
            ("", "lockTimeout", json!("1s"), "spec.lockTimeout"),
            ("", "files", json!({"parallelism": 0}), "spec.files.parallelism"),
            ("", "files", json!({"maxBytesPerSecond": "5MB"}), "spec.files.maxBytesPerSecond"),
            ("", "files", json!({"workers": 0}), "spec.files.workers"),
            ("", "scanInterval", json!("0s"), "spec.scanInterval"),
            ("", "sites", json!([]), "spec.sites"),
            ("/sites/1", "name", json!("east"), "spec.sites[1].name"),
            ("/sites/1", "warehouse", json!("/managed"), "spec.sites[1].warehouse"),
            ("/sites/1", "replicationDir", json!("s3://west/managed/x"), "spec.sites[1].replicationDir"),
            ("/sites/1", "locations", json!([{"name": "x", "uri": "file:/data/x"}]), "spec.sites[1].locations[0].uri"),
            ("/sites/1", "s3", Value::Null, "spec.sites[1].s3"),
            ("/sites/1/s3", "endpoint", json!("s3.west:9000"), "spec.sites[1].s3.endpoint"),
            ("/sites/1/metastore", "uris", json!(["hms:9083"]), "spec.sites[1].metastore.uris[0]"),
            ("/sites/1/metastore", "uris", json!(["thrift://a:1,thrift://b:1"]), "spec.sites[1].metastore.uris[0]"),
            ("/sites/1/metastore", "uris", json!(["thrift://hms.east"]), "spec.sites[1].metastore.uris"),
        ];
        for (pointer, field, value, named) in cases {
            let message = refusal(pointer, field, value).unwrap_or_default();
            assert!(message.starts_with(&format!("{named}: ")), "{named}: {message}");
        }
    }

    #[test]
    fn one_bucket_name_on_two_servers_is_no_overlap() {
        assert_eq!(refusal("/sites/1", "warehouse", json!("s3a://east/managed")), None);
    }
}
