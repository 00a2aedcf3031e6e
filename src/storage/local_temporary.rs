//! A local file that appears whole and durable, or not at all.

use super::access::Access;
use super::local_access;
use super::local_listing::{TEMPORARY_PREFIX, file_meta};
use super::store::{Existing, FileMeta};
use crate::tasks::unique_id;
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub struct TemporaryFile {
    pub file: File,
    target: PathBuf,
    /// It has one only where the file system has no nameless files, which vanish with a killed process.
    name: Option<PathBuf>,
    /// It is taken from the source.
    access: Option<Access>,
}

impl TemporaryFile {
    pub fn new(target: &Path, access: Option<Access>) -> io::Result<Self> {
        let directory = parent(target)?;
        make_directories(directory)?;
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let mode = if access.is_some() { 0o600 } else { 0o666 };
        let (file, name) = match rustix::fs::open(directory, flags, Mode::from_raw_mode(mode)) {
            Ok(file) => (file.into(), None),
            Err(_) => {
                let name = temporary_name(directory)?;
                (File::options().write(true).create_new(true).mode(mode).open(&name)?, Some(name))
            }
        };
        Ok(Self { file, target: target.into(), name, access })
    }

    pub fn publish(&self, existing: Existing) -> io::Result<FileMeta> {
        if let Some(source) = &self.access {
            local_access::give(&self.path(), source)?;
        }
        self.file.sync_all()?;
        match self.link(&self.target) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && existing == Existing::Replace => {
                let name = temporary_name(parent(&self.target)?)?;
                self.link(&name)?;
                fs::rename(&name, &self.target).inspect_err(|_| drop(fs::remove_file(&name)))?;
            }
            result => result?,
        }
        if let Some(name) = &self.name {
            fs::remove_file(name)?;
        }
        sync_parent(&self.target)?;
        Ok(file_meta(&self.file.metadata()?))
    }

    fn path(&self) -> PathBuf {
        self.name.clone().unwrap_or_else(|| format!("/proc/self/fd/{}", self.file.as_raw_fd()).into())
    }

    fn link(&self, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, self.path(), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        if let Some(name) = &self.name {
            let _ = fs::remove_file(name);
        }
    }
}

/// A file in the way must not pass for `AlreadyExists`, which invites another try.
pub fn make_directories(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => ErrorKind::NotADirectory.into(),
        _ => error,
    })
}

pub fn parent(path: &Path) -> io::Result<&Path> {
    path.parent().ok_or_else(|| ErrorKind::IsADirectory.into())
}

pub fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(parent(path)?)?.sync_all()
}

fn temporary_name(directory: &Path) -> io::Result<PathBuf> {
    Ok(directory.join(format!("{TEMPORARY_PREFIX}{}", unique_id().map_err(io::Error::other)?)))
}
