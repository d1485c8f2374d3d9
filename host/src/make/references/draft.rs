//! A reference made from one trial, before it is chosen and written.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use programgen_evidence::files;
use programgen_tree::paths;
use serde::Serialize;

use super::action::{Action, Work};
use super::secrets::Secrets;
use super::{artifacts, script, trajectory};
use crate::jobs::Trial;

/// An agent has no business with these, so a reward may have come from forging it.
const GRADERS_FILES: [&str; 2] = ["/logs/verifier", "/tests/test.sh"];

#[derive(Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The commands, keystrokes and edits in the agent's trajectory
    Commands,
    /// The files that Harbor collected after the agent had finished
    Artifacts,
}

impl Source {
    pub const ALL: [Self; 2] = [Self::Commands, Self::Artifacts];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Commands => "commands",
            Self::Artifacts => "artifacts",
        }
    }
}

/// How far a draft may be from a true solution. The first is the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    AllThatTheGraderSaw,
    EveryCommand,
    OnlyArtifacts,
    SomeCommands,
    TouchesTheGrader,
}

pub struct Draft {
    pub source: Source,
    pub doubt: Doubt,
    /// The number of actions.
    pub size: usize,
    pub cautions: Vec<String>,
    /// By the step's name, which is empty in a task with one step.
    steps: Vec<(String, Work)>,
}

impl Draft {
    /// The error says why the trial can't give one.
    pub fn of(trial: &Trial, source: Source, allow_keys: bool) -> Result<Self> {
        let steps = read_steps(trial, source)?;
        let actions = || steps.iter().flat_map(|(_, work)| &work.actions);
        let texts = || actions().flat_map(Action::texts);
        let gaps: BTreeSet<_> = steps.iter().flat_map(|(_, work)| work.gaps.iter().cloned()).collect();
        let mut cautions: Vec<String> = gaps.into_iter().collect();
        let size = actions().count();
        let remarks: String = cautions.iter().map(|gap| format!(" ({gap})")).collect();
        ensure!(size > 0, "{} left no {}{remarks}", trial.agent, source.as_str());
        ensure!(!texts().any(|text| text.contains('\0')), "a command has a NUL character, which bash can't hold");
        let secrets = Secrets::of(trial, allow_keys);
        steps.iter().try_for_each(|(_, work)| secrets.refuse_in(work))?;

        let touched = GRADERS_FILES.iter().find(|path| texts().any(|text| text.contains(*path)));
        let doubt = match (source, cautions.is_empty()) {
            _ if touched.is_some() => Doubt::TouchesTheGrader,
            (Source::Artifacts, true) if trial.has_separate_verifier => Doubt::AllThatTheGraderSaw,
            (Source::Artifacts, _) => Doubt::OnlyArtifacts,
            (Source::Commands, true) => Doubt::EveryCommand,
            (Source::Commands, false) => Doubt::SomeCommands,
        };
        cautions.extend(touched.map(|path| format!("it names {path}; read it, since it may not solve the task")));
        if texts().any(|text| text.contains("[REDACTED]")) {
            cautions.push("Harbor replaced a secret in it with [REDACTED]".into());
        }
        if source == Source::Artifacts && !trial.has_separate_verifier {
            cautions.push("it lacks whatever the agent did outside the artifacts".into());
        }
        Ok(Self { source, doubt, size, cautions, steps })
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let has_terminal = self.steps.iter().any(|(_, work)| script::needs_terminal(&work.actions));
        for (at, (name, work)) in self.steps.iter().enumerate() {
            let folder = folder.join(name);
            std::fs::create_dir_all(&folder)?;
            let closes_terminal = has_terminal && at + 1 == self.steps.len();
            for (file, mode, text) in script::files(&work.actions, closes_terminal) {
                files::write(&folder.join(file), text.as_bytes(), mode, false)?;
            }
            work.artifacts.iter().try_for_each(|(path, content)| content.write(&folder.join(path)))?;
        }
        Ok(())
    }
}

fn read_steps(trial: &Trial, source: Source) -> Result<Vec<(String, Work)>> {
    let mut reader = trajectory::Reader::new(trial);
    let mut read = |folder: &str| match source {
        Source::Commands => reader.work_in(folder),
        Source::Artifacts => artifacts::work_in(&trial.folder, folder),
    };
    if trial.steps.is_empty() {
        return Ok(vec![(String::new(), read("")?)]);
    }
    let mut names = BTreeSet::new();
    let steps = trial.steps.iter().map(|name| {
        let is_plain = !["", ".", "..", super::ORIGIN_FILE].contains(&name.as_str()) && !name.contains(['/', '\0']);
        ensure!(is_plain && names.insert(name), "the step `{name}` can't have a folder of its own");
        Ok((name.clone(), read(&paths::join("steps", name))?))
    });
    steps.collect()
}
