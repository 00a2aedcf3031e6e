//! Owners, modes and POSIX ACLs of local files. Users and groups go by their numbers.

use super::access::{Access, Acl, Control, Terms, Who};
use super::uri::Family;
use crate::fault::Kind;
use rustix::fs::XattrFlags;
use rustix::io::Errno;
use rustix::process::{getegid, geteuid, getgroups};
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::Path;

const ACCESS: &str = "system.posix_acl_access";
const DEFAULT: &str = "system.posix_acl_default";
/// Linux stores an ACL as this header, and then a tag, rights and an id for each entry.
const HEADER: [u8; 4] = 2u32.to_le_bytes();
const SET_GROUP_ID: u32 = 0o2000;

pub fn read(path: &Path) -> io::Result<Access> {
    let metadata = fs::metadata(path)?;
    let mut acl = read_acl(path, ACCESS)?;
    let is_extended = acl.contains_key(&Who::Mask);
    acl.retain(|who, _| is_extended && !matches!(who, Who::Owner | Who::Mask | Who::Other));
    Ok(Access {
        family: Family::Local,
        is_directory: metadata.is_dir(),
        owner: metadata.uid().to_string(),
        group: metadata.gid().to_string(),
        mode: metadata.mode() & 0o1777,
        acl,
        defaults: if metadata.is_dir() { read_acl(path, DEFAULT)? } else { Acl::new() },
    })
}

/// Root gives a copy away. Anyone else keeps it, and gives it the source's group if they are in that.
pub fn terms(path: &Path, source: &Access, present: &Access) -> io::Result<Terms> {
    let (owner, group) = (present.owner.clone(), present.group.clone());
    let has_acls = acl_size(path, ACCESS) != Err(Errno::NOTSUP);
    let is_local = source.family == Family::Local;
    if is_local && geteuid().is_root() {
        let (owner, group) = (source.owner.clone(), source.group.clone());
        return Ok(Terms { owner, group, has_acls, control: Control::Full });
    }
    if owner != geteuid().as_raw().to_string() {
        return Ok(Terms { owner, group, has_acls, control: Control::Foreign });
    }
    let is_member = getgroups()?.into_iter().chain([getegid()]).any(|id| id.as_raw().to_string() == source.group);
    let group = if is_local && is_member { source.group.clone() } else { group };
    Ok(Terms { owner, group, has_acls, control: Control::Own })
}

pub fn write(path: &Path, present: &Access, wanted: &Access) -> io::Result<()> {
    let refused = |cause: &dyn std::fmt::Display| {
        let Access { owner, group, mode, .. } = wanted;
        let fault = Kind::Refused
            .because(format!("it cannot be given the owner {owner}:{group} and the mode {mode:o} ({cause})"))
            .advise("run Requeen as its owner, on a file system that keeps modes, or set them by hand");
        io::Error::new(ErrorKind::PermissionDenied, fault)
    };
    match change(path, present, wanted) {
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported) => {
            Err(refused(&error))
        }
        // Some mounts accept a mode and ignore it.
        Ok(()) if fs::metadata(path)?.mode() & !wanted.mode & 0o55 != 0 => Err(refused(&"the change was ignored")),
        result => result,
    }
}

/// Gives a new file what it may have of its source's access.
pub fn give(path: &Path, source: &Access) -> io::Result<()> {
    let present = read(path)?;
    source.due(&present, &terms(path, source, &present)?).map_or(Ok(()), |wanted| write(path, &present, &wanted))
}

fn change(path: &Path, present: &Access, wanted: &Access) -> io::Result<()> {
    if (&present.owner, &present.group) != (&wanted.owner, &wanted.group) {
        chown(path, Some(id(&wanted.owner)?), Some(id(&wanted.group)?))?;
    }
    if present.acl != wanted.acl {
        write_acl(path, ACCESS, &wanted.whole_acl())?;
    }
    if present.defaults != wanted.defaults {
        write_acl(path, DEFAULT, &wanted.defaults)?;
    }
    // It decides the group of new files, and gives no one a right.
    let kept = if wanted.is_directory { fs::metadata(path)?.mode() & SET_GROUP_ID } else { 0 };
    fs::set_permissions(path, Permissions::from_mode(wanted.mode | kept))
}

fn id(text: &str) -> io::Result<u32> {
    text.parse().map_err(|_| io::Error::new(ErrorKind::InvalidData, format!("{text:?} is no user's or group's id")))
}

fn acl_size(path: &Path, name: &str) -> rustix::io::Result<usize> {
    rustix::fs::getxattr_query(path, name)
}

fn read_acl(path: &Path, name: &str) -> io::Result<Acl> {
    let mut bytes = match acl_size(path, name) {
        Err(Errno::NODATA | Errno::NOTSUP) => return Ok(Acl::new()),
        size => vec![0; size?],
    };
    let size = rustix::fs::getxattr(path, name, &mut bytes[..])?;
    decode(&bytes[..size]).ok_or_else(|| io::Error::new(ErrorKind::InvalidData, "its ACL cannot be read"))
}

fn decode(bytes: &[u8]) -> Option<Acl> {
    let (entries, []) = bytes.strip_prefix(&HEADER)?.as_chunks::<8>() else { return None };
    let entry = |&[tag, _, rights, _, id @ ..]: &[u8; 8]| {
        let id = u32::from_le_bytes(id).to_string();
        let who = match tag {
            0x01 => Who::Owner,
            0x02 => Who::User(id),
            0x04 => Who::OwningGroup,
            0x08 => Who::Group(id),
            0x10 => Who::Mask,
            0x20 => Who::Other,
            _ => return None,
        };
        Some((who, rights.into()))
    };
    entries.iter().map(entry).collect()
}

/// An ACL with no entries removes the old one.
fn write_acl(path: &Path, name: &str, acl: &Acl) -> io::Result<()> {
    let mut entries = Vec::new();
    for (who, rights) in acl {
        let (tag, id): (u16, u32) = match who {
            Who::Owner => (0x01, u32::MAX),
            Who::User(name) => (0x02, id(name)?),
            Who::OwningGroup => (0x04, u32::MAX),
            Who::Group(name) => (0x08, id(name)?),
            Who::Mask => (0x10, u32::MAX),
            Who::Other => (0x20, u32::MAX),
        };
        entries.push((tag, id, *rights as u16));
    }
    entries.sort();
    let mut bytes = HEADER.to_vec();
    for (tag, id, rights) in entries {
        bytes.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    Ok(rustix::fs::setxattr(path, name, &bytes, XattrFlags::empty())?)
}
