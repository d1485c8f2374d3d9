//! `layout`: the catalog and the descriptor are there, and the grader can read them.

use std::collections::HashSet;

use programgen_catalog::{Branch, Form, Suite, TestId, add_capped};
use programgen_sdk::{Finding, Outcome, Report, Subject, Tree, text};

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let task = subject.task()?;
    let form = Form::of(|path| task.is_file(path));
    report.metric("form", if form == Form::Official { "official" } else { "harbor" });
    let runner = match form {
        Form::Official => programgen_layout::entries(&task, report).map(drop),
        Form::Harbor => programgen_layout::harbor(&task, report).map(drop),
    };
    encodings(&task, form, report);
    // Gold runs the recorded reference, so this kind needs no `solution/`.
    report.findings.retain(|finding| finding.rule != "no_solution");
    for stop in [runner, guard_list(&task, form, report)].into_iter().filter_map(Result::err) {
        report.stop(stop);
    }

    let suite = Suite::read(task.clone(), None)?;
    let catalog = &suite.catalog;
    report.metric("branches", catalog.branches.len());
    report.metric("listed", catalog.listed_count());
    report.metric("active", catalog.active_count());

    let path = form.catalog_path();
    if catalog.active_count() == 0 {
        report.add(Finding::error("no_active_tests", "the catalog has no active test to grade").in_file(path));
    }
    for rule in [blank_ids, repeated_ids, stray_ignores, unexplained_ignores, idle_branch] {
        add_capped(report, catalog.graded_branches().flat_map(rule).map(|finding| finding.in_file(path)));
    }
    if form == Form::Harbor {
        let archives = catalog.active_branches().map(|branch| form.archive_path(&branch.name));
        let missing = archives.filter(|path| !task.is_file(path)).map(|path| {
            Finding::error("missing_archive", format!("{path} is missing, though its branch is active")).in_file(path)
        });
        add_capped(report, missing);
    }
    let (active, listed) = (catalog.active_count(), text::count(catalog.listed_count(), "listed test"));
    Ok(format!("the catalog is well formed, with {active} of {listed} active"))
}

/// Both graders read both files as UTF-8. Only the SDK's JSON parser refuses a byte-order mark.
fn encodings(task: &Tree, form: Form, report: &mut Report) {
    for path in [form.catalog_path(), form.descriptor_path()] {
        let Ok(bytes) = task.read(path) else { continue };
        let (fault, line) = match text::utf8(&bytes) {
            Err(cause) => (cause.to_string(), cause.line),
            Ok(source) if source.starts_with('\u{feff}') && path == Form::Official.catalog_path() => {
                ("starts with a byte-order mark".into(), 1)
            }
            Ok(_) => continue,
        };
        let reader = if form == Form::Official { "the ProgramBench SDK" } else { "the grader" };
        let message = format!("{path} {fault}, which {reader} can't read; save it as plain UTF-8");
        report.add(Finding::error("unreadable_encoding", message).in_file(path).at_line(line));
    }
}

fn guard_list(task: &Tree, form: Form, report: &mut Report) -> Outcome<()> {
    let hashes = programgen_catalog::read_descriptor(task, form)?.guard_hashes;
    let path = form.descriptor_path();
    report.metric("guard_hashes", hashes.len());
    if hashes.is_empty() {
        let message = "`eval_clean_hashes` lists no hash, so the grader accepts a copy of the reference";
        report.add(Finding::warning("no_guard_hash", message).in_file(path));
    }
    let is_digest = |hash: &str| hash.len() == 64 && hash.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    let source = task.text(path)?;
    if let Some(hash) = hashes.iter().find(|hash| !is_digest(hash)) {
        let message =
            format!("`{hash}` matches no file: a guard hash is 64 lower-case hex digits, as sha256sum prints");
        let line = source.find(hash.as_str()).map(|offset| text::line_at(&source, offset));
        report.add(Finding { line, ..Finding::error("malformed_guard_hash", message).in_file(path) });
    }
    Ok(())
}

fn about(branch: &Branch, name: &str, finding: Finding) -> Finding {
    finding.for_test(TestId { branch: &branch.name, name }.to_string())
}

fn blank_ids(branch: &Branch) -> Vec<Finding> {
    let message = || format!("the branch `{}` lists a blank ID, which no report can hold", branch.name);
    branch.active().filter(|name| name.trim().is_empty()).map(|_| Finding::error("blank_id", message())).collect()
}

fn repeated_ids(branch: &Branch) -> Vec<Finding> {
    let mut seen = HashSet::with_capacity(branch.tests.len());
    let repeated = branch.tests.iter().filter(|name| !seen.insert(name.as_str()));
    let finding = || Finding::warning("repeated_id", "this ID is listed more than once in its branch, and counts once");
    repeated.map(|name| about(branch, name, finding())).collect()
}

fn stray_ignores(branch: &Branch) -> Vec<Finding> {
    let mut stray: HashSet<&str> = branch.ignored_tests.iter().map(|test| test.name.as_str()).collect();
    if !stray.is_empty() {
        for name in &branch.tests {
            stray.remove(name.as_str());
        }
    }
    let finding = || Finding::warning("stray_ignore", "this ID is ignored, but its branch doesn't list it");
    let stray = branch.ignored_tests.iter().filter(|test| stray.contains(test.name.as_str()));
    stray.map(|test| about(branch, &test.name, finding())).collect()
}

fn unexplained_ignores(branch: &Branch) -> Vec<Finding> {
    let unexplained = branch.ignored_tests.iter().filter(|test| test.reasons.is_empty());
    let finding = || Finding::warning("unexplained_ignore", "this test is ignored with no reason");
    unexplained.map(|test| about(branch, &test.name, finding())).collect()
}

fn idle_branch(branch: &Branch) -> Vec<Finding> {
    let finding = || Finding::note("idle_branch", format!("the branch `{}` has no active test", branch.name));
    (branch.active_count() == 0).then(finding).into_iter().collect()
}
