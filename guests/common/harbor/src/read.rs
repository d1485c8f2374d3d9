//! From the bytes of `task.toml` to its tables.

use std::collections::BTreeSet;
use std::fmt;

use crate::document::Document;
use crate::fields::{Fields, boolean, filled_string, float, one_of, string, user};
use crate::{
    Agent, Artifact, Author, CONFIG_FILE, CollectHook, Environment, Healthcheck, MAIN_SERVICE, MinReward, Network,
    Package, RewardStrategy, Solution, Step, TaskConfig, Value, Verifier, VerifierMode, names,
};

/// Something wrong or doubtful in `task.toml`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Such as `steps[0].name`. Empty for a fault of syntax or encoding.
    pub field: String,
    pub line: Option<u32>,
    /// A whole message, which names the field.
    pub message: String,
}

/// Why Harbor would refuse a `task.toml`, in the order of its lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(pub Vec<Problem>);

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.0.split_first() else { return Ok(()) };
        let line = first.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{CONFIG_FILE}{line}: {}", first.message)?;
        if rest.is_empty() { Ok(()) } else { write!(f, " (and {} more)", rest.len()) }
    }
}

impl std::error::Error for ConfigError {}

/// The result of reading a `task.toml`: its values, and every problem.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    /// If there are errors, this has the parts that could be read, and defaults for the rest.
    pub config: TaskConfig,
    /// Why Harbor would refuse the file.
    pub errors: Vec<Problem>,
    /// Keys that Harbor ignores.
    pub unknown: Vec<Problem>,
    /// Keys that Harbor still honours under an old name.
    pub outdated: Vec<Problem>,
}

impl TaskConfig {
    pub fn parse(bytes: &[u8]) -> Result<Self, ConfigError> {
        let Reading { config, errors, .. } = Self::read(bytes);
        if errors.is_empty() { Ok(config) } else { Err(ConfigError(errors)) }
    }

    /// Reads as much as it can, so that even a faulty task's kind is known.
    pub fn read(bytes: &[u8]) -> Reading {
        let Document { root, lines, problems, .. } = Document::parse(bytes);
        let mut reading = Reading { errors: problems, ..Reading::default() };
        let config = Fields::read(String::new(), &root, &lines, &mut reading, task);
        reading.config = Self { lines, ..config };
        for problems in [&mut reading.errors, &mut reading.unknown, &mut reading.outdated] {
            problems.sort_by_key(|problem| problem.line);
        }
        reading
    }
}

fn task(fields: &mut Fields) -> TaskConfig {
    let old_version =
        if fields.has("schema_version") { fields.raw("version").and(None) } else { fields.get("version", string) };
    let strategies = |value: &Value| one_of(value, &[("mean", RewardStrategy::Mean), ("final", RewardStrategy::Final)]);
    TaskConfig {
        schema_version: fields.get("schema_version", string).or(old_version).unwrap_or_else(|| "1.4".into()),
        task: fields.table("task", package),
        metadata: fields.map("metadata", |value| Ok(value.clone())),
        verifier: fields.table("verifier", verifier).unwrap_or_default(),
        agent: fields.table("agent", agent).unwrap_or_default(),
        environment: fields.table("environment", Environment::read).unwrap_or_default(),
        solution: fields.table("solution", |fields| Solution { env: fields.map("env", string) }).unwrap_or_default(),
        source: fields.get("source", string),
        multi_step_reward_strategy: fields.get("multi_step_reward_strategy", strategies).unwrap_or_default(),
        steps: steps(fields),
        artifacts: Artifact::read_list(fields),
        semantic_review: semantic_review(fields),
        lines: Default::default(),
    }
}

// Harbor ignores the `tests` table, whatever it contains. Only a `semantic_review` that is neither on nor off is
// refused, since taking it for off would drop a check that the task may have asked for.
fn semantic_review(fields: &mut Fields) -> bool {
    match fields.raw("tests") {
        Some(tests @ Value::Table(_)) => {
            fields.nested("tests", tests, |tests| tests.get("semantic_review", boolean)).flatten().unwrap_or_default()
        }
        Some(_) => {
            fields.ignored("tests", "is not a key that Harbor knows, so it is ignored");
            false
        }
        None => false,
    }
}

fn package(fields: &mut Fields) -> Package {
    let author =
        |fields: &mut Fields| Author { name: fields.require("name", string), email: fields.get("email", string) };
    Package {
        name: fields.require("name", names::package),
        version: fields.get("version", filled_string),
        description: fields.get("description", string).unwrap_or_default(),
        authors: fields.tables("authors", author),
        keywords: fields.list("keywords", string).unwrap_or_default(),
    }
}

fn agent(fields: &mut Fields) -> Agent {
    Agent {
        timeout_sec: fields.get("timeout_sec", float),
        user: fields.get("user", user),
        network: Network::of_phase(fields),
    }
}

fn verifier(fields: &mut Fields) -> Verifier {
    let modes =
        |value: &Value| one_of(value, &[("shared", VerifierMode::Shared), ("separate", VerifierMode::Separate)]);
    let verifier = Verifier {
        timeout_sec: fields.get("timeout_sec", float).unwrap_or(Verifier::default().timeout_sec),
        env: fields.map("env", string),
        user: fields.get("user", user),
        network: Network::of_phase(fields),
        environment_mode: fields.get("environment_mode", modes),
        environment: fields.table("environment", Environment::read),
        collect: fields.tables("collect", collect_hook),
    };
    if verifier.environment_mode == Some(VerifierMode::Shared) && verifier.environment.is_some() {
        fields
            .refuse("environment_mode", "is \"shared\", but the verifier has an `environment` of its own; remove one");
    }
    verifier
}

fn collect_hook(fields: &mut Fields) -> CollectHook {
    CollectHook {
        command: fields.require("command", string),
        service: fields.get("service", names::service).unwrap_or_else(|| MAIN_SERVICE.into()),
        timeout_sec: fields.get("timeout_sec", float).unwrap_or(60.0),
        user: fields.get("user", user),
    }
}

fn steps(fields: &mut Fields) -> Vec<Step> {
    let steps = fields.tables("steps", step);
    let mut seen = BTreeSet::new();
    for (at, step) in steps.iter().enumerate() {
        if !step.name.is_empty() && !seen.insert(step.name.to_uppercase()) {
            fields.refuse(&format!("steps[{at}].name"), "repeats an earlier step's name (letter case doesn't count)");
        }
    }
    steps
}

fn step(fields: &mut Fields) -> Step {
    Step {
        name: fields.require("name", names::step),
        agent: fields.table("agent", agent).unwrap_or_default(),
        verifier: fields.table("verifier", verifier).unwrap_or_default(),
        min_reward: match fields.raw("min_reward") {
            Some(Value::Table(_)) => Some(fields.map("min_reward", float)),
            _ => fields.get("min_reward", float).map(|least| MinReward::from([("reward".to_owned(), least)])),
        },
        healthcheck: fields.table("healthcheck", Healthcheck::read),
        artifacts: Artifact::read_list(fields),
    }
}
