//! Reports a table of which a listing would miss rows, because a writer has one of its files open.

use super::Context;
use super::item::Item;
use super::listing::is_scratch;
use crate::api::replication_state::OPEN_WRITER;
use crate::digest::number;
use crate::fault::Result;

/// Comes before the listing, which then has the whole of each file that is closed by now.
pub async fn note(context: &Context<'_>, item: &mut Item) -> Result<()> {
    // These publish a file only once it is closed. A part is compared between scans, which look at the whole.
    if !context.pair.policy.copies_files || item.is_transactional() || item.reached.is_some() || item.listed.is_some() {
        return Ok(());
    }
    for place in item.places.iter().filter(|place| place.tree.key.ends_with('/')) {
        let store = context.pair.primary.storage.at(&place.primary)?;
        if let Some(file) = store.open_file(&place.primary, is_unread).await? {
            // An append changes no listing, and must still move a failover's cut.
            item.content = item.content.wrapping_add(number(OPEN_WRITER));
            item.shortfall = Some(format!(
                "{OPEN_WRITER} holds back the end of {file}; it follows when the file is closed. \
                 If the writer has died, run `hdfs debug recoverLease -path` on the file"
            ));
            break;
        }
    }
    Ok(())
}

/// Queries pass over these.
fn is_unread(path: &str) -> bool {
    is_scratch(path) || path.rsplit('/').next().is_some_and(|file| file.starts_with(['.', '_']))
}
