//! `layout`: the catalog and the descriptor are there, and the grader can read them.

use std::collections::HashSet;

use programgen_catalog::{Branch, Form, MISSING_ARCHIVE, REPEATED_ID, Suite, TestId, add_capped};
use programgen_layout::NO_SOLUTION;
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
    report.findings.retain(|finding| finding.rule != NO_SOLUTION.id());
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
        report.add(NO_ACTIVE_TESTS.error("the catalog has no active test to grade").in_file(path));
    }
    for rule in [blank_ids, repeated_ids, stray_ignores, unexplained_ignores, idle_branch] {
        add_capped(report, catalog.graded_branches().flat_map(rule).map(|finding| finding.in_file(path)));
    }
    if form == Form::Harbor {
        let archives = catalog.active_branches().map(|branch| form.archive_path(&branch.name));
        let missing = archives
            .filter(|path| !task.is_file(path))
            .map(|path| MISSING_ARCHIVE.error(format!("{path} is missing, though its branch is active")).in_file(path));
        add_capped(report, missing);
    }
    let active = catalog.active_count();
    let listed = text::count(catalog.listed_count(), "listed test");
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
        report.add(UNREADABLE_ENCODING.error(message).in_file(path).at_line(line));
    }
}

fn guard_list(task: &Tree, form: Form, report: &mut Report) -> Outcome<()> {
    let hashes = programgen_catalog::read_descriptor(task, form)?.guard_hashes;
    let path = form.descriptor_path();
    report.metric("guard_hashes", hashes.len());
    if hashes.is_empty() {
        let message = "`eval_clean_hashes` lists no hash, so the grader accepts a copy of the reference";
        report.add(NO_GUARD_HASH.warning(message).in_file(path));
    }
    let is_digest = |hash: &str| hash.len() == 64 && hash.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    let source = task.text(path)?;
    if let Some(hash) = hashes.iter().find(|hash| !is_digest(hash)) {
        let message =
            format!("`{hash}` matches no file: a guard hash is 64 lower-case hex digits, as sha256sum prints");
        let line = source.find(hash.as_str()).map(|offset| text::line_at(&source, offset));
        report.add(Finding { line, ..MALFORMED_GUARD_HASH.error(message).in_file(path) });
    }
    Ok(())
}

fn about(branch: &Branch, name: &str, finding: Finding) -> Finding {
    finding.for_test(TestId { branch: &branch.name, name }.to_string())
}

fn blank_ids(branch: &Branch) -> Vec<Finding> {
    let message = || format!("the branch `{}` lists a blank ID, which no report can hold", branch.name);
    branch.active().filter(|name| name.trim().is_empty()).map(|_| BLANK_ID.error(message())).collect()
}

fn repeated_ids(branch: &Branch) -> Vec<Finding> {
    let mut seen = HashSet::with_capacity(branch.tests.len());
    let repeated = branch.tests.iter().filter(|name| !seen.insert(name.as_str()));
    let finding = || REPEATED_ID.warning("this ID is listed more than once in its branch, and counts once");
    repeated.map(|name| about(branch, name, finding())).collect()
}

fn stray_ignores(branch: &Branch) -> Vec<Finding> {
    let mut stray: HashSet<&str> = branch.ignored_tests.iter().map(|test| test.name.as_str()).collect();
    if !stray.is_empty() {
        for name in &branch.tests {
            stray.remove(name.as_str());
        }
    }
    let finding = || STRAY_IGNORE.warning("this ID is ignored, but its branch doesn't list it");
    let stray = branch.ignored_tests.iter().filter(|test| stray.contains(test.name.as_str()));
    stray.map(|test| about(branch, &test.name, finding())).collect()
}

fn unexplained_ignores(branch: &Branch) -> Vec<Finding> {
    let unexplained = branch.ignored_tests.iter().filter(|test| test.reasons.is_empty());
    let finding = || UNEXPLAINED_IGNORE.warning("this test is ignored with no reason");
    unexplained.map(|test| about(branch, &test.name, finding())).collect()
}

fn idle_branch(branch: &Branch) -> Vec<Finding> {
    let finding = || IDLE_BRANCH.note(format!("the branch `{}` has no active test", branch.name));
    (branch.active_count() == 0).then(finding).into_iter().collect()
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The grader can't decode `tests.json` or `task.yaml`.
    ///
    /// The task can't be graded. The ProgramBench SDK loads every task before it grades one, so there this file stops
    /// them all.
    ///
    /// ### Example
    /// `tests.json` was saved as UTF-16.
    ///
    /// ### Fix
    /// Save the file as UTF-8 with no byte-order mark.
    #[rule(id = "unreadable_encoding")]
    const UNREADABLE_ENCODING: Rule;

    /// `task.yaml` lists no hash under `eval_clean_hashes`.
    ///
    /// The grader deletes each submitted file whose hash is in that list. With none, a submission may contain the
    /// reference program itself. The layout is still valid, but the checks `sdk-health` and `hash-guard` fail.
    ///
    /// ### Example
    /// ```yaml
    /// eval_clean_hashes: []
    /// ```
    ///
    /// ### Fix
    /// Add the reference's SHA-256 to the list.
    #[rule(id = "no_guard_hash")]
    const NO_GUARD_HASH: Rule;

    /// A hash under `eval_clean_hashes` is not 64 lower-case hexadecimal digits.
    ///
    /// The grader compares it as text with the output of `sha256sum`, so it never matches, and a submitted copy of the
    /// reference is not deleted.
    ///
    /// ### Example
    /// The entry starts with `sha256:`, or is in upper case.
    ///
    /// ### Fix
    /// Write the bare digest in lower case, as `sha256sum` prints it.
    #[rule(id = "malformed_guard_hash")]
    const MALFORMED_GUARD_HASH: Rule;

    /// The catalog has no active test.
    ///
    /// An active test is one that `tests.json` lists and doesn't ignore. With none, nothing can be graded.
    ///
    /// ### Example
    /// Every test is in the `ignored_tests` of its branch.
    ///
    /// ### Fix
    /// Read the reasons in `tests.json` to see why tests were ignored. Remove the cause, and run
    /// `programgen record --force`.
    #[rule(id = "no_active_tests")]
    const NO_ACTIVE_TESTS: Rule;

    /// The catalog lists a blank test ID.
    ///
    /// It counts in the denominator, but no report can contain it, so no submission reaches the full score.
    ///
    /// ### Example
    /// ```json
    /// {"tests": ["test_cli.test_help", ""]}
    /// ```
    ///
    /// ### Fix
    /// Remove the entry from `tests.json`.
    #[rule(id = "blank_id")]
    const BLANK_ID: Rule;

    /// The catalog ignores an ID that is not among its branch's tests.
    ///
    /// If the ID is misspelt, the test that was meant still counts in the score.
    ///
    /// ### Example
    /// `ignored_tests` names `test_cli.test_hlep`, and `tests` has `test_cli.test_help`.
    ///
    /// ### Fix
    /// Correct the name, or remove the entry.
    #[rule(id = "stray_ignore")]
    const STRAY_IGNORE: Rule;

    /// The catalog ignores a test and gives no reason.
    ///
    /// Nobody can tell whether the test should count again.
    ///
    /// ### Example
    /// ```json
    /// {"ignored_tests": [{"name": "test_cli.test_help"}]}
    /// ```
    ///
    /// ### Fix
    /// Add a reason such as `gold_fail`, `gold_flaky` or `dummy_pass`: for example,
    /// `"reasons": [{"id": "gold_flaky"}]`.
    #[rule(id = "unexplained_ignore")]
    const UNEXPLAINED_IGNORE: Rule;

    /// A branch of the catalog has no active test.
    ///
    /// It adds nothing to the score, but the ProgramBench SDK still runs it.
    ///
    /// ### Example
    /// Every test of the branch is in its `ignored_tests`.
    ///
    /// ### Fix
    /// Mark the branch `ignored` to save that time.
    #[rule(id = "idle_branch")]
    const IDLE_BRANCH: Rule;
}
