//! One task's recording, while its trials add to it and read from it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use programgen_tree::Digest;
use programgen_trial::downloads::{Answer, Exchange, Obstacle, Recording, Request, Response, Unanswered};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;

use crate::authority::Authority;
use crate::download::{Destination, Download, Ended, disk_failed};
use crate::message::{Head, Outgoing};
use crate::shelf::{self, Body};
use crate::{Mode, Origins, Secrets, hosts, locked};

const USUAL_PORTS: [u16; 5] = [80, 443, 8000, 8080, 8443];
const MAX_PORTS: usize = 64;
/// The most requests, and the most names, in one recording.
pub(crate) const MAX_ENTRIES: usize = 20_000;

/// Where a recording's responses come from.
pub enum Source {
    /// With `has_secrets`, only the hosts that the policy lists are fetched from.
    Origins {
        origins: Arc<Origins>,
        has_secrets: bool,
    },
    Earlier(Earlier),
}

/// A stored recording, whose bodies are known to match their names.
#[derive(Clone, Default)]
pub struct Earlier {
    pub recording: Recording,
    pub bodies: PathBuf,
}

/// A finished recording, and the size of each body that is now in its folder.
pub struct Recorded {
    pub recording: Recording,
    pub bodies: BTreeMap<Digest, u64>,
}

pub struct Recorder {
    source: Source,
    pub(crate) authority: Authority,
    destination: Arc<Destination>,
    contents: Mutex<Contents>,
    fetches: TaskTracker,
    finishing: CancellationToken,
}

#[derive(Default)]
struct Contents {
    names: BTreeMap<String, Option<Unanswered>>,
    downloads: BTreeMap<Request, Download>,
    /// The bodies of requests.
    sent: Vec<Body>,
}

impl Earlier {
    pub(crate) fn body(&self, digest: &str) -> io::Result<Body> {
        let digest: Digest = digest.parse().map_err(io::Error::other)?;
        let path = self.bodies.join(digest.hex());
        Ok(Body { digest, bytes: path.metadata()?.len(), path })
    }

    fn contents(&self) -> io::Result<Contents> {
        let mut contents = Contents { names: self.recording.names.clone(), ..Contents::default() };
        for Exchange { request, answer } in &self.recording.exchanges {
            let ended = match answer.clone() {
                Answer::Response(Response { status, headers, body, .. }) => {
                    Ok((Arc::new(Head { status, headers }), self.body(&body)?))
                }
                Answer::Unanswered(unanswered) => Err(unanswered),
            };
            contents.sent.extend(request.body.as_deref().map(|digest| self.body(digest)).transpose()?);
            contents.downloads.insert(request.clone(), Download::ended(ended));
        }
        Ok(contents)
    }
}

impl Recorder {
    /// Bodies go into `folder`, which is made on first use.
    pub fn new(source: Source, folder: PathBuf, secrets: Arc<dyn Secrets>) -> io::Result<Arc<Self>> {
        let (contents, max_bytes) = match &source {
            Source::Origins { origins, .. } => (Contents::default(), origins.max_bytes),
            Source::Earlier(earlier) => (earlier.contents()?, 0),
        };
        Ok(Arc::new(Self {
            source,
            authority: Authority::new().map_err(io::Error::other)?,
            destination: Arc::new(Destination { folder, secrets, max_bytes, used_bytes: 0.into() }),
            contents: Mutex::new(contents),
            fetches: TaskTracker::new(),
            finishing: CancellationToken::new(),
        }))
    }

    pub fn can_record(&self) -> bool {
        matches!(self.source, Source::Origins { .. })
    }

    pub(crate) fn secrets(&self) -> &dyn Secrets {
        &*self.destination.secrets
    }

    /// The TCP ports on which a relay listens.
    pub(crate) fn ports(&self) -> Vec<u16> {
        let mut named: BTreeSet<u16> = self.mirrored().filter_map(Url::port).collect();
        named.extend(
            locked(&self.contents).downloads.keys().filter_map(|request| Url::parse(&request.url).ok()?.port()),
        );
        Vec::from_iter(named.into_iter().take(MAX_PORTS).chain(USUAL_PORTS).collect::<BTreeSet<_>>())
    }

    fn mirrored(&self) -> impl Iterator<Item = &Url> {
        let origins = match &self.source {
            Source::Origins { origins, .. } => Some(origins),
            Source::Earlier(_) => None,
        };
        origins.into_iter().flat_map(|origins| origins.mirrored())
    }

    /// Whether a name could be outside the trial's own network. Other names just don't exist.
    pub(crate) fn is_outside(&self, host: &str) -> bool {
        !hosts::is_local(host)
            || self.mirrored().any(|prefix| prefix.host_str() == Some(host))
            || locked(&self.contents).names.contains_key(host)
    }

    pub(crate) async fn look_up(&self, host: &str, mode: Mode) -> Result<(), Unanswered> {
        let key = self.secrets().mask(host);
        let known = locked(&self.contents).names.get(&key).cloned();
        let (Mode::Record, Source::Origins { origins, has_secrets }, None | Some(Some(_))) =
            (mode, &self.source, &known)
        else {
            return known.unwrap_or_else(|| Some(not_recorded())).map_or(Ok(()), Err);
        };
        // The list comes first, since even a lookup tells a name server the name.
        let found = match origins.require_listed(host, *has_secrets) {
            Ok(()) => origins.look_up(host).await,
            refused => refused,
        };
        let mut contents = locked(&self.contents);
        require_room(contents.names.len())?;
        let kept = contents.names.entry(key).or_insert_with(|| found.clone().err());
        // A name that once had an address keeps it, since responses were recorded under it.
        if found.is_ok() {
            *kept = None;
        }
        kept.clone().map_or(Ok(()), Err)
    }

    /// The first response to a request is the recording's. A request that failed is tried again while recording.
    pub(crate) fn download(&self, key: &Request, request: Outgoing, mode: Mode) -> Download {
        let mut contents = locked(&self.contents);
        let known = contents.downloads.get(key).filter(|known| mode == Mode::Replay || !known.has_failed());
        let (Mode::Record, Source::Origins { origins, has_secrets }, None) = (mode, &self.source, known) else {
            return known.cloned().unwrap_or_else(|| Download::ended(Err(not_recorded())));
        };
        if let Err(refusal) = require_room(contents.downloads.len()) {
            return Download::ended(Err(refusal));
        }
        let started = self.keep_sent(origins, &request).and_then(|sent| {
            contents.sent.extend(sent);
            origins.require_listed(request.url.host_str().unwrap_or_default(), *has_secrets)?;
            self.share_or_start(origins, key, request)
        });
        let download = started.unwrap_or_else(|refusal| Download::ended(Err(refusal)));
        contents.downloads.insert(key.clone(), download.clone());
        download
    }

    /// Keeps what git sent, so that the request can be sent again to look for drift.
    fn keep_sent(&self, origins: &Origins, request: &Outgoing) -> Result<Option<Body>, Unanswered> {
        if request.body.is_empty() {
            return Ok(None);
        }
        let (folder, bytes) = (&self.destination.folder, request.body.len() as u64);
        self.destination.take(bytes)?;
        let mut file = shelf::new_file(folder).map_err(disk_failed)?;
        file.write_all(&request.body).map_err(disk_failed)?;
        origins.shelves.store(file, Digest::of(&request.body), bytes, folder).map(Some).map_err(disk_failed)
    }

    fn share_or_start(&self, origins: &Arc<Origins>, key: &Request, request: Outgoing) -> Result<Download, Unanswered> {
        let mut fetched = locked(&origins.fetched);
        if let Some(shared) = fetched.get(key).filter(|shared| !shared.has_failed()) {
            self.destination.take(shared.outcome().map_or(0, |(_, body)| body.bytes))?;
            return Ok(shared.clone());
        }
        let (download, work) = Download::start(Arc::clone(origins), request, Arc::clone(&self.destination));
        self.fetches.spawn(self.finishing.clone().run_until_cancelled_owned(work));
        // What one task's credential fetched is not another task's to see.
        if !key.credential {
            fetched.insert(key.clone(), download.clone());
        }
        Ok(download)
    }

    /// Ends the fetches that no trial waited for, and puts every body in the folder. `None` if nothing was asked for.
    pub async fn finish(&self) -> io::Result<Option<Recorded>> {
        self.finishing.cancel();
        self.fetches.close();
        self.fetches.wait().await;
        let Contents { names, downloads, sent: mut bodies } = std::mem::take(&mut *locked(&self.contents));
        let mut exchanges = Vec::new();
        for (request, download) in downloads {
            let ended = download.outcome();
            bodies.extend(ended.iter().map(|(_, body)| body.clone()));
            exchanges.push(Exchange { request, answer: self.answer(ended) });
        }
        bodies.iter().try_for_each(|body| body.put_in(&self.destination.folder))?;
        let is_empty = names.is_empty() && exchanges.is_empty();
        let recording = Recording { names, exchanges, ..Recording::default() };
        let bodies = bodies.iter().map(|body| (body.digest, body.bytes)).collect();
        Ok((!is_empty).then_some(Recorded { recording, bodies }))
    }

    pub(crate) fn answer(&self, ended: Ended) -> Answer {
        ended.map_or_else(Answer::Unanswered, |(head, Body { digest, bytes, .. })| {
            let headers = head.hidden(self.secrets());
            Answer::Response(Response { status: head.status, headers, body: digest.to_string(), bytes })
        })
    }
}

fn not_recorded() -> Unanswered {
    Unanswered::new(Obstacle::NotRecorded, "the recording lacks it")
}

pub(crate) fn require_room(entries: usize) -> Result<(), Unanswered> {
    let refusal = || Unanswered::new(Obstacle::Refused, format!("a task may make {MAX_ENTRIES} different requests"));
    (entries < MAX_ENTRIES).then_some(()).ok_or_else(refusal)
}
