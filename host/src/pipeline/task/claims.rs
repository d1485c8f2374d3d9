//! Reads the repository and the commit that a task and its record claim as their source.

use programgen_evidence::format::record_head;
use programgen_tree::Tree;
use serde::Deserialize;
use serde_json::Value;

/// Larger than any real task.toml or task.yaml.
const MAX_BYTES: u64 = 4 << 20;
const COMMIT_KEYS: [&str; 3] = ["commit", "source_commit", "base_commit"];
const REPOSITORY_KEYS: [&str; 3] = ["repository", "source_repository", "repo"];

pub struct Claim {
    pub value: String,
    /// The file that makes the claim.
    pub place: &'static str,
}

/// The record's claim comes first in each list.
#[derive(Default)]
pub struct Claims {
    pub repositories: Vec<Claim>,
    pub commits: Vec<Claim>,
}

/// The fields are typed, so that a commit of digits alone is still read as text.
#[derive(Default, Deserialize)]
struct Descriptor {
    repository: Option<String>,
    commit: Option<String>,
}

/// Collects the claims. A malformed file is ignored here, since its check reports it.
pub fn source(task: &Tree, generation: &Tree) -> Claims {
    let text = |path: &str| task.stat(path, true).ok().filter(|file| file.size <= MAX_BYTES).and(task.text(path).ok());
    let mut claims = Claims::default();
    let mut add = |place, repository: Option<String>, commit: Option<String>| {
        let claim = |value: Option<String>| {
            Some(Claim { value: value?.trim().to_owned(), place }).filter(|claim| !claim.value.is_empty())
        };
        claims.repositories.extend(claim(repository));
        claims.commits.extend(claim(commit));
    };
    let first = |table: &Value, keys: [&str; 3]| keys.iter().find_map(|key| table[key].as_str().map(str::to_owned));
    let record = record_head(generation);
    let config: Value = text("task.toml").and_then(|text| toml::from_str(&text).ok()).unwrap_or_default();
    for (place, table) in [(programgen_record::FILE, &record["source"]), ("task.toml", &config["metadata"])] {
        add(place, first(table, REPOSITORY_KEYS), first(table, COMMIT_KEYS));
    }
    for place in ["task.yaml", "tests/task.yaml"] {
        let descriptor: Descriptor =
            text(place).and_then(|text| serde_saphyr::from_str(&text).ok()).unwrap_or_default();
        add(place, descriptor.repository, descriptor.commit);
    }
    claims
}

/// Whether two hashes name one commit. Either may be shortened, as git does, to seven digits or more.
pub fn same_commit(one: &str, other: &str) -> bool {
    let length = one.len().min(other.len());
    length >= 7 && one.bytes().zip(other.bytes()).all(|(left, right)| left.eq_ignore_ascii_case(&right))
}

/// Whether two names or addresses end in one repository's name. Owners are not compared, since a fork has another.
pub fn same_repository(one: &str, other: &str) -> bool {
    let [one, other] =
        [one, other].map(|address| address.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next());
    one.zip(other).is_some_and(|(one, other)| one.eq_ignore_ascii_case(other))
}
