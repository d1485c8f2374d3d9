//! `generation-record`: the record says how the task was made, and neither the record nor the task has changed since.

use std::collections::BTreeMap;

use programgen_generation::{Generation, RECORD_MALFORMED};
use programgen_harbor::{CONFIG_FILE, TaskConfig};
use programgen_model::language::Language;
use programgen_record::nl2repo::{HIDDEN_PATCH, Measured, SOLUTION_PATCH};
use programgen_record::{FILE, FOLDER, Record};
use programgen_sdk::{Entry, FileError, Finding, Kind, Outcome, Report, Subject, Tree, paths, text};

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let generation = Generation::load(subject)?;
    let record = &generation.record;
    let task = subject.task()?;
    check_complete(record, report);
    check_retained(&generation, report)?;
    check_measured_files(record, &task, report);
    check_outside_environment(&generation, &task, report)?;
    if let Some(measured) = &record.nl2repo {
        check_nl2repo(record, measured, &task, report)?;
    }
    report.metric("retained_files", record.files.len());
    report.metric("measured_files", record.measured_files.len());
    Ok(format!("the record is complete, and matches its {}", text::count(record.files.len(), "retained file")))
}

fn check_complete(record: &Record, report: &mut Report) {
    let source = [&record.source.commit, &record.source.tree];
    let measured = match record.kind {
        Kind::Programbench => record.programbench.is_some(),
        _ => record.nl2repo.is_some(),
    };
    let parts = [
        ("inputs", !record.inputs.is_empty()),
        ("source commit or tree hash", source.iter().any(|part| part.is_some())),
        ("effective configuration", record.configuration.is_some()),
        ("implementation fingerprints", !record.implementation.is_empty()),
        ("measurement", measured && !record.files.is_empty()),
    ];
    let absent: Vec<&str> = parts.iter().filter(|(_, present)| !present).map(|(name, _)| *name).collect();
    if !absent.is_empty() {
        report.unverified(format!("{FILE} holds no {}; see `programgen record`", absent.join(", no ")));
    }
    let is_hash = |hash: &str| hash.len() >= 7 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    for hash in source.into_iter().flatten().filter(|hash| !is_hash(hash.trim_start_matches("sha256:"))) {
        report.add(RECORD_MALFORMED.error(format!("the source is given as `{hash}`, which is no hash")).in_file(FILE));
    }
}

fn check_retained(generation: &Generation, report: &mut Report) -> Outcome<()> {
    let record = &generation.record;
    let roles = record.nl2repo.iter().flat_map(|measured| measured.roles.values());
    for path in record.files.keys().chain(roles.filter(|path| !record.files.contains_key(*path))) {
        if paths::normalize(path).is_none_or(|path| paths::below(FOLDER, &path).is_none()) {
            report.add(RECORD_MALFORMED.error(format!("{path} is listed, but is not in {FOLDER}/")).in_file(FILE));
        } else if let Err(stop) = generation.confirm(path) {
            report.stop(stop);
        }
    }
    for entry in
        generation.tree.walk(FOLDER)?.iter().filter(|entry| entry.is_file() && !record.files.contains_key(&entry.path))
    {
        report.add(UNRECORDED_FILE.warning(format!("{FILE} does not list {}", entry.path)).in_file(&entry.path));
    }
    Ok(())
}

fn check_measured_files(record: &Record, task: &Tree, report: &mut Report) {
    for (path, recorded) in &record.measured_files {
        let now = match task.stat(path) {
            Ok(Entry { digest: Some(digest), .. }) if digest.eq_ignore_ascii_case(recorded) => continue,
            Ok(Entry { digest: Some(digest), .. }) => digest,
            Err(FileError::NotFound(_)) => "missing".into(),
            _ => {
                report.unverified(format!("{path} is not a readable file"));
                continue;
            }
        };
        let message = format!("{path} changed after the task was measured: {FILE} has {recorded}, the file is {now}");
        report.add(TASK_CHANGED.error(message).in_file(path));
    }
}

/// `agent-isolation` looks for retained files in the image itself. They aren't checked here, since some, like an empty
/// log, give nothing away.
fn check_outside_environment(generation: &Generation, task: &Tree, report: &mut Report) -> Outcome<()> {
    let own = generation.tree.stat(FILE)?.digest;
    for entry in task.walk("environment")?.iter().filter(|entry| entry.digest.is_some() && entry.digest == own) {
        let message = format!("{} is a copy of {FILE}, in the folder that the agent's image is built from", entry.path);
        report.add(RECORD_IN_ENVIRONMENT.error(message).in_file(&entry.path));
    }
    Ok(())
}

fn check_nl2repo(record: &Record, measured: &Measured, task: &Tree, report: &mut Report) -> Outcome<()> {
    let unbound: Vec<_> =
        [SOLUTION_PATCH, HIDDEN_PATCH].into_iter().filter(|path| !record.measured_files.contains_key(*path)).collect();
    if unbound.is_empty() {
        let files = [task.walk("solution")?, task.walk("tests")?].concat();
        for entry in files.iter().filter(|entry| entry.is_file() && !record.measured_files.contains_key(&entry.path)) {
            let message = format!("{} was added after the task was measured", entry.path);
            report.add(UNRECORDED_FILE.warning(message).in_file(&entry.path));
        }
    } else if !record.files.is_empty() {
        report.unverified(format!("{FILE} holds no digest for {}", unbound.join(" or ")));
    }

    let config = TaskConfig::read(&task.read(CONFIG_FILE).unwrap_or_default()).config;
    let stated: BTreeMap<_, _> =
        config.metadata.iter().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))).collect();
    let mut contradict = |key: &str, recorded: &str, stated: &str| {
        let message = format!("{key}: {FILE} has `{recorded}`, but {CONFIG_FILE} has `{stated}`");
        let line = config.line_of(&format!("metadata.{key}"));
        report.add(Finding { line, ..RECORD_CONTRADICTS_TASK.error(message).in_file(CONFIG_FILE) });
    };
    // TypeScript and JavaScript read the same files, and tasks call either one `node`.
    let family = |name: &str| Language::named(name).and_then(|language| language.ecosystem);
    if let Some(language) = stated
        .get("language")
        .filter(|name| !measured.language.is_empty() && family(name) != family(&measured.language))
    {
        contradict("language", &measured.language, language);
    }
    let is_recorded = |name: &str| {
        measured.packages.is_empty() || measured.packages.iter().any(|known| known.eq_ignore_ascii_case(name))
    };
    if let Some(package) = stated.get("package").filter(|name| !is_recorded(name)) {
        contradict("package", &measured.packages.join(", "), package);
    }

    let imported = record
        .inputs
        .get("instruction")
        .and_then(|digest| digest.as_str())
        .filter(|digest| digest.starts_with("sha256:"));
    let published = task.stat("instruction.md").ok().and_then(|entry| entry.digest);
    if let Some((imported, published)) = imported.zip(published).filter(|(imported, published)| imported != published) {
        let message = format!("the instruction was {imported} when it was imported, and is now {published}");
        report.add(INSTRUCTION_EDITED.note(message).in_file("instruction.md"));
    }
    Ok(())
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A file that the measurement depends on changed after the task was measured.
    ///
    /// The generation record then describes another solution, other tests or another grader.
    ///
    /// ### Example
    /// A test was added to `tests/hidden.patch` after `programgen record` ran.
    ///
    /// ### Fix
    /// Restore the file. If the change is intended, run `programgen record --force`.
    #[rule(id = "task_changed")]
    const TASK_CHANGED: Rule;

    /// The generation record doesn't list a file in `generation/`, `solution/` or `tests/`.
    ///
    /// The file played no part in the measurement, and the record has no digest of it.
    ///
    /// ### Example
    /// `tests/helper.py` was added after `programgen record` ran.
    ///
    /// ### Fix
    /// Remove the file, or run `programgen record --force`.
    #[rule(id = "unrecorded_file")]
    const UNRECORDED_FILE: Rule;

    /// `environment/` contains a copy of the generation record.
    ///
    /// A `COPY` can carry it into the agent's image, where it reveals the source commit and the names of the tests.
    ///
    /// ### Example
    /// `environment/generation.json` is a copy of `generation.json`.
    ///
    /// ### Fix
    /// Delete the copy, and keep the record only at the task's root.
    #[rule(id = "record_in_environment")]
    const RECORD_IN_ENVIRONMENT: Rule;

    /// `task.toml` and the generation record name different languages or packages.
    ///
    /// Checks take the language and the package that the agent is to write from the record, so they may be checking the
    /// wrong thing.
    ///
    /// ### Example
    /// `[metadata]` has `package = "tally"`, and the record has `counter`.
    ///
    /// ### Fix
    /// Correct `[metadata]` in `task.toml`, or import the task again.
    #[rule(id = "record_contradicts_task")]
    const RECORD_CONTRADICTS_TASK: Rule;

    /// The instruction is not the one that was imported.
    ///
    /// This is allowed. No measurement depends on the instruction, and the check `instruction-profile` reads it as it
    /// is now.
    ///
    /// ### Example
    /// A missing signature was added to `instruction.md` after the import.
    ///
    /// ### Fix
    /// Nothing needs to change if the edit is intended.
    #[rule(id = "instruction_edited")]
    const INSTRUCTION_EDITED: Rule;
}
