//! Checks of files that are written in parts.

use super::Subject;
use crate::fault::{Kind, Result};
use crate::storage::store::{Existing, Properties, Upload};
use crate::testing::conformance::fault;
use bytes::Bytes;

/// S3 takes no smaller part, but for the last.
const PART: u64 = 5 << 20;

/// Gives an unfinished upload of four bytes.
async fn begun(it: &Subject, path: &str) -> Result<Box<dyn Upload>> {
    let upload = it.store().upload(&it.at(path), &Properties::default()).await?;
    upload.part(0, 0, "rows".into()).await?;
    Ok(upload)
}

pub async fn an_upload_appears_whole_when_it_is_finished(it: &Subject) -> Result<()> {
    let (file, large) = (it.at("d/f"), Bytes::from(vec![b'a'; PART as usize]));
    let upload = it.store().upload(&file, &Properties::default()).await?;
    let mut parts = vec![(0, 0, large), (1, PART, "end".into())];
    if !upload.is_sequential() {
        // The parts may come in any order, and one that is sent again replaces itself.
        parts.insert(0, (1, PART, "bad".into()));
    }
    for (index, offset, bytes) in parts {
        upload.part(index, offset, bytes.into()).await?;
    }
    assert_eq!((it.files().await?.len(), fault(it.store.stat(&file).await)), (0, Some(Kind::Missing)));
    let meta = upload.finish(PART + 3, Existing::Refuse).await?;
    assert_eq!((meta.size, &it.store.stat(&file).await?.0), (PART + 3, &meta));
    assert_eq!(it.store.read(&file, &meta, PART - 2..PART + 3).await?, "aaend");
    let copy = it.store().copy(&file, &meta, &it.at("copy")).await?;
    assert_eq!(it.store.stat(&it.at("copy")).await?.0, copy);
    Ok(())
}

pub async fn an_upload_that_refuses_leaves_the_file_that_is_there(it: &Subject) -> Result<()> {
    let upload = begun(it, "f").await?;
    let (file, _) = it.put("f", "a writer's").await?;
    assert_eq!(fault(upload.conclude(Ok(()), 4, Existing::Refuse).await), Some(Kind::Changed));
    assert_eq!(it.store.get(&file).await?, "a writer's");
    begun(it, "f").await?.finish(4, Existing::Replace).await?;
    assert_eq!(it.store.get(&file).await?, "rows");
    Ok(())
}

pub async fn an_aborted_upload_leaves_nothing(it: &Subject) -> Result<()> {
    let (file, _) = it.put("f", "old").await?;
    begun(it, "f").await?.abort().await;
    begun(it, "g").await?.abort().await;
    assert_eq!(it.files().await?, ["f"]);
    assert_eq!(it.store.get(&file).await?, "old");
    Ok(())
}

pub async fn abandoning_ends_only_the_uploads_of_that_file(it: &Subject) -> Result<()> {
    let (abandoned, other) = (begun(it, "f").await?, begun(it, "f2").await?);
    it.store.abandon_uploads(&it.at("f")).await?;
    other.finish(4, Existing::Refuse).await?;
    // A file system's upload ends with its process instead.
    if it.root.scheme.is_object_store() {
        assert_eq!(fault(abandoned.finish(4, Existing::Refuse).await), Some(Kind::Missing));
    }
    assert_eq!(it.files().await?, ["f2"]);
    Ok(())
}

pub async fn an_upload_with_an_id_can_be_taken_up(it: &Subject) -> Result<()> {
    let (file, properties) = (it.at("f"), Properties::default());
    let first = it.store().upload(&file, &properties).await?;
    let Some(id) = first.id() else {
        assert!(!file.scheme.is_object_store());
        first.abort().await;
        return Ok(());
    };
    first.part(0, 0, vec![b'a'; PART as usize].into()).await?;
    let (second, sent) = it.store().resume_upload(&file, &properties, &id).await?.unwrap();
    assert_eq!(sent, [(0, PART)].into());
    second.part(1, PART, "end".into()).await?;
    let meta = second.finish(PART + 3, Existing::Refuse).await?;
    assert_eq!(it.store.read(&file, &meta, PART - 2..PART + 3).await?, "aaend");
    Ok(())
}
