//! Recognises files of keys and passwords. `import` leaves them out, and `publish` refuses them.

use std::sync::LazyLock;

use programgen_tree::paths;
use regex_automata::meta::Regex;

/// The path endings of files whose only purpose is to store a login.
const LOGIN_FILES: [&str; 8] = [
    ".aws/credentials",
    ".cargo/credentials.toml",
    ".git-credentials",
    ".netrc",
    ".pgpass",
    ".pypirc",
    "_netrc",
    "gh/hosts.yml",
];
/// Settings files that may contain a login, each with the words that show that it does.
const SETTINGS_FILES: [(&str, &[&str]); 4] = [
    (".docker/config.json", &["\"auth\"", "\"identitytoken\""]),
    (".kube/config", &["client-key-data:", "password:", "token:"]),
    (".npmrc", &["_auth", "_password"]),
    (".yarnrc.yml", &["npmAuth"]),
];
/// These words mark a template such as `.env.example`, which has names but no values.
const TEMPLATE_WORDS: [&str; 6] = ["dist", "example", "sample", "schema", "template", "tpl"];

/// Matches a key's first line and the start of its body, whether in its own file, a string literal or a patch.
static PRIVATE_KEY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let gap = r#"(?:[ \t\r\n"',+]|\\[rn])"#;
    let header = r"[A-Za-z-]+: [ -~]{1,80}?";
    Regex::new(&format!(
        r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:{gap}+{header})*{gap}+[A-Za-z0-9+/]{{40}}"
    ))
    .ok()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credential {
    PrivateKey,
    Variables,
    Login,
    /// Its remotes can contain tokens.
    GitConfiguration,
}

impl std::fmt::Display for Credential {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::PrivateKey => "a private key",
            Self::Variables => "a file of environment variables",
            Self::Login => "a file of logins",
            Self::GitConfiguration => "a git repository's configuration",
        })
    }
}

/// Classifies a file whose whole purpose is to store credentials. Source code that quotes a key is not such a file.
pub fn kind(path: &str, bytes: &[u8]) -> Option<Credential> {
    let is_key_file = || {
        let is_container = ["pem", "key", "asc"].iter().any(|ending| path.rsplit('.').next() == Some(ending));
        let is_service_account = || path.ends_with(".json") && contains(bytes, "\"private_key\"");
        (is_container || bytes.trim_ascii_start().starts_with(b"-----BEGIN ") || is_service_account())
            && contains_private_key(bytes)
    };
    let has_login =
        |(end, words): &(&str, &[&str])| ends_in(path, end) && words.iter().any(|word| contains(bytes, word));
    match by_name(path) {
        _ if bytes.trim_ascii().is_empty() => None,
        Some(kind) => Some(kind),
        None if SETTINGS_FILES.iter().any(has_login) => Some(Credential::Login),
        None => is_key_file().then_some(Credential::PrivateKey),
    }
}

/// Like [`kind`], but goes by the path alone.
pub fn by_name(path: &str) -> Option<Credential> {
    let name = paths::file_name(path).to_ascii_lowercase();
    let is_template = name.split(['.', '-', '_']).any(|word| TEMPLATE_WORDS.contains(&word));
    if (name.ends_with(".env") || name.starts_with(".env.") || name == ".envrc") && !is_template {
        Some(Credential::Variables)
    } else if name == "config" && (paths::parent(path).ends_with(".git") || path.contains(".git/modules/")) {
        Some(Credential::GitConfiguration)
    } else {
        LOGIN_FILES.iter().any(|end| ends_in(path, end)).then_some(Credential::Login)
    }
}

pub fn contains_private_key(bytes: &[u8]) -> bool {
    PRIVATE_KEY.as_ref().is_some_and(|pattern| pattern.is_match(bytes))
}

fn ends_in(path: &str, end: &str) -> bool {
    path.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

fn contains(bytes: &[u8], word: &str) -> bool {
    bytes.windows(word.len()).any(|window| window == word.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::Credential::*;
    use super::*;

    #[test]
    fn credentials_are_told_from_their_look_alikes() {
        let (key, public_key) = crate::seal::signature::generate().unwrap();
        let encrypted = key.replacen("KEY-----\n", "KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES,0A\n\n", 1);
        let account = serde_json::json!({"private_key": key}).to_string();
        let source = format!("KEY = {key:?}");
        for (path, text, expected) in [
            (".env", "A=1", Some(Variables)),
            ("app/.env.production", "A=1", Some(Variables)),
            ("ci/deploy.env", "A=1", Some(Variables)),
            (".env", "\n", None),
            (".env.example", "A=", None),
            ("env.py", "A=1", None),
            ("environment/repo/.git/config", "[core]", Some(GitConfiguration)),
            (".git/modules/a/config", "[core]", Some(GitConfiguration)),
            ("config", "[core]", None),
            ("home/.netrc", "machine a", Some(Login)),
            (".npmrc", "//a/:_authToken=b", Some(Login)),
            (".npmrc", "save-exact=true", None),
            ("any name", &key, Some(PrivateKey)),
            ("id_rsa", &encrypted, Some(PrivateKey)),
            ("account.json", &account, Some(PrivateKey)),
            ("key.pem", &public_key, None),
            ("test_keys.py", &source, None),
        ] {
            assert_eq!(kind(path, text.as_bytes()), expected, "{path}");
        }
        assert!(contains_private_key(source.as_bytes()) && contains_private_key(key.replace('\n', "\n+").as_bytes()));
        assert!(!contains_private_key(b"assert pem.startswith('-----BEGIN PRIVATE KEY-----')"));
    }
}
