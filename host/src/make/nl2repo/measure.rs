//! Runs the reference solution through the task's own grader, and stages the raw files.

use anyhow::{Context, Result};
use programgen_docker::Image;
use programgen_record::nl2repo::{DENOMINATOR, FileRole, GRADER_SETTINGS};
use programgen_record::{FOLDER, Record};
use programgen_tree::{Tree, TreeError, paths};
use programgen_trial::Stopped;
use programgen_trials::{Runner, Submission};
use serde_json::json;

use crate::make::generation::{Recording, Stage};

pub const INVENTORY: &str = "inventory";

const TIMING: &str = "timing.json";

/// For each role, the prefixes and suffixes of the file names that graders use for it, best first.
const FILE_NAMES: &[(FileRole, &[(&str, &str)])] = &[
    (
        FileRole::Measurement,
        &[
            ("junit", ".xml"),
            ("ctrf", ".json"),
            ("result", ".xml"),
            ("report", ".xml"),
            ("report", ".json"),
            ("", ".tap"),
        ],
    ),
    (FileRole::Enumeration, &[("enumeration", ""), ("collect", ".txt")]),
    (
        FileRole::Coverage,
        &[("coverage", ".json"), ("coverage", ".xml"), ("", ".lcov"), ("lcov", ".info"), ("cover", ".out")],
    ),
    (FileRole::Timing, &[(TIMING, "")]),
];

/// Guesses from a grader's file names which file plays each role.
pub fn roles_by_name(files: &[String]) -> impl Iterator<Item = (FileRole, &String)> {
    let named = move |(start, end): &(&str, &str)| {
        files.iter().find(|path| paths::file_name(path).starts_with(start) && path.ends_with(end))
    };
    FILE_NAMES.iter().filter_map(move |(role, names)| Some((*role, names.iter().find_map(named)?)))
}

/// Returns the task without its list of tests, which makes a grader from `import` measure instead of score. Returns
/// `None` for any other grader.
fn measuring_form(task: &Tree) -> Result<Option<Tree>, TreeError> {
    task.is_file(GRADER_SETTINGS).then(|| task.select("", |entry| entry.path != DENOMINATOR)).transpose()
}

/// Runs the solution, and returns the image in which it ran. If the trial did not end, returns a [`Stopped`] error.
pub fn reference_run(recording: &Recording, stage: &Stage, record: &mut Record) -> Result<Image> {
    let Recording { host, task, settings, .. } = recording;
    let unrecorded = measuring_form(task.tree())?;
    let is_ours = unrecorded.is_some();
    let measuring = async {
        let runner = host
            .harbor_runner(&task.path.name, unrecorded.as_ref().unwrap_or(task.tree()), settings, &settings.policy)
            .await?;
        let evidence = runner.run(&Submission::solution()).await;
        Ok((runner.agent().await.map(|agent| agent.image), evidence))
    };
    let (image, evidence) =
        host.block_on(measuring).map_err(|failure: programgen_docker::Failure| Stopped::from(failure))?;
    let evidence = recording.finished(evidence)?;

    let step = evidence.trial.steps.last().context("the task has no step to run")?;
    let mut staged = Vec::new();
    let mut keep = |name: &str, bytes: &[u8]| {
        let path = format!("{FOLDER}/run/{name}");
        stage.write(&path, bytes).map(|()| staged.push(path))
    };
    for (path, bytes) in &evidence.files {
        keep(paths::below(&step.verifier, path).unwrap_or(path), bytes)?;
    }
    if let Some(tests) =
        step.tests.as_ref().filter(|_| !is_ours && !evidence.files.contains_key(&paths::join(&step.verifier, TIMING)))
    {
        keep(TIMING, json!({"seconds": tests.seconds}).to_string().as_bytes())?;
    }

    let roles = &mut record.nl2repo.get_or_insert_default().roles;
    roles.extend(roles_by_name(&staged).map(|(role, path)| (role.to_string(), path.clone())));
    if let Some(tests) = step.tests.as_ref().filter(|_| !is_ours) {
        roles.entry(FileRole::Measurement.to_string()).or_insert_with(|| format!("{FOLDER}/run/{}", tests.log));
    }
    Ok(image.map_err(Stopped::from)?)
}

/// Stages the image's ID and inventory. If the language's packages can't be read, returns the reason.
pub fn final_image(recording: &Recording, image: &Image, stage: &Stage, record: &mut Record) -> Result<Option<String>> {
    let host = &recording.host;
    let measured = record.nl2repo.get_or_insert_default();
    let evidence = host.block_on(async {
        let engine = host.engine().await.map_err(Stopped::from)?;
        let mut trees = crate::image::index(&host.progress, &engine, image).await?.trees;
        trees.insert("task".into(), Ok(recording.task.tree().clone()));
        let arguments = json!({"image": image.id, "language": measured.language});
        programgen_evidence::json::pretty(
            &host.tool::<serde_json::Value>(INVENTORY, "final-image", &arguments, &trees).await?,
        )
    });
    match evidence {
        Ok(evidence) => {
            let path = format!("{FOLDER}/final-image.json");
            stage.write(&path, evidence)?;
            measured.roles.insert(FileRole::FinalImage.to_string(), path);
            Ok(None)
        }
        Err(error) if measured.known_language().is_none() => Ok(Some(format!("no image inventory: {error:#}"))),
        Err(error) => Err(error.context("the image's inventory could not be taken")),
    }
}
