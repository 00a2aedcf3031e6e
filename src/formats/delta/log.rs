//! The names in a Delta log, and which of them make up its newest version. Pure.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogEntry {
    /// The newest version that it describes.
    pub version: u64,
    part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Commit,
    /// One of this many files.
    Checkpoint(u64),
    Other,
}

impl LogEntry {
    pub fn parse(name: &str) -> Option<Self> {
        let number = |text: &str| text.parse::<u64>().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()));
        let words: Vec<&str> = name.split('.').collect();
        let version = words.first().filter(|word| word.len() == 20 && !name.contains('/')).and_then(|w| number(w))?;
        let (version, part) = match words[1..] {
            ["json"] => (version, Part::Commit),
            ["checkpoint", "parquet"] | ["checkpoint", _, "json" | "parquet"] => (version, Part::Checkpoint(1)),
            ["checkpoint", _, parts, "parquet"] => (version, Part::Checkpoint(number(parts)?)),
            [last, "compacted", "json"] => (number(last)?, Part::Other),
            ["crc"] => (version, Part::Other),
            _ => return None,
        };
        Some(Self { version, part })
    }
}

/// The newest whole checkpoint, and the commits from it on.
#[derive(Debug, PartialEq, Eq)]
pub struct Segment {
    pub version: u64,
    checkpoint: Vec<String>,
    commits: Vec<String>,
}

impl Segment {
    /// `files` are names in order, with their sizes.
    pub fn newest<'a>(files: impl Iterator<Item = (&'a str, u64)>) -> Result<Self, String> {
        let (mut commits, mut checkpoints) = (BTreeMap::new(), BTreeMap::<_, Vec<String>>::new());
        for (name, size) in files {
            match LogEntry::parse(name) {
                Some(LogEntry { version, part: Part::Commit }) => drop(commits.insert(version, name.to_owned())),
                Some(LogEntry { version, part: Part::Checkpoint(parts) }) if size > 0 => {
                    let found = checkpoints.entry((version, parts)).or_default();
                    found.extend(((found.len() as u64) < parts).then(|| name.to_owned()));
                }
                _ => {}
            }
        }
        let whole = checkpoints.into_iter().rfind(|((_, parts), names)| names.len() as u64 == *parts);
        let (base, checkpoint) = whole.map_or((None, Vec::new()), |((version, _), names)| (Some(version), names));
        let version = commits.keys().next_back().copied().max(base).ok_or("is empty")?;
        let wanted = (base.unwrap_or_default()..=version).filter(|version| Some(*version) != base);
        let commits = wanted.map(|version| commits.remove(&version).ok_or(format!("lacks the commit {version}")));
        Ok(Self { version, checkpoint, commits: commits.collect::<Result<_, _>>()? })
    }

    /// In the order in which they are applied.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &String> {
        self.checkpoint.iter().chain(&self.commits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn newest(files: &[(u64, &str)]) -> Result<Vec<String>, String> {
        let names: Vec<_> = files.iter().map(|(version, rest)| format!("{version:020}.{rest}")).collect();
        let segment = Segment::newest(names.iter().map(|name| (name.as_str(), 1)))?;
        Ok(segment.names().map(|name| name[19..].to_owned()).collect())
    }

    #[test]
    fn a_version_is_its_newest_whole_checkpoint_and_the_commits_after_it() {
        let half = (3, "checkpoint.0000000001.0000000002.parquet");
        let files =
            [(1, "checkpoint.parquet"), (1, "json"), (2, "crc"), (2, "json"), half, (3, "json"), (4, "json.tmp")];
        assert_eq!(newest(&files).unwrap(), ["1.checkpoint.parquet", "2.json", "3.json"]);
        let twice = [(1, "checkpoint.80a083e8.json"), (1, "checkpoint.parquet")];
        assert_eq!(newest(&twice).unwrap(), ["1.checkpoint.80a083e8.json"]);
    }

    #[test]
    fn a_log_with_a_gap_is_no_version() {
        assert_eq!(newest(&[(0, "json"), (2, "json")]), Err("lacks the commit 1".into()));
        assert_eq!(newest(&[(u64::MAX, "json")]), Err("lacks the commit 0".into()));
        assert_eq!(newest(&[]), Err("is empty".into()));
    }
}
