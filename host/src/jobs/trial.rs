//! One trial of a job: which task an agent tried, and what came of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use programgen_tree::{Digest, paths};
use serde::Deserialize;
use serde_json::Value;

use super::Folder;

const RESULT: &str = "result.json";
const CONFIG: &str = "config.json";
const LOCK: &str = "lock.json";

/// After these the agent has had its chance, so the reward counts. Only results without `reward_valid` need the list.
const FAULTS_OF_THE_AGENT: [&str; 5] = [
    "AgentTimeoutError",
    "NonZeroAgentExitCodeError",
    "ContextLengthExceededError",
    "ContextWindowExceededError",
    "OutputLengthExceededError",
];

pub struct Trial {
    pub folder: Folder,
    pub(super) identity: String,
    /// The task's path as Harbor was given it, or `ORG/NAME` for a package. Its last part is the task's name.
    pub task: String,
    /// The digest under which Harbor would publish the task. Older jobs have none.
    pub digest: Option<Digest>,
    /// Differs between any two versions of a task, in jobs of any age. It is empty if the trial didn't get that far.
    pub version: String,
    pub agent: String,
    pub model: Option<String>,
    pub rewards: BTreeMap<String, f64>,
    /// Why the trial says nothing about the agent: an error of the set-up, the model's provider or the grader.
    pub error: Option<String>,
    /// Empty for a task with one step.
    pub steps: Vec<String>,
    /// Whether the grader saw only the artifacts.
    pub has_separate_verifier: bool,
    /// RFC 3339, or empty.
    pub started_at: String,
    /// It may contain keys.
    pub config: Value,
}

#[derive(Default, Deserialize)]
struct Recorded {
    id: Option<String>,
    task_name: String,
    task_checksum: Option<String>,
    #[serde(default)]
    config: Value,
    #[serde(default)]
    agent_info: Value,
    verifier_result: Option<Graded>,
    verifier_environment_mode: Option<String>,
    exception_info: Option<Exception>,
    reward_valid: Option<bool>,
    started_at: Option<String>,
    step_results: Option<Vec<Step>>,
}

#[derive(Deserialize)]
struct Graded {
    /// Harbor writes a number that isn't finite as null.
    rewards: Option<BTreeMap<String, Option<f64>>>,
}

#[derive(Deserialize)]
struct Exception {
    exception_type: String,
}

#[derive(Deserialize)]
struct Step {
    step_name: String,
    exception_info: Option<Exception>,
}

impl Trial {
    /// A job's folder has files of the same names, but none of a trial's other contents.
    pub(super) fn is_in(folder: &Folder) -> bool {
        let names_a_trial = |file| folder.json::<Value>(file).is_ok_and(|document| document["trial_name"].is_string());
        let has_output = ["agent", "verifier", "steps"].iter().any(|name| folder.has(name)) && !folder.has("job.log");
        let has_record = folder.has(RESULT) || folder.has(CONFIG);
        folder.has("trial.log") || (has_record && (has_output || names_a_trial(CONFIG) || names_a_trial(RESULT)))
    }

    /// A trial with no usable result is one with an error, as long as its task is known.
    pub(super) fn read(folder: Folder) -> Result<Self> {
        let place = format!("{}/{}", folder.parent_name(), folder.name());
        let lock: Value = folder.json(LOCK).unwrap_or_default();
        let (recorded, error) = match folder.json::<Recorded>(RESULT) {
            Ok(recorded) => {
                let error = recorded.error();
                (recorded, error)
            }
            Err(error) => {
                let problem = if folder.has(RESULT) { format!("{error:#}") } else { "it did not finish".into() };
                (Recorded { config: folder.json(CONFIG).unwrap_or_default(), ..Recorded::default() }, Some(problem))
            }
        };
        let task = recorded
            .task(&lock)
            .with_context(|| format!("{place} names no task: {}", error.as_deref().unwrap_or("its name is empty")))?;
        let digest: Option<Digest> = lock["task"]["digest"].as_str().and_then(|digest| digest.parse().ok());
        let configured = &recorded.config["agent"];
        let first_text = |values: [&Value; 2]| values.into_iter().find_map(Value::as_str).map(str::to_owned);
        Ok(Self {
            task,
            digest,
            agent: first_text([&recorded.agent_info["name"], &configured["name"]]).unwrap_or_else(|| "unknown".into()),
            model: first_text([&configured["model_name"], &recorded.agent_info["model_info"]["name"]]),
            rewards: recorded.rewards(),
            error,
            has_separate_verifier: recorded.verifier_environment_mode.as_deref() == Some("separate"),
            identity: recorded.id.unwrap_or(place),
            version: digest.map(String::from).or(recorded.task_checksum).unwrap_or_default(),
            steps: recorded.step_results.into_iter().flatten().map(|step| step.step_name).collect(),
            started_at: recorded.started_at.unwrap_or_default(),
            config: recorded.config,
            folder,
        })
    }

    pub fn task_name(&self) -> &str {
        paths::file_name(&self.task)
    }
}

impl Recorded {
    fn task(&self, lock: &Value) -> Option<String> {
        let task = &self.config["task"];
        let names =
            [task["path"].as_str(), task["name"].as_str(), lock["task"]["name"].as_str(), Some(&self.task_name)];
        names.into_iter().flatten().find_map(|path| {
            let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !["", "."].contains(part)).collect();
            // What comes before a `..` says nothing of the task's place.
            let known = parts.rsplit(|part| *part == "..").next()?.join("/");
            (!known.is_empty() && !known.contains('\0')).then_some(known)
        })
    }

    fn rewards(&self) -> BTreeMap<String, f64> {
        let rewards = self.verifier_result.iter().flat_map(|graded| graded.rewards.iter().flatten());
        rewards.map(|(key, value)| Some((key.clone(), (*value)?))).collect::<Option<_>>().unwrap_or_default()
    }

    fn error(&self) -> Option<String> {
        let of_steps = self.step_results.iter().flatten().filter_map(|step| step.exception_info.as_ref());
        let mut exceptions = self.exception_info.iter().chain(of_steps).map(|one| one.exception_type.as_str());
        let outside_fault = exceptions.find(|name| !FAULTS_OF_THE_AGENT.contains(name));
        let is_valid = !self.rewards().is_empty() && self.reward_valid.unwrap_or(outside_fault.is_none());
        (!is_valid).then(|| outside_fault.unwrap_or("it has no valid reward").to_owned())
    }
}

/// The least of the rewards that make up a score: those of `keys`, or else `reward`, or else all.
pub fn lowest_reward(rewards: &BTreeMap<String, f64>, keys: &[String]) -> Option<f64> {
    let counted: Vec<f64> = match (keys, rewards.get("reward")) {
        ([], Some(reward)) => vec![*reward],
        ([], None) => rewards.values().copied().collect(),
        (keys, _) => keys.iter().map(|key| rewards.get(key).copied()).collect::<Option<_>>()?,
    };
    counted.into_iter().reduce(f64::min)
}
