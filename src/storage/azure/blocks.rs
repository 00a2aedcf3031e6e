//! A large blob, sent in blocks.

use super::client::AzureStore;
use crate::fault::Result;
use crate::storage::attributes::Attributes;
use crate::storage::http::Request;
use crate::storage::store::Resumed;
use crate::storage::store::{Existing, FileMeta, Upload};
use crate::storage::uri::Uri;
use crate::tasks::unique_id;
use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use object_store::PutPayload;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::sync::Arc;
use tokio::sync::Mutex;

pub(super) struct Blocks {
    store: Arc<AzureStore>,
    file: Uri,
    attributes: Attributes,
    /// All writers of a blob share one set of block names.
    id: String,
    written: Mutex<BTreeSet<usize>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BlockList {
    #[serde(default)]
    uncommitted_blocks: Uncommitted,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Uncommitted {
    #[serde(default)]
    block: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Block {
    name: String,
    size: u64,
}

impl Blocks {
    pub fn new(store: Arc<AzureStore>, file: &Uri, attributes: Attributes) -> Result<Self> {
        Ok(Self { store, file: file.clone(), attributes, id: unique_id()?, written: Mutex::default() })
    }

    /// Takes over the blocks that were sent under this id, and never committed.
    pub async fn resume(store: Arc<AzureStore>, file: &Uri, attributes: Attributes, id: &str) -> Result<Resumed> {
        let request = Request::new(Method::GET, file).query("comp", "blocklist").query("blocklisttype", "uncommitted");
        let list: BlockList = store.client.parse(file, &store.client.send(request).await?)?;
        let index =
            |name: &str| String::from_utf8(BASE64_STANDARD.decode(name).ok()?).ok()?.strip_prefix(id)?.parse().ok();
        let blocks = list.uncommitted_blocks.block.iter();
        let sizes: BTreeMap<usize, u64> = blocks.filter_map(|block| Some((index(&block.name)?, block.size))).collect();
        let written = Mutex::new(sizes.keys().copied().collect());
        Ok((Box::new(Self { store, file: file.clone(), attributes, id: id.to_owned(), written }), sizes))
    }

    /// All must have one length.
    fn name(&self, index: usize) -> String {
        BASE64_STANDARD.encode(format!("{}{index:07}", self.id))
    }
}

#[async_trait]
impl Upload for Blocks {
    fn id(&self) -> Option<String> {
        Some(self.id.clone())
    }

    async fn part(&self, index: usize, _: u64, bytes: PutPayload) -> Result<()> {
        let request = Request::new(Method::PUT, &self.file).query("comp", "block").query("blockid", &self.name(index));
        self.store.client.send(request.body(bytes).await?).await?;
        self.written.lock().await.insert(index);
        Ok(())
    }

    async fn finish(&self, size: u64, existing: Existing) -> Result<FileMeta> {
        let block = |index: &usize| format!("<Latest>{}</Latest>", self.name(*index));
        let blocks: String = self.written.lock().await.iter().map(block).collect();
        let body = format!("<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>{blocks}</BlockList>");
        let request = Request::new(Method::PUT, &self.file).query("comp", "blocklist").unless(existing);
        let request = request.attributes(&self.attributes);
        let response = self.store.client.send(request.body(body).await?.weight(size / 100)).await?;
        Ok(FileMeta::unrevised(size, self.store.client.version(&self.file, &response)?))
    }

    /// Azure frees blocks that were never committed.
    async fn abort(&self) {}
}
