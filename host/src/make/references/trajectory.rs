//! Reads an agent's `trajectory.json`, which is in Harbor's format ATIF.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use programgen_tree::paths;
use serde::Deserialize;
use serde_json::Value;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::action::{Action, Work};
use super::keys;
use super::tools::{Call, Translator};
use crate::jobs::Trial;

const FIRST_FILE: &str = "trajectory.json";

/// Terminus waits this long after keys at most, whatever the model asks for.
const MAX_DURATION: f64 = 60.0;

#[derive(Deserialize)]
struct Trajectory {
    steps: Vec<Turn>,
    continued_trajectory_ref: Option<String>,
}

/// ATIF calls this a step, which here means a step of a task.
#[derive(Deserialize)]
struct Turn {
    timestamp: Option<String>,
    tool_calls: Option<Vec<ToolCall>>,
    observation: Option<Observation>,
    is_copied_context: Option<bool>,
}

#[derive(Deserialize)]
struct ToolCall {
    #[serde(default)]
    tool_call_id: String,
    function_name: String,
    #[serde(default)]
    arguments: Value,
}

#[derive(Deserialize)]
struct Observation {
    results: Vec<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    source_call_id: Option<String>,
    #[serde(default)]
    content: Value,
    #[serde(default)]
    extra: Value,
}

/// Reads the steps of one trial, in order.
pub struct Reader<'a> {
    trial: &'a Trial,
    /// The time and the first call of each turn of earlier steps. An agent that resumes its session records them again.
    earlier: BTreeSet<(String, String)>,
}

impl<'a> Reader<'a> {
    pub fn new(trial: &'a Trial) -> Self {
        Self { trial, earlier: BTreeSet::new() }
    }

    /// `folder` is the step's folder in the trial.
    pub fn work_in(&mut self, folder: &str) -> Result<Work> {
        let mut turns = self.turns_in(&paths::join(folder, "agent"))?;
        turns.retain(|turn| turn.is_copied_context != Some(true));
        turns.retain(|turn| turn.identity().is_none_or(|identity| !self.earlier.contains(&identity)));
        self.earlier.extend(turns.iter().filter_map(Turn::identity));

        let mut translator = Translator::new(&self.trial.agent);
        for (at, turn) in turns.iter().enumerate() {
            if turn.calls().iter().any(ToolCall::is_keystrokes) {
                add_keystrokes(turn, turns.get(at + 1), &mut translator.work);
            }
            let answers: BTreeMap<_, _> = turn.answers().iter().map(|one| (one.source_call_id.as_ref(), one)).collect();
            for call in turn.calls().iter().filter(|call| !call.is_keystrokes()) {
                let unnamed = || answers.get(&None).filter(|_| turn.calls().len() == 1);
                let answer = answers.get(&Some(&call.tool_call_id)).or_else(unnamed);
                translator.add(&Call {
                    tool: &call.function_name,
                    arguments: &call.arguments,
                    output: &answer.map(|answer| answer.text()).unwrap_or_default(),
                    is_error: answer.is_some_and(|answer| answer.is_error()),
                });
            }
        }
        Ok(translator.work)
    }

    /// The turns of a trajectory, and of the files in which it goes on.
    fn turns_in(&self, folder: &str) -> Result<Vec<Turn>> {
        let Trial { folder: files, agent, .. } = self.trial;
        ensure!(files.has(&paths::join(folder, FIRST_FILE)), "{agent} left no {folder}/{FIRST_FILE}");
        let mut turns = Vec::new();
        let mut read = BTreeSet::new();
        let mut next = Some(FIRST_FILE.to_owned());
        while let Some(name) = next {
            let path = paths::normalize(&paths::join(folder, &name));
            let path = path.with_context(|| format!("the trajectory goes on in {name}, outside the trial's folder"))?;
            let trajectory: Trajectory = files.json(&path)?;
            ensure!(read.insert(path), "the trajectory's files go on in a circle, at {name}");
            turns.extend(trajectory.steps);
            next = trajectory.continued_trajectory_ref;
        }
        Ok(turns)
    }
}

/// Terminus types a turn's keys without waiting for any command to end, so the times between them matter.
fn add_keystrokes(turn: &Turn, next: Option<&Turn>, work: &mut Work) {
    // A turn's time is that of its end. What the next turn's keys don't account for, the model spent thinking.
    let thinking = next.and_then(|next| Some((next.time()? - turn.time()?).as_seconds_f64() - next.duration()));
    let calls: Vec<_> = turn.calls().iter().filter(|call| call.is_keystrokes()).collect();
    for (at, call) in calls.iter().enumerate() {
        let argument = call.arguments["keystrokes"].as_str().unwrap_or_default();
        let pause = call.duration() + thinking.filter(|_| at + 1 == calls.len()).unwrap_or_default().max(0.0);
        match keys::typed(argument) {
            Some(keys) => work.actions.push(Action::Keys { keys, pause }),
            None => _ = work.gaps.insert(format!("the key {argument} is left out")),
        }
    }
    // A turn with no keys shows what happened meanwhile.
    let later = next.filter(|next| !next.calls().iter().any(ToolCall::is_keystrokes));
    if [Some(turn), later].into_iter().flatten().flat_map(Turn::answers).any(|answer| ends_in_prompt(&answer.text())) {
        work.actions.push(Action::AwaitPrompt { limit: 60.0 + 5.0 * turn.duration() });
    }
}

/// Whether a screen ends in one of bash's usual prompts, such as `root@host:/app#` or `bash-5.2$`.
fn ends_in_prompt(output: &str) -> bool {
    let screen = output.split("Are you sure you want to mark the task as complete?").next().unwrap_or(output);
    let line = screen.trim_end().lines().next_back().unwrap_or_default();
    line.ends_with(['#', '$']) && (line.contains('@') || line.starts_with("bash-"))
}

impl Turn {
    fn calls(&self) -> &[ToolCall] {
        self.tool_calls.as_deref().unwrap_or_default()
    }

    fn answers(&self) -> &[Answer] {
        self.observation.as_ref().map_or(&[], |observation| &observation.results)
    }

    fn identity(&self) -> Option<(String, String)> {
        Some((self.timestamp.clone()?, self.calls().first()?.tool_call_id.clone()))
    }

    fn time(&self) -> Option<OffsetDateTime> {
        OffsetDateTime::parse(self.timestamp.as_ref()?, &Rfc3339).ok()
    }

    fn duration(&self) -> f64 {
        self.calls().iter().filter(|call| call.is_keystrokes()).map(ToolCall::duration).sum()
    }
}

impl ToolCall {
    fn is_keystrokes(&self) -> bool {
        self.arguments["keystrokes"].is_string()
    }

    fn duration(&self) -> f64 {
        self.arguments["duration"].as_f64().unwrap_or(1.0).clamp(0.0, MAX_DURATION)
    }
}

impl Answer {
    fn text(&self) -> String {
        match &self.content {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            other => other.as_str().unwrap_or_default().to_owned(),
        }
    }

    fn is_error(&self) -> bool {
        let is_set = |key: &&str| !matches!(self.extra[*key], Value::Null | Value::Bool(false));
        ["tool_result_is_error", "is_error", "error"].iter().any(is_set)
    }
}
