//! Where a record keeps the file that plays each role.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use programgen_model::Kind;
use programgen_record::nl2repo::FileRole;
use programgen_record::programbench::{EXECUTABLE, REFERENCE_FOLDER, RecordedControl};
use programgen_record::{FOLDER, Record};
use programgen_tree::paths;

use super::state::State;
use crate::make::nl2repo::roles_by_name;
use crate::make::programbench::{CATEGORIES, RUNS_FOLDER};

/// The role of the original `generation.json`.
pub const RECORD: &str = "record";
/// Parts of a record that a state may have as files of their own, `generation/PART.json`.
pub const PARTS: [&str; 3] = ["configuration", "implementation", "inputs"];

pub fn json_file(name: &str) -> String {
    format!("{FOLDER}/{name}.json")
}

/// Puts each file that the manifest names in its place. Returns the NL2Repo roles that are now filled.
pub fn assign(
    state: &mut State,
    named: &BTreeMap<String, String>,
    record: &Record,
) -> Result<BTreeMap<String, String>> {
    let mut roles = record.nl2repo.as_ref().map(|measured| measured.roles.clone()).unwrap_or_default();
    for (role, path) in named.iter().filter(|(role, _)| !role.eq_ignore_ascii_case(RECORD)) {
        let path = state.locate(role, path)?;
        let role = role.to_ascii_lowercase().replace('_', "-");
        let place = match (record.kind, role.as_str()) {
            (_, part) if PARTS.contains(&part) => json_file(part),
            (Kind::Nl2repo, role) if role.parse::<FileRole>().is_ok() && !state.is_folder(&path) => {
                let usual = format!("{FOLDER}/{role}/{}", paths::file_name(&path));
                roles.entry(role.to_owned()).or_insert(usual).clone()
            }
            (Kind::Programbench, "reference") if !state.is_folder(&path) => paths::join(REFERENCE_FOLDER, EXECUTABLE),
            (Kind::Programbench, "reference" | "companions") if state.is_folder(&path) => REFERENCE_FOLDER.into(),
            (Kind::Programbench, "companions") => paths::join(REFERENCE_FOLDER, paths::file_name(&path)),
            (Kind::Programbench, "categories") if !state.is_folder(&path) => CATEGORIES.into(),
            (Kind::Programbench, "runs") if state.is_folder(&path) => RUNS_FOLDER.into(),
            (Kind::Programbench, run) if run.parse::<RecordedControl>().is_ok() && state.is_folder(&path) => {
                paths::join(RUNS_FOLDER, run)
            }
            (kind, _) => bail!("`files.{role}` can't be {path}: the roles of a {kind} task are {}", listing(kind)),
        };
        state.assign(&path, &place);
    }
    if record.kind == Kind::Nl2repo && record.files.is_empty() {
        let files: Vec<String> = state.files.keys().cloned().collect();
        let own_names = [FileRole::Profile, FileRole::FinalImage].map(|role| (role, json_file(role.as_str())));
        let own_names = own_names.iter().filter(|(_, path)| files.contains(path)).map(|(role, path)| (*role, path));
        let log =
            files.iter().filter(|path| paths::file_name(path) == "tests.log").map(|path| (FileRole::Measurement, path));
        for (role, path) in own_names.chain(roles_by_name(&files)).chain(log) {
            roles.entry(role.to_string()).or_insert_with(|| path.clone());
        }
    }
    Ok(roles)
}

/// Whether a record of this kind uses a file. A state may contain much that should not go into evidence.
pub fn is_wanted(place: &str, record: &Record, roles: &BTreeMap<String, String>) -> bool {
    let for_programbench =
        [REFERENCE_FOLDER, RUNS_FOLDER, CATEGORIES].iter().any(|root| paths::below(root, place).is_some());
    let is_named = record.files.contains_key(place) || roles.values().any(|path| path == place);
    paths::below(FOLDER, place).is_some() && (is_named || (for_programbench && record.kind == Kind::Programbench))
}

fn listing(kind: Kind) -> String {
    let files = |own: Vec<&str>| format!("the files {}", [own, PARTS.to_vec(), vec![RECORD]].concat().join(", "));
    match kind {
        Kind::Harbor => files(Vec::new()),
        Kind::Nl2repo => files(FileRole::ALL.iter().map(|role| role.as_str()).collect()),
        Kind::Programbench => {
            files(vec!["categories"]) + "; the folders runs, gold, rerun, dummy; and reference, companions"
        }
    }
}
