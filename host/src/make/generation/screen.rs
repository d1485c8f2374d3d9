//! Keeps credentials that lie among `import`'s inputs out of the task.

use programgen_evidence::credentials;
use programgen_evidence::credentials::Credential;

use crate::system::text::one_line;

/// Decides whether to leave a file out, and warns if so. A private key among tests is kept, as test data.
pub fn is_left_out(path: &str, bytes: &[u8], is_among_tests: bool) -> bool {
    let kind = credentials::kind(path, bytes).filter(|kind| !(is_among_tests && *kind == Credential::PrivateKey));
    if let Some(kind) = kind {
        tracing::warn!("{} is {kind}, so it is left out; if the task needs it, pass --include", one_line(path));
    }
    kind.is_some()
}
