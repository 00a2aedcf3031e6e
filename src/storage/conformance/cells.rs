//! Checks of compare-and-set.

use super::Subject;
use crate::fault::{Kind, Result};
use crate::testing::conformance::fault;
use futures::future::join_all;

pub async fn a_cell_is_written_only_over_its_latest_tag(it: &Subject) -> Result<()> {
    let cell = it.at("cell");
    assert_eq!(fault(it.store.latest(&cell).await), Some(Kind::Missing));
    let before = it.store.stat(&it.put("before", "").await?.0).await?.1;
    let first = it.store.swap(&cell, None, "1".into()).await?;
    let second = it.store.swap(&cell, Some(&first), "2".into()).await?;
    for stale in [None, Some(first.as_str())] {
        assert_eq!(fault(it.store.swap(&cell, stale, "3".into()).await), Some(Kind::Changed), "{stale:?}");
    }
    let after = it.store.stat(&it.put("after", "").await?.0).await?.1;
    let latest = it.store.latest(&cell).await?;
    assert_eq!((latest.bytes, latest.tag), ("2".into(), second));
    assert!((before..=after).contains(&latest.written), "a cell and a file are dated by one clock");
    Ok(())
}

pub async fn one_of_several_swaps_wins(it: &Subject) -> Result<()> {
    let (cell, mut tag) = (it.at("cell"), None::<String>);
    for texts in [["a", "b", "c", "d"], ["e", "f", "g", "h"]] {
        let results = join_all(texts.map(|text| it.store.swap(&cell, tag.as_deref(), text.into()))).await;
        let latest = it.store.latest(&cell).await?;
        let results: Vec<_> = results.into_iter().map(|result| result.map_err(|fault| fault.kind)).collect();
        let expected = |text: &str| if latest.bytes == text { Ok(latest.tag.clone()) } else { Err(Kind::Changed) };
        assert_eq!(results, texts.map(expected));
        tag = Some(latest.tag);
    }
    Ok(())
}

pub async fn a_cell_that_was_made_anew_is_not_written_over_its_old_tag(it: &Subject) -> Result<()> {
    let cell = it.at("cell");
    let old = it.store.swap(&cell, None, "old".into()).await?;
    it.store.remove_cell(&cell).await?;
    match fault(it.store.swap(&cell, Some(&old), "stale".into()).await) {
        // MinIO ignores the condition where there is no object, so the engine cannot count on a refusal.
        None if it.root.scheme.is_object_store() => it.store.remove_cell(&cell).await?,
        refusal => assert_eq!(refusal, Some(Kind::Changed)),
    }
    assert_eq!(fault(it.store.latest(&cell).await), Some(Kind::Missing));
    it.store.swap(&cell, None, "new".into()).await?;
    assert_eq!(fault(it.store.swap(&cell, Some(&old), "stale".into()).await), Some(Kind::Changed));
    assert_eq!(it.store.latest(&cell).await?.bytes, "new");
    Ok(())
}
