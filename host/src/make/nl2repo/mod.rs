//! Makes and records NL2Repo tasks.

mod derive;
mod import;
mod measure;

use anyhow::Result;
pub use derive::COMPONENT;
pub use import::Import;
pub use measure::roles_by_name;
use programgen_harbor::{CONFIG_FILE, TaskConfig};
use programgen_model::Kind;
use programgen_record::nl2repo::{DENOMINATOR, GRADER_SETTINGS, HIDDEN_PATCH, Measured, SOLUTION_PATCH};
use programgen_record::{FILE, Record};
use programgen_tree::{Digest, Tree};

use crate::make::generation::{Recording, digests};

/// What `record` wrote, and why any part of it is absent.
pub struct Recorded {
    pub measured: Measured,
    pub gaps: Vec<String>,
}

/// Measures the reference solution in the task's image, then derives the record from the raw files.
pub fn record(recording: &Recording) -> Result<Recorded> {
    let task = recording.task.tree();
    anyhow::ensure!(
        [CONFIG_FILE, SOLUTION_PATCH, HIDDEN_PATCH].iter().all(|path| task.is_file(path)),
        "there is nothing to measure without {CONFIG_FILE}, {SOLUTION_PATCH} and {HIDDEN_PATCH}; \
         `programgen import nl2repo` makes them from a repository and its instruction"
    );
    let previous = recording.previous(|record| !record.files.is_empty())?;
    let mut record = recording.begin(
        Kind::Nl2repo,
        previous.as_ref(),
        &[derive::COMPONENT, derive::PROFILER, measure::INVENTORY],
    )?;
    describe(task, previous.and_then(|record| record.nl2repo), &mut record)?;

    recording.write(|stage| {
        let image = measure::reference_run(recording, stage, &mut record)?;
        let (denominator, mut gaps) = derive::derive(&recording.host, task, stage, &mut record)?;
        gaps.extend(measure::final_image(recording, &image, stage, &mut record)?);

        let measured = record.nl2repo.get_or_insert_default();
        let counted = denominator.as_ref().map(|denominator| denominator.tests.len() as u64);
        let summed = measured.metrics.tests.map(|tests| tests.total - tests.skipped);
        measured.declared_tests = measured.declared_tests.or(counted).or(summed);
        let measured = measured.clone();

        if task.is_file(GRADER_SETTINGS) {
            stage.write_json(DENOMINATOR, &denominator.unwrap_or_default())?;
            record.measured_files.extend(digests(&stage.tree()?, &[DENOMINATOR]));
        }
        stage.write_record(&mut record)?;
        Ok(Recorded { measured, gaps })
    })
}

/// Returns the task's language and packages as `import` found them, or else as `task.toml` states them.
pub fn stated(task: &Tree, imported: Option<Measured>) -> Result<Measured> {
    let metadata = TaskConfig::parse(&task.read(CONFIG_FILE)?)?.metadata;
    let stated = |key: &str| metadata.get(key).and_then(|value| value.as_str()).map(str::to_owned);
    let Measured { language, packages, modules, .. } = imported.unwrap_or_else(|| Measured {
        language: stated("language").unwrap_or_default(),
        packages: stated("package").into_iter().collect(),
        ..Measured::default()
    });
    let declared_tests = metadata.get("expected_test_count").and_then(|count| serde_json::json!(count).as_u64());
    Ok(Measured { language, packages, modules, declared_tests, ..Measured::default() })
}

fn describe(task: &Tree, imported: Option<Measured>, record: &mut Record) -> Result<()> {
    record.nl2repo = Some(stated(task, imported)?);
    if record.inputs.is_empty() {
        tracing::warn!("no {FILE} says how this task was made, so its own files are recorded as its inputs");
        let given = digests(task, &["instruction.md", SOLUTION_PATCH, HIDDEN_PATCH]);
        record.source.tree.get_or_insert_with(|| {
            Digest::of([SOLUTION_PATCH, HIDDEN_PATCH].map(|path| given.get(path).cloned().unwrap_or_default()).concat())
                .to_string()
        });
        record.inputs = given.into_iter().map(|(path, digest)| (path, digest.into())).collect();
    }
    Ok(())
}
