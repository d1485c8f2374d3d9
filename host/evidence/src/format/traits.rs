//! Reads a task's kind and other traits before any check runs. A malformed file is ignored here; `layout` reports it.

use std::path::Path;

use programgen_model::Kind;
use programgen_model::task::{CONFIG_FILE, Folder, Form, HIDDEN_PATCH, NL2REPOBENCH_INSTRUCTION, kind_by_files};
use programgen_tree::{Digest, Tree};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// Larger than any real task.toml.
const MAX_CONFIG_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Traits {
    pub kind: Kind,
    /// The task has the official ProgramBench layout, and no `task.toml`.
    pub is_official: bool,
    /// The task or its record asks for a semantic review.
    pub semantic_review: bool,
    /// The digest of `generation.json`.
    pub record: Option<Digest>,
    /// The source commit that the record names.
    pub commit: Option<String>,
}

impl Traits {
    /// The traits of a task of which only the kind is known.
    pub fn of_kind(kind: Kind) -> Self {
        Self { kind, is_official: false, semantic_review: false, record: None, commit: None }
    }

    /// Reads the traits of a task that won't be hashed, from the few files that decide them.
    pub fn peek(root: &Path) -> Self {
        let read = [CONFIG_FILE, programgen_record::FILE, Form::Harbor.catalog_path()];
        let read =
            read.into_iter().filter_map(|path| Some((path.to_owned(), 0, crate::files::read(&root.join(path)).ok()?)));
        let present = [HIDDEN_PATCH, NL2REPOBENCH_INSTRUCTION, Form::Official.catalog_path()]
            .into_iter()
            .filter(|path| root.join(path).exists());
        let tree = Tree::from_files(read.chain(present.map(|path| (path.to_owned(), 0, Vec::new()))));
        Self::of(&tree, &tree)
    }

    pub fn of(task: &Tree, generation: &Tree) -> Self {
        let config = task_config(task);
        let record = record_head(generation);

        // A stated kind of `harbor` is ignored, so that a task can't escape the checks that its files call for.
        let stated = [&config["metadata"]["kind"], &record["kind"]].into_iter();
        let stated = stated.filter_map(|kind| kind.as_str()?.parse().ok()).find(|kind| *kind != Kind::Harbor);
        let asks = |table: &Value| table["tests"]["semantic_review"] == true;
        let kind = stated.unwrap_or_else(|| kind_by_files(&TaskFolder(task)));
        Self {
            kind,
            is_official: kind == Kind::Programbench && Form::of(|path| task.is_file(path)) == Form::Official,
            semantic_review: asks(&config) || asks(&record["configuration"]),
            record: generation.stat(programgen_record::FILE, true).ok().and_then(|entry| entry.digest),
            commit: record["source"]["commit"].as_str().map(str::to_owned),
        }
    }
}

/// `task.toml`, or null if it can't be read.
pub fn task_config(task: &Tree) -> Value {
    let small = task.stat(CONFIG_FILE, true).is_ok_and(|entry| entry.size <= MAX_CONFIG_BYTES);
    small.then(|| toml::from_str(&text(task, CONFIG_FILE)?).ok()).flatten().unwrap_or_default()
}

/// Decodes any encoding, so that a wrongly encoded file still selects the checks that will report it.
fn text(tree: &Tree, path: &str) -> Option<String> {
    Some(programgen_model::text::decode(&tree.read(path).ok()?).into_owned())
}

/// Reads only the record's `kind`, `source` and `configuration`, since parsed JSON takes many times its size in memory.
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

struct TaskFolder<'a>(&'a Tree);

impl Folder for TaskFolder<'_> {
    fn has_name(&self, name: &str) -> bool {
        self.0.entries().any(|entry| entry.path.eq_ignore_ascii_case(name))
    }

    fn has_path(&self, path: &str) -> bool {
        self.0.get(path).is_some()
    }

    fn mentions(&self, path: &str, wanted: &str) -> bool {
        text(self.0, path).is_some_and(|text| text.contains(wanted))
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
