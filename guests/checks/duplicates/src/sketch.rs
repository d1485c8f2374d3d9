//! A sample of a text's phrases: those with the smallest hashes. Any two texts thus sample the same phrases.

use programgen_sdk::{Entry, Outcome, Stop, Tree, text};

use crate::words;

const MAX_FILE_BYTES: u64 = 64 << 10;
const MAX_PART_BYTES: u64 = 96 << 10;
/// What opening a file counts for, so that thousands of tiny files are not all read.
const MIN_FILE_BYTES: u64 = 512;

/// Bytes that are not read as text stand for one made-up phrase in this many, up to a limit for each file.
const OPAQUE_BYTES_PER_PHRASE: u64 = 16;
const MAX_OPAQUE_PHRASES: u64 = 256;

const ALL_HASHES: f64 = (1u64 << 32) as f64;

/// One part of a task: its instruction, its tests or its solution.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sketch {
    /// Ascending.
    pub hashes: Vec<u32>,
    /// Covers all of the files but their names and their white space. It is 0 if the task lacks this part.
    pub digest: u64,
}

impl Sketch {
    pub fn of(task: &Tree, mut files: Vec<Entry>, capacity: usize) -> Outcome<Self> {
        let mut smallest = Smallest { hashes: Vec::new(), capacity, limit: u32::MAX };
        let mut digest = 0u64;
        let mut budget = MAX_PART_BYTES;
        // Large files tend to be data, so they come last.
        files.sort_by(|a, b| (a.size, &a.digest).cmp(&(b.size, &b.digest)));
        for file in files.iter().filter(|file| file.size > 0) {
            let unreadable = || Stop::unverified(format!("{} can't be read", file.path));
            let whole = words::hash(file.digest.as_ref().ok_or_else(unreadable)?);
            let length = file.size.min(MAX_FILE_BYTES).min(budget);
            let start = if length == 0 { Vec::new() } else { task.read_at(&file.path, 0, length as usize)? };
            let mut unread = file.size;
            if is_text(&start) {
                digest = digest.wrapping_add(words::phrases(&text::decode(&start), |hash| smallest.add(hash)));
                unread -= length;
            }
            budget = budget.saturating_sub(MIN_FILE_BYTES.max(file.size - unread));
            if unread > 0 {
                digest = digest.wrapping_add(whole);
                for number in 0..unread.div_ceil(OPAQUE_BYTES_PER_PHRASE).min(MAX_OPAQUE_PHRASES) {
                    smallest.add(words::mix(whole.wrapping_add(number)));
                }
            }
        }
        smallest.trim();
        Ok(Self { hashes: smallest.hashes, digest })
    }

    pub fn is_present(&self) -> bool {
        self.digest != 0
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.is_present() && self.digest == other.digest
    }

    /// The share of the text's phrases that are compared.
    ///
    /// The sample's last quarter only helps to count a phrase's holders. Slightly longer texts don't sample those
    /// phrases, so there a template could pass for something that few tasks have.
    pub fn rate(&self, capacity: usize) -> f64 {
        let of_full_sample = match self.hashes.get(capacity - 1) {
            Some(last) => (f64::from(*last) + 1.0) / ALL_HASHES,
            None => capacity as f64 / self.hashes.len().max(1) as f64,
        };
        (0.75 * of_full_sample).min(1.0)
    }

    /// The hashes that are compared at a rate.
    pub fn sample(&self, rate: f64) -> &[u32] {
        &self.hashes[..self.hashes.partition_point(|hash| f64::from(*hash) < rate * ALL_HASHES)]
    }
}

fn is_text(start: &[u8]) -> bool {
    matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) || !start[..start.len().min(1024)].contains(&0)
}

struct Smallest {
    hashes: Vec<u32>,
    capacity: usize,
    /// No larger hash can be among the smallest.
    limit: u32,
}

impl Smallest {
    #[inline(always)]
    fn add(&mut self, hash: u64) {
        let hash = (hash >> 32) as u32;
        if hash <= self.limit {
            self.hashes.push(hash);
            if self.hashes.len() >= 3 * self.capacity {
                self.trim();
            }
        }
    }

    fn trim(&mut self) {
        self.hashes.sort_unstable();
        self.hashes.dedup();
        self.hashes.truncate(self.capacity);
        self.limit = self.hashes.get(self.capacity - 1).copied().unwrap_or(u32::MAX);
    }
}
