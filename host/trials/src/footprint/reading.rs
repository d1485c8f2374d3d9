//! Reads the watched paths of a container: its volumes, and the paths that the engine listed as changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use futures_util::TryStreamExt;
use programgen_docker::{Container, Failure, Result, blocking};
use programgen_tree::{Digest, Hasher, decode_name, encode_name, paths};
use programgen_trial::Cause;
use programgen_trial::footprint::{Metadata, PathKind};
use tar::EntryType;
use tempfile::{NamedTempFile, TempDir};
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{Tracker, with_folders};

/// The most bytes that are kept of small files, and of large ones. So an installed library can't crowd out an answer.
const MAX_KEPT_BYTES: u64 = 1 << 30;
const MAX_SMALL_FILE_BYTES: u64 = 1 << 20;
/// The most bytes in all watched files, including what the task's volumes had before the actions.
const MAX_WATCHED_BYTES: u64 = 16 << 30;
const MAX_WATCHED_PATHS: usize = 1_000_000;
/// With more places to read than this, one pass over the whole container is quicker.
const MAX_REQUESTS: usize = 128;

pub(super) struct Reading {
    tracker: Arc<Tracker>,
    /// Where the bytes of added and changed files go, each under its hash. Without it, files are only hashed.
    store: Option<Arc<TempDir>>,
    found: BTreeMap<String, Metadata>,
    /// Hard links whose bytes came under another name and were not kept.
    unread_links: Vec<String>,
    watched_bytes: u64,
    /// Of small files, and of large ones.
    kept_bytes: [u64; 2],
}

struct Request {
    path: String,
    /// Whether to read everything below the path. If not, only the path's own entry is read.
    is_whole: bool,
}

impl Reading {
    pub async fn of(
        container: &Container,
        tracker: &Arc<Tracker>,
        store: Option<Arc<TempDir>>,
    ) -> Result<BTreeMap<String, Metadata>> {
        let mut reading = Self {
            tracker: Arc::clone(tracker),
            store,
            found: BTreeMap::new(),
            unread_links: Vec::new(),
            watched_bytes: 0,
            kept_bytes: [0; 2],
        };
        let mut requests = reading.requests().into_iter();
        let link = |path| Request { path, is_whole: false };
        while let Some(Request { path, is_whole }) = requests.next().or_else(|| reading.unread_links.pop().map(link)) {
            let name = if path.is_empty() { "/.".into() } else { format!("/{}", decode_name(&path).display()) };
            let Some(tar) = container.tar(&name).await? else {
                // A process may remove a listed file at any time, but never the root or a volume.
                if path.is_empty() || tracker.volumes.contains(&path) {
                    return Err(Failure::host(&format!("read {name}"), "the engine does not find it"));
                }
                continue;
            };
            let stream = SyncIoBridge::new(StreamReader::new(tar.map_err(io::Error::other)));
            let members = if is_whole { usize::MAX } else { 1 };
            let read = move || reading.add(BufReader::new(stream), paths::parent(&path), members).map(|()| reading);
            reading = blocking(read).await?.map_err(|error| {
                error.downcast::<Failure>().unwrap_or_else(|error| Failure::host(&format!("read {name}"), error))
            })?;
        }
        Ok(reading.found)
    }

    /// Chooses the paths to download. An image's folder that only leads to a change is added to `found` without a
    /// request.
    fn requests(&mut self) -> Vec<Request> {
        let tracker = Arc::clone(&self.tracker);
        let leading: BTreeSet<&str> = tracker.listed.keys().map(|path| paths::parent(path)).collect();
        let mut whole: BTreeSet<&str> = tracker.volumes.iter().map(String::as_str).collect();
        let mut single = Vec::new();
        for (path, listed) in tracker.listed.iter().filter(|(path, _)| !tracker.is_deleted(path)) {
            match listed.in_image {
                _ if with_folders(path).any(|place| whole.contains(place)) => {}
                true if leading.contains(path.as_str()) => drop(self.found.insert(path.clone(), FOLDER)),
                true => single.push(path.as_str()),
                false => drop(whole.insert(path)),
            }
        }
        let request = |is_whole| move |path: &str| Request { path: path.into(), is_whole };
        let requests: Vec<_> =
            whole.into_iter().map(request(true)).chain(single.into_iter().map(request(false))).collect();
        // The engine garbles a name that isn't UTF-8, so such a file can be reached only by reading everything.
        let is_garbled = |request: &Request| request.path.contains(char::REPLACEMENT_CHARACTER);
        if requests.len() > MAX_REQUESTS || requests.iter().any(is_garbled) {
            vec![request(true)("")]
        } else {
            requests
        }
    }

    /// Reads the first `members` of a tar stream whose names start from `folder`.
    fn add(&mut self, stream: impl Read, folder: &str, members: usize) -> io::Result<()> {
        let place = |name: &[u8]| {
            let name = encode_name(String::from_utf8_lossy(name).as_bytes());
            paths::normalize(&paths::join(folder, name.trim_start_matches('/')))
        };
        for member in tar::Archive::new(stream).entries()?.take(members) {
            let member = member?;
            let Some(path) = place(&member.path_bytes()).filter(|path| self.tracker.is_watched(path)) else { continue };
            self.watched_bytes = self.watched_bytes.saturating_add(member.size());
            if self.watched_bytes > MAX_WATCHED_BYTES || self.found.len() >= MAX_WATCHED_PATHS {
                return Err(too_large(format!(
                    "its volumes and changed files have more than {} GiB or {MAX_WATCHED_PATHS} paths",
                    MAX_WATCHED_BYTES >> 30
                )));
            }
            let header = member.header();
            let [uid, gid] = [header.uid()?, header.gid()?].map(|id| id.try_into().unwrap_or(u32::MAX));
            let plain = Metadata { mode: header.mode()? & 0o7777, uid, gid, ..FOLDER };
            let link = member.link_name_bytes().unwrap_or_default().into_owned();
            let metadata = match header.entry_type() {
                EntryType::Directory => plain,
                EntryType::Symlink => Metadata { kind: PathKind::Link, target: Some(encode_name(&link)), ..plain },
                EntryType::Regular => {
                    self.file(&path, Metadata { kind: PathKind::File, size: member.size(), ..plain }, member)?
                }
                EntryType::Link => match place(&link).and_then(|first| self.found.get(&first)) {
                    Some(first) if self.needs_no_bytes(&path, first) => first.clone(),
                    _ => {
                        self.unread_links.extend((members > 1).then_some(path));
                        continue;
                    }
                },
                _ => Metadata { kind: PathKind::Other, ..plain },
            };
            self.found.insert(path, metadata);
        }
        Ok(())
    }

    /// Whether a hard link to `first` is unchanged, or its bytes are stored already.
    fn needs_no_bytes(&self, path: &str, first: &Metadata) -> bool {
        let Some((store, digest)) = self.store.as_ref().zip(first.digest.as_ref()) else { return true };
        self.tracker.before.found.get(path) == Some(first)
            || store.path().join(digest.trim_start_matches("sha256:")).exists()
    }

    fn file(&mut self, path: &str, file: Metadata, mut content: impl Read) -> io::Result<Metadata> {
        let Some(store) = &self.store else {
            return Ok(Metadata { digest: Some(Digest::of_reader(content)?.0.into()), ..file });
        };
        let before = self.tracker.before.found.get(path);
        let kept_bytes = &mut self.kept_bytes[usize::from(file.size > MAX_SMALL_FILE_BYTES)];
        if *kept_bytes + file.size > MAX_KEPT_BYTES {
            // A digest would promise the bytes, so only a file that is unchanged gets one.
            let hashed = Metadata { digest: Some(Digest::of_reader(content)?.0.into()), ..file.clone() };
            return Ok(if before == Some(&hashed) { hashed } else { file });
        }
        let mut copy = Hasher::new(NamedTempFile::new_in(store.path())?);
        io::copy(&mut content, &mut copy)?;
        let (digest, copy) = copy.finish();
        let file = Metadata { digest: Some(digest.into()), ..file };
        if before != Some(&file) {
            *kept_bytes += file.size;
            copy.persist(store.path().join(digest.hex()))?;
        }
        Ok(file)
    }
}

const FOLDER: Metadata =
    Metadata { kind: PathKind::Directory, mode: 0o755, uid: 0, gid: 0, size: 0, digest: None, target: None };

fn too_large(message: String) -> io::Error {
    io::Error::other(Failure::new(Cause::OutputLimit, message))
}
