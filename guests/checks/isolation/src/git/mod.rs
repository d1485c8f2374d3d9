//! Finds secrets among git's objects. No reference is followed, so unreachable objects count too.
//!
//! An object's name is the hash of its content, so file names and pack indexes usually answer without unpacking.

mod id;
pub mod pack;

use std::collections::BTreeMap;

use programgen_sdk::paths::{file_name, parent};
use programgen_sdk::{Entry, FileError};

pub use self::id::{Format, hex};
use crate::place::Place;
use crate::search::{CopyForm, Found};
use crate::secrets::{SecretRole, Secrets, digest};

/// The most git data that is unpacked in one place.
const UNPACK_BUDGET_BYTES: u64 = 64 << 20;
const INDEX_MAGIC: &[u8] = b"\xfftOc\0\0\0\x02";
/// A pack index starts with its magic, then has a running count of IDs for each possible first byte.
const INDEX_HEADER_BYTES: usize = 8 + 256 * 4;

pub fn search(place: &Place, secrets: &Secrets, found: Found) -> Result<(), FileError> {
    // Without a secret's bytes there is no ID to look for, and objects must be unpacked and hashed.
    let unpack_all = secrets.all.iter().any(|secret| secret.role == SecretRole::Reference && secret.bytes.is_none());
    let mut loose = BTreeMap::new();
    let mut unpack = Vec::new();
    for entry in place.files() {
        if let Some(id) = loose_id(&entry.path) {
            loose.insert(id, entry);
            unpack.extend(unpack_all.then_some(entry));
        } else if is_pack(&entry.path) && (!search_index(place, entry, secrets, found)? || unpack_all) {
            unpack.push(entry);
        }
    }
    for format in [Format::Sha1, Format::Sha256]
        .into_iter()
        .filter(|format| loose.keys().any(|id| id.len() == format.id_bytes() * 2))
    {
        for (wanted, secret, form) in wanted(secrets, format) {
            if let Some((_, entry)) = loose.range(wanted.to_owned()..).next().filter(|(id, _)| id.starts_with(wanted)) {
                found(secret, &entry.path, form);
            }
        }
    }
    let mut budget = UNPACK_BUDGET_BYTES;
    for entry in unpack {
        let stop =
            |why: &str| FileError::Limit(format!("git's {} was not searched: {why}", place.spot(&entry.path).label));
        budget = budget.checked_sub(entry.size).ok_or_else(|| stop("there is over 64 MiB to unpack"))?;
        let bytes = place.read(&entry.path)?;
        let mut each_blob = |blob: &[u8]| {
            secrets
                .with_digest(&digest(blob))
                .into_iter()
                .for_each(|secret| found(secret, &entry.path, CopyForm::GitObject));
        };
        let read = if is_pack(&entry.path) {
            pack::blobs(&bytes, pack_format(entry), &mut each_blob)
        } else {
            pack::loose(&bytes, &mut each_blob)
        };
        read.map_err(stop)?;
    }
    Ok(())
}

/// The object IDs to look for, whole or abbreviated, each with the index of its secret.
fn wanted(secrets: &Secrets, format: Format) -> impl Iterator<Item = (&str, usize, CopyForm)> {
    let whole = secrets.git_ids(format).iter().map(|(id, secret)| (id.as_str(), *secret, CopyForm::GitObject));
    whole.chain(secrets.patched.iter().map(|(id, secret)| (id.as_str(), *secret, CopyForm::PatchResult)))
}

fn loose_id(path: &str) -> Option<String> {
    let folder = parent(path);
    let id = (file_name(folder).len() == 2 && path.contains("objects/"))
        .then(|| [file_name(folder), file_name(path)].concat());
    // Other tools lay out their stores in the same way, but only git's folder is named `objects`.
    id.filter(|id| Format::of(id).is_some() && parent(folder).ends_with("objects") && !path.contains("lfs/objects/"))
}

/// Whether a file is a git pack or bundle. Among installed packages, a `.bundle` is a macOS library instead.
fn is_pack(path: &str) -> bool {
    (path.ends_with(".bundle") && !crate::files::is_installed(path))
        || (path.ends_with(".pack") && (path.contains("objects/") || file_name(path).starts_with("pack-")))
}

fn pack_format(pack: &Entry) -> Format {
    pack.name().trim_end_matches(".pack").rsplit('-').next().and_then(Format::of).unwrap_or(Format::Sha1)
}

/// Returns whether the pack has an index that could be searched.
fn search_index(place: &Place, pack: &Entry, secrets: &Secrets, found: Found) -> Result<bool, FileError> {
    let index = pack.path.strip_suffix(".pack").and_then(|stem| place.get(&format!("{stem}.idx")));
    let Some(index) = index.map(|index| place.in_tree(&index.path)) else { return Ok(false) };
    let header = place.tree.read_at(&index, 0, INDEX_HEADER_BYTES)?;
    let Some(counts) = header.strip_prefix(INDEX_MAGIC).filter(|_| header.len() == INDEX_HEADER_BYTES) else {
        return Ok(false);
    };
    let ends = counts.as_chunks().0.iter().map(|count| u64::from(u32::from_be_bytes(*count)));
    let bounds: Vec<u64> = [0].into_iter().chain(ends).collect();
    let format = pack_format(pack);
    let mut buckets = BTreeMap::<usize, Vec<_>>::new();
    for (id, secret, form) in wanted(secrets, format) {
        let first = id.get(..2).and_then(|digits| usize::from_str_radix(digits, 16).ok());
        buckets.entry(first.unwrap_or(0)).or_default().push((id, secret, form));
    }
    let width = format.id_bytes() as u64;
    for (first, wanted) in buckets {
        let (start, end) = (bounds[first], bounds[first + 1]);
        let length = usize::try_from(end.saturating_sub(start) * width).unwrap_or(usize::MAX);
        let ids = place.tree.read_at(&index, INDEX_HEADER_BYTES as u64 + start * width, length)?;
        let ids: Vec<String> = ids.chunks(format.id_bytes()).map(hex).collect();
        for (id, secret, form) in wanted {
            if ids.get(ids.partition_point(|listed| listed.as_str() < id)).is_some_and(|listed| listed.starts_with(id))
            {
                found(secret, &pack.path, form);
            }
        }
    }
    Ok(true)
}
