//! Compares a record's inputs with the task. Inputs have no fixed form, so any JSON would otherwise be accepted.

use std::collections::BTreeSet;

use programgen_record::Record;
use programgen_tree::Tree;
use serde_json::Value;

use crate::pipeline::task::claims::{same_commit, same_repository};

type IsSame = fn(&str, &str) -> bool;

/// Returns the reason why the record's inputs can't be this task's, if there is one. `retained` has the kept files.
pub fn objection(record: &Record, task: &Tree, retained: &Tree) -> Option<String> {
    let packages = record.nl2repo.as_ref().map(|measured| measured.packages.as_slice()).unwrap_or_default();
    let facts: [(&str, &[String], IsSame); 3] = [
        ("commit", record.source.commit.as_slice(), same_commit),
        ("repository", record.source.repository.as_slice(), same_repository),
        ("package", packages, str::eq_ignore_ascii_case),
    ];
    for (key, known, is_same) in facts {
        let stated = record.inputs.get(key).and_then(Value::as_str);
        if let Some((stated, own)) = stated.zip(known.first())
            && !known.iter().any(|own| is_same(own, stated))
        {
            return Some(format!("they have the {key} {stated}, and the task has {own}"));
        }
    }
    let files = task.entries().chain(retained.entries()).filter(|entry| entry.size > 0);
    let digests: BTreeSet<String> = files.filter_map(|entry| Some(entry.digest?.hex())).collect();
    let is_of_task = |text: &str| {
        digests.contains(&text.trim_start_matches("sha256:").to_ascii_lowercase())
            || facts.iter().any(|(_, known, is_same)| known.iter().any(|own| is_same(own, text)))
    };
    let is_tied = record.inputs.values().any(|value| has_text(value, &is_of_task));
    (!is_tied).then(|| "they name neither the task's commit, repository or package nor a digest of its files".into())
}

fn has_text(value: &Value, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => is_wanted(text),
        Value::Array(items) => items.iter().any(|item| has_text(item, is_wanted)),
        Value::Object(fields) => fields.values().any(|field| has_text(field, is_wanted)),
        _ => false,
    }
}
