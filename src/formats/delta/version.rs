//! Reads a Delta log, to learn its newest version and the files that this needs.

use super::actions::Elsewhere;
use super::actions::{self, Replay};
use super::clone::rewrite_log;
use super::is_delta_commit;
use super::log::Segment;
use super::{Delta, HINT, LOG, checkpoint};
use crate::catalog::objects::Table;
use crate::digest::{Canonical, digest};
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::formats::homes::{Homes, inside};
use crate::formats::reached::Log;
use crate::formats::surveyor::read;
use crate::formats::{Content, FileId, Reached, Rewritten, Survey, Surveyed, Surveyor, parse};
use crate::site::locations::{Place, Shape};
use crate::storage::{FileMeta, Storage, Uri};
use futures::TryStreamExt;
use std::collections::BTreeSet;
use std::collections::{BTreeMap, HashMap, HashSet};

pub async fn survey(surveyor: &Surveyor<'_>, table: &Table, earlier: Survey) -> Result<Surveyed> {
    let root = surveyor.locations.place(table.data_location().unwrap_or_default(), Shape::Directory)?;
    let log = inside(&root, LOG)?;
    // Read before the listing, so that it names no checkpoint that is newer than the version.
    let hint = surveyor.read_place(&inside(&log, HINT)?).await.found()?;
    let (files, segment) = match list(surveyor, &log).await.isolate()? {
        // A listing can miss a commit that is written meanwhile, and show the next.
        Err(_) => list(surveyor, &log).await?,
        Ok(listed) => listed,
    };
    let versions: Vec<_> = segment.names().map(|name| (name, files.get(name))).collect();
    let table_version = version_digest(&log.primary, &versions);
    let mut survey = earlier;
    if survey.table_version != table_version {
        // A clone that has been compacted has its source's paths only in its first commit.
        let oldest = files.keys().find(|name| is_delta_commit(&format!("{LOG}{name}")));
        let oldest = oldest.filter(|name| survey.table_version.is_empty() && segment.names().all(|own| own != *name));
        survey.places.extend(homes_of(surveyor, &root, oldest).await.found()?.unwrap_or_default());
        let (needs, homes) = needs(surveyor, &root, segment.names()).await?;
        survey.places.extend(homes);
        survey = Survey { table_version, needs, ..survey };
    }
    let all: Vec<_> = files.iter().map(|(name, meta)| (name, Some(meta))).collect();
    survey.log_listing = version_digest(&log.primary, &all);
    let is_rewritten = !survey.places.is_empty();
    let contents = if is_rewritten {
        rewrite_log(surveyor, (&log, segment.version), &files, &mut survey).await?
    } else {
        HashMap::new()
    };
    let mut reached = Reached::new(&Delta, &survey, contents);
    if let Some(hint) = hint.filter(|_| !is_rewritten) {
        let (size, digest) = (hint.len() as u64, digest(&hint));
        let hint = Rewritten { size, digest, content: Some(Content::InMemory(hint)), source: String::new() };
        reached.rewritten.insert(FileId::of(&format!("{}{HINT}", log.tree.key)), hint);
    }
    reached.log = Some(Log { key: log.tree.key, version: segment.version, is_rewritten });
    Ok(Surveyed { survey, reached })
}

async fn homes_of(surveyor: &Surveyor<'_>, root: &Place, commit: Option<&String>) -> Result<BTreeSet<String>> {
    Ok(needs(surveyor, root, commit.into_iter()).await?.1)
}

/// It is stored in the survey, to tell whether the log has to be replayed.
fn version_digest(log: &Uri, files: &[(&String, Option<&FileMeta>)]) -> String {
    digest(format!("{log} {}", files.canonical()))
}

async fn list(surveyor: &Surveyor<'_>, log: &Place) -> Result<(BTreeMap<String, FileMeta>, Segment)> {
    let (primary, files, log) = (surveyor.primary, surveyor.list(log).await?, &log.primary);
    let segment = Segment::newest(files.iter().map(|(name, meta)| (name.as_str(), meta.size))).map_err(|problem| {
        Kind::Refused.because(format!(
            "site {}: its Delta log {log} {problem}; restore the log, which the standby may have, or exclude the table",
            primary.name()
        ))
    })?;
    Ok((files, segment))
}

/// Gives the files without which these entries of the log cannot be read, and the places of those that have whole paths.
async fn needs<'n>(
    surveyor: &Surveyor<'_>,
    root: &Place,
    names: impl DoubleEndedIterator<Item = &'n String>,
) -> Result<(Vec<FileId>, BTreeSet<String>)> {
    let mut start = Replay::new(root.tree.key.clone(), surveyor.sought);
    start.elsewhere = Some(Elsewhere {
        locations: surveyor.locations.clone(),
        root: root.primary.clone(),
        homes: Homes::new([root.clone()]),
    });
    let locate = |path: &str| surveyor.source(&inside(root, path)?);
    let mut replay = replay(&surveyor.primary.home.storage, locate, names, start, |file| surveyor.lost(file)).await?;
    surveyor
        .found
        .replace(replay.found.as_ref().map(|path| Uri::parse(path).unwrap_or_else(|_| root.primary.join(path))));
    let homes = replay.elsewhere.take().map(|elsewhere| elsewhere.homes.used).unwrap_or_default();
    Ok((replay.finish(), homes))
}

/// `lost` words the absence of a checkpoint's sidecar.
async fn replay<'n>(
    storage: &Storage,
    locate: impl Fn(&str) -> Result<Uri>,
    names: impl DoubleEndedIterator<Item = &'n String>,
    mut replay: Replay,
    lost: impl Fn(&Uri) -> Fault,
) -> Result<Replay> {
    let mut files: Vec<String> = names.rev().map(|name| format!("{LOG}{name}")).collect();
    while let Some(path) = files.pop() {
        replay.need(&path);
        let file = locate(&path)?;
        let applied = async {
            if path.ends_with(".json") {
                let bytes = read(storage, &file).await?;
                return parse(move || replay.apply(actions::lines(&bytes)).map(|()| replay)).await;
            }
            let columns = checkpoint::fetch(storage, &file).await?;
            parse(move || replay.apply(checkpoint::rows(columns)?).map(|()| replay)).await
        };
        replay = applied.await.map_err(|fault| match fault.kind {
            Kind::Missing if path.contains("/_sidecars/") => lost(&file),
            _ => fault.within(&file),
        })?;
        files.extend(replay.sidecars.drain(..).map(|name| format!("{LOG}_sidecars/{name}")));
    }
    Ok(replay)
}

/// Refuses a directory that lacks anything of the newest version that its log describes.
pub async fn check_copy(storage: &Storage, root: &Uri) -> Result<()> {
    let (mut present, mut log) = (HashSet::new(), Vec::new());
    let mut files = storage.list(root);
    while let Some(file) = files.try_next().await? {
        present.insert(FileId::of(&file.path));
        log.extend(file.path.strip_prefix(LOG).map(|name| (name.to_owned(), file.meta.size)));
    }
    let segment = Segment::newest(log.iter().map(|(name, size)| (name.as_str(), *size)))
        .map_err(|problem| Kind::Refused.because(format!("its log {problem}")))?;
    let lost = |file: &Uri| Kind::Refused.because(format!("{file} is missing"));
    let needs = replay(storage, |path| Ok(root.join(path)), segment.names(), Replay::new(String::new(), None), lost)
        .await?
        .finish();
    match needs.iter().filter(|file| !present.contains(file)).count() {
        0 => Ok(()),
        count => Err(Kind::Refused.because(format!("version {} lacks {count} file(s)", segment.version))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::uri;

    #[test]
    fn the_digest_of_a_version_keeps_its_value() {
        let meta = FileMeta { revision: Some("r".into()), ..FileMeta::new(5, "\"e\"".into()) };
        let (log, names) = (uri("s3a://b/t/_delta_log"), ["0.json", "1.json"].map(String::from));
        let files = [(&names[0], Some(&meta)), (&names[1], None)];
        assert_eq!(version_digest(&log, &files), "64d23e769e3d1777a1f6db1d");
    }
}
