//! Checks of the calls on one file.

use super::{Subject, let_the_clock_move};
use crate::fault::{Kind, Result};
use crate::storage::store::{Existing, FileMeta};
use crate::storage::uri::Uri;
use crate::testing::conformance::fault;
use futures::future::join_all;

/// Gives the fault of each call that takes a file's version.
async fn faults_of_version(it: &Subject, file: &Uri, meta: &FileMeta) -> [Option<Kind>; 5] {
    [
        fault(it.store.read(file, meta, 0..meta.size).await),
        fault(it.store.properties(file, meta).await),
        fault(it.store.read_with_properties(file, meta, 0..meta.size).await),
        fault(it.store().copy(file, meta, &it.at("target")).await),
        fault(it.store().rename(file, meta, &it.at("target")).await),
    ]
}

pub async fn a_file_is_read_whole_or_in_part(it: &Subject) -> Result<()> {
    let (file, meta) = it.put("new/directory/f", "0123456789").await?;
    assert_eq!((meta.size, &it.store.stat(&file).await?.0), (10, &meta));
    assert_eq!(it.store.get(&file).await?, "0123456789");
    assert_eq!(it.store.read(&file, &meta, 2..5).await?, "234");
    assert_eq!(it.store.read_with_properties(&file, &meta, 7..10).await?.0, "789");
    assert_eq!(it.store.open_file(&it.root, &|_| false).await?, None);
    assert_eq!(it.store.revision(&file).await?, None);
    Ok(())
}

pub async fn an_empty_file_is_a_file(it: &Subject) -> Result<()> {
    let (file, meta) = it.put("f", "").await?;
    assert_eq!(it.store.read(&file, &meta, 0..0).await?, "");
    assert_eq!(it.store().copy(&file, &meta, &it.at("g")).await?.size, 0);
    assert_eq!(it.files().await?, ["f", "g"]);
    Ok(())
}

pub async fn a_file_that_is_not_there_is_missing_to_every_call(it: &Subject) -> Result<()> {
    let (file, meta) = it.put("d/f", "old").await?;
    it.store.make_directory(&it.at("d")).await?;
    assert_eq!(fault(it.store.stat(&it.at("d")).await), Some(Kind::Missing), "a directory is no file");
    assert_eq!(fault(it.store.stat(&it.at("d/f/below")).await), Some(Kind::Missing));
    it.store.delete(&file).await?;
    assert_eq!([fault(it.store.stat(&file).await), fault(it.store.get(&file).await)], [Some(Kind::Missing); 2]);
    assert_eq!(faults_of_version(it, &file, &meta).await, [Some(Kind::Missing); 5]);
    assert_eq!(it.files().await?, [""; 0]);
    Ok(())
}

pub async fn a_rewritten_file_is_changed_to_every_call(it: &Subject) -> Result<()> {
    let (file, meta) = it.put("f", "old").await?;
    for text in ["new", "n"] {
        let_the_clock_move().await;
        assert_ne!(it.put("f", text).await?.1, meta);
        assert_eq!(faults_of_version(it, &file, &meta).await, [Some(Kind::Changed); 5], "{text}");
        assert_eq!(it.files().await?, ["f"]);
    }
    Ok(())
}

pub async fn a_write_that_refuses_leaves_the_file_that_is_there(it: &Subject) -> Result<()> {
    let file = it.at("f");
    let meta = it.store.put(&file, "first".into(), Existing::Refuse).await?;
    for text in ["second", "first"] {
        assert_eq!(fault(it.store.put(&file, text.into(), Existing::Refuse).await), Some(Kind::Changed), "{text}");
    }
    assert_eq!(it.store.read(&file, &meta, 0..5).await?, "first");
    Ok(())
}

pub async fn one_of_several_writes_that_refuse_wins(it: &Subject) -> Result<()> {
    let (file, texts) = (it.at("f"), ["a", "b", "c", "d"]);
    let results = join_all(texts.map(|text| it.store.put(&file, text.into(), Existing::Refuse))).await;
    let stored = it.store.get(&file).await?;
    assert_eq!(Vec::from_iter(results.into_iter().map(fault)), texts.map(|t| (stored != t).then_some(Kind::Changed)));
    Ok(())
}

pub async fn a_copy_replaces_its_target_and_a_rename_also_removes_its_source(it: &Subject) -> Result<()> {
    let (original, meta) = it.put("a b+%41é", "rows").await?;
    let ((copy, _), (renamed, _)) = (it.put("copy", "older").await?, it.put("renamed", "older").await?);
    let copied = it.store().copy(&original, &meta, &copy).await?;
    assert_eq!(it.store.read(&copy, &copied, 0..4).await?, "rows");
    let moved = it.store().rename(&original, &meta, &renamed).await?;
    let moved = it.store().rename(&renamed, &moved, &it.at("new/place")).await?;
    assert_eq!(it.store.read(&it.at("new/place"), &moved, 0..4).await?, "rows");
    assert_eq!(it.files().await?, ["copy", "new/place"]);
    Ok(())
}

pub async fn a_file_renamed_to_itself_stays(it: &Subject) -> Result<()> {
    let (file, meta) = it.put("f", "rows").await?;
    let meta = it.store().rename(&file, &meta, &file).await?;
    assert_eq!(it.store.read(&file, &meta, 0..4).await?, "rows");
    Ok(())
}

pub async fn a_delete_can_be_repeated(it: &Subject) -> Result<()> {
    let (file, _) = it.put("f", "rows").await?;
    it.put("f2", "rows").await?;
    for file in [&file, &file, &it.at("never/there")] {
        it.store.delete(file).await?;
    }
    assert_eq!(it.files().await?, ["f2"]);
    Ok(())
}
