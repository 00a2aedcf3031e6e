//! The last look before the commit. It defers each group for which something has changed since the scan.

mod adopted;
mod definitions;
mod moves;

use super::context::Load;
use super::copy::Copied;
use crate::fault::Result;

/// Only `check` makes one, so no commit begins without it.
pub struct Checked(Copied);

impl Checked {
    pub fn copied(&self) -> Copied {
        self.0
    }
}

pub async fn check(load: &Load<'_>, copied: Copied) -> Result<Checked> {
    futures::try_join!(definitions::defer_changed(load), adopted::defer_vanishing(load))?;
    moves::defer_moved_from(load).await.map(|()| Checked(copied))
}
