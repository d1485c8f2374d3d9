//! What is known at one point of one way through a script.

use std::collections::BTreeMap;
use std::rc::Rc;

use programgen_sdk::paths;

use crate::call::{NOT_ZERO, UNKNOWN, absolute, is_known};
use crate::parse::is_name_letter;

/// With more states than this, those that end alike are joined.
const MAX_STATES: usize = 12;
/// A longer value is unknown, so that `A=$A$A` can't grow for ever.
const MAX_VALUE_BYTES: usize = 4096;
const REWARD_FOLDER: &str = "/logs/verifier";
const REWARD_FILES: [&str; 2] = ["reward.txt", "reward.json"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Success,
    Failure,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Runs,
    Breaks,
    Continues,
    Returns,
    Exits,
    /// `set -e` ended the script at a command that only installs or prepares something.
    FailsToSetUp,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct State {
    pub status: Status,
    pub flow: Flow,
    pub errexit: bool,
    pub pipefail: bool,
    /// What has been printed, while something collects it.
    pub output: Option<String>,
    /// The contents of the reward files that have been written.
    pub rewards: [Option<String>; 2],
    /// A variable that is missing is unknown.
    pub variables: Rc<BTreeMap<String, String>>,
}

impl State {
    pub fn get(&self, name: &str) -> &str {
        match (name, self.status) {
            ("?", Status::Success) => "0",
            ("?", Status::Failure) => NOT_ZERO,
            _ => self.variables.get(name).map_or(UNKNOWN, String::as_str),
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let value = if value.len() > MAX_VALUE_BYTES { UNKNOWN } else { value };
        Rc::make_mut(&mut self.variables).insert(name.to_owned(), value.to_owned());
    }

    /// Forgets each variable that a text names.
    pub fn forget(&mut self, text: &str) {
        for name in text.split(|letter| !is_name_letter(letter)) {
            if self.variables.contains_key(name) {
                self.set(name, UNKNOWN);
            }
        }
    }

    pub fn locate(&self, path: &str) -> String {
        absolute(self.get("PWD"), path)
    }

    pub fn print(&mut self, text: &str) {
        if let Some(output) = &mut self.output {
            *output = if is_known(output) && output.len() < MAX_VALUE_BYTES {
                format!("{output}{text}")
            } else {
                UNKNOWN.into()
            };
        }
    }

    pub fn is_reward(target: &str) -> bool {
        let name = paths::file_name(target);
        REWARD_FILES.contains(&name) || !is_known(name)
    }

    pub fn write(&mut self, target: &str, text: &str, appends: bool) {
        let path = self.locate(target);
        let is_certain = paths::parent(&path) == REWARD_FOLDER;
        for (name, reward) in REWARD_FILES.iter().zip(&mut self.rewards) {
            if paths::file_name(&path) == *name && is_certain {
                *reward = Some(if appends && reward.is_some() { UNKNOWN } else { text }.to_owned());
            } else if paths::file_name(&path) == *name || !is_known(paths::file_name(&path)) {
                *reward = Some(UNKNOWN.into());
            }
        }
    }

    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    pub fn succeeds(self) -> Vec<Self> {
        vec![self.with_status(Status::Success)]
    }

    pub fn may_fail(self) -> Vec<Self> {
        vec![self.clone().with_status(Status::Success), self.with_status(Status::Failure)]
    }

    /// This state after a subshell that ended in another.
    pub fn after(&self, inner: Self) -> Self {
        Self { status: inner.status, output: inner.output, rewards: inner.rewards, ..self.clone() }
    }

    /// Keeps only what is also true of another state.
    pub fn join(&mut self, other: &Self) {
        let texts = self.rewards.iter_mut().zip(&other.rewards).chain([(&mut self.output, &other.output)]);
        for (own, _) in texts.filter(|(own, other)| **own != **other) {
            *own = Some(UNKNOWN.into());
        }
        if self.variables != other.variables {
            Rc::make_mut(&mut self.variables).retain(|name, value| other.variables.get(name) == Some(&*value));
        }
    }
}

/// Drops repeats, and bounds the number of states.
pub fn distinct(states: Vec<State>) -> Vec<State> {
    let mut kept: Vec<State> = Vec::new();
    for state in states {
        let is_full = kept.len() >= MAX_STATES;
        let key = |state: &State| (state.status, state.flow, state.errexit, state.pipefail);
        if kept.contains(&state) {
            continue;
        }
        match kept.iter_mut().find(|earlier| is_full && key(earlier) == key(&state)) {
            Some(earlier) => earlier.join(&state),
            None => kept.push(state),
        }
    }
    kept
}
