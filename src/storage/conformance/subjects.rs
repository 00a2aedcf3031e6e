//! The stores that are held to the suite.

use super::{Subject, suite};
use crate::storage::memory::{Bucket, MemoryStore};
use crate::testing::conformance::RealSite;
use crate::testing::network::Link;
use crate::testing::{scratch_storage, uri};
use std::sync::Arc;

async fn in_memory() -> Subject {
    let store = Arc::new(MemoryStore { bucket: Bucket::default(), link: Link::direct("test") });
    Subject { store, root: uri("s3a://bucket/root"), _scratch: None }
}

async fn on_disk() -> Subject {
    let (scratch, storage, root) = scratch_storage();
    Subject { store: storage.local, root: root.join("root"), _scratch: Some(scratch) }
}

/// This is whichever store has the site's `replicationDir`.
async fn at_real_site() -> Subject {
    let site = RealSite::from_environment();
    let root = site.replication_dir.join(&site.database);
    Subject { store: site.storage.at(&root).unwrap(), root, _scratch: None }
}

mod memory {
    super::suite!([] super::in_memory());
}

mod local {
    super::suite!([] super::on_disk());
}

mod real {
    super::suite!([#[ignore = "it needs a real store, so e2e/conformance runs it"]] super::at_real_site());
}
