//! Keeps credentials out of a recording.

use std::io::{self, Read};

use programgen_tree::Digest;

/// The parameters of a query that hold a credential by convention.
const PARAMETERS: &str = "access_token api_key apikey auth client_secret key password private_token secret token";
const HIDDEN: &str = "hidden-";
const WINDOW_BYTES: u64 = 8 << 20;
/// Windows overlap by this much, so that a value at the edge of one is whole in the next.
const OVERLAP_BYTES: usize = 16 << 10;
/// A shorter credential turns up in bodies by chance.
const SHORTEST: usize = 8;

/// The values that the auditor gave to the task.
pub trait Secrets: Send + Sync {
    /// Returns the text with each value replaced.
    fn mask(&self, text: &str) -> String;
    fn are_in(&self, bytes: &[u8]) -> bool;
}

/// Returns a URL as a recording keeps it. Hiding it twice changes nothing, so a stored redirect still finds its target.
pub(crate) fn hide_in_url(url: &str, secrets: &dyn Secrets) -> String {
    let url = secrets.mask(&crate::without_login(url));
    let Some((path, query)) = url.split_once('?') else { return url };
    let hide = |pair: &str| match pair.split_once('=') {
        Some((name, value)) if is_credential(name) && !value.starts_with(HIDDEN) => {
            // A short digest still tells one page's token from the next.
            format!("{name}={HIDDEN}{}", &Digest::of(value).hex()[..6])
        }
        _ => pair.to_owned(),
    };
    format!("{path}?{}", query.split('&').map(hide).collect::<Vec<_>>().join("&"))
}

pub(crate) fn is_credential(parameter: &str) -> bool {
    PARAMETERS.split(' ').any(|name| name.eq_ignore_ascii_case(parameter))
}

/// Whether a body has one of the auditor's values, or one of the credentials that its request `sent`.
pub(crate) fn is_echoed(mut body: impl Read, sent: &[String], secrets: &dyn Secrets) -> io::Result<bool> {
    let mut window = Vec::new();
    while body.by_ref().take(WINDOW_BYTES).read_to_end(&mut window)? > 0 {
        let text = String::from_utf8_lossy(&window);
        if secrets.are_in(&window) || sent.iter().any(|value| value.len() >= SHORTEST && text.contains(value)) {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(OVERLAP_BYTES));
    }
    Ok(false)
}
