//! `record`: runs gold, rerun and dummy through the task's own grader, then makes the catalog from their reports.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use programgen_evidence::format::Traits;
use programgen_evidence::run::Run;
use programgen_harbor::CONFIG_FILE;
use programgen_model::{Kind, Level};
use programgen_record::programbench::{EXECUTABLE, Measured, REFERENCE_FOLDER, REFERENCE_MOUNT, RecordedControl};
use programgen_record::{FILE, Record};
use programgen_tree::{Tree, Trees, paths};
use programgen_trial::Stopped;
use programgen_trial::plan::Privilege;
use programgen_trials::{Provided, Runner, Submission, TrialEvidence};
use serde::Deserialize;

use super::{ARCHIVE_FOLDER, CATALOG, CATEGORIES, NO_REPORT_ENDING, RUNS_FOLDER, derive};
use crate::make::generation::{Recording, Stage, digests};
use crate::pipeline::collect::submission;
use crate::pipeline::plan::Planner;

const COMPONENT: &str = "oracle";

/// The component's answer.
#[derive(Deserialize)]
struct Catalog {
    catalog: serde_json::Value,
    listed: usize,
    active: usize,
    ignored: BTreeMap<String, usize>,
    silent_branches: Vec<String>,
}

/// Records the task, and returns a summary for the user. If a trial did not end, returns a [`Stopped`] error.
pub fn record(recording: &Recording) -> Result<String> {
    let task = recording.task.tree();
    let archives = derive::archives(task);
    ensure!(
        task.is_file(CONFIG_FILE) && !archives.is_empty() && task.is_file(&paths::join(REFERENCE_FOLDER, EXECUTABLE)),
        "there is nothing to measure without {CONFIG_FILE}, archives in {ARCHIVE_FOLDER}/ and \
         {REFERENCE_FOLDER}/{EXECUTABLE}; `programgen import programbench` makes them from a program and its tests"
    );
    let is_measured = |record: &Record| record.programbench.as_ref().is_some_and(|measured| !measured.runs.is_empty());
    let previous = recording.previous(is_measured)?;
    let mut record = recording.begin(Kind::Programbench, previous.as_ref(), &[COMPONENT])?;
    let reference = task.subtree(REFERENCE_FOLDER)?;
    if record.inputs.is_empty() {
        tracing::warn!("no {FILE} says how this task was made, so its own files are recorded as its inputs");
        let given = digests(task, &[ARCHIVE_FOLDER, REFERENCE_FOLDER]);
        record.inputs = given.into_iter().map(|(path, digest)| (path, digest.into())).collect();
        record.source.tree.get_or_insert_with(|| reference.digest().to_string());
    }
    let Measured { categories, own_libraries, general_libraries, .. } =
        previous.and_then(|record| record.programbench).unwrap_or_default();

    let Catalog { listed, active, ignored, silent_branches, .. } = recording.write(|stage| {
        stage.write_tree(REFERENCE_FOLDER, &reference)?;
        if task.is_file(CATEGORIES) {
            stage.write(CATEGORIES, task.read(CATEGORIES)?)?;
        } else if !categories.is_empty() {
            stage.write_json(CATEGORIES, &categories)?;
        }
        for (control, evidence) in RecordedControl::ALL.iter().zip(measure(recording, &reference)?) {
            retain(stage, *control, &evidence, archives.keys())?;
        }

        let retained = stage.tree()?;
        let measured = Measured { archives, own_libraries, general_libraries, ..derive(&retained)? };
        let trees = Trees::from([("task".into(), Ok(task.clone())), ("generation".into(), Ok(retained))]);
        let catalog: Catalog = recording.host.tool_blocking(COMPONENT, "catalog", &measured, &trees)?;
        stage.write_json(CATALOG, &catalog.catalog)?;
        record.programbench = Some(measured);
        record.measured_files = digests(task, &[ARCHIVE_FOLDER]);
        stage.write_record(&mut record)?;
        Ok(catalog)
    })?;
    for branch in silent_branches {
        tracing::warn!("the branch `{branch}` reported no test for the reference; see {RUNS_FOLDER}/gold.log");
    }
    let reasons: String = ignored.iter().map(|(reason, tests)| format!(", {tests} {reason}")).collect();
    Ok(format!("{}: {active} active{reasons}", programgen_model::text::count(listed, "test")))
}

/// Runs one trial for each of [`RecordedControl::ALL`].
fn measure(recording: &Recording, reference: &Tree) -> Result<Vec<TrialEvidence>> {
    let Recording { host, task, settings, .. } = recording;
    let traits = Traits::of_kind(Kind::Programbench);
    let run = Run::new(&task.path.name, &traits, Level::Full, &settings.policy, &settings.options)?;
    let trees = Trees::from([("task".into(), Ok(task.tree().clone()))]);
    let mut trials = Vec::new();
    for control in RecordedControl::ALL {
        let planner = Planner::of_control(control.as_str(), Kind::Programbench, &host.registry);
        let planner = planner.with_context(|| format!("this build has no {control} control"))?;
        for planned in planner.call(&run, &[], trees.clone()).make(&host.registry).0? {
            let mount = (planned.privilege == Some(Privilege::MountReference))
                .then(|| Provided { files: reference.clone(), target: REFERENCE_MOUNT.into() });
            trials.push(Submission { mount, ..submission::resolve(&planned, &trees)? });
        }
    }
    let runs = host.block_on(async {
        let runner = host
            .harbor_runner(&task.path.name, task.tree(), settings, &settings.policy)
            .await
            .map_err(Stopped::from)?;
        Ok::<_, Stopped>(join_all(trials.iter().map(|submission| runner.run(submission))).await)
    })?;
    runs.into_iter().map(|evidence| recording.finished(evidence)).collect()
}

/// Stages each branch's report, and all that the grader printed as one log.
fn retain<'a>(
    stage: &Stage,
    control: RecordedControl,
    evidence: &TrialEvidence,
    branches: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let mut log = Vec::new();
    for (path, bytes) in evidence.files.iter().filter(|(path, bytes)| path.ends_with(".log") && !bytes.is_empty()) {
        log.extend(format!("--- {path}\n").as_bytes().iter().chain(bytes));
    }
    stage.write(&format!("{RUNS_FOLDER}/{control}.log"), log)?;
    let step = evidence.trial.steps.last().cloned().unwrap_or_default();
    for branch in branches {
        let report = format!("branches/{branch}/results.xml");
        if let Some(omitted) = step.omitted.iter().find(|omitted| omitted.path == report) {
            anyhow::bail!("the report of the branch `{branch}` can't be kept, because {}", omitted.reason);
        }
        match evidence.files.get(&paths::join(&step.verifier, &report)) {
            Some(xml) => stage.write(&control.report_path(branch), xml)?,
            None => stage.write(
                &format!("{RUNS_FOLDER}/{control}/{branch}{NO_REPORT_ENDING}"),
                format!("This branch left no report in the {control} run; see ../{control}.log.\n"),
            )?,
        }
    }
    Ok(())
}
