//! One response on its way to the disk. Any number of clients read it while it arrives.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use futures_util::Stream;
use programgen_tree::Hasher;
use programgen_trial::downloads::{Obstacle, Unanswered};
use tokio::sync::watch;
use tokio::task::block_in_place;

use crate::message::{Head, Outgoing};
use crate::origins::origin_down;
use crate::shelf::{self, Body};
use crate::{Origins, Secrets, secrets};

const CHUNK_BYTES: u64 = 256 << 10;

pub type Ended = Result<(Arc<Head>, Body), Unanswered>;

#[derive(Clone)]
enum Progress {
    Waiting,
    Arriving { head: Arc<Head>, file: Arc<File>, readable: u64 },
    Ended(Ended),
}

#[derive(Clone)]
pub struct Download(watch::Receiver<Progress>);

/// Where one task's downloads go, and how much room is left there.
pub struct Destination {
    pub folder: PathBuf,
    pub secrets: Arc<dyn Secrets>,
    pub max_bytes: u64,
    pub used_bytes: AtomicU64,
}

impl Destination {
    pub fn take(&self, bytes: u64) -> Result<(), Unanswered> {
        let grown = |used: u64| used.checked_add(bytes).filter(|sum| *sum <= self.max_bytes);
        self.used_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grown).map(drop).map_err(|_| {
            let message = format!("the recording would pass {} MiB; raise [downloads] max_mb", self.max_bytes >> 20);
            Unanswered::new(Obstacle::Refused, message)
        })
    }
}

impl Download {
    pub fn ended(ended: Ended) -> Self {
        Self(watch::channel(Progress::Ended(ended)).1)
    }

    /// Returns the download, and the work that fetches it. The work doesn't depend on any client staying.
    pub fn start(
        origins: Arc<Origins>,
        request: Outgoing,
        destination: Arc<Destination>,
    ) -> (Self, impl Future<Output = ()> + Send) {
        let (progress, download) = watch::channel(Progress::Waiting);
        (Self(download), async move {
            let ended = fetch(&origins, &request, &destination, &progress).await;
            progress.send_replace(Progress::Ended(ended));
        })
    }

    /// A download that is still arriving counts as unanswered.
    pub fn outcome(&self) -> Ended {
        match &*self.0.borrow() {
            Progress::Ended(ended) => ended.clone(),
            _ => Err(unfinished()),
        }
    }

    pub fn has_failed(&self) -> bool {
        match &*self.0.borrow() {
            Progress::Ended(ended) => ended.is_err(),
            _ => self.0.has_changed().is_err(),
        }
    }

    /// Waits for the head, and returns it with the body as it arrives.
    pub async fn open(mut self) -> Result<(Arc<Head>, impl Stream<Item = io::Result<Bytes>> + Send), Unanswered> {
        let begun = self.0.wait_for(|progress| !matches!(progress, Progress::Waiting)).await.map(|it| it.clone());
        let (head, file) = match begun {
            Ok(Progress::Arriving { head, file, .. }) => (head, file),
            Ok(Progress::Ended(ended)) => {
                let (head, body) = ended?;
                (head, Arc::new(File::open(body.path).map_err(disk_failed)?))
            }
            Ok(Progress::Waiting) | Err(_) => return Err(unfinished()),
        };
        let body = futures_util::stream::try_unfold((self, file, 0), |(mut download, file, offset)| async move {
            let length = download.readable_after(offset).await?.min(CHUNK_BYTES);
            if length == 0 {
                return Ok(None);
            }
            let source = Arc::clone(&file);
            let read = move || {
                let mut chunk = vec![0; length as usize];
                source.read_exact_at(&mut chunk, offset).map(|()| Bytes::from(chunk))
            };
            Ok(Some((tokio::task::spawn_blocking(read).await??, (download, file, offset + length))))
        });
        Ok((head, body))
    }

    /// Waits for bytes past `offset`, and returns how many there are. 0 is the end.
    async fn readable_after(&mut self, offset: u64) -> io::Result<u64> {
        let has_news =
            |progress: &Progress| !matches!(progress, Progress::Arriving { readable, .. } if *readable <= offset);
        match &*self.0.wait_for(has_news).await.map_err(io::Error::other)? {
            Progress::Arriving { readable, .. } => Ok(readable - offset),
            Progress::Ended(Ok((_, body))) => Ok(body.bytes.saturating_sub(offset)),
            Progress::Ended(Err(_)) | Progress::Waiting => Err(io::ErrorKind::ConnectionAborted.into()),
        }
    }
}

async fn fetch(origins: &Origins, request: &Outgoing, to: &Destination, progress: &watch::Sender<Progress>) -> Ended {
    let (head, mut response) = origins.fetch(request).await?;
    let head = Arc::new(head);
    // A stated length is taken at once, so that a body past the limit is refused before it is fetched.
    let mut taken = response.content_length().unwrap_or(0);
    to.take(taken)?;
    let mut file = shelf::new_file(&to.folder).map_err(disk_failed)?;
    let shared = Arc::new(file.reopen().map_err(disk_failed)?);
    let mut hasher = Hasher::new(&mut file);
    let mut bytes = 0;
    while let Some(chunk) = response.chunk().await.map_err(origin_down)? {
        bytes += chunk.len() as u64;
        to.take(bytes.saturating_sub(taken))?;
        taken = taken.max(bytes);
        block_in_place(|| hasher.write_all(&chunk)).map_err(disk_failed)?;
        // The last byte is held back, so that no client finishes before the body is stored.
        let readable = bytes.saturating_sub(1);
        progress.send_replace(Progress::Arriving { head: Arc::clone(&head), file: Arc::clone(&shared), readable });
    }
    let (digest, _) = hasher.finish();
    block_in_place(|| {
        if request.key(&*to.secrets).credential {
            let sent = request.credentials();
            let headers = head.hidden(&*to.secrets).into_iter().map(|(_, value)| value).collect::<String>();
            let all = io::Read::chain(headers.as_bytes(), file.reopen().map_err(disk_failed)?);
            if secrets::is_echoed(all, &sent, &*to.secrets).map_err(disk_failed)? {
                return Err(Unanswered::new(
                    Obstacle::Refused,
                    "the response repeats a credential, so it can't be kept",
                ));
            }
        }
        Ok((head, origins.shelves.store(file, digest, bytes, &to.folder).map_err(disk_failed)?))
    })
}

fn unfinished() -> Unanswered {
    Unanswered::new(Obstacle::OriginDown, "the origin did not finish its answer in time")
}

pub fn disk_failed(error: io::Error) -> Unanswered {
    Unanswered::new(Obstacle::ProxyFailed, format!("a body can't be stored or read: {}", error.kind()))
}
