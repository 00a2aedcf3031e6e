//! Reports a table of which a listing would miss rows, because a writer has one of its files open.

use super::examined::Examined;
use crate::api::replication_state::OPEN_WRITER;
use crate::digest::number;
use crate::fault::Result;
use crate::formats::Reached;
use crate::formats::directory::is_scratch;
use crate::formats::transactional::{Directory, View};
use crate::replication::scan::context::Context;

/// Comes before the listing, which then has the whole of each file that is closed by now.
pub async fn note(context: &Context<'_>, object: &mut Examined) -> Result<()> {
    if !context.pair.policy.copies_files {
        return Ok(());
    }
    for place in object.footprint.to_list() {
        let (view, reached) = (object.views.primary.as_ref(), object.reached.as_deref());
        let is_ignored = |path: &str| is_unread(view, reached, &place.tree.key, path);
        if let Some(file) =
            context.pair.primary.home.storage.at(&place.primary)?.open_file(&place.primary, &is_ignored).await?
        {
            // An append changes no listing, and must still move a failover's cut.
            object.evidence.add_content(number(OPEN_WRITER));
            object.evidence.shortfall = Some(format!(
                "{OPEN_WRITER} holds back the end of {file}; it follows when the file is closed. \
                 If the writer has died, run `hdfs debug recoverLease -path` on the file"
            ));
            break;
        }
    }
    Ok(())
}

/// Whether queries pass over this path below the tree with this key.
fn is_unread(view: Option<&View>, reached: Option<&Reached>, tree: &str, path: &str) -> bool {
    if let Some(reached) = reached.filter(|_| !path.ends_with('/')) {
        return !reached.requires(&format!("{tree}{path}"));
    }
    // A streaming writer commits first, and closes its file when it next writes.
    let is_uncommitted = view.zip(Directory::above(path)).is_some_and(|(view, own)| view.select(&[own]).is_empty());
    is_uncommitted || is_scratch(path) || path.rsplit('/').next().is_some_and(|file| file.starts_with(['.', '_']))
}
