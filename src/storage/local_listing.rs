//! Walks a local directory in the order in which S3 lists, in bounded memory.

use super::store::{Entry, FileMeta};
use crate::fault::Kind;
use std::collections::BinaryHeap;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Names of files on their way in, where the file system has no nameless files.
pub const TEMPORARY_PREFIX: &str = ".requeen-";
/// A larger directory is read once for each window of this many names.
const WINDOW: usize = 100_000;

/// The change time counts too, because a writer can set the modification time back.
pub fn file_meta(metadata: &Metadata) -> FileMeta {
    let (modified, changed) = ((metadata.mtime(), metadata.mtime_nsec()), (metadata.ctime(), metadata.ctime_nsec()));
    FileMeta::unrevised(metadata.len(), format!("{:x}.{:x}-{:x}.{:x}", modified.0, modified.1, changed.0, changed.1))
}

struct Level {
    path: String,
    /// The next name is last.
    names: Vec<String>,
    /// Where the next window starts, if there is one.
    resume: Option<String>,
}

pub struct Walk {
    root: PathBuf,
    window: usize,
    levels: Vec<Level>,
}

impl Walk {
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            window: WINDOW,
            levels: vec![Level { path: String::new(), names: vec![String::new()], resume: None }],
        }
    }

    pub fn next_entry(&mut self) -> io::Result<Option<Entry>> {
        while let Some(level) = self.levels.last_mut() {
            let Some(name) = level.names.pop() else {
                if let Some(Level { path, resume: Some(after), .. }) = self.levels.pop() {
                    self.enter(path, &after)?;
                }
                continue;
            };
            let path = format!("{}{name}", level.path);
            if path.is_empty() || path.ends_with('/') {
                match self.enter(path.clone(), "") {
                    Err(e) if path.is_empty() && matches!(e.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                        refuse_dangling_links(&self.root)?;
                        continue;
                    }
                    // Writers' scratch directories come and go.
                    Err(error) if error.kind() == ErrorKind::NotFound => {
                        self.check_root()?;
                        continue;
                    }
                    result => return result.map(|()| Some(Entry::directory(path))),
                }
            }
            match fs::symlink_metadata(self.root.join(&path)) {
                Err(error) if error.kind() == ErrorKind::NotFound => self.check_root()?,
                Ok(metadata) if !metadata.is_file() => {
                    return Err(unsupported(
                        format!("{path:?} is a link or a special file"),
                        "replace it with a plain file",
                    ));
                }
                metadata => return Ok(Some(Entry { path, meta: file_meta(&metadata?) })),
            }
        }
        Ok(None)
    }

    /// If the whole directory was moved, what has been listed so far must not pass for all of it.
    fn check_root(&self) -> io::Result<()> {
        if self.root.try_exists()? {
            return Ok(());
        }
        Err(io::Error::new(ErrorKind::AlreadyExists, "it vanished while it was listed"))
    }

    fn enter(&mut self, path: String, after: &str) -> io::Result<()> {
        let mut lowest = BinaryHeap::new();
        let mut more = false;
        for entry in fs::read_dir(self.root.join(&path))? {
            let entry = entry?;
            let mut name = entry
                .file_name()
                .into_string()
                .map_err(|name| unsupported(format!("{name:?} is not UTF-8"), "rename it"))?;
            if entry.file_type()?.is_dir() {
                name.push('/');
            }
            if name.as_str() > after && !name.starts_with(TEMPORARY_PREFIX) {
                lowest.push(name);
            }
            if lowest.len() > self.window {
                more = lowest.pop().is_some();
            }
        }
        let mut names = lowest.into_sorted_vec();
        let resume = names.last().filter(|_| more).cloned();
        names.reverse();
        self.levels.push(Level { path, names, resume });
        Ok(())
    }
}

/// Behind such a link is a volume that is gone, not an empty directory.
fn refuse_dangling_links(path: &Path) -> io::Result<()> {
    match path.ancestors().find(|above| above.is_symlink() && !above.exists()) {
        Some(link) => Err(unsupported(format!("the link {link:?} leads nowhere"), "mount or restore its target")),
        None => Ok(()),
    }
}

fn unsupported(cause: String, remedy: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, Kind::Refused.because(cause).advise(remedy))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(mut walk: Walk) -> io::Result<Vec<String>> {
        std::iter::from_fn(|| walk.next_entry().transpose()).map(|entry| Ok(entry?.path)).collect()
    }

    #[test]
    fn the_order_is_that_of_whole_paths_whatever_the_window() {
        let root = tempfile::tempdir().unwrap();
        let expected = ["", "a-b", "a.c/", "a.c/x", "a/", "a/empty/", "a/z", "a0", "é"];
        for path in expected {
            if Entry::directory(path).is_directory() {
                fs::create_dir_all(root.path().join(path))
            } else {
                fs::write(root.path().join(path), "")
            }
            .unwrap();
        }
        for window in [1, 2, WINDOW] {
            assert_eq!(paths(Walk { window, ..Walk::new(root.path().into()) }).unwrap(), expected);
        }
        assert!(paths(Walk::new(root.path().join("missing"))).unwrap().is_empty());
    }

    #[test]
    fn a_link_fails_the_listing() {
        let root = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("elsewhere", root.path().join("link")).unwrap();
        assert!(paths(Walk::new(root.path().into())).unwrap_err().to_string().contains("\"link\" is a link"));
    }

    #[test]
    fn a_directory_that_moves_away_fails_the_listing_but_a_file_that_goes_does_not() {
        let root = tempfile::tempdir().unwrap();
        let table = root.path().join("table");
        fs::create_dir_all(table.join("d")).unwrap();
        fs::write(table.join("f"), "").unwrap();
        let [first, second] = [(); 2].map(|()| {
            let mut walk = Walk::new(table.clone());
            walk.next_entry().unwrap();
            walk
        });
        fs::remove_file(table.join("f")).unwrap();
        assert_eq!(paths(first).unwrap(), ["d/"]);
        fs::rename(&table, root.path().join("renamed")).unwrap();
        assert!(paths(second).unwrap_err().to_string().contains("vanished"));
    }

    #[test]
    fn a_link_to_a_volume_that_is_gone_is_not_an_empty_directory() {
        let root = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("unmounted", root.path().join("db")).unwrap();
        for listed in ["db", "db/table"] {
            assert!(paths(Walk::new(root.path().join(listed))).unwrap_err().to_string().contains("leads nowhere"));
        }
    }
}
