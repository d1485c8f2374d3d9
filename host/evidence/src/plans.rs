//! `raw/plans/NAME.json`: the trials that were planned for a control or by a check, round by round.

use anyhow::Result;
use programgen_tree::{Digest, Tree};
use programgen_trial::plan::{Action, File, Piece, PlannedTrial};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::json;

pub const FOLDER: &str = "raw/plans";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanRecord {
    pub rounds: Vec<Vec<RecordedTrial>>,
    /// Why planning ended early. The check is then unverified, for this reason.
    pub stopped: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedTrial {
    pub id: String,
    /// The digest of `planned`, taken before any secret value in it was masked.
    pub digest: Digest,
    /// The trial as JSON. Bytes appear as their size and digest; the trial's `submission/` has the files themselves.
    pub planned: Value,
}

/// `name` is a control's name or a check's id.
pub fn file(name: &str) -> String {
    format!("{FOLDER}/{}.json", programgen_trial::folder_name(name))
}

impl PlanRecord {
    /// `None` if the evidence has no such plan.
    pub fn read(evidence: &Tree, name: &str) -> Result<Option<Self>> {
        evidence.is_file(&file(name)).then(|| json::read(evidence, &file(name))).transpose()
    }
}

impl RecordedTrial {
    pub fn new(id: String, trial: &PlannedTrial) -> Self {
        let PlannedTrial { name, actions, footprint, fresh, privilege } = trial;
        let actions = Value::from_iter(actions.iter().map(describe));
        let planned =
            json!({"name": name, "actions": actions, "footprint": footprint, "fresh": fresh, "privilege": privilege});
        Self { id, digest: Digest::of(json::canonical(&planned).unwrap_or_default()), planned }
    }
}

fn describe(action: &Action) -> Value {
    let piece = |piece: &Piece| match piece {
        Piece::Bytes(bytes) => json!({"size": bytes.len(), "digest": Digest::of(bytes)}),
        Piece::Copy(slice) => json!({"copy": slice}),
    };
    let file = |file: &File| json!({"path": file.path, "mode": file.mode, "content": Value::from_iter(file.content.iter().map(piece))});
    match action {
        Action::Solution => json!("solution"),
        Action::Place(files) => json!({"place": Value::from_iter(files.iter().map(file))}),
        Action::Remove(paths) => json!({"remove": paths}),
        Action::Run(script) => json!({"run": script}),
    }
}
