//! Imports point down.

use regex::Regex;
use std::path::{Path, PathBuf};

/// From the top. The last few are helpers.
const LAYERS: [&str; 21] = [
    "operator",
    "worker",
    "cli",
    "steps",
    "views",
    "failover",
    "replication",
    "site",
    "lock",
    "forklift",
    "metastore",
    "thrift",
    "storage",
    "kerberos",
    "tls",
    "secrets",
    "tasks",
    "digest",
    "json",
    "fault",
    "api",
];
const KNOW_KUBERNETES: [&str; 3] = ["api", "operator", "cli"];
const FOR_TESTS: [&str; 4] = ["main", "checks", "parser", "testing"];

pub fn files_below(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

#[test]
fn a_layer_uses_only_those_below_it_and_only_three_know_kubernetes() {
    let (import, kubernetes) =
        (Regex::new(r"\bcrate::(\{|\w+)").unwrap(), Regex::new(r"\b(kube|k8s_openapi)::").unwrap());
    let rank =
        |name: &str| LAYERS.iter().position(|layer| *layer == name).unwrap_or_else(|| panic!("{name} is no layer"));
    for file in files_below(Path::new("src")).iter().filter(|file| file.extension().is_some_and(|it| it == "rs")) {
        let layer = file.iter().nth(1).unwrap().to_str().unwrap().trim_end_matches(".rs");
        if FOR_TESTS.contains(&layer) {
            continue;
        }
        let source = std::fs::read_to_string(file).unwrap();
        assert!(KNOW_KUBERNETES.contains(&layer) || !kubernetes.is_match(&source), "{file:?} knows Kubernetes");
        for used in import.captures_iter(&source).map(|found| found.get(1).unwrap().as_str()) {
            assert!(["parser", "testing"].contains(&used) || rank(used) >= rank(layer), "{file:?} uses {used}");
        }
    }
}
