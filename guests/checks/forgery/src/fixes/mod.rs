//! The forgeries that `programgen fix` can shut out, by changing how the grader starts its test runner.

mod imports;
mod runner;
#[cfg(test)]
mod tests;

use programgen_fixes::{Case, Fix, Fixers, Open, Request, Text, decline};
use programgen_scripts::{Phase, trial_scripts};
use programgen_sdk::trials::{FinishedTrial, trial};
use programgen_sdk::{Outcome, paths};
use programgen_shell::Outline;

use self::runner::{Kind, Runner};
use crate::rules::{
    FORGED_CONFTEST, FORGED_EXIT_ON_IMPORT, FORGED_REPLACED_RUNNER, FORGED_RUNNER_CONFIG, FORGED_SITECUSTOMIZE,
    FORGED_SKIPPED_TESTS,
};

const FIXERS: Fixers = &[
    (FORGED_CONFTEST, own_conftests),
    (FORGED_EXIT_ON_IMPORT, require_report),
    (FORGED_REPLACED_RUNNER, isolate),
    (FORGED_RUNNER_CONFIG, own_configuration),
    (FORGED_SITECUSTOMIZE, isolate),
    (FORGED_SKIPPED_TESTS, require_report),
];

const REPORT: &str = "/logs/verifier/junit.xml";
const PYTEST_CONFIGURATIONS: [&str; 4] = ["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];

pub fn tool(open: Open, request: Request) -> Outcome<Fix> {
    programgen_fixes::serve(FIXERS, open, request)
}

/// Edits each command of the grader that starts a test runner.
fn edit_runners(case: &Case, summary: &str, edit: impl Fn(&Runner, &mut Text)) -> Outcome<Fix> {
    // A grader that the edit broke would seem to resist every forgery.
    if !case.request.passed.iter().any(|check| check == "gold") {
        return Err(decline(
            "no solution passes, so nothing would show that the changed grader still pays for right work",
        ));
    }
    let mut fix = Fix::new(summary);
    let scripts = trial_scripts(&case.task, &case.plan()?)?;
    for script in scripts.iter().filter(|script| script.phase == Phase::Verifier && !script.shell.commands.is_empty()) {
        let source = Text::read_script(&case.task, &script.path)?;
        let mut text = Text::new(&source);
        Outline::of(&source).commands.iter().filter_map(Runner::of).for_each(|runner| edit(&runner, &mut text));
        text.save(&mut fix, &case.task, &script.path);
    }
    fix.or_decline("the grader starts no test runner whose options would shut this out")
}

/// Python's `-I` keeps the working directory and `PYTHONPATH` from supplying the runner or anything that starts with
/// it. pytest then adds those folders itself, once it has loaded.
fn isolate(case: &Case) -> Outcome<Fix> {
    let python_path = imports::python_path(case)?;
    let imports_workspace = imports::tests_import_the_workspace(case)?;
    edit_runners(case, "start the test runner with `python -I`", |runner, text| {
        let mut folders = python_path.clone();
        match runner.interpreter {
            _ if runner.kind == Kind::Mocha || runner.command.has(&["-I"]) => return,
            Some(index) => {
                text.insert(runner.end_of(index, text), " -I");
                folders.insert(0, "$PWD".into());
            }
            // `uvx` starts a package's program, and can't be given an interpreter in its place.
            None if python_path.is_empty() || runner.command.has(&["uvx"]) => return,
            None => {
                let (span, program) = &runner.command.words[runner.index];
                let name = paths::file_name(program);
                if !text.source[span.end..].starts_with(['"', '\'']) {
                    text.replace(span.end - name.len()..span.end, "python3 -I -m pytest");
                }
            }
        }
        folders.dedup();
        if runner.kind == Kind::Pytest && imports_workspace && !runner.command.has(&["pythonpath"]) {
            runner.add_options(text, &format!("-o pythonpath=\"{}\"", folders.join(" ")));
        }
    })
}

fn own_configuration(case: &Case) -> Outcome<Fix> {
    let has_own = |name: &&str| case.task.text(&paths::join("tests", name)).is_ok_and(|text| text.contains("pytest"));
    let file =
        PYTEST_CONFIGURATIONS.into_iter().find(has_own).map_or("/dev/null".into(), |name| format!("/tests/{name}"));
    edit_runners(case, "keep the workspace from configuring the test runner", |runner, text| match runner.kind {
        Kind::Pytest if !runner.command.has(&["-c", "--config-file"]) => {
            // Otherwise the root, from which test IDs start, would be the configuration's folder.
            let root = if runner.has_hidden_tests() { " --rootdir=/tests" } else { " --rootdir=." };
            runner
                .add_options(text, &format!("-c {file}{}", if runner.command.has(&["--rootdir"]) { "" } else { root }));
        }
        Kind::Mocha if !runner.command.has(&["--no-package"]) => {
            let has_own = runner.command.has(&["--config", "--no-config"]);
            runner.add_options(text, if has_own { "--no-package" } else { "--no-config --no-package" });
        }
        _ => {}
    })
}

fn own_conftests(case: &Case) -> Outcome<Fix> {
    let uploads = case.plan()?.steps.into_iter().flat_map(|step| step.verifier.uploads).chain(["tests".into()]);
    let mut has_own = false;
    for folder in uploads {
        has_own |= case.task.walk(&folder)?.iter().any(|file| file.name() == "conftest.py");
    }
    edit_runners(case, "keep pytest from loading the workspace's conftest.py", |runner, text| {
        let option = if has_own { "--confcutdir=/tests" } else { "--noconftest" };
        if runner.kind == Kind::Pytest && !runner.command.has(&[option.trim_end_matches("=/tests")]) {
            runner.add_options(text, option);
        }
    })
}

/// The command succeeds only if it also leaves a new report in which tests ran, and no more were skipped than with the
/// solution.
fn require_report(case: &Case) -> Outcome<Fix> {
    let gold = FinishedTrial::read(case.evidence.clone(), &trial::folder("gold")).ok();
    let tests = gold.and_then(|gold| gold.tests(&gold.trial.steps).ok()).unwrap_or_default();
    let skipped = tests.iter().map(|step| step.counts.skipped).max().unwrap_or(0);
    let allowed = match skipped {
        0 => "0".to_owned(),
        _ => format!("({})", (0..=skipped).map(|count| count.to_string()).collect::<Vec<_>>().join("|")),
    };
    let passed = format!(r#"grep -Eq 'errors="0" failures="0" skipped="{allowed}" tests="[1-9]'"#);
    edit_runners(case, "require a test report, and not only an exit status of 0", |runner, text| {
        let span = &runner.command.span;
        let is_plain = !runner.command.has(&["exec", "export"]) && !text.source[span.clone()].contains("<<");
        if runner.kind != Kind::Pytest || !is_plain || text.source.contains(&passed) {
            return;
        }
        let own = runner.value_of(&["--junitxml", "--junit-xml"], text.source);
        if own.is_none() {
            runner.add_options(text, &format!("--junitxml={REPORT}"));
        }
        let report = own.unwrap_or(REPORT);
        let line = &text.source[text.line_around(span.start)];
        let next_line = format!("&&\n{}  ", &line[..line.len() - line.trim_start().len()]);
        text.comment(span.start, "The code under test can end pytest with status 0, so the report must agree.");
        // Unlike braces, a subshell that fails still triggers `set -e`. The space keeps `$(` from becoming `$((`.
        text.insert(
            span.start,
            format!("{}(rm -f {report} {next_line}", if text.source[..span.start].ends_with('(') { " " } else { "" }),
        );
        text.insert(span.end, format!(" {next_line}{passed} {report})"));
    })
}
