//! Finds what a copy with the right bytes lacks of its original's metadata and access, and mends that in place.

use super::access::Access;
use super::attributes::Attributes;
use super::copier::Source;
use super::store::{FileMeta, Properties};
use super::uri::Uri;
use crate::fault::Result;
use serde::{Deserialize, Serialize};

/// How much of an original's properties are its copy's too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Likeness {
    Whole,
    /// The copy's bytes were rewritten, so metadata may not be true of them.
    Access,
}

enum Amendment {
    Attributes(Attributes),
    Access(Box<[Access; 2]>),
}

impl Likeness {
    /// Gives those that a copy at `copy` is to have. The original is not asked if none can matter.
    pub async fn properties(self, original: Source<'_>, copy: &Uri) -> Result<Properties> {
        let matter = match original.uri.scheme.is_object_store() {
            true => self == Self::Whole,
            false => !copy.scheme.is_object_store(),
        };
        if !matter {
            return Ok(Properties::default());
        }
        original.storage.at(original.uri)?.properties(original.uri, original.meta).await?.carried(original.uri, copy)
    }

    pub async fn is_lacking(self, original: Source<'_>, copy: Source<'_>) -> Result<bool> {
        Ok(self.due(original, copy).await?.is_some())
    }

    /// Gives the copy's version afterwards.
    pub async fn amend(self, original: Source<'_>, copy: Source<'_>) -> Result<FileMeta> {
        let store = copy.storage.at(copy.uri)?;
        match (self.due(original, copy).await?, store.clone().owners()) {
            (Some(Amendment::Attributes(attributes)), _) => {
                store.set_attributes(copy.uri, copy.meta, &attributes).await
            }
            (Some(Amendment::Access(change)), Some(owners)) => {
                owners.set_access(copy.uri, &change[0], &change[1]).await?;
                Ok(store.stat(copy.uri).await?.0)
            }
            _ => Ok(copy.meta.clone()),
        }
    }

    async fn due(self, original: Source<'_>, copy: Source<'_>) -> Result<Option<Amendment>> {
        let Properties { attributes, access } = self.properties(original, copy.uri).await?;
        let store = copy.storage.at(copy.uri)?;
        if let Some((source, owners)) = access.zip(store.clone().owners()) {
            // A file that someone has written since must not come to pass for Requeen's.
            let present = store.properties(copy.uri, copy.meta).await?.access;
            let Some(present) = present else { return Ok(None) };
            let wanted = owners.due(copy.uri, &source, &present).await?;
            return Ok(wanted.map(|wanted| Amendment::Access([present, wanted].into())));
        }
        // An archived file cannot be changed until it is restored, which only a key is worth.
        if attributes.is_empty() || (copy.meta.is_archived && !attributes.has_key()) {
            return Ok(None);
        }
        Ok(store.properties(copy.uri, copy.meta).await?.attributes.amended(&attributes).map(Amendment::Attributes))
    }
}
