//! Recognises git's fetch, which is the only request with a body that is no upload.

use std::io::Read;

use hyper::HeaderMap;
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE};
use url::Url;

pub const MAX_BODY_BYTES: usize = 4 << 20;
/// The first words of the lines of a fetch, in versions 0 to 2 of the protocol.
const WORDS: &str = "agent command deepen deepen-not deepen-relative deepen-since done filter have include-tag \
    no-progress object-format ofs-delta packfile-uris peel ref-prefix session-id shallow sideband-all symrefs thin-pack \
    unborn wait-for-done want want-ref";
const MAX_LINE_BYTES: usize = 512;

pub fn is_addressed(url: &Url, headers: &HeaderMap) -> bool {
    url.path().ends_with("/git-upload-pack")
        && headers.get(CONTENT_TYPE).is_some_and(|kind| kind == "application/x-git-upload-pack-request")
}

/// Whether a body consists of the lines of a fetch. Anything else could be an upload under git's name.
pub fn is_fetch(headers: &HeaderMap, body: &[u8]) -> bool {
    if !headers.contains_key(CONTENT_ENCODING) {
        return has_only_fetch_lines(body);
    }
    let mut inflated = Vec::new();
    let mut decoder = flate2::bufread::GzDecoder::new(body);
    let is_read = decoder.by_ref().take(4 * MAX_BODY_BYTES as u64).read_to_end(&mut inflated).is_ok();
    is_read && decoder.get_ref().is_empty() && has_only_fetch_lines(&inflated)
}

/// How much of an answer [`sends_objects`] needs.
pub const ANSWER_HEAD_BYTES: usize = 20;

/// Whether an answer to a fetch starts to send the objects that were asked for, and is no list of refs or error.
///
/// Objects are asked for by hash. How they are packed, and the progress lines between them, differ each time.
pub fn sends_objects(answer: &[u8]) -> bool {
    let first_words: [&[u8]; 5] = [b"packfile", b"acknowledgments", b"shallow", b"ACK ", b"NAK"];
    answer.get(4..).is_some_and(|line| first_words.iter().any(|word| line.starts_with(word)))
}

fn has_only_fetch_lines(mut body: &[u8]) -> bool {
    while let Some((digits, rest)) = body.split_first_chunk::<4>() {
        let Ok(length) = usize::from_str_radix(&String::from_utf8_lossy(digits), 16) else { return false };
        let Some((line, rest)) = rest.split_at_checked(length.saturating_sub(4)) else { return false };
        let first = line.split(|byte| b" =\n".contains(byte)).next().unwrap_or_default();
        let is_known = WORDS.split_whitespace().any(|word| word.as_bytes() == first);
        if !line.is_empty() && (!is_known || line.len() > MAX_LINE_BYTES) {
            return false;
        }
        body = rest;
    }
    body.is_empty()
}
