//! The grader of one step, as its container sees it.

use std::collections::BTreeMap;

use programgen_harbor::{Container, ImageSource, Plan, RewardStrategy, StepPlan};
use programgen_scripts::Shebang;
use programgen_sdk::{FileError, Tree, paths, text};

use crate::call::is_known;
use crate::run::Run;
use crate::state::{Flow, State};
use crate::{Call, Fault, Python};

pub(crate) const ENTRY: &str = "/tests/test.sh";
/// A larger file is data, or has an archive at its end.
const MAX_SOURCE_BYTES: u64 = 1 << 20;

pub struct Grader<'a> {
    task: &'a Tree,
    step: &'a StepPlan,
    /// The task's file that becomes `/tests/test.sh`.
    pub script: &'a str,
    pub source: String,
    /// The task's folders that make up `/tests`. The first that has a file wins.
    pub folders: Vec<&'a str>,
    /// Where the script starts, if a verifier of its own says so.
    workdir: Option<String>,
}

/// What a grader does, over all ways through it.
#[derive(Debug, Default)]
pub struct Trace {
    /// In the order in which they are first reached.
    pub calls: Vec<Call>,
    /// The syntax errors that are reached, each with the task's script.
    pub faults: Vec<(String, Fault)>,
    /// Whether a part of the script was too long or too deep to follow.
    pub is_cut_short: bool,
    /// The reward, if every way through the script ends with the same.
    pub constant_reward: Option<String>,
    /// The script and line of a command that writes the reward.
    pub reward_place: Option<(String, u32)>,
    /// Whether every way through the script ends with no sign of a reward.
    pub ends_without_reward: bool,
    /// Where `set -e` can end a shell before the script has written a reward: the script, and the offset at which the
    /// failing command ends. The value says whether it is certain that nothing else writes a reward.
    pub early_ends: BTreeMap<(String, usize), bool>,
}

/// The steps whose rewards make up the task's.
pub fn counted_steps(plan: &Plan) -> &[StepPlan] {
    let has_gate = plan.steps.iter().any(|step| step.min_reward.is_some());
    match plan.steps.last() {
        Some(last) if plan.reward_strategy == RewardStrategy::Final && !has_gate => std::slice::from_ref(last),
        _ => &plan.steps,
    }
}

impl<'a> Grader<'a> {
    /// `None` if the task has no `test.sh` for the step.
    pub fn of(task: &'a Tree, step: &'a StepPlan) -> Result<Option<Self>, FileError> {
        let Some(script) = step.verifier.script.as_deref().filter(|path| path.ends_with(".sh")) else {
            return Ok(None);
        };
        let mut folders: Vec<_> = step.verifier.uploads.iter().rev().map(String::as_str).collect();
        if folders.is_empty() {
            folders.push(paths::parent(script));
        }
        let workdir = step.verifier.separate.as_ref().and_then(|container| workdir(task, container));
        Ok(Some(Self { task, step, script, source: read(task, script)?, folders, workdir }))
    }

    /// The task's file or folder that has this path in the container.
    pub fn find(&self, path: &str) -> Option<String> {
        let inside = paths::below("/tests", path).filter(|inside| is_known(inside))?;
        let places = self.folders.iter().map(|folder| paths::join(folder, inside).trim_end_matches('/').to_owned());
        places.into_iter().find(|place| self.task.stat(place).is_ok())
    }

    /// The path and source of one of the task's shell scripts.
    pub(crate) fn shell_script(&self, path: &str) -> Option<(String, String)> {
        let found = self.find(path)?;
        let source = read(self.task, &found).ok()?;
        Shebang::parse(&source).is_none_or(Shebang::is_shell).then_some((found, source))
    }

    /// Follows the script. A call for which `passes` is true is taken never to fail.
    pub fn trace(&self, passes: &dyn Fn(&Call) -> bool) -> Trace {
        let trace = self.follow(passes, false);
        if trace.constant_reward.is_some() && self.programs_mention_reward() {
            self.follow(passes, true)
        } else {
            trace
        }
    }

    fn follow(&self, passes: &dyn Fn(&Call) -> bool, programs_write: bool) -> Trace {
        let mut state = State::default();
        for (name, value) in self.step.verifier.env.iter().filter(|(_, value)| value.starts_with('/')) {
            state.set(name, value);
        }
        self.workdir.iter().for_each(|folder| state.set("PWD", folder));
        let mut run = Run::new(self, passes, programs_write);
        let mut ends = run.entry(state);
        let runs_tests = |call: &Call| match call.python() {
            Some(Python::File(path)) => self.find(&call.locate(path)).is_some(),
            python => python.is_some(),
        };
        if run.trace.calls.iter().any(runs_tests) {
            ends.retain(|end| end.flow != Flow::FailsToSetUp || end.rewards != [None, None]);
        }
        let is_understood = !run.is_lost && !run.trace.is_cut_short && run.trace.faults.is_empty();
        run.trace.early_ends.values_mut().for_each(|is_certain| *is_certain &= is_understood);
        let first = ends.first().filter(|first| is_understood && ends.iter().all(|end| end.rewards == first.rewards));
        let written: Vec<_> = first.into_iter().flat_map(|end| end.rewards.iter().flatten()).collect();
        let constant = written.first().filter(|_| written.iter().all(|reward| is_known(reward)));
        let ends_without_reward = first.is_some() && written.is_empty();
        Trace { constant_reward: constant.map(|reward| reward.trim().to_owned()), ends_without_reward, ..run.trace }
    }

    /// Whether a file beside the script may write the reward itself.
    pub fn programs_mention_reward(&self) -> bool {
        self.folders.iter().any(|folder| {
            let Ok(entries) = self.task.walk(folder) else { return true };
            let is_prose = |name: &str| name.ends_with(".md") || name == "test.sh";
            let mut files =
                entries.iter().filter(|it| it.is_file() && it.size <= MAX_SOURCE_BYTES && !is_prose(it.name()));
            files.any(|file| {
                self.task.text(&file.path).map_or(true, |text| text.to_ascii_lowercase().contains("reward"))
            })
        })
    }
}

fn workdir(task: &Tree, container: &Container) -> Option<String> {
    let of_image = || {
        let ImageSource::Dockerfile(path) = &container.image else { return None };
        let source = read(task, path).ok()?;
        let last = source.lines().rev().find(|line| line.starts_with("WORKDIR ") || line.starts_with("FROM "))?;
        Some(last.strip_prefix("WORKDIR ")?.trim().to_owned())
    };
    container.config.workdir.clone().or_else(of_image).filter(|path| path.starts_with('/') && !path.contains('$'))
}

/// A script's start, with `\n` for each line end.
fn read(task: &Tree, path: &str) -> Result<String, FileError> {
    let bytes = task.read_at(path, 0, task.stat(path)?.size.min(MAX_SOURCE_BYTES) as usize)?;
    Ok(text::decode(&bytes).replace("\r\n", "\n"))
}

pub(crate) fn is_whole(source: &str) -> bool {
    (source.len() as u64) < MAX_SOURCE_BYTES / 2
}
