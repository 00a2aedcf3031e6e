//! Checks of what a file has beside its bytes.

use super::{Subject, let_the_clock_move};
use crate::fault::{Kind, Result};
use crate::storage::attributes::Attributes;
use crate::storage::store::{Existing, Properties};
use crate::storage::uri::Family;
use crate::testing::conformance::fault;

fn attributes(job: &str) -> Attributes {
    let pair = |(name, value): (&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
    Attributes::of(Family::S3, &[("content-type", "text/csv"), ("x-amz-meta-job", job)].into_iter().map(pair).collect())
}

/// Writes a file with these properties in each way that there is, and gives those that each file then has.
async fn kept(it: &Subject, given: &Properties) -> Result<Vec<Properties>> {
    let [put, uploaded, copied, renamed] = ["put", "uploaded", "copied", "renamed"].map(|name| it.at(name));
    let meta = it.store.put_as(&put, "rows".into(), given, Existing::Refuse).await?;
    let upload = it.store().upload(&uploaded, given).await?;
    upload.part(0, 0, "rows".into()).await?;
    let finished = upload.finish(4, Existing::Refuse).await?;
    let copy = it.store().copy(&put, &meta, &copied).await?;
    let moved = it.store().rename(&copied, &copy, &renamed).await?;
    Ok(vec![
        it.store.properties(&put, &meta).await?,
        it.store.properties(&uploaded, &finished).await?,
        it.store.read_with_properties(&renamed, &moved, 0..4).await?.1,
    ])
}

pub async fn attributes_stay_with_a_file_on_an_object_store(it: &Subject) -> Result<()> {
    let held = if it.root.scheme.is_object_store() { attributes("1") } else { Attributes::default() };
    for properties in kept(it, &Properties { attributes: attributes("1"), access: None }).await? {
        assert_eq!(properties.attributes, held);
    }
    let (file, meta) = it.put("put", "other rows").await?;
    assert!(it.store.properties(&file, &meta).await?.attributes.is_empty(), "a new file inherits none");
    Ok(())
}

pub async fn new_attributes_give_a_new_revision_or_are_refused(it: &Subject) -> Result<()> {
    let (file, meta) = it.put("f", "rows").await?;
    let listed = async || it.list(&it.root).await.unwrap().pop().unwrap().meta;
    let before = listed().await;
    let_the_clock_move().await;
    let result = it.store().set_attributes(&file, &meta, &attributes("2")).await;
    if !it.root.scheme.is_object_store() {
        assert_eq!(fault(result), Some(Kind::Refused));
        return Ok(());
    }
    let (amended, after) = (result?, listed().await);
    assert_eq!(after, amended);
    assert!(after != before || after.revision != before.revision, "{after:?}");
    let (bytes, properties) = it.store.read_with_properties(&file, &amended, 0..4).await?;
    assert_eq!((bytes, properties.attributes), ("rows".into(), attributes("2")));
    it.put("f", "a writer's").await?;
    assert_eq!(fault(it.store().set_attributes(&file, &amended, &attributes("3")).await), Some(Kind::Changed));
    Ok(())
}

pub async fn a_closed_file_stays_closed_where_files_have_owners(it: &Subject) -> Result<()> {
    let owners = it.store().owners();
    for properties in kept(it, &Properties::closed()).await? {
        assert_eq!(properties.access.map(|access| access.mode & 0o77), owners.as_ref().map(|_| 0));
    }
    assert_eq!(it.store.owner(&it.root).await?.is_some(), owners.is_some());
    if let Some(owners) = owners {
        assert_eq!(fault(owners.access(&it.at("closed")).await), Some(Kind::Missing));
        owners.make_closed_directory(&it.at("closed")).await?;
        assert_eq!(owners.access(&it.at("closed")).await?.mode & 0o777, 0o700);
    }
    Ok(())
}
