//! Reads the output of `docker save` in one pass. Its manifest comes last, so layers are put in order afterwards.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use programgen_tree::{Entry, EntryKind, Root, encode_name, paths};
use serde_json::Value;
use tar::EntryType;

use super::contents::ContentWriter;
use super::index::Index;
use super::layers::{Change, flatten};

const MAX_ENTRIES: usize = 3_000_000;
const MAX_NAME_BYTES: usize = 4096;
const MAX_MANIFEST_BYTES: u64 = 8 << 20;
const MAX_NESTED_INDEXES: usize = 4;

enum Member {
    Layer(Vec<Change>),
    Json(Value),
    /// The classic layout stores a repeated layer once, and links to it.
    Link(String),
}

pub fn index(stream: impl Read, contents: &mut ContentWriter) -> Result<Index> {
    let mut members = BTreeMap::new();
    let mut entries = 0;
    let mut archive = tar::Archive::new(stream);
    for member in archive.entries()? {
        let mut member = member?;
        let name = clean(&member.path_bytes());
        if let Some(target) = member.link_name_bytes() {
            let from = if member.header().entry_type().is_symlink() { paths::parent(&name) } else { "" };
            let target = clean(paths::join(from, &encode_name(&target)).as_bytes());
            members.insert(name, Member::Link(target));
            continue;
        }
        let mut head = Vec::new();
        member.by_ref().take(512).read_to_end(&mut head)?;
        let whole = head.as_slice().chain(member);
        let is_tar = head.len() == 512 && (head[257..].starts_with(b"ustar") || head.iter().all(|byte| *byte == 0));
        let read = match head.as_slice() {
            _ if is_tar => layer(whole, contents, &mut entries),
            [0x1f, 0x8b, ..] => layer(BufReader::new(MultiGzDecoder::new(whole)), contents, &mut entries),
            // A zstd stream may begin with a frame that is to be skipped.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                layer(BufReader::new(zstd::Decoder::new(whole)?), contents, &mut entries)
            }
            [b'{' | b'[', ..] => {
                Ok(Member::Json(serde_json::from_reader(whole.take(MAX_MANIFEST_BYTES)).unwrap_or_default()))
            }
            _ => continue,
        };
        let read = read.with_context(|| format!("its layer {name} can't be read"))?;
        members.insert(name, read);
    }
    // Read to the end, because the engine reports a failure only there.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;

    let resolve = |name: String| match members.get(&name) {
        Some(Member::Link(target)) => target.clone(),
        _ => name,
    };
    let order: Vec<String> = layer_names(&members)?.into_iter().map(resolve).collect();
    let mut layers = Vec::new();
    for (position, name) in order.iter().enumerate() {
        layers.push(match members.get_mut(name) {
            Some(Member::Layer(changes)) if order[position + 1..].contains(name) => changes.clone(),
            Some(Member::Layer(changes)) => std::mem::take(changes),
            _ => bail!("its layer {name} is missing from what Docker sent"),
        });
    }
    flatten(layers)
}

/// Lists the layers from the lowest up, by Docker's manifest or else by OCI's index.
fn layer_names(members: &BTreeMap<String, Member>) -> Result<Vec<String>> {
    let json = |name: &str| match members.get(name) {
        Some(Member::Json(value)) => Some(value),
        _ => None,
    };
    let list =
        |value: &Value, pointer: &str| value.pointer(pointer).and_then(Value::as_array).cloned().unwrap_or_default();
    if let Some(manifest) = json("manifest.json").filter(|manifest| manifest.get(0).is_some()) {
        return Ok(list(manifest, "/0/Layers")
            .iter()
            .map(|name| name.as_str().unwrap_or_default().to_owned())
            .collect());
    }
    let blob =
        |reference: &Value| format!("blobs/{}", reference["digest"].as_str().unwrap_or_default().replace(':', "/"));
    let mut document = json("index.json");
    for _ in 0..MAX_NESTED_INDEXES {
        match document {
            Some(manifest) if manifest.get("layers").is_some() => {
                return Ok(list(manifest, "/layers").iter().map(blob).collect());
            }
            Some(index) => document = list(index, "/manifests").iter().find_map(|reference| json(&blob(reference))),
            None => break,
        }
    }
    bail!("what Docker sent has no manifest")
}

fn layer(stream: impl Read, contents: &mut ContentWriter, entries: &mut usize) -> Result<Member> {
    let mut changes = Vec::new();
    for member in tar::Archive::new(stream).entries()? {
        let member = member?;
        *entries += 1;
        ensure!(*entries <= MAX_ENTRIES, "the image has more than {MAX_ENTRIES} paths");
        let header = member.header();
        let path = clean(&member.path_bytes());
        ensure!(path.len() <= MAX_NAME_BYTES, "a path in it has more than {MAX_NAME_BYTES} bytes");
        let (folder, name) = (paths::parent(&path), paths::file_name(&path));
        if let Some(deleted) = name.strip_prefix(".wh.") {
            changes.push(match deleted {
                ".wh..opq" => Change::Empty(folder.to_owned()),
                _ => Change::Delete(paths::join(folder, deleted)),
            });
            continue;
        }
        let id = |id: io::Result<u64>| id.ok().and_then(|id| u32::try_from(id).ok()).unwrap_or(0);
        let mut entry = Entry::new(path, EntryKind::Other, header.mode()?);
        (entry.uid, entry.gid) = (id(header.uid()), id(header.gid()));
        match (header.entry_type(), member.link_name_bytes()) {
            (EntryType::XGlobalHeader, _) => continue,
            (EntryType::Link, Some(target)) => {
                changes.push(Change::HardLink { path: entry.path, target: clean(&target) });
                continue;
            }
            (EntryType::Symlink, Some(target)) => {
                (entry.kind, entry.target) = (EntryKind::Link, Some(encode_name(&target)))
            }
            (EntryType::Directory, _) => entry.kind = EntryKind::Directory,
            (EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse, _) => {
                (entry.kind, entry.size) = (EntryKind::File, member.size());
            }
            _ => {}
        }
        if entry.is_file() {
            entry.digest = Some(contents.add(&entry.path, entry.size, member).context(entry.path.clone())?);
        }
        changes.push(Change::Add(entry));
    }
    Ok(Member::Layer(changes))
}

/// Normalises a name as the engine does when it unpacks: `..` stops at the root.
fn clean(name: &[u8]) -> String {
    paths::resolve(&encode_name(name), Root::Inside, false, |_| None).unwrap_or_default()
}
