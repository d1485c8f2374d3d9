//! What a change does to a file's bytes.

use diffy::Line;
use diffy::binary::{BinaryBlock, BinaryBlockKind, BinaryData, BinaryPatch};
use zlib_rs::{Inflate, InflateFlush, Status};

use crate::Problem;

/// The limit on the total size of a workspace's files.
pub(crate) const MAX_WORKSPACE_BYTES: usize = 256 << 20;

const BASE85: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

#[derive(Clone, Debug)]
pub(crate) enum Edit {
    Text(Vec<Hunk>),
    Binary { kind: BinaryBlockKind, size: u64, encoded: Vec<u8> },
}

#[derive(Clone, Debug)]
pub(crate) struct Hunk {
    old_start: usize,
    old: Vec<u8>,
    new: Vec<u8>,
    ends_with_context: bool,
}

type Failure = (Problem, String);

impl Edit {
    pub(crate) fn text(patch: &diffy::Patch<'_, [u8]>) -> Self {
        Self::Text(patch.hunks().iter().map(Hunk::from).collect())
    }

    /// `None` for the bare "Binary files differ".
    pub(crate) fn binary(patch: &BinaryPatch<'_>) -> Option<Self> {
        let BinaryPatch::Full { forward, .. } = patch else { return None };
        Some(Self::Binary { kind: forward.kind, size: forward.data.size, encoded: forward.data.data.to_vec() })
    }

    pub(crate) fn apply(&self, old: &[u8]) -> Result<Vec<u8>, Failure> {
        match self {
            Self::Text(hunks) => apply_hunks(hunks, old),
            Self::Binary { kind, size, encoded } => {
                let inflated = inflate(encoded, *size)?;
                if *kind == BinaryBlockKind::Literal {
                    return Ok(inflated);
                }
                let forward = BinaryBlock { kind: *kind, data: BinaryData { size: *size, data: encoded } };
                let delta = BinaryPatch::Full { reverse: forward.clone(), forward };
                delta.apply(old).map_err(|error| (Problem::DoesNotApply, error.to_string()))
            }
        }
    }
}

impl From<&diffy::Hunk<'_, [u8]>> for Hunk {
    fn from(hunk: &diffy::Hunk<'_, [u8]>) -> Self {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for line in hunk.lines() {
            if let Line::Context(text) | Line::Delete(text) = line {
                old.extend_from_slice(text);
            }
            if let Line::Context(text) | Line::Insert(text) = line {
                new.extend_from_slice(text);
            }
        }
        let ends_with_context = matches!(hunk.lines().last(), Some(Line::Context(_)));
        Self { old_start: hunk.old_range().start(), old, new, ends_with_context }
    }
}

/// Applies hunks as git does. Unlike in diffy, a hunk at line 1 must match at the start, and a hunk without trailing
/// context at the end.
fn apply_hunks(hunks: &[Hunk], old: &[u8]) -> Result<Vec<u8>, Failure> {
    let breaks = old.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(at, _)| at + 1);
    let line_starts: Vec<usize> = std::iter::once(0).chain(breaks).collect();
    let mut new = Vec::new();
    let mut copied = 0;
    for hunk in hunks {
        let fits = |index: &usize| {
            line_starts.get(*index).is_some_and(|&at| {
                at >= copied
                    && old[at..].starts_with(&hunk.old)
                    && (hunk.old_start > 1 || at == 0)
                    && (hunk.ends_with_context || at + hunk.old.len() == old.len())
            })
        };
        let stated = hunk.old_start.saturating_sub(1).min(line_starts.len());
        let nearest_first =
            (0..=line_starts.len()).flat_map(|distance| [Some(stated + distance), stated.checked_sub(distance)]);
        let Some(index) = nearest_first.flatten().find(fits) else {
            let crlf = |bytes: &[u8]| bytes.windows(2).any(|pair| pair == b"\r\n");
            let cause = if crlf(old) == crlf(&hunk.old) { "" } else { " (one has CRLF line ends and the other LF)" };
            return Err((
                Problem::DoesNotApply,
                format!("the hunk at line {} does not match the file{cause}", hunk.old_start),
            ));
        };
        let at = line_starts[index];
        new.extend_from_slice(&old[copied..at]);
        new.extend_from_slice(&hunk.new);
        copied = at + hunk.old.len();
    }
    new.extend_from_slice(&old[copied..]);
    Ok(new)
}

/// diffy's own inflating has no bound, and never returns from a stream that was cut short.
fn inflate(encoded: &[u8], size: u64) -> Result<Vec<u8>, Failure> {
    let Some(size) = usize::try_from(size).ok().filter(|size| *size <= MAX_WORKSPACE_BYTES) else {
        return Err((Problem::TooLarge, format!("it has {size} bytes; the limit is {MAX_WORKSPACE_BYTES}")));
    };
    let corrupt = || (Problem::Malformed, "its binary data is corrupt".to_owned());
    let compressed = decode_base85(encoded).ok_or_else(corrupt)?;
    let mut bytes = vec![0; size + 1];
    let mut stream = Inflate::new(true, 15);
    match stream.decompress(&compressed, &mut bytes, InflateFlush::Finish) {
        Ok(Status::StreamEnd) if stream.total_out() == size as u64 => bytes.truncate(size),
        _ => return Err(corrupt()),
    }
    Ok(bytes)
}

/// Each line starts with a letter that gives its length in bytes.
fn decode_base85(encoded: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for line in encoded.split(|byte| *byte == b'\n') {
        let (letter, groups) = line.split_first()?;
        let end = bytes.len() + BASE85[10..62].iter().position(|known| known == letter)? + 1;
        for group in groups.as_chunks::<5>().0 {
            let word = group.iter().try_fold(0u32, |word, digit| {
                word.checked_mul(85)?.checked_add(BASE85.iter().position(|known| known == digit)? as u32)
            })?;
            bytes.extend(word.to_be_bytes());
        }
        bytes.truncate(end);
    }
    Some(bytes)
}
