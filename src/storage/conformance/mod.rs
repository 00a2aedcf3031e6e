//! What the engine expects of every `Store`. `subjects.rs` holds each kind of store to it.

mod cells;
mod files;
mod listings;
mod properties;
mod subjects;
mod uploads;

use super::store::{Entry, Existing, FileMeta, Store};
use super::uri::Uri;
use crate::fault::Result;
use futures::TryStreamExt;
use std::sync::Arc;
use std::time::Duration;

/// A store, and a directory in it that does not exist yet.
struct Subject {
    store: Arc<dyn Store>,
    root: Uri,
    _scratch: Option<tempfile::TempDir>,
}

impl Subject {
    fn at(&self, path: &str) -> Uri {
        self.root.join(path)
    }

    fn store(&self) -> Arc<dyn Store> {
        self.store.clone()
    }

    async fn put(&self, path: &str, text: &'static str) -> Result<(Uri, FileMeta)> {
        Ok((self.at(path), self.store.put(&self.at(path), text.into(), Existing::Replace).await?))
    }

    async fn list(&self, directory: &Uri) -> Result<Vec<Entry>> {
        self.store().list(directory).try_collect().await
    }

    async fn files(&self) -> Result<Vec<String>> {
        let entries = self.list(&self.root).await?.into_iter();
        Ok(entries.filter(|entry| !entry.is_directory()).map(|entry| entry.path).collect())
    }
}

/// Some versions and revisions are times, and a kernel's clock moves only every few milliseconds.
async fn let_the_clock_move() {
    tokio::time::sleep(Duration::from_millis(20)).await;
}

macro_rules! suite {
    ($attributes:tt $subject:expr) => {
        use $crate::storage::conformance::{cells, files, listings, properties, uploads};
        use $crate::testing::conformance::tests;

        tests!($attributes $subject, files:
            a_file_is_read_whole_or_in_part
            an_empty_file_is_a_file
            a_file_that_is_not_there_is_missing_to_every_call
            a_rewritten_file_is_changed_to_every_call
            a_write_that_refuses_leaves_the_file_that_is_there
            one_of_several_writes_that_refuse_wins
            a_copy_replaces_its_target_and_a_rename_also_removes_its_source
            a_file_renamed_to_itself_stays
            a_delete_can_be_repeated
        );
        tests!($attributes $subject, listings:
            a_listing_is_in_byte_order_and_keeps_any_name
            a_listing_goes_on_past_a_page
            a_listing_that_starts_after_any_path_has_all_that_follows
            a_listing_has_nothing_of_a_neighbour_with_a_longer_name
            an_empty_directory_is_listed_until_it_is_removed
            removing_a_directory_removes_nothing_below_it
            subdirectories_are_those_directly_below
        );
        tests!($attributes $subject, uploads:
            an_upload_appears_whole_when_it_is_finished
            an_upload_that_refuses_leaves_the_file_that_is_there
            an_aborted_upload_leaves_nothing
            an_upload_with_an_id_can_be_taken_up
            abandoning_ends_only_the_uploads_of_that_file
        );
        tests!($attributes $subject, cells:
            a_cell_is_written_only_over_its_latest_tag
            one_of_several_swaps_wins
            a_cell_that_was_made_anew_is_not_written_over_its_old_tag
        );
        tests!($attributes $subject, properties:
            attributes_stay_with_a_file_on_an_object_store
            new_attributes_give_a_new_revision_or_are_refused
            a_closed_file_stays_closed_where_files_have_owners
        );
    };
}
use suite;
