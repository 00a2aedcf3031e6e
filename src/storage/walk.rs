//! Lists a tree in the byte order of whole paths, in bounded memory, whatever order the store gives each directory in.

use super::store::{Entry, FileMeta};
use super::uri::{Uri, is_plain};
use crate::fault::{Fault, Kind, Outcomes, Result};
use async_trait::async_trait;
use futures::StreamExt;
use futures::future::join_all;
use futures::stream::BoxStream;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone, Copy)]
struct Limits {
    /// A larger directory is read once for each window of this many names.
    window: usize,
    /// Directories of up to this many names are read before their turn.
    small: usize,
}

const LIMITS: Limits = Limits { window: 100_000, small: 1000 };
const READ_TOGETHER: usize = 16;

pub type Visitor<'a> = dyn Fn(Entry) -> ControlFlow<()> + Sync + 'a;

#[async_trait]
pub trait Directories: Send + Sync + 'static {
    /// Shows `visitor` what is directly in a directory, in any order, and perhaps twice. `Missing` if it is none.
    async fn visit(&self, directory: &Uri, visitor: &Visitor<'_>) -> Result<()>;
}

/// The lowest names of a directory after some name.
#[derive(Default)]
struct Window {
    entries: BTreeMap<String, FileMeta>,
    /// There are higher ones.
    more: bool,
}

struct Level {
    path: String,
    window: Window,
    last: String,
    /// Subdirectories that were read early. `None` for one that is large, or failed, and is read again in its turn.
    early: BTreeMap<String, Option<Window>>,
}

struct Walk<S> {
    store: Arc<S>,
    root: Uri,
    limits: Limits,
    /// `None` before the root is read.
    levels: Option<Vec<Level>>,
}

pub fn walk<S: Directories>(store: Arc<S>, root: &Uri) -> BoxStream<'static, Result<Entry>> {
    walk_within(store, root, LIMITS)
}

fn walk_within<S: Directories>(store: Arc<S>, root: &Uri, limits: Limits) -> BoxStream<'static, Result<Entry>> {
    let start = Walk { store, root: root.clone(), limits, levels: None };
    futures::stream::try_unfold(start, |mut walk| async move { Ok(walk.next().await?.map(|entry| (entry, walk))) })
        .boxed()
}

pub async fn subdirectories(store: &impl Directories, directory: &Uri) -> Result<Vec<String>> {
    let names = Mutex::new(std::collections::BTreeSet::new());
    let keep = |entry: Entry| {
        names.lock().unwrap_or_else(PoisonError::into_inner).extend(entry.path.strip_suffix('/').map(str::to_owned));
        ControlFlow::Continue(())
    };
    store.visit(directory, &keep).await.found()?;
    Ok(names.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect())
}

impl Level {
    fn new(path: String, window: Window) -> Self {
        Self { path, window, last: String::new(), early: BTreeMap::new() }
    }
}

impl<S: Directories> Walk<S> {
    async fn next(&mut self) -> Result<Option<Entry>> {
        let Some(mut levels) = self.levels.take() else {
            let root = self.read("", "", self.limits.window, ControlFlow::Continue(())).await.found()?;
            let entry = root.as_ref().map(|_| Entry::directory(""));
            self.levels = Some(root.map(|window| Level::new(String::new(), window)).into_iter().collect());
            return Ok(entry);
        };
        let entry = self.advance(&mut levels).await;
        self.levels = Some(levels);
        entry
    }

    async fn advance(&self, levels: &mut Vec<Level>) -> Result<Option<Entry>> {
        while let Some(level) = levels.last_mut() {
            let Some((name, meta)) = level.window.entries.pop_first() else {
                if level.window.more {
                    level.window = self.resume(level).await?;
                } else {
                    levels.pop();
                }
                continue;
            };
            level.last.clone_from(&name);
            let path = format!("{}{name}", level.path);
            if !is_plain(name.strip_suffix('/').unwrap_or(&name)) {
                let problem = format!("{}: the name {path:?} is not a plain path", self.root);
                return Err(Kind::Refused.because(problem).advise("rename it"));
            }
            if !name.ends_with('/') {
                return Ok(Some(Entry { path, meta }));
            }
            if let Some(window) = self.enter(level, &name).await? {
                levels.push(Level::new(path.clone(), window));
                return Ok(Some(Entry::directory(path)));
            }
        }
        Ok(None)
    }

    async fn resume(&self, level: &Level) -> Result<Window> {
        let window = self.read(&level.path, &level.last, self.limits.window, ControlFlow::Continue(())).await;
        window.found()?.ok_or_else(|| self.vanished(&level.path))
    }

    /// Gives `None` if it has gone, as writers' scratch directories do.
    async fn enter(&self, level: &mut Level, name: &str) -> Result<Option<Window>> {
        if !level.early.contains_key(name) {
            let near = level.window.entries.keys().take(self.limits.small).filter(|name| name.ends_with('/'));
            let names: Vec<String> = [name.to_owned()].into_iter().chain(near.cloned()).take(READ_TOGETHER).collect();
            let paths: Vec<String> = names.iter().map(|name| format!("{}{name}", level.path)).collect();
            let read =
                join_all(paths.iter().map(|path| self.read(path, "", self.limits.small, ControlFlow::Break(()))));
            for (name, window) in names.into_iter().zip(read.await) {
                level.early.insert(name, window.isolate()?.ok().filter(|window| !window.more));
            }
        }
        if let Some(window) = level.early.remove(name).flatten() {
            return Ok(Some(window));
        }
        let path = format!("{}{name}", level.path);
        let window = self.read(&path, "", self.limits.window, ControlFlow::Continue(())).await.found()?;
        // If the whole tree was moved, what has been listed so far must not pass for all of it.
        if window.is_none() && self.store.visit(&self.root, &|_| ControlFlow::Break(())).await.found()?.is_none() {
            return Err(self.vanished(""));
        }
        Ok(window)
    }

    async fn read(&self, path: &str, after: &str, most: usize, when_full: ControlFlow<()>) -> Result<Window> {
        let window = Mutex::new(Window::default());
        let keep = |entry: Entry| {
            let mut window = window.lock().unwrap_or_else(PoisonError::into_inner);
            if entry.path.as_str() > after {
                window.entries.insert(entry.path, entry.meta);
            }
            if window.entries.len() <= most {
                return ControlFlow::Continue(());
            }
            window.more = window.entries.pop_last().is_some();
            when_full
        };
        let result = self.store.visit(&self.root.join(path), &keep).await;
        let window = window.into_inner().unwrap_or_else(PoisonError::into_inner);
        match result {
            Err(fault) if fault.kind == Kind::Missing && path.is_empty() && !window.entries.is_empty() => {
                Err(self.vanished(path))
            }
            result => result.map(|()| window),
        }
    }

    fn vanished(&self, path: &str) -> Fault {
        Kind::Changed.because(format!("{} vanished while it was listed", self.root.join(path)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{seeded, uri};
    use futures::TryStreamExt;
    use futures::executor::block_on;
    use proptest::prelude::*;
    use std::collections::BTreeSet;

    /// Files below `t/`, each directory of which is shown in the order of this list.
    struct Shuffled(Mutex<Vec<String>>);

    #[async_trait]
    impl Directories for Shuffled {
        async fn visit(&self, directory: &Uri, visitor: &Visitor<'_>) -> Result<()> {
            let (prefix, files) = (format!("{}/", directory.path()), self.0.lock().unwrap());
            let below = files.iter().filter_map(|file| Some(format!("t/{file}").strip_prefix(&prefix)?.to_owned()));
            let names: Vec<_> = below.map(|path| path.split_inclusive('/').next().unwrap().to_owned()).collect();
            let _ = names.iter().try_for_each(|name| visitor(Entry::directory(name)));
            if names.is_empty() { Err(Kind::Missing.because("")) } else { Ok(()) }
        }
    }

    fn start(files: &[&str], limits: Limits) -> (Arc<Shuffled>, BoxStream<'static, Result<String>>) {
        let store = Arc::new(Shuffled(Mutex::new(files.iter().map(|file| file.to_string()).collect())));
        (store.clone(), walk_within(store, &uri("hdfs://nn/t"), limits).map_ok(|entry| entry.path).boxed())
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_path_comes_once_and_in_byte_order(
            files in prop::collection::vec("[a0é-]{1,2}(/[a0é-]{1,2}){0,2}", 1..40),
            window in 1..6usize,
            small in 0..4usize,
        ) {
            let with_parents = |file: &String| {
                let ends = file.match_indices('/').map(|(at, _)| at + 1).chain([0, file.len()]);
                ends.map(|end| file[..end].to_owned()).collect::<Vec<_>>()
            };
            let expected: BTreeSet<_> = files.iter().flat_map(with_parents).collect();
            let (_, paths) = start(&files.iter().map(String::as_str).collect::<Vec<_>>(), Limits { window, small });
            prop_assert_eq!(block_on(paths.try_collect::<Vec<_>>()).unwrap(), Vec::from_iter(expected));
        }
    }

    #[tokio::test]
    async fn a_tree_that_moves_away_fails_the_listing_but_a_directory_that_goes_does_not() {
        for (left, window, expected) in
            [(&["z"][..], 9, Ok(vec!["z".to_owned()])), (&[], 9, Err(Kind::Changed)), (&[], 1, Err(Kind::Changed))]
        {
            let (store, mut paths) = start(&[if window == 1 { "a" } else { "d/f" }, "z"], Limits { window, small: 9 });
            paths.next().await;
            store.0.lock().unwrap().retain(|file| left.contains(&&**file));
            assert_eq!(paths.try_collect::<Vec<_>>().await.map_err(|fault| fault.kind), expected);
        }
    }

    #[tokio::test]
    async fn a_missing_tree_is_empty_and_a_name_that_could_escape_is_refused() {
        assert_eq!(start(&[], LIMITS).1.try_collect::<Vec<_>>().await, Ok(vec![]));
        for name in ["../x", "/x", "."] {
            assert_eq!(start(&[name], LIMITS).1.try_collect::<Vec<_>>().await.unwrap_err().kind, Kind::Refused);
        }
    }
}
