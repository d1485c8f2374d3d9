//! The index of an image: every path with its owner, mode, link and hash. Docker streams each image once.

mod container;
mod contents;
mod index;
mod layers;
mod save;
mod store;
#[cfg(test)]
mod tests;

use std::io::{self, BufReader};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures_util::StreamExt;
use programgen_docker::{Engine, Image};
use programgen_evidence::places;
use programgen_tree::{Digest, Entry, Tree, TreeError, Trees};
use tokio::task::spawn_blocking;
use tokio_util::io::{StreamReader, SyncIoBridge};

pub use self::container::index_container;
use self::index::{CONTAINER, IMAGE, Index, View};
use self::store::{Store, Stored};
use crate::system::progress::Progress;

/// This many chunks let the socket be read while earlier chunks are hashed.
const QUEUED_CHUNKS: usize = 64;

pub struct Indexed {
    /// The index as evidence keeps it.
    pub encoded: Vec<u8>,
    /// What a container sees, and what lower layers hide.
    pub trees: Trees,
}

/// Indexes an image, unless the store has it.
pub async fn index(progress: &Progress, engine: &Engine, image: &Image) -> Result<Indexed> {
    let (contents, encoded) =
        stored(progress, engine, image).await.with_context(|| format!("can't index {}", image.id))?;
    spawn_blocking(|| Ok(Indexed { trees: Index::decode(encoded.as_slice())?.into_trees(IMAGE, contents), encoded }))
        .await?
}

async fn stored(progress: &Progress, engine: &Engine, image: &Image) -> Result<Stored> {
    let id: Digest = image.id.parse().map_err(|error: String| anyhow!(error))?;
    let store = Store::for_user()?;
    let claim = loop {
        // Claim first, so that `get` sees what the claim's previous owner stored.
        match (store.try_claim(id), store.get(id)) {
            (_, Some(stored)) => return Ok(stored),
            (Some(claim), None) => break claim,
            (None, None) => engine.interruptible(tokio::time::sleep(Duration::from_millis(50))).await?,
        }
    };
    let _step = progress.step("indexing the image");
    let (sender, mut receiver) = tokio::sync::mpsc::channel(QUEUED_CHUNKS);
    let mut chunks = engine.save(image);
    let pump = tokio::spawn(async move {
        while let Some(chunk) = chunks.next().await {
            if sender.send(chunk.map_err(io::Error::other)).await.is_err() {
                break;
            }
        }
    });
    let queued = futures_util::stream::poll_fn(move |context| receiver.poll_recv(context));
    let stream = SyncIoBridge::new(StreamReader::new(queued));
    let filled = spawn_blocking(|| claim.fill(BufReader::with_capacity(64 << 10, stream))).await;
    pump.abort();
    let _ = pump.await;
    filled?
}

/// Opens the image and its container from finished evidence. Every path is listed, but only files that a check read
/// have contents.
pub fn retained(evidence: &Tree) -> Trees {
    [IMAGE, CONTAINER].into_iter().flat_map(|view| retained_view(evidence, view)).collect()
}

fn retained_view(evidence: &Tree, view: View) -> Trees {
    let Ok(encoded) = evidence.open(view.file) else { return Trees::new() };
    let evidence = evidence.clone();
    let content =
        move |entry: &Entry| evidence.open(&places::retained(&evidence, entry).ok_or_else(|| unavailable(entry))?);
    match Index::decode(encoded) {
        Ok(index) => index.into_trees(view, content),
        Err(error) => {
            let error = TreeError::Corrupt(format!("{} is malformed: {error}", view.file));
            view.trees.map(|name| (name.to_owned(), Err(error.clone()))).into()
        }
    }
}

/// Every cause gets the same wording, since an audit must repeat the message without knowing the cause.
fn unavailable(entry: &Entry) -> TreeError {
    TreeError::Unavailable(format!(
        "the image's {} ({} bytes) is not in the image store: it was too large to keep, or was damaged there",
        entry.path, entry.size
    ))
}
