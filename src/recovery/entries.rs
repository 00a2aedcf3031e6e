//! Reads the entries of the trash and of quarantine.

use crate::api::trash::TrashEntry;
use crate::fault::Result;
use crate::replication::load::trash::{Bin, FILES};
use crate::site::Home;
use crate::tasks::each;
use futures::TryStreamExt;

/// Each entry's id, and whether it is in quarantine.
pub async fn bins(site: &Home) -> Result<Vec<(String, bool, Bin)>> {
    let mut bins = Vec::new();
    for (quarantine, parent) in [(false, site.layout.trash()), (true, site.layout.quarantine())] {
        for name in site.storage.at(&parent)?.subdirectories(&parent).await? {
            let id = if quarantine { format!("quarantine-{name}") } else { name.clone() };
            bins.push((id, quarantine, Bin { storage: site.storage.clone(), uri: parent.join(name) }));
        }
    }
    bins.sort_by(|first, second| first.0.cmp(&second.0));
    Ok(bins)
}

pub async fn list(site: &Home) -> Result<Vec<TrashEntry>> {
    let entries = each(4, bins(site).await?, async |(id, quarantine, bin)| {
        let mut entry = TrashEntry { id, quarantine, location: bin.uri.to_string(), ..TrashEntry::default() };
        let kept = each(8, bin.objects().await?.into_keys(), async |name| bin.open(&name).await).await?;
        entry.tables = kept.iter().map(|kept| kept.class.label(&kept.name)).collect();
        entry.tables.sort();
        let mut files = bin.storage.list(&bin.uri.join(FILES));
        while let Some(file) = files.try_next().await? {
            entry.files += u64::from(!file.is_directory());
            entry.bytes += file.meta.size;
        }
        Ok(entry)
    });
    entries.await
}
