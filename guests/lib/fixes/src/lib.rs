//! What the fixes of built-in rules are written with, and the edits that several of them share.
//!
//! A rule has a fix if its page has the heading [`HEADING`]. The host then calls the component's tool `fix` with the
//! rule's findings, and verifies the task that results. A fix that has nothing safe to offer [declines](decline).

pub mod errexit;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod text;
pub mod withhold;

use std::collections::{BTreeMap, BTreeSet};

use programgen_harbor::{CONFIG_FILE, Plan, TaskConfig};
use programgen_sdk::{Finding, Outcome, Rule, Stop, Tree};
pub use programgen_tools::Open;
use serde::{Deserialize, Serialize};
pub use text::{Text, mentions, shell_word};

pub const HEADING: &str = "### Automatic fix";

/// A component's fixes, by rule.
pub type Fixers = &'static [(Rule, fn(&Case) -> Outcome<Fix>)];

#[derive(Default, Deserialize)]
pub struct Request {
    pub rule: String,
    pub findings: Vec<Finding>,
    /// The checks that the task passed.
    pub passed: Vec<String>,
}

/// What a fix works from.
pub struct Case {
    /// The task with the edits of earlier fixes, so a finding's line may have moved.
    pub task: Tree,
    /// The task that the findings are about.
    pub verified: Tree,
    pub evidence: Tree,
    pub request: Request,
}

impl Case {
    pub fn plan(&self) -> Outcome<Plan> {
        let config = TaskConfig::parse(&self.task.read(CONFIG_FILE)?).map_err(|error| decline(error.to_string()))?;
        Ok(config.plan(&|path| self.task.stat(path).is_ok()))
    }

    /// The files that the findings name.
    pub fn paths(&self) -> BTreeSet<&str> {
        self.request.findings.iter().map(|finding| finding.path.as_str()).collect()
    }

    /// Whether another fix has edited a file since it was verified.
    pub fn was_edited(&self, path: &str) -> bool {
        let digest = |tree: &Tree| tree.stat(path).ok().map(|entry| entry.digest);
        digest(&self.task) != digest(&self.verified)
    }
}

/// The edits that should remove a rule's findings.
#[derive(Debug, Default, Serialize)]
pub struct Fix {
    /// What the edits do, in a few words.
    pub summary: String,
    /// The new bytes of each file. `None` removes the file.
    pub files: BTreeMap<String, Option<Vec<u8>>>,
    /// Whether the fix takes copies of private files away, so that they need not follow their originals.
    #[serde(skip)]
    withholds_copies: bool,
}

impl Fix {
    pub fn new(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..Self::default() }
    }

    /// Sets a file's bytes. A link stays, and the file that it leads to is changed.
    pub fn write(&mut self, task: &Tree, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(task.stat(path).map_or(path.to_owned(), |entry| entry.path), Some(bytes.into()));
    }

    /// Edits each exact copy of an edited script too. If the two differed, a leak of that script would go unnoticed.
    fn extend_to_copies(&mut self, task: &Tree) -> Outcome<()> {
        let scripts = self.files.iter().filter(|(path, bytes)| path.ends_with(".sh") && bytes.is_some());
        let edited: BTreeMap<String, _> =
            scripts.filter_map(|(path, bytes)| Some((task.stat(path).ok()?.digest?, bytes.clone()))).collect();
        if self.withholds_copies || edited.is_empty() {
            return Ok(());
        }
        for file in task.walk("")? {
            if let Some(bytes) = file.digest.and_then(|digest| edited.get(&digest)) {
                self.files.entry(file.path).or_insert_with(|| bytes.clone());
            }
        }
        Ok(())
    }

    /// Declines with this reason if nothing was edited.
    pub fn or_decline(self, reason: &str) -> Outcome<Self> {
        if self.files.is_empty() { Err(decline(reason)) } else { Ok(self) }
    }
}

/// Says why a finding is left to the task's author.
pub fn decline(reason: impl Into<String>) -> Stop {
    Stop::unverified(reason)
}

/// The body of a component's tool `fix`.
pub fn serve(fixers: Fixers, open: Open, request: Request) -> Outcome<Fix> {
    let found = fixers.iter().find(|(rule, _)| rule.id() == request.rule);
    let (_, fixer) = found.ok_or_else(|| decline(format!("there is no fix for {}", request.rule)))?;
    let case = Case { task: open("task")?, verified: open("verified")?, evidence: open("evidence")?, request };
    let mut fix = fixer(&case)?;
    fix.extend_to_copies(&case.task)?;
    Ok(fix)
}
