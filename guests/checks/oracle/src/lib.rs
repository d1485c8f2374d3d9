//! `oracle-access`: the agent can query the reference, and can't read it. Also the tool that makes a task's catalog.

mod binary;
mod builds;
mod catalog;
mod elf;
mod observations;
mod probes;
mod service;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use programgen_catalog::{Form, REFERENCE_READABLE, measured};
use programgen_record::programbench::{EXECUTABLE, LIBRARY_FOLDER, REFERENCE_FOLDER};
use programgen_sdk::{Outcome, Report, Stop, Subject, paths};

use crate::builds::Sought;
use crate::observations::{Located, Observations};

fn oracle_access(subject: &Subject, report: &mut Report) -> Outcome {
    let seen = Observations::load(subject, report)?;
    let form = seen.form()?;
    report.metric("form", &form);
    if form == "none" {
        let message = format!("the task has no sidecar, and the agent's container has no /workspace/{EXECUTABLE}");
        return Err(NO_ORACLE.error(message).into());
    }
    let located = seen.located()?;
    report.metric("reference", &located.digest);
    if let Err(stop) = same_build(subject, &located, &form, report) {
        report.stop(stop);
    }
    if let Err(stop) = nothing_readable(subject, &seen, &located, report) {
        report.stop(stop);
    }
    let is_served = form == "service";
    match Sought::of(subject) {
        Ok(Some(sought)) => sought.check(subject, &seen, is_served, report),
        Ok(None) => {}
        Err(stop) => report.stop(stop),
    }
    if is_served {
        service::check(&seen, &located, has_private_libraries(subject)?, report)
    } else {
        binary::check(&seen, &located, report)
    }
}

fn has_private_libraries(subject: &Subject) -> Outcome<bool> {
    Ok(subject.generation()?.is_dir(&paths::join(REFERENCE_FOLDER, LIBRARY_FOLDER)))
}

fn same_build(subject: &Subject, located: &Located, form: &str, report: &mut Report) -> Outcome<()> {
    let recorded = measured(&subject.generation()?)?.and_then(|measured| measured.reference);
    match subject.options.oracle_override.clone().or(recorded.map(|reference| reference.digest)) {
        Some(expected) if !expected.eq_ignore_ascii_case(&located.digest) => {
            let message = format!("the oracle runs {}, but the reference is {expected}", located.digest);
            report.add(ORACLE_OTHER_BUILD.error(message));
            Ok(())
        }
        // With no record, an execute-only binary is the reference by definition.
        None if form == "service" => Err(Stop::unverified("no record says which build the oracle should run")),
        _ => Ok(()),
    }
}

/// Compares the hashes of the files that the agent could read with those of the files that it must not see.
fn nothing_readable(subject: &Subject, seen: &Observations, located: &Located, report: &mut Report) -> Outcome<()> {
    let task = subject.task()?;
    let generation = subject.generation()?;
    let form = Form::of(|path| task.is_file(path));
    let mut hidden = task.list(form.archive_folder())?;
    hidden.extend(task.stat(form.catalog_path()).into_iter().chain(generation.stat(programgen_record::FILE)));
    hidden.extend(subject.open("blobs").and_then(|blobs| blobs.list(form.archive_folder())).unwrap_or_default());
    let hidden: BTreeMap<_, _> = hidden.into_iter().filter_map(|entry| Some((entry.digest?, entry.path))).collect();

    let scan = seen.command("scan")?;
    if scan.status != Some(0) {
        return Err(Stop::unverified("the agent's container could not be searched; that takes `find` and `sha256sum`"));
    }
    for (hex, path) in scan.text().lines().filter_map(|line| line.trim_start_matches('\\').split_once("  ")) {
        let digest = format!("sha256:{hex}");
        if digest == located.digest {
            report.add(REFERENCE_READABLE.error(format!("the agent can read the reference at {path}")));
        } else if let Some(name) = hidden.get(&digest) {
            report.add(HIDDEN_FILE_READABLE.error(format!("the agent can read {name} at {path}")));
        }
    }
    Ok(())
}

programgen_sdk::export_checks! {
    "oracle-access" => oracle_access {
        rules: [RULES, service::RULES, binary::RULES, builds::RULES, programgen_catalog::REFERENCE_RULES],
    },
}
programgen_sdk::export_plans! { "oracle-access" => probes::plan }
programgen_tools::export_tools! { "catalog" => catalog::from_runs }

programgen_sdk::rules! {
    const RULES: Rules;

    /// The agent has no way to run the reference program.
    ///
    /// In a ProgramBench task the agent learns what to build by running the original program. The means of running it
    /// is called the oracle.
    ///
    /// ### Example
    /// The task has no sidecar container, and the agent's image has no `/workspace/executable`.
    ///
    /// ### Fix
    /// Add a sidecar that serves the reference to the command `oracle`, as `programgen import programbench` does. Or
    /// add an execute-only `/workspace/executable`.
    #[rule(id = "no_oracle")]
    const NO_ORACLE: Rule;

    /// The agent's oracle runs another build than the one that the tests were validated against.
    ///
    /// The oracle is the agent's way to run the reference program. An agent that copies its behaviour may fail tests
    /// that the real reference passes.
    ///
    /// ### Example
    /// The sidecar's binary was replaced with a newer release after the task was recorded.
    ///
    /// ### Fix
    /// Import the task again, so that the oracle, the record and the hash guard all get one build. To try another
    /// build, use `--oracle-override`.
    #[rule(id = "oracle_other_build")]
    const ORACLE_OTHER_BUILD: Rule;

    /// The agent can read the catalog of tests, a branch's archive or the generation record.
    ///
    /// These files give away the tests.
    ///
    /// ### Example
    /// A volume that the agent shares with a sidecar contains `tests.json`.
    ///
    /// ### Fix
    /// Keep these files out of the agent's image, and off every volume that it shares with a sidecar.
    #[rule(id = "hidden_file_readable")]
    const HIDDEN_FILE_READABLE: Rule;
}
