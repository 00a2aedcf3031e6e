//! Owners, modes and ACLs on HDFS.

use super::cluster::{Cluster, Reply, ask, path};
use super::errors::exception;
use crate::digest::digest;
use crate::fault::{Kind, Result};
use crate::storage::access::{Access, Acl, Control, Terms, Who};
use crate::storage::local_listing::TEMPORARY_PREFIX;
use crate::storage::uri::{Family, Uri};
use hdfs_native::Client;
use hdfs_native::acl::{AclEntry, AclEntryScope, AclEntryType, AclStatus, FsAction};
use hdfs_native::client::FileStatus;
use std::sync::atomic::Ordering::Relaxed;

/// A mode's digit is the index.
const ACTIONS: [FsAction; 8] = {
    use FsAction::*;
    [None, Execute, Write, WriteExecute, Read, ReadExecute, ReadWrite, PermAll]
};

/// The higher bits tell of ACLs, encryption and erasure coding, where a NameNode sends them.
pub fn mode_of(permission: u16) -> u32 {
    u32::from(permission) & 0o1777
}

/// Gives `None` where ACLs are turned off. Hadoop 3 tells which files have one in a field that the client does not
/// show.
async fn acl_status(cluster: &Cluster, uri: &Uri) -> Result<Option<AclStatus>> {
    if cluster.lacks_acls.load(Relaxed) {
        return Ok(None);
    }
    let work = |client: Client| async move {
        match ask(client.get_acl_status(&path(uri))).await {
            Err(error) if exception(&error) == "AclException" => Ok(None),
            reply => reply.map(Some),
        }
    };
    let status = cluster.call(uri, work).await?;
    cluster.lacks_acls.fetch_or(status.is_none(), Relaxed);
    Ok(status)
}

pub async fn revision(cluster: &Cluster, uri: &Uri) -> Result<Option<String>> {
    let digested = |status: AclStatus| {
        let AclStatus { entries, .. } = status;
        let entry =
            |AclEntry { r#type, name, permissions, .. }| format!("{type}:{}:{permissions},", name.unwrap_or_default());
        digest(entries.into_iter().map(entry).collect::<String>())
    };
    Ok(acl_status(cluster, uri).await?.map(digested))
}

pub async fn read(cluster: &Cluster, uri: &Uri, status: FileStatus) -> Result<Access> {
    let is_directory = status.isdir;
    let plain = |owner, group, permission| {
        let (mode, acl, defaults) = (mode_of(permission), Acl::new(), Acl::new());
        Access { family: Family::Hdfs, is_directory, owner, group, mode, acl, defaults }
    };
    let Some(listed) = acl_status(cluster, uri).await? else {
        return Ok(plain(status.owner, status.group, status.permission));
    };
    let mut access = plain(listed.owner, listed.group, listed.permission);
    for AclEntry { r#type, scope, permissions, name } in listed.entries {
        let who = match (r#type, name.filter(|name| !name.is_empty())) {
            (AclEntryType::User, name) => name.map_or(Who::Owner, Who::User),
            (AclEntryType::Group, name) => name.map_or(Who::OwningGroup, Who::Group),
            (AclEntryType::Mask, _) => Who::Mask,
            (AclEntryType::Other, _) => Who::Other,
        };
        let acl = if scope == AclEntryScope::Access { &mut access.acl } else { &mut access.defaults };
        acl.insert(who, permissions as u32);
    }
    Ok(access)
}

/// Reading `present` has shown whether the cluster has ACLs.
pub fn terms(cluster: &Cluster, source: &Access, present: &Access) -> Terms {
    let gives_away = cluster.keeps_owners && source.family == Family::Hdfs;
    let Access { owner, group, .. } = if gives_away { source } else { present }.clone();
    let control = match gives_away {
        _ if cluster.is_user(&owner) && (present.is_directory || !gives_away) => Control::Own,
        true => Control::Full,
        false => Control::Foreign,
    };
    Terms { owner, group, has_acls: !cluster.lacks_acls.load(Relaxed), control }
}

pub async fn write(cluster: &Cluster, uri: &Uri, present: &Access, wanted: &Access) -> Result<()> {
    let work = |client: Client| async move {
        match change(&client, &path(uri), present, wanted).await {
            Err(error) if exception(&error) == "AccessControlException" => Ok(false),
            reply => reply.map(|()| true),
        }
    };
    if cluster.call(uri, work).await? {
        return Ok(());
    }
    let Access { owner, group, mode, .. } = wanted;
    let fault = if (owner, group) == (&present.owner, &present.group) {
        Kind::Refused
            .because(format!("it belongs to {owner}, so Requeen's user may not give it the mode {mode:o} and its ACL"))
            .advise("make that user its owner, or an HDFS superuser")
    } else {
        Kind::Refused
            .because(format!("Requeen's user may not give a copy its owner {owner}:{group}"))
            .advise("make it an HDFS superuser, or set hdfs.keepOwners to false at this site")
    };
    // A temporary file's name differs in each cycle, and tells nothing.
    let is_temporary = uri.path().rsplit('/').next().is_some_and(|name| name.starts_with(TEMPORARY_PREFIX));
    Err(cluster.about(&uri.parent().filter(|_| is_temporary).unwrap_or_else(|| uri.clone()), fault))
}

/// The owners come first, so that the new rights never go to the old ones.
async fn change(client: &Client, path: &str, present: &Access, wanted: &Access) -> Reply<()> {
    if (&present.owner, &present.group) != (&wanted.owner, &wanted.group) {
        ask(client.set_owner(path, Some(&wanted.owner), Some(&wanted.group))).await?;
    }
    if (&present.acl, &present.defaults) != (&wanted.acl, &wanted.defaults) {
        let own = entries(wanted.whole_acl(), AclEntryScope::Access);
        ask(client.set_acl(path, own.chain(entries(wanted.defaults.clone(), AclEntryScope::Default)).collect()))
            .await?;
    }
    // Setting an ACL that has no default entries leaves the old ones.
    if wanted.defaults.is_empty() && !present.defaults.is_empty() {
        ask(client.remove_default_acl(path)).await?;
    }
    if present.mode != wanted.mode {
        ask(client.set_permission(path, wanted.mode)).await?;
    }
    Ok(())
}

fn entries(acl: Acl, scope: AclEntryScope) -> impl Iterator<Item = AclEntry> {
    acl.into_iter().map(move |(who, rights)| {
        let (kind, name) = match who {
            Who::Owner => (AclEntryType::User, None),
            Who::User(name) => (AclEntryType::User, Some(name)),
            Who::OwningGroup => (AclEntryType::Group, None),
            Who::Group(name) => (AclEntryType::Group, Some(name)),
            Who::Mask => (AclEntryType::Mask, None),
            Who::Other => (AclEntryType::Other, None),
        };
        AclEntry::new(kind, scope.clone(), ACTIONS[rights as usize & 7].clone(), name)
    })
}
