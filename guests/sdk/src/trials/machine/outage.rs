//! How download tools say that a server is in trouble, as opposed to saying that it lacks what was asked for.

use crate::trials::log::{Line, Log};
use crate::trials::network::SIGNS as OFFLINE;

/// Signs of a connection that broke or stalled, or of a proxy in the way.
const BROKEN: &[&str] = &[
    "after connection broken by",
    "bytes remaining to read",
    "certificate verify failed",
    "code econnrefused",
    "connect tunnel failed",
    "connection closed at byte",
    "connection closed before message completed",
    "connection failed",
    "connection reset by peer",
    "connection timed out",
    "econnreset",
    "empty reply from server",
    "end of file before message length reached",
    "esockettimedout",
    "etimedout",
    "fatal: early eof",
    "from proxy after connect",
    "hash sum mismatch",
    "i/o timeout",
    "incompleteread(",
    "located at /tmp/pip-unpack",
    "malformed repodata.json",
    "mirror sync in progress",
    "operation timed out",
    "proxyerror",
    "read timed out",
    "remote end closed connection",
    "remote end hung up unexpectedly",
    "response... no data received",
    "spurious network error",
    "tls handshake timeout",
    "transferred a partial file",
    "undetermined error [ip",
    "was not closed cleanly",
    // Go names the address, and then the bare error.
    "\": eof",
    "\": unexpected eof",
];
/// These signs count only for an outside host, since a server that the task failed to start gives them too.
const REFUSED: &[&str] = &["connection refused", "could not connect to", "failed to connect to"];
const OWN_HOST: &[&str] = &["localhost", "127.0.0.1", "::1", "0.0.0.0", "socket", "server:"];

/// What stands before or after an HTTP status.
const BEFORE_STATUS: &[&str] = &[
    "), got ",
    "code e",
    "http ",
    "http error ",
    "response status ",
    "response... ",
    "returned error: ",
    "status code ",
    "status code: ",
    "status: ",
    "too many ",
];
const AFTER_STATUS: &[&str] = &[
    "bad gateway",
    "client error",
    "gateway time",
    "internal server error",
    "not found",
    "server error",
    "service unavailable",
    "too many requests",
];

/// Pip prints this both when an index answers 404 and when it answers 429 or 5xx.
const NO_VERSIONS: &[&str] = &["(from versions: none)"];
/// Signs that the index did answer pip, or that pip asked no index.
const PIP_WAS_ANSWERED: &[&str] = &["ignored the following", "requires-python"];

/// Why a download may have failed through no fault of the task.
pub fn explanation(log: &Log) -> Option<(Line<'_>, String)> {
    if let Some(line) = last_failure(log) {
        return Some((
            line,
            format!("a download failed on a host that is down or that this machine can't reach: {}", line.quote()),
        ));
    }
    let only_local = log.has(&["looking in links:"]) && !log.has(&["looking in indexes:"]);
    let is_settled = only_local || log.has(PIP_WAS_ANSWERED) || last_status(log, is_absent).is_some();
    let line = log.lines_with(NO_VERSIONS).next().filter(|_| !is_settled)?;
    let doubt = "pip says the same of an index that is down and of a name that it lacks; `pip -vv` tells them apart";
    Some((line, format!("pip found no version of a package: {}. {doubt}", line.quote())))
}

/// The last sign of an outage, unless a server later said that it lacks the file.
pub fn last_failure(log: &Log) -> Option<Line<'_>> {
    let refused = log.lines_with(REFUSED).filter(|line| {
        let is_apt = line.lower().contains("failed to fetch");
        is_apt || !OWN_HOST.iter().any(|own| line.lower().contains(own))
    });
    let overloaded = last_status(log, |status| matches!(status, 408 | 429 | 500..=599));
    let all = log.lines_with(OFFLINE).chain(log.lines_with(BROKEN)).chain(refused).chain(overloaded);
    let absent = last_status(log, is_absent);
    all.max_by_key(|line| line.at).filter(|line| absent.is_none_or(|absent| absent.at < line.at))
}

pub fn says_absent(log: &Log) -> bool {
    last_status(log, is_absent).is_some()
}

fn is_absent(status: u16) -> bool {
    matches!(status, 404 | 410)
}

fn last_status(log: &Log, wanted: impl Fn(u16) -> bool) -> Option<Line<'_>> {
    let text = log.lower();
    let is_status = |at: &usize| {
        let (before, rest) = text.split_at(*at);
        let Some((digits, after)) = rest.split_at_checked(3) else { return false };
        digits.parse().is_ok_and(&wanted)
            && !before.ends_with(|letter: char| letter.is_ascii_digit())
            && !after.starts_with(|letter: char| letter.is_ascii_alphanumeric())
            && (BEFORE_STATUS.iter().any(|words| before.ends_with(words))
                || AFTER_STATUS.iter().any(|words| after.trim_start_matches([' ', ':']).starts_with(words)))
    };
    text.rmatch_indices(['4', '5']).map(|(at, _)| at).find(is_status).map(|at| log.line_at(at))
}
