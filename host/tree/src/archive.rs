//! Opens an archive as a tree. The members' bytes are written one after another to a spool: a nameless temporary file.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use tempfile::SpooledTempFile;

use crate::compression::{Compression, MAGIC_BYTES};
use crate::paths::{self, Root};
use crate::{Entry, EntryKind, Hasher, MAX_DEPTH, Reader, Tree, TreeError, encode_name};

pub const MAX_ARCHIVE_BYTES: u64 = 2 << 30;
pub const MAX_ARCHIVE_ENTRIES: usize = 200_000;

const MAX_NAME_BYTES: usize = 4096;
/// The limit on all names together. Each name is stored several times in memory, yet compresses to almost nothing.
const MAX_INDEX_BYTES: usize = 48 << 20;
/// The bytes that an entry is charged besides its name. This is fixed, so that the limit is the same in every release.
const ENTRY_BYTES: usize = 104;
/// The limit on the headers between two members of a tar file, since long names are read into memory whole.
const MAX_HEADER_BYTES: u64 = 4 << 20;
const IN_MEMORY_BYTES: usize = 2 << 20;
const TAR_HEADER_BYTES: usize = 512;

/// The file formats that can be opened as an archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArchiveFormats {
    /// Tar, gzipped tar and zip. Checks could open only these in evidence of format 1.
    GzipAndZip,
    /// Also tar in xz, bzip2 or zstd, and any other compressed file, as an archive of one member.
    All,
}

pub(crate) fn open(name: &str, mut reader: Box<dyn Reader>, formats: ArchiveFormats) -> Result<Tree, TreeError> {
    let mut magic = Vec::new();
    let sniffed = reader.by_ref().take(MAGIC_BYTES).read_to_end(&mut magic).and_then(|_| reader.rewind());
    sniffed.map_err(|error| TreeError::unreadable(name, error))?;
    let mut members = Members::new(name);
    let reader = BufReader::new(reader);
    match magic.as_slice() {
        [] => return Err(members.corrupt("it is empty")),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => members.add_zip(reader)?,
        _ if let (ArchiveFormats::All, Some(compression)) = (formats, Compression::of(&magic)) => {
            let stream = compression.decoder(reader).map_err(|error| members.corrupt(error))?;
            members.add_decompressed(stream)?;
        }
        [0x1f, 0x8b, ..] => members.add_tar(flate2::bufread::MultiGzDecoder::new(reader))?,
        _ => members.add_tar(reader)?,
    }
    let Members { entries, offsets, spool, .. } = members;
    let spool = Arc::new(Mutex::new(spool));
    Ok(Tree::new(entries.into_values(), Root::Outside, move |entry: &Entry| -> Result<Box<dyn Reader>, TreeError> {
        let start = offsets.get(&entry.path).copied().unwrap_or_default();
        Ok(Box::new(Member { spool: Arc::clone(&spool), start, size: entry.size, position: 0 }))
    }))
}

struct Members<'a> {
    archive: &'a str,
    entries: BTreeMap<String, Entry>,
    offsets: BTreeMap<String, u64>,
    spool: SpooledTempFile,
    count: usize,
    bytes: u64,
    index_bytes: usize,
}

impl<'a> Members<'a> {
    fn new(archive: &'a str) -> Self {
        let spool = SpooledTempFile::new(IN_MEMORY_BYTES);
        Self { archive, entries: BTreeMap::new(), offsets: BTreeMap::new(), spool, count: 0, bytes: 0, index_bytes: 0 }
    }

    fn add_decompressed(&mut self, mut stream: impl Read) -> Result<(), TreeError> {
        let mut head = Vec::new();
        stream.by_ref().take(TAR_HEADER_BYTES as u64).read_to_end(&mut head).map_err(|error| self.corrupt(error))?;
        let whole = head.as_slice().chain(stream);
        let name = paths::file_name(self.archive);
        let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
        // A file that is named like a tar file must open as one, so that damage to it is reported.
        let claims_tar = stem.ends_with(".tar") || ["tgz", "txz", "tbz", "tbz2", "tzst"].contains(&ending);
        if claims_tar || is_tar_header(&head) {
            return self.add_tar(whole);
        }
        let has_suffix = ["gz", "xz", "bz2", "zst"].contains(&ending) && !matches!(stem, "" | "." | "..");
        let mut hasher = Hasher::new(&mut self.spool);
        let copied = io::copy(&mut whole.take(MAX_ARCHIVE_BYTES + 1), &mut hasher);
        let digest = hasher.finish().0;
        let size = copied.map_err(|error| self.corrupt(error))?;
        self.add(Entry::file(if has_suffix { stem } else { name }, size, digest), size, io::empty())
    }

    fn add_tar(&mut self, reader: impl Read) -> Result<(), TreeError> {
        let allowance = Cell::new(MAX_HEADER_BYTES);
        let mut archive = tar::Archive::new(Rationed { inner: reader, allowance: &allowance });
        for member in archive.entries().map_err(|error| self.corrupt(error))? {
            let member = member.map_err(|error| self.corrupt(error))?;
            allowance.set(member.size().saturating_add(MAX_HEADER_BYTES));
            let header = member.header();
            let kind = match header.entry_type() {
                tar::EntryType::Regular | tar::EntryType::Continuous | tar::EntryType::GNUSparse => EntryKind::File,
                tar::EntryType::Directory => EntryKind::Directory,
                tar::EntryType::Symlink | tar::EntryType::Link => EntryKind::Link,
                _ => EntryKind::Other,
            };
            let mut entry = Entry::new(self.place(&member.path_bytes())?, kind, header.mode().unwrap_or(0o644));
            (entry.uid, entry.gid) = (header.uid().unwrap_or(0) as u32, header.gid().unwrap_or(0) as u32);
            entry.modified = header.mtime().ok();
            let target = member.link_name_bytes().unwrap_or_default();
            match header.entry_type() {
                tar::EntryType::XGlobalHeader => {}
                tar::EntryType::Link => self.add_hard_link(entry.path, &target)?,
                tar::EntryType::Symlink => self.add_link(entry, &target)?,
                _ => self.add(entry, member.size(), member)?,
            }
        }
        // Reading to the end is what checks gzip's checksum.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop).map_err(|error| self.corrupt(error))
    }

    fn add_zip(&mut self, reader: impl Read + Seek) -> Result<(), TreeError> {
        let mut archive = zip::ZipArchive::new(reader).map_err(|error| self.corrupt(error))?;
        for index in 0..archive.len() {
            let mut member = archive.by_index(index).map_err(|error| self.corrupt(error))?;
            let path = self.place(member.name_raw())?;
            if member.is_symlink() {
                let mut target = Vec::new();
                member.by_ref().take(MAX_NAME_BYTES as u64).read_to_end(&mut target).map_err(|e| self.corrupt(e))?;
                self.add_link(Entry::new(path, EntryKind::Link, 0o777), &target)?;
            } else if member.is_dir() {
                self.add(Entry::directory(path), 0, io::empty())?;
            } else {
                self.add(
                    Entry::new(path, EntryKind::File, member.unix_mode().unwrap_or(0o644)),
                    member.size(),
                    member,
                )?;
            }
        }
        Ok(())
    }

    /// Where a member would land if it were unpacked, given the links before it.
    fn place(&mut self, name: &[u8]) -> Result<String, TreeError> {
        self.count += 1;
        if self.count > MAX_ARCHIVE_ENTRIES {
            return Err(self.limit(format!("it has more than {MAX_ARCHIVE_ENTRIES} members")));
        }
        let name = self.name(name)?;
        let path = paths::resolve(&name, Root::Outside, false, |path| self.entries.get(path)?.target.as_deref())
            .map_err(|_| {
                TreeError::Corrupt(format!("{}: its member {name} escapes the archive's root", self.archive))
            })?;
        if path.split('/').count() > MAX_DEPTH {
            return Err(self.limit(format!("its folders nest more than {MAX_DEPTH} deep")));
        }
        let mut folder = paths::parent(&path);
        while !folder.is_empty() && !self.entries.contains_key(folder) {
            self.index_bytes += folder.len() + ENTRY_BYTES;
            self.entries.insert(folder.to_owned(), Entry::directory(folder));
            folder = paths::parent(folder);
        }
        Ok(path)
    }

    fn name(&mut self, name: &[u8]) -> Result<String, TreeError> {
        self.index_bytes += name.len();
        if name.len() > MAX_NAME_BYTES || self.index_bytes > MAX_INDEX_BYTES {
            return Err(self.limit("the names of its members are too long".into()));
        }
        Ok(encode_name(name))
    }

    fn add_link(&mut self, entry: Entry, target: &[u8]) -> Result<(), TreeError> {
        let target = Some(self.name(target)?);
        self.add(Entry { target, ..entry }, 0, io::empty())
    }

    fn add_hard_link(&mut self, path: String, target: &[u8]) -> Result<(), TreeError> {
        let target = self.name(target)?;
        let original = paths::normalize(&target).and_then(|target| self.entries.get(&target)).cloned();
        let original = original.ok_or_else(|| self.corrupt(format!("{path} links to {target}, which it lacks")))?;
        self.offsets.insert(path.clone(), self.offsets.get(&original.path).copied().unwrap_or_default());
        self.add(Entry { path, ..original }, 0, io::empty())
    }

    fn add(&mut self, mut entry: Entry, size: u64, data: impl Read) -> Result<(), TreeError> {
        // Every kind of member counts, because skipping a folder that claims a size decompresses that many bytes.
        self.bytes = self.bytes.saturating_add(size);
        if self.bytes > MAX_ARCHIVE_BYTES {
            return Err(self.limit(format!("it expands to more than {} GiB", MAX_ARCHIVE_BYTES >> 30)));
        }
        if entry.is_file() && entry.digest.is_none() {
            let start = self.spool.stream_position().map_err(|error| self.corrupt(error))?;
            let mut hasher = Hasher::new(&mut self.spool);
            let copied = io::copy(&mut data.take(size.saturating_add(1)), &mut hasher);
            (entry.size, entry.digest) = (size, Some(hasher.finish().0));
            if copied.map_err(|error| self.corrupt(error))? != size {
                return Err(self.corrupt(format!("{} is not as long as its header says", entry.path)));
            }
            self.offsets.insert(entry.path.clone(), start);
        }
        if !entry.path.is_empty() {
            self.entries.insert(entry.path.clone(), entry);
        }
        Ok(())
    }

    /// Blames the archive, unless the error came from this machine's own disk.
    fn corrupt(&self, error: impl Into<Box<dyn std::error::Error>>) -> TreeError {
        let error = error.into();
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.raw_os_error().is_some()) {
            return TreeError::unreadable(self.archive, error);
        }
        let cause: String = error.to_string().chars().take(200).collect();
        TreeError::Corrupt(format!("{} is truncated or not an archive: {cause}", self.archive))
    }

    fn limit(&self, passed: String) -> TreeError {
        TreeError::Limit(format!("{} is past a limit: {passed}", self.archive))
    }
}

/// Recognises a tar header by its checksum, since the oldest tar files have no magic number.
fn is_tar_header(head: &[u8]) -> bool {
    head.len() == TAR_HEADER_BYTES && {
        let stated = tar::Header::from_byte_slice(head);
        let mut computed = stated.clone();
        computed.set_cksum();
        stated.cksum().is_ok_and(|sum| computed.cksum().is_ok_and(|right| sum == right))
    }
}

/// A reader that fails once its allowance is used up.
struct Rationed<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        let left = self.allowance.get().checked_sub(read as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header or the padding is absurdly long"))?);
        Ok(read)
    }
}

/// Reads one member's bytes from the spool.
struct Member {
    spool: Arc<Mutex<SpooledTempFile>>,
    start: u64,
    size: u64,
    position: u64,
}

impl Read for Member {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut spool = self.spool.lock().unwrap_or_else(PoisonError::into_inner);
        spool.seek(SeekFrom::Start(self.start + self.position))?;
        let read = Read::by_ref(&mut *spool).take(self.size - self.position).read(buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Member {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?.min(self.size);
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use tar::EntryType::{self, Link, Regular, Symlink};

    use super::*;

    fn tar_of(members: &[(&str, EntryType, &str)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (name, kind, text) in members {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_entry_type(*kind);
            let data = if *kind == Regular { text.as_bytes() } else { &[] };
            if *kind != Regular {
                header.set_link_name(text).unwrap();
            }
            header.set_size(data.len() as u64);
            header.set_cksum();
            builder.append(&header, data).unwrap();
        }
        builder.into_inner().unwrap()
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn opened(bytes: Vec<u8>) -> Result<Tree, TreeError> {
        open("a.tar.gz", Box::new(io::Cursor::new(bytes)), ArchiveFormats::All)
    }

    #[test]
    fn old_checks_open_no_more_than_they_did() {
        let packed =
            [("a.zst", zstd::encode_all(&*tar_of(&[("a", Regular, "one")]), 1).unwrap()), ("b.gz", gzip(b"two"))];
        let tree = Tree::from_files(packed.map(|(name, bytes)| (name.into(), 0o644, bytes)));
        for (name, member, text) in [("a.zst", "a", "one"), ("b.gz", "b", "two")] {
            assert_eq!(tree.archive(name).unwrap().text(member).unwrap(), text);
            let refusal = tree.archive_among(name, ArchiveFormats::GzipAndZip).unwrap_err();
            assert_eq!(
                refusal.to_string(),
                format!("{name} is truncated or not an archive: failed to read entire block")
            );
        }
        assert!(matches!(opened(gzip(b"no tar file")), Err(TreeError::Corrupt(_))));
    }

    #[test]
    fn members_links_and_hard_links_read_back() {
        let members = [("./d/a", Regular, "one"), ("b", Regular, "two"), ("h", Link, "./d/a"), ("s", Symlink, "d")];
        let tree = opened(gzip(&tar_of(&members))).unwrap();
        assert_eq!(["d/a", "b", "h", "s/a"].map(|path| tree.text(path).unwrap()), ["one", "two", "one", "one"]);
    }

    #[test]
    fn a_zip_file_opens_too() {
        let mut writer = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        writer.start_file("d/a", zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(b"one").unwrap();
        assert_eq!(opened(writer.finish().unwrap().into_inner()).unwrap().text("d/a").unwrap(), "one");
    }

    #[test]
    fn a_member_cannot_escape_by_name_or_through_a_link() {
        for members in [
            &[("../a", Regular, "x")][..],
            &[("/etc/a", Regular, "x")],
            &[("out", Symlink, "/etc"), ("out/a", Regular, "x")],
        ] {
            assert!(opened(tar_of(members)).unwrap_err().to_string().contains("escapes"), "{members:?}");
        }
    }

    #[test]
    fn every_truncation_is_corrupt() {
        let whole = gzip(&tar_of(&[("a", Regular, "some text")]));
        for length in 0..whole.len() {
            assert!(matches!(opened(whole[..length].to_vec()), Err(TreeError::Corrupt(_))), "cut at {length}");
        }
    }

    #[test]
    fn a_declared_size_past_the_limit_is_refused_unread() {
        let mut header = tar::Header::new_gnu();
        header.set_path("bomb").unwrap();
        header.set_size(MAX_ARCHIVE_BYTES + 1);
        header.set_cksum();
        assert!(matches!(opened(header.as_bytes().to_vec()), Err(TreeError::Limit(_))));
    }
}
