//! Indexes a started container, by applying what its start changed to the index of its image.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read};

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;
use programgen_tree::{Content, Digest, Entry, EntryKind, Root, Tree, decode_name, encode_name, paths};
use programgen_trials::Halted;
use tar::EntryType;
use tokio::task::spawn_blocking;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::Indexed;
use super::contents::{ContentWriter, Contents};
use super::index::CONTAINER;
use super::layers::{Change, flatten};

/// With more places to read than this, one pass over the whole container is quicker.
const MAX_REQUESTS: usize = 48;
const MAX_NEW_PATHS: usize = 1_000_000;
const MAX_NEW_BYTES: u64 = 16 << 30;
const KEPT_BYTES: u64 = 2 << 30;

/// One request to the engine.
struct Part {
    path: String,
    /// Whether to read everything below the path. If not, only the path's own entry is read.
    is_whole: bool,
}

/// The changes that the start made, as far as they have been read.
struct Layer {
    image: Tree,
    written: BTreeSet<String>,
    volumes: Vec<String>,
    changes: Vec<Change>,
    contents: ContentWriter,
    bytes: u64,
}

pub async fn index_container(container: &Halted, image: &Tree) -> Result<Indexed> {
    let in_image = |path: &String| encode_name(path.trim_start_matches('/').as_bytes());
    let mounted =
        |path| paths::resolve(&in_image(path), Root::Inside, true, |link| image.get(link)?.target.as_deref()).ok();
    let volumes: Vec<String> = container.volumes.iter().filter_map(mounted).collect();
    let deleted = container.deleted.iter().map(in_image).map(Change::Delete);
    let mut layer = Layer {
        image: image.clone(),
        written: container.written.iter().map(in_image).collect(),
        changes: deleted.chain(volumes.iter().cloned().map(Change::Empty)).collect(),
        volumes,
        contents: ContentWriter::new(tempfile::tempfile().context("can't create a temporary file")?, KEPT_BYTES),
        bytes: 0,
    };
    for Part { path, is_whole } in layer.parts() {
        let name = if path.is_empty() { "/.".into() } else { format!("/{}", decode_name(&path).display()) };
        let Some(tar) = container.tar(&name).await? else {
            ensure!(!path.is_empty() && !layer.volumes.contains(&path), "the engine does not find {name}");
            layer.changes.push(Change::Delete(path));
            continue;
        };
        let stream = SyncIoBridge::new(StreamReader::new(tar.map_err(io::Error::other)));
        let read = move || {
            let members = if is_whole { usize::MAX } else { 1 };
            layer.add(BufReader::with_capacity(64 << 10, stream), paths::parent(&path), members).map(|()| layer)
        };
        layer = spawn_blocking(read).await?.with_context(|| format!("can't read {name}"))?;
    }
    let in_memory = container.in_memory.iter().filter_map(|(path, tar)| Some((mounted(path)?, tar.clone())));
    let in_memory: Vec<_> = in_memory.collect();
    spawn_blocking(move || {
        for (folder, tar) in in_memory {
            layer.cover(&folder);
            layer.add(tar.as_slice(), &folder, usize::MAX)?;
        }
        layer.finish()
    })
    .await?
}

impl Layer {
    fn parts(&self) -> Vec<Part> {
        let is_volume = |path: &String| self.volumes.contains(path);
        let is_whole = |path: &String| is_volume(path) || !self.image.get(path).is_some_and(Entry::is_dir);
        let mut parts: Vec<Part> = Vec::new();
        for path in self.written.iter().chain(&self.volumes).collect::<BTreeSet<_>>() {
            if !parts.iter().any(|part| part.is_whole && paths::below(&part.path, path).is_some()) {
                parts.push(Part { path: path.clone(), is_whole: is_whole(path) });
            }
            // The engine garbles a name that isn't UTF-8, so such a file can be reached only by reading everything.
            if parts.len() > MAX_REQUESTS || path.contains(char::REPLACEMENT_CHARACTER) {
                return vec![Part { path: String::new(), is_whole: true }];
            }
        }
        parts
    }

    /// Hides what lies under a tmpfs. The engine copies those files as if nothing were mounted there.
    fn cover(&mut self, folder: &str) {
        self.changes.retain(|change| match change {
            Change::Add(Entry { path, .. }) | Change::HardLink { path, .. } => {
                paths::below(folder, path).is_none_or(str::is_empty)
            }
            Change::Delete(_) | Change::Empty(_) => true,
        });
        self.changes.push(Change::Empty(folder.to_owned()));
        self.volumes.push(folder.to_owned());
    }

    fn is_unchanged(&self, path: &str) -> bool {
        self.image.get(path).is_some()
            && !self.written.contains(path)
            && !self.volumes.iter().any(|volume| paths::below(volume, path).is_some())
    }

    /// Reads the first `members` of a tar stream whose names start from `folder`.
    fn add(&mut self, stream: impl Read, folder: &str, members: usize) -> Result<()> {
        let place = |name: &[u8]| paths::normalize(&paths::join(folder, encode_name(name).trim_start_matches('/')));
        for member in tar::Archive::new(stream).entries()?.take(members) {
            let member = member?;
            let Some(path) = place(&member.path_bytes()).filter(|path| !self.is_unchanged(path)) else { continue };
            self.bytes = self.bytes.saturating_add(member.size());
            ensure!(self.bytes <= MAX_NEW_BYTES, "its start writes more than {} GiB", MAX_NEW_BYTES >> 30);
            ensure!(self.changes.len() < MAX_NEW_PATHS, "its start changes more than {MAX_NEW_PATHS} paths");
            let header = member.header();
            let (uid, gid) = (header.uid()?.try_into()?, header.gid()?.try_into()?);
            let entry = Entry { uid, gid, ..Entry::new(path, EntryKind::Other, header.mode()?) };
            let link = member.link_name_bytes().unwrap_or_default().into_owned();
            self.changes.push(match header.entry_type() {
                EntryType::Link => Change::HardLink { path: entry.path, target: place(&link).unwrap_or_default() },
                EntryType::Symlink => {
                    Change::Add(Entry { kind: EntryKind::Link, target: Some(encode_name(&link)), ..entry })
                }
                EntryType::Directory => Change::Add(Entry { kind: EntryKind::Directory, ..entry }),
                EntryType::Regular => {
                    let size = member.size();
                    let digest = Some(self.contents.add(&entry.path, size, member)?);
                    Change::Add(Entry { kind: EntryKind::File, size, digest, ..entry })
                }
                _ => Change::Add(entry),
            });
        }
        Ok(())
    }

    fn finish(self) -> Result<Indexed> {
        let Self { image, changes, contents, .. } = self;
        let mut index = flatten(vec![image.entries().cloned().map(Change::Add).collect(), changes])?;
        // A volume starts as a copy of the files that it covers, so an identical file is not hidden.
        let still_there: BTreeSet<_> = index.visible.iter().map(|entry| (entry.path.as_str(), entry.digest)).collect();
        index
            .hidden
            .retain(|old| paths::below("1", &old.path).is_some_and(|path| !still_there.contains(&(path, old.digest))));
        let index = index.with_formats(&contents.formats);
        let id = Digest::of("");
        let encoded = index.encode()?;
        let (made, _) = Contents::load(contents.finish(id, &[])?, None, id).context("its files can't be read back")?;
        let paths: BTreeMap<Digest, String> =
            image.entries().filter_map(|entry| Some((entry.digest?, entry.path.clone()))).collect();
        let content = move |entry: &Entry| {
            let from_image = || image.open(paths.get(&entry.digest?)?).ok();
            made.open(entry).or_else(|unavailable| from_image().ok_or(unavailable))
        };
        Ok(Indexed { trees: index.into_trees(CONTAINER, content), encoded })
    }
}
