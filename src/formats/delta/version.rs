//! Reads a Delta log, to learn its newest version and the files that this needs.

use super::actions::{self, Replay};
use super::log::Segment;
use super::{Delta, HINT, LOG, checkpoint};
use crate::catalog::objects::Table;
use crate::digest::{Canonical, digest};
use crate::fault::{Fault, Kind, Outcomes, Result};
use crate::formats::reached::Log;
use crate::formats::surveyor::read;
use crate::formats::{Content, FileId, Reached, Rewritten, Survey, Surveyed, Surveyor, parse};
use crate::site::locations::{Place, Shape};
use crate::storage::{FileMeta, Storage, Uri};
use futures::TryStreamExt;
use std::collections::{BTreeMap, HashMap, HashSet};

pub async fn survey(surveyor: &Surveyor<'_>, table: &Table, earlier: Survey) -> Result<Surveyed> {
    let root = surveyor.locations.place(table.data_location().unwrap_or_default(), Shape::Directory)?;
    let (log, log_key) = (root.primary.join(LOG), format!("{}{LOG}", root.tree.key));
    // Read before the listing, so that it names no checkpoint that is newer than the version.
    let hint = surveyor.read(&log.join(HINT)).await.found()?;
    let (files, segment) = match list(surveyor, &log).await.isolate()? {
        // A listing can miss a commit that is written meanwhile, and show the next.
        Err(_) => list(surveyor, &log).await?,
        Ok(listed) => listed,
    };
    let versions: Vec<_> = segment.names().map(|name| (name, files.get(name))).collect();
    let table_version = version_digest(&log, &versions);
    let survey = match earlier.table_version == table_version {
        true => earlier,
        false => Survey { table_version, needs: needs(surveyor, &root, &segment).await?, ..earlier },
    };
    let all: Vec<_> = files.iter().map(|(name, meta)| (name, Some(meta))).collect();
    let survey = Survey { log_listing: version_digest(&log, &all), ..survey };
    let mut reached = Reached::new(&Delta, &survey, HashMap::new());
    if let Some(hint) = hint {
        let (size, digest) = (hint.len() as u64, digest(&hint));
        let hint = Rewritten { size, digest, content: Some(Content::InMemory(hint)) };
        reached.rewritten.insert(FileId::of(&format!("{log_key}{HINT}")), hint);
    }
    reached.log = Some(Log { key: log_key, version: segment.version });
    Ok(Surveyed { survey, reached })
}

/// It is stored in the survey, to tell whether the log has to be replayed.
fn version_digest(log: &Uri, files: &[(&String, Option<&FileMeta>)]) -> String {
    digest(format!("{log} {}", files.canonical()))
}

async fn list(surveyor: &Surveyor<'_>, log: &Uri) -> Result<(BTreeMap<String, FileMeta>, Segment)> {
    let primary = surveyor.primary;
    let files: BTreeMap<_, _> =
        primary.home.storage.list(log).map_ok(|entry| (entry.path, entry.meta)).try_collect().await?;
    let segment = Segment::newest(files.iter().map(|(name, meta)| (name.as_str(), meta.size))).map_err(|problem| {
        Kind::Refused.because(format!(
            "site {}: its Delta log {log} {problem}; restore the log, which the standby may have, or exclude the table",
            primary.name()
        ))
    })?;
    Ok((files, segment))
}

/// The files without which the segment's version cannot be read.
async fn needs(surveyor: &Surveyor<'_>, root: &Place, segment: &Segment) -> Result<Vec<FileId>> {
    let (storage, start) = (&surveyor.primary.home.storage, Replay::new(root.tree.key.clone(), surveyor.sought));
    let replay = replay(storage, &root.primary, segment, start, |file| surveyor.lost(file)).await?;
    surveyor.found.replace(replay.found.as_ref().map(|path| root.primary.join(path)));
    Ok(replay.finish())
}

/// `lost` words the absence of a checkpoint's sidecar.
async fn replay(
    storage: &Storage,
    root: &Uri,
    segment: &Segment,
    mut replay: Replay,
    lost: impl Fn(&Uri) -> Fault,
) -> Result<Replay> {
    let mut files: Vec<String> = segment.names().rev().map(|name| format!("{LOG}{name}")).collect();
    while let Some(path) = files.pop() {
        replay.need(&path);
        let file = root.join(&path);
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
    let needs = replay(storage, root, &segment, Replay::new(String::new(), None), lost).await?.finish();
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
