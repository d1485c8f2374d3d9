//! Finds what looks like a credential among the files that a bundle would contain.

use ed25519_dalek::SigningKey;
use ed25519_dalek::pkcs8::DecodePrivateKey;
use programgen_evidence::credentials::Credential;
use programgen_evidence::seal::SIGNATURE;
use programgen_evidence::seal::signature::Envelope;
use programgen_evidence::{credentials, json};
use programgen_tree::{Entry, Tree, paths};

use crate::keep::publish;

/// Of a larger file, only this much is searched.
const SEARCHED_BYTES: u64 = 64 << 20;
const MAX_NESTING: usize = 2;

pub struct Secret {
    /// The file's path in the bundle.
    pub path: String,
    /// A description, such as `is a private key`.
    pub what: String,
    /// Whether it is the key that signed this certificate. `--allow` can't publish that key.
    pub is_signing_key: bool,
}

impl Secret {
    /// `allowed` has files and folders, by their path in the task or in the bundle.
    pub fn is_allowed(&self, allowed: &[String]) -> bool {
        let places = |path: String| [paths::join(publish::TASK, &path), path];
        let mut allowed = allowed.iter().filter_map(|path| paths::normalize(path)).flat_map(places);
        !self.is_signing_key && allowed.any(|place| paths::below(place.trim_end_matches('/'), &self.path).is_some())
    }
}

pub fn find(task: &Tree, evidence: &Tree) -> Vec<Secret> {
    let signature: Option<Envelope> = json::read(evidence, SIGNATURE).ok();
    let has_signed = |tree: &Tree, entry: &Entry| {
        let key = SigningKey::from_pkcs8_pem(tree.text(&entry.path).ok()?.trim()).ok()?;
        Some(signature.as_ref()?.is_signed_by(&key.verifying_key()))
    };
    let mut found = Vec::new();
    for (root, tree) in [(publish::TASK, task), (publish::EVIDENCE, evidence)] {
        for entry in tree.entries().filter(|entry| entry.is_file()) {
            let Some(what) = describe(tree, entry, MAX_NESTING) else { continue };
            let is_signing_key = has_signed(tree, entry) == Some(true);
            let what = if is_signing_key { "is the private key that signed the certificate".into() } else { what };
            found.push(Secret { path: paths::join(root, &entry.path), what, is_signing_key });
        }
    }
    found
}

fn describe(tree: &Tree, file: &Entry, nesting: usize) -> Option<String> {
    let bytes = tree.read_at(&file.path, 0, SEARCHED_BYTES).ok()?;
    if let Some(kind) = credentials::kind(&file.path, &bytes) {
        return Some(format!("is {kind}"));
    }
    if credentials::contains_private_key(&bytes) {
        return Some(format!("holds {}", Credential::PrivateKey));
    }
    if file.path.ends_with(".patch") {
        let patch = String::from_utf8_lossy(&bytes);
        let mut written = patch.lines().filter_map(|line| line.strip_prefix("+++ b/")?.split('\t').next());
        return written.find_map(|path| Some(format!("writes {path}, which is {}", credentials::by_name(path)?)));
    }
    let nesting = nesting.checked_sub(1)?;
    let archive = tree.archive(&file.path).ok()?;
    let mut members = archive.entries().filter(|member| member.is_file());
    members.find_map(|member| Some(format!("holds {}, which {}", member.path, describe(&archive, member, nesting)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_and_archives_are_searched_too() {
        let packed = Tree::from_files([("eval/.netrc".into(), 0o644, "machine a".into())]);
        let files = [
            ("solution/solution.patch", b"--- /dev/null\n+++ b/.env\n@@ -0,0 +1 @@\n+A=1\n".to_vec()),
            ("tests/a.tar", packed.write_tar(Vec::new(), 0, |entry| (entry.path.clone(), entry.mode)).unwrap()),
            ("tests/hidden.patch", b"--- /dev/null\n+++ b/test_env.py\n".to_vec()),
        ];
        let found = find(&Tree::from_files(files.map(|(path, bytes)| (path.into(), 0o644, bytes))), &Tree::empty());
        assert_eq!(
            found.iter().map(|secret| format!("{} {}", secret.path, secret.what)).collect::<Vec<_>>(),
            [
                "task/solution/solution.patch writes .env, which is a file of environment variables",
                "task/tests/a.tar holds eval/.netrc, which is a file of logins"
            ]
        );
        let allows = |path: &str| found[1].is_allowed(&[path.into()]);
        assert_eq!(["./tests/", "task/tests/a.tar", "test", "solution"].map(allows), [true, true, false, false]);
    }
}
