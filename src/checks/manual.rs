//! What can be checked of the manual with no server. `e2e/cluster/test_manual.py` runs its examples.

use super::layers::files_below;
use crate::cli::plugin::Plugin;
use clap::Parser;
use regex::Regex;
use std::path::{Path, PathBuf};

const KINDS: [&str; 4] = ["policy", "failover", "drill", "forklift"];

fn pages() -> Vec<(PathBuf, String)> {
    let all = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs"]
        .into_iter()
        .flat_map(|path| files_below(Path::new(path)));
    let pages = all.filter(|file| file.extension().is_some_and(|it| it == "md"));
    pages.map(|file| (file.clone(), std::fs::read_to_string(file).unwrap())).collect()
}

fn matches<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

#[test]
fn every_command_in_an_example_parses() {
    let mut count = 0;
    for (file, text) in pages() {
        let script = matches(r"(?s)```sh\n(.*?)```", &text).concat().replace("\\\n", " ");
        for line in matches(r"(?m)(?:^|\| ) *((?:kubectl )?requeen [^|>#\n]*)", &script) {
            let words = shlex::split(line).unwrap();
            let refusal = match words[0].as_str() {
                "kubectl" => Plugin::try_parse_from(&words[1..]).err(),
                _ => crate::Arguments::try_parse_from(&words).err(),
            };
            assert_eq!(
                refusal.filter(clap::Error::use_stderr).map(|error| error.to_string()),
                None,
                "{file:?}: {line}"
            );
            count += 1;
        }
    }
    assert!(count > 30, "{count}");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for (file, text) in pages() {
        for link in matches(r"\]\(([^):]+)\)", &text) {
            let (path, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { file.clone() } else { file.with_file_name(path) };
            assert!(target.exists(), "{file:?}: {link}");
            let page = std::fs::read_to_string(target).unwrap_or_default();
            let has_it =
                wanted.is_empty() || matches(r"(?m)^#+ (.*)", &page).into_iter().any(|it| anchor(it) == wanted);
            assert!(has_it, "{file:?}: {link}");
        }
    }
}

#[test]
fn every_reason_and_every_series_is_explained() {
    let read = |file: &str| std::fs::read_to_string(file).unwrap();
    let (source, page) = (read("src/api/reasons.rs"), read("docs/troubleshooting.md"));
    let reasons = matches(r"(?m)^    ([A-Z]\w+),", &source);
    assert!(["Succeeded", "JobRefused", "WorkerLost"].iter().all(|known| reasons.contains(known)));
    for reason in reasons {
        assert!(page.contains(&format!("`{reason}`")), "{reason}");
    }
    for kind in KINDS {
        for name in matches(r#"series\.\w+\("(\w+)""#, &read(&format!("src/operator/{kind}/metrics.rs"))) {
            assert!(read("docs/reference/metrics.md").contains(&format!("`requeen_{kind}_{name}`")), "{kind} {name}");
        }
    }
}
