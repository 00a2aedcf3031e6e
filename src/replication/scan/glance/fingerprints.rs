//! Remembers a listing in two bytes a file, to tell later whether another listing still has all of it. Pure.

use crate::formats::directory::with_rows;
use crate::site::locations::contains;
use crate::storage::FileMeta;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Bound;

fn hash(item: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(item)
}

/// A sorted list. The marks pick its items out of a longer list, and the sum proves that they were the right ones.
#[derive(Clone, Debug, Default)]
pub struct Fingerprint {
    marks: Vec<u16>,
    sum: u64,
}

/// How much of a fingerprint a later list has shown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recognized {
    count: usize,
    sum: u64,
}

impl Fingerprint {
    fn add(&mut self, hash: u64) {
        self.marks.push(hash as u16);
        self.sum = self.sum.wrapping_add(hash);
    }

    /// Tells whether the item is the next of its own.
    fn meet(&self, recognized: &mut Recognized, hash: u64) -> bool {
        let is_next = self.marks.get(recognized.count) == Some(&(hash as u16));
        if is_next {
            *recognized = Recognized { count: recognized.count + 1, sum: recognized.sum.wrapping_add(hash) };
        }
        is_next
    }

    /// One new item in 65,536 has the mark of its neighbour. That looks like a loss, which costs only another try.
    fn is_all(&self, recognized: Recognized) -> bool {
        recognized.count == self.marks.len() && recognized.sum == self.sum
    }
}

/// A set of names, in eight bytes each.
#[derive(Clone, Debug, Default)]
pub struct Names(Vec<u64>);

impl Names {
    pub fn of(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::sorted(names.into_iter().map(|name| hash(name.as_ref())).collect())
    }

    fn sorted(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        hashes.shrink_to_fit();
        Self(hashes)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.binary_search(&hash(name)).is_ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn without(&self, others: &Self) -> Self {
        Self(self.0.iter().copied().filter(|hash| others.0.binary_search(hash).is_err()).collect())
    }
}

impl FromIterator<Self> for Names {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        Self::sorted(sets.into_iter().flat_map(|set| set.0).collect())
    }
}

/// What makes a file the same as before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sameness {
    Content,
    /// On a file system, a transactional table's files grow while they are written.
    Name,
}

impl Sameness {
    fn hash(self, name: &str, meta: &FileMeta) -> u64 {
        match self {
            Self::Content => hash((name, meta.size, &meta.version)),
            Self::Name => hash(name),
        }
    }
}

/// The files directly in each directory, by its key.
#[derive(Clone, Debug, Default)]
pub struct Fingerprints(BTreeMap<String, (Fingerprint, Sameness)>);

/// What a later listing has shown of each directory, by the hash of its key.
#[derive(Default)]
pub struct LaterListing(std::collections::HashMap<u64, Recognized>);

impl Fingerprints {
    /// A directory's files come in the order of their keys, here and in `meet`.
    pub fn add(&mut self, key: &str, meta: &FileMeta, sameness: Sameness) {
        let Some((directory, name)) = with_rows(key, meta) else { return };
        let (fingerprint, _) = self.0.entry(directory.to_owned()).or_insert((Fingerprint::default(), sameness));
        fingerprint.add(sameness.hash(name, meta));
    }

    /// A directory that both have keeps its earlier fingerprint.
    pub fn merge(&mut self, newer: Self) {
        for (directory, (mut fingerprint, sameness)) in newer.0 {
            fingerprint.marks.shrink_to_fit();
            self.0.entry(directory).or_insert((fingerprint, sameness));
        }
    }

    /// Tells whether it has the file.
    pub fn meet(&self, later: &mut LaterListing, key: &str, meta: &FileMeta) -> bool {
        let Some((directory, name)) = with_rows(key, meta) else { return false };
        self.0.get(directory).is_some_and(|(fingerprint, sameness)| {
            fingerprint.meet(later.0.entry(hash(directory)).or_default(), sameness.hash(name, meta))
        })
    }

    pub fn directories(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The directories within `tree` of which the later listing lacked a file.
    pub fn lacking<'a>(&'a self, later: &'a LaterListing, tree: &'a str) -> impl Iterator<Item = &'a str> {
        let within = self.0.range::<str, _>((Bound::Included(tree), Bound::Unbounded));
        let within = within.take_while(move |(directory, _)| contains(tree, directory));
        within.filter_map(|(directory, (fingerprint, _))| {
            let recognized = later.0.get(&hash(directory.as_str())).copied().unwrap_or_default();
            (!fingerprint.is_all(recognized)).then_some(directory.as_str())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::collections::BTreeSet;

    type Files = BTreeMap<String, BTreeSet<u8>>;

    fn meta(rows: &BTreeSet<u8>) -> FileMeta {
        FileMeta::new(rows.len() as u64, format!("{rows:?}"))
    }

    fn lacking(first: &Files, second: &Files, sameness: Sameness) -> Vec<String> {
        let (mut fingerprints, mut later) = (Fingerprints::default(), LaterListing::default());
        first.iter().for_each(|(key, rows)| fingerprints.add(key, &meta(rows), sameness));
        for (key, rows) in second {
            fingerprints.meet(&mut later, key, &meta(rows));
        }
        fingerprints.lacking(&later, "e/").map(str::to_owned).collect()
    }

    fn files(all: &[(&str, &[u8])]) -> Files {
        all.iter().map(|(key, rows)| (key.to_string(), rows.iter().copied().collect())).collect()
    }

    #[test]
    fn only_a_lost_or_replaced_file_with_rows_counts() {
        let first =
            files(&[("e/t/_SUCCESS", &[9]), ("e/t/b", &[1]), ("e/t/c/x", &[2]), ("e/t/d", &[3]), ("e/t/z", &[])]);
        let appended = files(&[("e/t/a", &[4]), ("e/t/b", &[1]), ("e/t/bb", &[5]), ("e/t/c/x", &[2]), ("e/t/d", &[3])]);
        assert_eq!(lacking(&first, &appended, Sameness::Content), [""; 0]);

        let grown = files(&[("e/t/b", &[1]), ("e/t/c/x", &[2, 6]), ("e/t/d", &[3])]);
        assert_eq!(lacking(&first, &grown, Sameness::Content), ["e/t/c/"]);
        assert_eq!(lacking(&first, &grown, Sameness::Name), [""; 0]);
        assert_eq!(lacking(&first, &files(&[("e/t/b", &[1])]), Sameness::Name), ["e/t/", "e/t/c/"]);
    }

    #[test]
    fn a_name_with_the_mark_of_a_lost_one_does_not_stand_in_for_it() {
        let lost = "p=1".to_owned();
        let twin = (2..).map(|n| format!("p={n}")).find(|name| hash(name) as u16 == hash(&lost) as u16).unwrap();
        let (meta, mut fingerprints) = (FileMeta::new(1, String::new()), Fingerprints::default());
        fingerprints.add(&format!("t/{lost}"), &meta, Sameness::Name);
        for (name, losses) in [(lost, 0), (twin, 1)] {
            let mut later = LaterListing::default();
            fingerprints.meet(&mut later, &format!("t/{name}"), &meta);
            assert_eq!(fingerprints.lacking(&later, "t/").count(), losses);
        }
    }

    /// A store in which a writer takes one step before each page of a listing.
    struct Live {
        files: Files,
        /// The next is last. A file with no rows is deleted.
        steps: Vec<Option<(String, BTreeSet<u8>)>>,
    }

    impl Live {
        fn list(&mut self, page: usize) -> Files {
            let mut listed = Files::new();
            loop {
                self.files.extend(self.steps.pop().flatten());
                self.files.retain(|_, rows| !rows.is_empty());
                let after = listed.last_key_value().map_or(Bound::Unbounded, |(key, _)| Bound::Excluded(key.clone()));
                let next: Files = self
                    .files
                    .range((after, Bound::Unbounded))
                    .take(page)
                    .map(|(k, r)| (k.clone(), r.clone()))
                    .collect();
                if next.is_empty() {
                    return listed;
                }
                listed.extend(next);
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        /// The writer merges and moves files between three tables. It writes the replacement first, and moves a row once.
        #[test]
        fn a_row_that_the_second_listing_misses_was_in_a_directory_that_is_found_lacking(
            start in prop::collection::btree_set("e/[abc]/[a-h]1", 1..12),
            moves in prop::collection::vec(("e/[abc]/[a-h]2", 1..4usize, any::<prop::sample::Index>(), 0..8usize), 0..4),
            page in 1..4usize,
        ) {
            let before: Files = start.iter().cloned().zip((0..).map(|row| [row].into())).collect();
            let (mut unmoved, mut steps): (Vec<_>, Vec<_>) = (start.into_iter().collect(), Vec::new());
            for (number, (target, count, index, pause)) in moves.into_iter().enumerate() {
                let first = index.index(unmoved.len() + 1);
                let sources: Vec<_> = unmoved.drain(first..unmoved.len().min(first + count)).collect();
                steps.extend(vec![None; pause]);
                steps.push(Some((format!("{target}{number}"), sources.iter().flat_map(|key| before[key].clone()).collect())));
                steps.extend(sources.into_iter().map(|key| Some((key, BTreeSet::new()))));
            }
            steps.reverse();
            let mut live = Live { files: before.clone(), steps };

            let (first, second) = (live.list(page), live.list(page));

            let lacking = lacking(&first, &second, Sameness::Content);
            for (key, rows) in &before {
                let is_listed = second.values().any(|listed| listed.is_superset(rows));
                prop_assert!(is_listed || lacking.iter().any(|directory| key.starts_with(directory)), "{}", key);
            }
        }
    }
}
