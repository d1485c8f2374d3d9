//! Scores one submission with a task's own grader. The host runs the trial, and a component reads its score.

mod candidate;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
pub use candidate::{Candidate, Form};
use programgen_evidence::files;
use programgen_evidence::result::TaskId;
use programgen_evidence::run::Run;
use programgen_evidence::writer::Evidence;
use programgen_model::task::is_nl2repobench;
use programgen_tree::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::candidate::Loaded;
use crate::pipeline::collect::Collection;
use crate::pipeline::collect::external::External;
use crate::pipeline::host::Host;
use crate::pipeline::settings::Settings;
use crate::pipeline::subject;
use crate::pipeline::task::{Task, TaskPath};
use crate::pipeline::verify::evidence_folder;

const SCHEMA: &str = "programgen.grade/1";
const TRIAL: &str = "submission";
const FILE: &str = "grade.json";
const OUTPUT_LINES: usize = 30;
const OUTPUT_BYTES: u64 = 8 << 10;

#[derive(Serialize)]
pub struct Graded {
    schema: &'static str,
    pub task: TaskId,
    pub submission: Submitted,
    #[serde(flatten)]
    pub scored: Scored,
    /// How many tests had each outcome.
    pub counts: BTreeMap<String, usize>,
    /// The end of the log that says the most.
    pub output: String,
}

#[derive(Serialize)]
pub struct Submitted {
    digest: Digest,
    #[serde(rename = "as")]
    pub form: Form,
}

/// What the component made of the trial.
#[derive(Default, Serialize, Deserialize)]
pub struct Scored {
    /// `None` if no score could be had. It is then never 0.
    pub score: Option<f64>,
    /// Why there is no score.
    pub reason: Option<String>,
    pub rewards: BTreeMap<String, f64>,
    pub tests: BTreeMap<String, Test>,
    pub notes: Vec<String>,
    #[serde(skip_serializing)]
    log: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Test {
    pub outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// Grades a submission, and keeps the trial's files in the new folder `logs`, if there is one.
///
/// An error means that the call is wrong. A trial that gives no score is `Ok`.
pub fn grade(
    host: &Arc<Host>,
    mut settings: Settings,
    path: &TaskPath,
    candidate: &Candidate,
    logs: Option<&Path>,
) -> Result<Graded> {
    let task = Task::open(path.clone())?;
    ensure!(
        !is_nl2repobench(|file| task.tree().is_file(file)),
        "an NL2RepoBench folder has no tests; make a task from it with `programgen import nl2repo`"
    );
    let (external, traits) = External::of(&settings, path, task.tree())?;
    let Loaded { files, form, submission } = candidate.load(task.tree(), traits.kind)?;
    if form == Form::Script {
        settings.options.solution = Some(files.digest().to_string());
        settings.solution = Some(files.clone());
    }
    // The policy may put the reference online, but never someone else's script.
    let mut run = Run::new(&path.name, &traits, settings.level, &settings.policy, &settings.options)?;
    run.policy["controls"]["solution_network"] = false.into();
    let policy = run.policy()?;

    let scratch = tempfile::tempdir().context("can't create a temporary folder")?;
    let folder = match logs {
        Some(named) => {
            let is_inside = files::resolve(named)?.starts_with(files::resolve(&candidate.folder)?);
            ensure!(!is_inside, "{} is inside the submission; name a folder outside", named.display());
            evidence_folder(path, logs)?
        }
        None => scratch.path().join(TRIAL),
    };
    let evidence = Evidence::create(&folder)?;
    evidence.withhold(settings.secrets()?);
    let collection = Collection::new(host, &settings, &task, &run, &policy, &evidence, &external)?;
    let ran = || {
        task.unhashed().map_or(Ok(()), |why| Err(anyhow::anyhow!(why)))?;
        external.keep(&evidence)?;
        host.block_on(collection.run_candidate(TRIAL, &submission))?;
        task.change().map_or(Ok(()), |why| Err(anyhow::anyhow!(why)))?;
        evidence.masked_by(evidence.secrets()).release()?;
        let asked = json!({"trial": TRIAL, "kind": run.task.kind, "policy": run.policy, "options": run.options});
        host.tool_blocking("controls", "score", &asked, &subject::live_trees(task.tree(), &evidence))
    };
    let scored: Scored =
        ran().unwrap_or_else(|error: anyhow::Error| Scored { reason: Some(format!("{error:#}")), ..Scored::default() });

    let mut counts = BTreeMap::new();
    for test in scored.tests.values() {
        *counts.entry(test.outcome.clone()).or_default() += 1;
    }
    let graded = Graded {
        schema: SCHEMA,
        task: run.task.clone(),
        submission: Submitted { digest: files.digest(), form },
        output: scored.log.as_deref().and_then(|log| end_of(&evidence, log)).unwrap_or_default(),
        scored,
        counts,
    };
    if logs.is_some() {
        evidence.write_json(FILE, &graded)?;
    }
    Ok(graded)
}

fn end_of(evidence: &Evidence, log: &str) -> Option<String> {
    let tree = evidence.tree();
    let bytes = tree.read_at(log, tree.get(log)?.size.saturating_sub(OUTPUT_BYTES), OUTPUT_BYTES).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    Some(lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n"))
}
