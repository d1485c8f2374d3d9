//! Stores one image in one file: the contents that checks may read, the index, a table of offsets, and a checksum.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use programgen_tree::{Content, Digest, Entry, Hasher, Reader, TreeError, decompressed_start};
use programgen_trial::image::Format;

/// Every file up to this size is kept.
const SMALL_BYTES: usize = 1 << 20;
const MAX_TEXT_BYTES: u64 = 16 << 20;
const MAX_ARCHIVE_BYTES: u64 = 64 << 20;
/// A row of the table has a digest and an offset.
const ROW_BYTES: usize = 40;
/// The trailer has the index's offset and length, and the checksum.
const TRAILER_BYTES: u64 = 48;

pub struct ContentWriter {
    out: BufWriter<File>,
    written: u64,
    /// The most bytes of content to keep.
    budget: u64,
    offsets: BTreeMap<Digest, u64>,
    buffer: Vec<u8>,
    /// The format of each file so far that is an archive, compressed or bytecode.
    pub formats: BTreeMap<Digest, Format>,
}

impl ContentWriter {
    pub fn new(file: File, budget: u64) -> Self {
        let out = BufWriter::with_capacity(SMALL_BYTES, file);
        Self {
            out,
            written: 0,
            budget,
            offsets: BTreeMap::new(),
            buffer: vec![0; SMALL_BYTES],
            formats: BTreeMap::new(),
        }
    }

    /// Hashes a file, and keeps it if a check may want it and there is room.
    pub fn add(&mut self, path: &str, size: u64, mut content: impl Read) -> io::Result<Digest> {
        let chunk = |left: u64| left.min(SMALL_BYTES as u64) as usize;
        let head = &mut self.buffer[..chunk(size)];
        content.read_exact(head)?;
        let format = format_of(path, head);
        let fits = self.written.saturating_add(size) <= self.budget;
        let (digest, kept) = if size == head.len() as u64 {
            let digest = Digest::of(&head);
            let keep = fits && !self.offsets.contains_key(&digest);
            if keep {
                self.out.write_all(head)?;
            }
            (digest, keep)
        } else {
            // Large files get only half the room, so that they don't crowd out the small ones of later layers.
            let keep = self.written.saturating_add(size) <= self.budget / 2 && is_searched(path, size, head);
            let mut nowhere = io::sink();
            let mut hasher = Hasher::<&mut dyn Write>::new(if keep { &mut self.out } else { &mut nowhere });
            hasher.write_all(head)?;
            let mut left = size - head.len() as u64;
            while left > 0 {
                let part = &mut self.buffer[..chunk(left)];
                content.read_exact(part)?;
                hasher.write_all(part)?;
                left -= part.len() as u64;
            }
            (hasher.finish().0, keep)
        };
        self.formats.extend(format.map(|format| (digest, format)));
        if kept {
            self.offsets.insert(digest, self.written);
            self.written += size;
        }
        Ok(digest)
    }

    pub fn finish(mut self, id: Digest, index: &[u8]) -> io::Result<File> {
        let mut tail = index.to_vec();
        for (digest, offset) in &self.offsets {
            tail.extend(digest.as_bytes().iter().chain(&offset.to_le_bytes()));
        }
        tail.extend([self.written, index.len() as u64].map(u64::to_le_bytes).as_flattened());
        self.out.write_all(&tail)?;
        self.out.write_all(checksum(id, &tail).as_bytes())?;
        Ok(self.out.into_inner()?)
    }
}

fn format_of(path: &str, head: &[u8]) -> Option<Format> {
    match Format::of(head)? {
        // If the start can't be decoded, assume an archive, so that checks look inside.
        Format::Compressed => match decompressed_start(head, Format::HEAD_BYTES as u64) {
            Some(start) if Format::of(&start).is_none_or(|inner| inner == Format::Bytecode) => Some(Format::Compressed),
            _ => Some(Format::Archive),
        },
        // A `.pyc` file needs no mark: checks know it by its name, and an image has thousands.
        Format::Bytecode if path.ends_with(".pyc") => None,
        format => Some(format),
    }
}

/// Whether checks look inside a large file. They read text, archives, git's data and package caches, but no programs or
/// models.
fn is_searched(path: &str, size: u64, head: &[u8]) -> bool {
    let magic: [&[u8]; 3] = [b"PACK", b"# v2 git", b"# v3 git"];
    let is_archive = magic.iter().any(|magic| head.starts_with(magic))
        || Format::of(head).is_some()
        || path.ends_with(".tar")
        || ["/objects/", "/pip/http"].iter().any(|folder| path.contains(folder));
    let is_pack_index = head.starts_with(b"\xfftOc");
    is_pack_index || (is_archive && size <= MAX_ARCHIVE_BYTES) || (size <= MAX_TEXT_BYTES && !head.contains(&0))
}

fn checksum(id: Digest, tail: &[u8]) -> Digest {
    Digest::of([id.as_bytes().as_slice(), Digest::of(tail).as_bytes()].concat())
}

/// The open file, which stays readable even if another run evicts it.
pub struct Contents {
    file: Arc<File>,
    /// The file's path in the store, so that it can be removed if it proves damaged.
    path: Option<PathBuf>,
    offsets: BTreeMap<Digest, u64>,
    verified: Mutex<BTreeSet<Digest>>,
}

impl Contents {
    /// Opens the contents, and also returns the encoded index. Returns `None` if the file is damaged or is for another
    /// image.
    pub fn load(file: File, path: Option<PathBuf>, id: Digest) -> Option<(Self, Vec<u8>)> {
        let end = file.metadata().ok()?.len();
        let mut trailer = [0; TRAILER_BYTES as usize];
        file.read_exact_at(&mut trailer, end.checked_sub(TRAILER_BYTES)?).ok()?;
        let (numbers, stated) = trailer.split_at(16);
        let [start, index_bytes] = numbers.as_chunks().0 else { return None };
        let start = u64::from_le_bytes(*start);
        let mut tail = vec![0; usize::try_from((end - 32).checked_sub(start).filter(|size| *size < 1 << 30)?).ok()?];
        file.read_exact_at(&mut tail, start).ok()?;
        if checksum(id, &tail).as_bytes() != stated {
            return None;
        }
        let (index, table) = tail.split_at_checked(usize::try_from(u64::from_le_bytes(*index_bytes)).ok()?)?;
        let row = |row: &[u8; ROW_BYTES]| {
            Some((Digest::from_bytes(*row.first_chunk()?), u64::from_le_bytes(*row.last_chunk()?)))
        };
        let offsets = table.as_chunks().0.iter().filter_map(row).collect();
        Some((Self { file: Arc::new(file), path, offsets, verified: Mutex::default() }, index.to_vec()))
    }
}

impl Content for Contents {
    fn open(&self, entry: &Entry) -> Result<Box<dyn Reader>, TreeError> {
        let found = entry.digest.and_then(|digest| Some((digest, *self.offsets.get(&digest)?)));
        let (digest, start) = found.ok_or_else(|| super::unavailable(entry))?;
        let section = || Section { file: Arc::clone(&self.file), start, size: entry.size, position: 0 };
        let verified = || self.verified.lock().unwrap_or_else(PoisonError::into_inner);
        if !verified().contains(&digest) {
            if Digest::of_reader(section()).ok() != Some((digest, entry.size)) {
                // Remove the damaged file, so that the next run reads the image again.
                let _ = self.path.as_ref().map(std::fs::remove_file);
                return Err(super::unavailable(entry));
            }
            verified().insert(digest);
        }
        Ok(Box::new(section()))
    }
}

struct Section {
    file: Arc<File>,
    start: u64,
    size: u64,
    position: u64,
}

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size.saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let read = self.file.read_at(&mut buffer[..wanted], self.start.saturating_add(self.position))?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Section {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
