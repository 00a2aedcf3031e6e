//! Checks of listings and directories. A store may or may not list a directory that only its files imply.

use super::Subject;
use crate::fault::Result;
use crate::storage::store::Entry;
use crate::tasks::each;
use futures::TryStreamExt;

pub async fn a_listing_is_in_byte_order_and_keeps_any_name(it: &Subject) -> Result<()> {
    let paths = [".hidden", "B", "_SUCCESS", "a b+c", "a-b", "a.c/x", "a/z", "a0", "p=%2F&<x>/f", "é"];
    let mut written = Vec::new();
    for path in paths.into_iter().rev() {
        written.insert(0, Entry { path: path.into(), meta: it.put(path, path).await?.1 });
    }
    let mut listed = it.list(&it.root).await?;
    assert!(listed.is_sorted_by(|first, second| first.path < second.path), "{listed:?}");
    listed.retain(|entry| !entry.is_directory());
    assert_eq!(listed, written);
    assert!(listed.iter().all(|entry| entry.meta.revision.is_some() && !entry.meta.is_archived), "{listed:?}");
    Ok(())
}

pub async fn a_listing_goes_on_past_a_page(it: &Subject) -> Result<()> {
    let paths: Vec<_> = (0..1003).map(|n| format!("{}/{n:04}", n / 400)).collect();
    each(16, &paths, |path| it.put(path, "x")).await?;
    assert_eq!(it.files().await?, paths);
    Ok(())
}

pub async fn a_listing_has_nothing_of_a_neighbour_with_a_longer_name(it: &Subject) -> Result<()> {
    let (file, _) = it.put("t2/f", "x").await?;
    it.put("t.crc", "x").await?;
    assert_eq!(it.list(&it.at("t")).await?, []);
    assert_eq!(it.list(&file).await?, [], "a file is no directory");
    Ok(())
}

pub async fn an_empty_directory_is_listed_until_it_is_removed(it: &Subject) -> Result<()> {
    let directory = it.at("t/p=1");
    for _ in 0..2 {
        it.store.make_directory(&directory).await?;
        assert_eq!(it.list(&directory).await?, [Entry::directory("")]);
    }
    assert_eq!(it.list(&it.root).await?.last(), Some(&Entry::directory("t/p=1/")));
    it.store.delete(&it.put("t/p=1/f", "x").await?.0).await?;
    assert_eq!(it.list(&directory).await?, [Entry::directory("")], "it outlasts its last file");
    for _ in 0..2 {
        it.store.remove_directory(&directory).await?;
        assert_eq!(it.list(&directory).await?, []);
    }
    Ok(())
}

pub async fn removing_a_directory_removes_nothing_below_it(it: &Subject) -> Result<()> {
    it.store.make_directory(&it.at("d")).await?;
    let (file, _) = it.put("d/f", "x").await?;
    for directory in [&file, &it.at("d"), &it.root] {
        it.store.remove_directory(directory).await?;
    }
    assert_eq!(it.files().await?, ["d/f"]);
    Ok(())
}

pub async fn subdirectories_are_those_directly_below(it: &Subject) -> Result<()> {
    assert_eq!(it.store.subdirectories(&it.root).await?, [""; 0]);
    for path in ["file", "a/1", "a/2", "b c/deep/f"] {
        it.put(path, "x").await?;
    }
    it.store.make_directory(&it.root).await?;
    it.store.make_directory(&it.at("empty")).await?;
    let mut names = it.store.subdirectories(&it.root).await?;
    names.sort();
    assert_eq!(names, ["a", "b c", "empty"]);
    Ok(())
}

pub async fn a_listing_that_starts_after_any_path_has_all_that_follows(it: &Subject) -> Result<()> {
    for path in ["a b+c", "a-b/x", "a.c/x", "a/b-c/y", "a/b/c/z", "a/b0", "a/z", "a0/x", "p=%2F&<x>/f", "é"] {
        it.put(path, "x").await?;
    }
    it.store.make_directory(&it.at("a/empty")).await?;
    let all = it.list(&it.root).await?;
    let absent = ["a", "a-b", "a.c", "a/", "a/b", "a/b/", "a/b-c", "a/b/d", "a/empty", "a0", "z"];
    for after in all.iter().map(|entry| entry.path.as_str()).filter(|path| !path.is_empty()).chain(absent) {
        let Some(rest) = it.store().list_after(&it.root, after) else { return Ok(()) };
        let rest: Vec<Entry> = rest.try_collect().await?;
        assert_eq!(rest, Vec::from_iter(all.iter().filter(|entry| entry.path.as_str() > after).cloned()), "{after}");
    }
    Ok(())
}
