//! `task-health`: what would stop a task from running (errors), and what is unwise (warnings and notes).

mod build;
mod compose;
mod outlook;
mod rules;
mod task;
#[cfg(test)]
mod testing;

use programgen_fixes::{Fix, Open, Request};
use programgen_layout::{HarborTask, entries, is_nl2repobench};
use programgen_model::task::Form;
use programgen_network::{Networks, Summary};
use programgen_sdk::{Kind, Outcome, Report, Severity, Stop, Subject, text};

use crate::task::Task;

/// Parsed scripts are many small allocations, at which the default allocator is slow.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

fn task_health(subject: &Subject, report: &mut Report) -> Outcome {
    let tree = subject.task()?;
    if subject.kind == Kind::Nl2repo && is_nl2repobench(&tree) {
        return Err(Stop::unverified(
            "an NL2RepoBench folder holds no tests, solution or environment; make a task from it with `programgen import nl2repo`",
        ));
    }
    let is_official =
        subject.kind == Kind::Programbench && Form::of(|path| tree.stat_link(path).is_ok()) == Form::Official;
    if is_official && tree.is_file(Form::Official.catalog_path()) {
        let count = entries(&tree, report)?;
        report.metric("entries", count);
        report.metric(Summary::METRIC, Summary::UNSTATED);
        return Ok("an official ProgramBench folder has no scripts or images, so only its links, names and file types were checked".into());
    }
    let loaded = HarborTask::load(&tree)?;
    if !loaded.reading.errors.is_empty() {
        return Err(Stop::unverified("Harbor refuses task.toml; see `layout`"));
    }
    let task = Task::load(tree, loaded, report)?;
    for rule in rules::ALL {
        rule(&task, report);
    }
    outlook::add(subject, &task, report);
    // Steps and services share files, and the gravest findings go first.
    let mut findings = std::mem::take(&mut report.findings);
    findings.sort_by(|a, b| (a.severity, &a.path, a.line, &a.message).cmp(&(b.severity, &b.path, b.line, &b.message)));
    findings.dedup();
    let warnings = findings.iter().filter(|finding| finding.severity == Severity::Warning).count();
    report.findings = findings;
    report.metric("scripts", task.scripts.len());
    report.metric("dockerfiles", task.builds.len());
    report.metric("compose_files", task.projects.len());
    report.metric(Summary::METRIC, Networks::of(&task.tree, task.config(), &task.plan).summary());
    Ok(match warnings {
        0 => "nothing was found that stops the task from running".into(),
        _ => format!("nothing was found that stops the task from running; {}", text::count(warnings, "warning")),
    })
}

fn fix(open: Open, request: Request) -> Outcome<Fix> {
    programgen_fixes::serve(rules::FIXERS, open, request)
}

programgen_tools::export_tools! { "fix" => fix }
programgen_sdk::export_checks! {
    "task-health" => task_health { rules: [rules::RULES, programgen_layout::ENTRY_RULES] },
}

#[cfg(test)]
mod tests {
    use programgen_sdk::Status;
    use programgen_sdk::testing::MemoryTree;

    use super::*;
    use crate::testing::sound;

    fn run(kind: Kind, task: MemoryTree) -> Report {
        Report::of(task_health, &Subject::new(kind, task))
    }

    #[test]
    fn a_sound_task_has_no_finding() {
        let report = run(Kind::Harbor, sound());
        assert_eq!((report.status(), report.findings), (Status::Passed, vec![]));
    }

    #[test]
    fn what_cannot_be_examined_is_unverified() {
        assert_eq!(run(Kind::Harbor, sound().file("task.toml", "[")).status(), Status::Unverified);
        assert_eq!(run(Kind::Harbor, sound().without("task.toml")).status(), Status::Unverified);
        let long = sound()
            .file("tests/test.sh", format!("#!/bin/sh\ntrue {}", " ".repeat(programgen_scripts::MAX_SCRIPT_BYTES)));
        assert_eq!(run(Kind::Harbor, long).status(), Status::Unverified);
        assert!(run(Kind::Nl2repo, MemoryTree::new().file("start.md", "x")).gaps[0].contains("import nl2repo"));
    }

    #[test]
    fn an_official_programbench_folder_has_its_entries_checked() {
        let folder = MemoryTree::new().file("task.yaml", "").file("tests.json", "{}");
        assert_eq!(run(Kind::Programbench, folder.clone()).status(), Status::Passed);
        assert_eq!(run(Kind::Programbench, folder.link("x", "/etc")).rules(), ["link_leaves_task"]);
    }
}
