//! Imports point down, and never round in a circle.

use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// From the top. The last few are helpers.
const LAYERS: [&str; 24] = [
    "operator",
    "worker",
    "cli",
    "steps",
    "views",
    "failover",
    "recovery",
    "replication",
    "formats",
    "site",
    "lock",
    "forklift",
    "catalog",
    "thrift",
    "storage",
    "kerberos",
    "tls",
    "secrets",
    "tasks",
    "clock",
    "digest",
    "json",
    "fault",
    "api",
];
const KNOW_KUBERNETES: [&str; 3] = ["api", "operator", "cli"];
const FOR_TESTS: [&str; 6] = ["main", "scenarios", "simulation", "checks", "parser", "testing"];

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

/// A module's or an item's path from the top of the crate.
type Address = Vec<String>;

/// The paths that each module names, by the name that each goes by there. Tests do not count.
struct Modules(BTreeMap<Address, Vec<(String, Vec<String>)>>);

impl Modules {
    fn of(files: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        let [ignored, import, group, inline] = [
            r"(?m)^\s*//.*|^#\[cfg\(test\)\]\nmod tests \{(?s:.*)",
            r"(?m)^\s*(?:pub\S* )?use ([^;]+);",
            r"([\w:]+)::\{([^{}]*)\}",
            r"\b(?:crate|super)(?:::\w+)+",
        ]
        .map(|pattern| Regex::new(pattern).unwrap());
        let parts = |path: &str| path.split("::").filter(|part| *part != "self").map(String::from).collect::<Vec<_>>();
        let mut modules = BTreeMap::new();
        for (file, source) in files {
            let module = file.with_extension("");
            let address = module.iter().skip(1).map(|part| part.to_str().unwrap().to_owned());
            let source = ignored.replace_all(&source, "");
            let mut named: Vec<_> =
                inline.find_iter(&source).map(|path| (String::new(), parts(path.as_str()))).collect();
            for found in import.captures_iter(&source) {
                let mut list = found[1].to_owned();
                while let Some(inner) = group.captures(&list) {
                    let each = inner[2].split(',').map(str::trim).filter(|item| !item.is_empty());
                    let each: Vec<_> = each.map(|item| format!("{}::{item}", &inner[1])).collect();
                    list = list.replace(&inner[0], &each.join(","));
                }
                for item in list.split(',') {
                    let (path, alias) = item.split_once(" as ").map_or((item, None), |(path, to)| (path, Some(to)));
                    let path = parts(path);
                    named.push((alias.unwrap_or(path.last().unwrap()).to_owned(), path));
                }
            }
            modules.insert(address.filter(|part| part != "mod").collect(), named);
        }
        modules.retain(|address: &Address, _| !address.iter().any(|part| part == "tests"));
        Self(modules)
    }

    /// The module that defines what `path` means in `module`. A name that another only passes on is followed.
    fn home(&self, module: &Address, path: &[String]) -> Address {
        let mut home = module.clone();
        for (index, part) in path.iter().enumerate() {
            let child = [&home[..], std::slice::from_ref(part)].concat();
            match part.as_str() {
                "crate" => home.clear(),
                "super" => drop(home.pop()),
                _ if self.0.contains_key(&child) => home = child,
                _ => {
                    let passed_on = self.0.get(&home).into_iter().flatten().find(|(name, _)| index > 0 && name == part);
                    return passed_on.map_or(home.clone(), |(_, source)| self.home(&home, source));
                }
            }
        }
        home
    }

    /// Each import between siblings that is part of a circle. A folder is one sibling, with all that is in it.
    ///
    /// A folder's `mod.rs` is the parent of its files, and no sibling: it may use them, and they what it defines.
    /// But a name that it only passes on counts as an import of the file that defines it.
    fn circles(&self) -> Vec<String> {
        let mut imports = BTreeMap::<Address, BTreeSet<Address>>::new();
        for (module, named) in &self.0 {
            for home in named.iter().map(|(_, path)| self.home(module, path)) {
                if let Some(depth) = module.iter().zip(&home).position(|(ours, theirs)| ours != theirs) {
                    imports.entry(module[..=depth].to_vec()).or_default().insert(home[..=depth].to_vec());
                }
            }
        }
        let leads_to = |from: &Address, to: &Address| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![from]);
            while let Some(module) = next.pop() {
                next.extend(imports.get(module).into_iter().flatten().filter(|used| seen.insert(*used)));
            }
            seen.contains(to)
        };
        let all = imports.iter().flat_map(|(module, used)| used.iter().map(move |used| (module, used)));
        all.filter(|(module, used)| leads_to(used, module))
            .map(|(module, used)| format!("{} uses {}", module.join("/"), used.last().unwrap()))
            .collect()
    }
}

#[test]
fn siblings_do_not_import_one_another_in_a_circle() {
    let is_checked = |file: &PathBuf| {
        let layer = file.iter().nth(1).unwrap().to_str().unwrap().trim_end_matches(".rs");
        file.extension().is_some_and(|it| it == "rs") && !FOR_TESTS.contains(&layer)
    };
    let files = files_below(Path::new("src")).into_iter().filter(is_checked);
    let circles = Modules::of(files.map(|file| (file.clone(), std::fs::read_to_string(file).unwrap()))).circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let circles = |first: &str| {
        let files = [
            ("src/x/mod.rs", "pub use b::{Other, Thing as Passed};\npub struct Own;"),
            ("src/x/a.rs", first),
            ("src/x/b/mod.rs", "pub struct Thing;"),
            ("src/x/b/inner.rs", "use super::super::c::C;"),
            ("src/x/c.rs", "use super::a;"),
        ];
        Modules::of(files.map(|(file, source)| (file.into(), source.into()))).circles()
    };
    for import in [
        "use super::b::Thing;",
        "use super::{Own, Passed};",
        "use super::{\n    Own,\n    b::{self, Thing},\n};",
        "fn f() { crate::x::b::inner::g() }",
    ] {
        assert_eq!(circles(import), ["x/a uses b", "x/b uses c", "x/c uses a"], "{import}");
    }
    for harmless in ["use super::Own;", "// See super::b.", "#[cfg(test)]\nmod tests {\n    use crate::x::b;\n}"] {
        assert_eq!(circles(harmless), [""; 0], "{harmless}");
    }
}
