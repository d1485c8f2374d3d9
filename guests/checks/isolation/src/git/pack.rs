//! Unpacks git's loose objects, packs and bundles, deltas included.

use std::collections::BTreeMap;
use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::{Format, hex};

/// The limit for all blobs of one pack together, since they stay in memory as the bases of deltas.
const MAX_UNPACKED_BYTES: usize = 192 << 20;
const DAMAGED: &str = "it is damaged";
const TOO_LARGE: &str = "it unpacks to over 192 MiB";

const BLOB: u8 = 3;
const OFFSET_DELTA: u8 = 6;
const REFERENCE_DELTA: u8 = 7;

type Result<T> = std::result::Result<T, &'static str>;

/// Calls `each` with the contents of a loose blob. Any other file or object is skipped.
pub fn loose(bytes: &[u8], each: &mut dyn FnMut(&[u8])) -> Result<()> {
    match inflate(&mut &*bytes, MAX_UNPACKED_BYTES) {
        Ok(object) if object.starts_with(b"blob ") => object.splitn(2, |byte| *byte == 0).skip(1).for_each(each),
        Err(TOO_LARGE) => return Err(TOO_LARGE),
        _ => {}
    }
    Ok(())
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Base {
    Offset(usize),
    Id(String),
}

/// Calls `each` with every blob of a pack or a bundle. A file that is neither has none.
pub fn blobs(bytes: &[u8], mut format: Format, each: &mut dyn FnMut(&[u8])) -> Result<()> {
    let mut pack = bytes;
    if bytes.starts_with(b"# v2 git bundle") || bytes.starts_with(b"# v3 git bundle") {
        let (header, rest) = bytes.split_at(bytes.windows(2).position(|pair| pair == b"\n\n").ok_or(DAMAGED)? + 2);
        format =
            if String::from_utf8_lossy(header).contains("@object-format=sha256") { Format::Sha256 } else { format };
        pack = rest;
    }
    let Some(mut rest) = pack.strip_prefix(b"PACK") else { return Ok(()) };
    let count = u32::from_be_bytes(*take(&mut rest, 8)?.last_chunk().ok_or(DAMAGED)?);
    let mut budget = MAX_UNPACKED_BYTES;
    let mut ready = Vec::new();
    let mut deltas: BTreeMap<Base, Vec<(usize, Vec<u8>)>> = BTreeMap::new();
    for _ in 0..count {
        let offset = pack.len() - rest.len();
        let kind = rest.first().ok_or(DAMAGED)? >> 4 & 7;
        size(&mut rest)?;
        let base = match kind {
            OFFSET_DELTA => Some(Base::Offset(offset.checked_sub(distance(&mut rest)?).ok_or(DAMAGED)?)),
            REFERENCE_DELTA => Some(Base::Id(hex(take(&mut rest, format.id_bytes())?))),
            _ => None,
        };
        let content = inflate(&mut rest, budget)?;
        budget -= content.len();
        match base {
            Some(base) => deltas.entry(base).or_default().push((offset, content)),
            None => ready.extend((kind == BLOB).then_some((offset, content))),
        }
    }
    // A delta has the type of its base. Deltas that no blob leads to are trees or commits, and are never unpacked.
    while let Some((offset, blob)) = ready.pop() {
        each(&blob);
        let bases = [Base::Offset(offset), Base::Id(format.id("blob", &blob))];
        for (offset, delta) in bases.iter().filter_map(|base| deltas.remove(base)).flatten() {
            let content = apply(&blob, &delta, budget)?;
            budget -= content.len();
            ready.push((offset, content));
        }
    }
    Ok(())
}

fn apply(base: &[u8], mut delta: &[u8], most: usize) -> Result<Vec<u8>> {
    size(&mut delta)?;
    size(&mut delta)?;
    let mut content = Vec::new();
    while let Ok(instruction) = byte(&mut delta) {
        // The instruction's low bits say which bytes of an offset and a length follow.
        let mut operand = |bits: std::ops::Range<u8>| {
            let present = bits.clone().filter(|bit| instruction >> bit & 1 == 1);
            present.map(|bit| Ok(usize::from(byte(&mut delta)?) << (8 * (bit - bits.start)))).sum::<Result<usize>>()
        };
        let part = if instruction & 0x80 == 0 {
            take(&mut delta, instruction.into())?
        } else {
            let (start, length) = (operand(0..4)?, operand(4..7)?);
            base.get(start..).and_then(|rest| rest.get(..if length == 0 { 0x10000 } else { length })).ok_or(DAMAGED)?
        };
        if content.len() + part.len() > most {
            return Err(TOO_LARGE);
        }
        content.extend_from_slice(part);
    }
    Ok(content)
}

fn inflate(rest: &mut &[u8], most: usize) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    ZlibDecoder::new(rest).take(most as u64 + 1).read_to_end(&mut content).map_err(|_| DAMAGED)?;
    if content.len() > most { Err(TOO_LARGE) } else { Ok(content) }
}

fn take<'a>(rest: &mut &'a [u8], length: usize) -> Result<&'a [u8]> {
    rest.split_off(..length).ok_or(DAMAGED)
}

fn byte(rest: &mut &[u8]) -> Result<u8> {
    rest.split_off_first().copied().ok_or(DAMAGED)
}

/// Skips a stated size. It isn't trusted: the limit applies to the bytes that really come out.
fn size(rest: &mut &[u8]) -> Result<()> {
    while byte(rest)? & 0x80 != 0 {}
    Ok(())
}

/// How far back a delta's base lies.
fn distance(rest: &mut &[u8]) -> Result<usize> {
    let mut distance: usize = 0;
    loop {
        let next = byte(rest)?;
        distance |= usize::from(next & 0x7f);
        if next & 0x80 == 0 {
            return Ok(distance);
        }
        distance = distance.checked_add(1).and_then(|distance| distance.checked_mul(128)).ok_or(DAMAGED)?;
    }
}
