//! What a task says of itself before any check runs. A malformed file says nothing; `layout` reports it.

use std::path::Path;

use programgen_model::Kind;
use programgen_tree::{Digest, Tree};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// Larger than any real task.toml.
const MAX_CONFIG_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Traits {
    pub kind: Kind,
    /// The task or its record asks for a semantic review.
    pub semantic_review: bool,
    /// The digest of `generation.json`.
    pub record: Option<Digest>,
    /// The source commit that the record names.
    pub commit: Option<String>,
}

impl Traits {
    /// The traits of a task that is not going to be hashed, from the few files that decide them.
    pub fn peek(root: &Path) -> Self {
        let read = ["task.toml", programgen_record::FILE, "tests/tests.json"];
        let read =
            read.into_iter().filter_map(|path| Some((path.to_owned(), 0, crate::files::read(&root.join(path)).ok()?)));
        let present =
            ["tests/hidden.patch", "start.md", "tests.json"].into_iter().filter(|path| root.join(path).exists());
        let tree = Tree::from_files(read.chain(present.map(|path| (path.to_owned(), 0, Vec::new()))));
        Self::of(&tree, &tree)
    }

    pub fn of(task: &Tree, generation: &Tree) -> Self {
        let config = task_config(task);
        let record = record_head(generation);

        // Calling itself `harbor` can't spare a task the checks that its files call for.
        let stated = [&config["metadata"]["kind"], &record["kind"]].into_iter();
        let stated = stated.filter_map(|kind| kind.as_str()?.parse().ok()).find(|kind| *kind != Kind::Harbor);
        let asks = |table: &Value| table["tests"]["semantic_review"] == true;
        Self {
            kind: stated.unwrap_or_else(|| kind_by_files(task)),
            semantic_review: asks(&config) || asks(&record["configuration"]),
            record: generation.stat(programgen_record::FILE, true).ok().and_then(|entry| entry.digest),
            commit: record["source"]["commit"].as_str().map(str::to_owned),
        }
    }
}

/// `task.toml`, or null if it can't be read.
pub fn task_config(task: &Tree) -> Value {
    let small = task.stat("task.toml", true).is_ok_and(|entry| entry.size <= MAX_CONFIG_BYTES);
    small.then(|| toml::from_str(&text(task, "task.toml")?).ok()).flatten().unwrap_or_default()
}

/// Lenient, so that a file in the wrong encoding is reported by the checks of the kind that it states.
fn text(tree: &Tree, path: &str) -> Option<String> {
    Some(encoding_rs::UTF_8.decode(&tree.read(path).ok()?).0.into_owned())
}

/// The record's `kind`, `source` and `configuration`. The rest is skipped: loaded, JSON takes many times its size.
pub fn record_head(generation: &Tree) -> Value {
    #[derive(Default, Deserialize)]
    struct Head {
        kind: Option<Box<RawValue>>,
        source: Option<Box<RawValue>>,
        configuration: Option<Box<RawValue>>,
    }
    let record = text(generation, programgen_record::FILE).unwrap_or_default();
    let head: Head = serde_json::from_str(&record).unwrap_or_default();
    let [kind, source, configuration] = [head.kind, head.source, head.configuration].map(|raw| {
        let small = raw.filter(|raw| raw.get().len() as u64 <= MAX_CONFIG_BYTES)?;
        serde_json::from_str::<Value>(small.get()).ok()
    });
    serde_json::json!({"kind": kind, "source": source, "configuration": configuration})
}

fn kind_by_files(task: &Tree) -> Kind {
    let at_root = |name: &str| task.entries().any(|entry| entry.path.eq_ignore_ascii_case(name));
    let catalog = |path| text(task, path).is_some_and(|text| text.contains("\"branches\""));
    let harbor = at_root("task.toml");
    if task.get("tests/hidden.patch").is_some() || (!harbor && (at_root("start.md") || at_root("test_commands.json"))) {
        Kind::Nl2repo
    } else if catalog("tests/tests.json")
        || catalog("tests.json")
        || (!harbor && (at_root("task.yaml") || at_root("tests.json")))
    {
        Kind::Programbench
    } else {
        Kind::Harbor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn traits(files: &[(&str, &str)]) -> Traits {
        let tree = Tree::from_files(files.iter().map(|(path, text)| ((*path).into(), 0o644, (*text).into())));
        Traits::of(&tree, &tree)
    }

    #[test]
    fn each_sign_of_a_kind_is_enough() {
        for (files, kind) in [
            (&[("task.toml", "not toml")][..], Kind::Harbor),
            (&[("task.toml", "\u{feff}[metadata]\r\nkind = 'NL2Repo'")], Kind::Nl2repo),
            (&[("task.toml", "[metadata]\nkind = 'harbor'"), ("tests/hidden.patch", "")], Kind::Nl2repo),
            (&[("task.toml", ""), ("generation.json", r#"{"kind": "programbench"}"#)], Kind::Programbench),
            (&[("task.toml", ""), ("tests/tests.json", r#"{"branches": {"#)], Kind::Programbench),
            (&[("task.toml", ""), ("tests/tests.json", "[]")], Kind::Harbor),
            (&[("start.md", "")], Kind::Nl2repo),
        ] {
            assert_eq!(traits(files).kind, kind, "{files:?}");
        }
    }

    #[test]
    fn a_task_or_its_record_can_ask_for_a_review() {
        assert!(traits(&[("task.toml", "[tests]\nsemantic_review = true")]).semantic_review);
        assert!(
            traits(&[("generation.json", r#"{"configuration":{"tests":{"semantic_review":true}}}"#)]).semantic_review
        );
        assert!(!traits(&[("task.toml", "tests = 3")]).semantic_review);
    }
}
