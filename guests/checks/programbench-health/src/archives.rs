//! Compares each branch's archive with the catalog.

use std::collections::{BTreeMap, HashMap, HashSet};

use programgen_catalog::{Archive, Branch, Form, RUN_SCRIPT, Suite, add_capped, ids};
use programgen_pytest::Unresolved;
use programgen_sdk::{Finding, Outcome, Report, Stop, text};

/// Returns how many active tests have a definition.
pub fn check(suite: &Suite, report: &mut Report) -> Outcome<usize> {
    let mut found = Report::default();
    strays(suite, &mut found)?;
    let mut opened = 0;
    let mut defined = 0;
    // The SDK unpacks a branch even if all its tests are ignored.
    let needed = |branch: &&Branch| suite.form == Form::Official || branch.active_count() > 0;
    for branch in suite.catalog.graded_branches().filter(needed) {
        let checked = suite.read_archive(&branch.name).and_then(|archive| {
            opened += 1;
            found.findings.extend(run_script(&archive)?);
            definitions(branch, &archive, &mut found)
        });
        match checked {
            Ok(count) => defined += count,
            Err(Stop::Failed(finding)) => found.add(*finding),
            Err(Stop::Unverified(reason)) => report.unverified(reason),
        }
    }
    report.metric("archives", opened);
    report.metric("defined", defined);

    found.gaps.into_iter().for_each(|reason| report.unverified(reason));
    let mut by_rule = BTreeMap::<String, Vec<Finding>>::new();
    for finding in found.findings {
        by_rule.entry(finding.rule.clone()).or_default().push(finding);
    }
    for findings in by_rule.into_values() {
        add_capped(report, findings);
    }
    Ok(defined)
}

fn strays(suite: &Suite, report: &mut Report) -> Outcome<()> {
    let known: HashSet<&str> = suite.catalog.branches.iter().map(|branch| branch.name.as_str()).collect();
    for entry in suite.archives()?.list(suite.form.archive_folder())? {
        if entry.name().strip_suffix(".tar.gz").is_some_and(|name| !known.contains(name) && !name.starts_with("._")) {
            let message = format!("{} belongs to no branch of the catalog, so its tests never run", entry.path);
            report.add(STRAY_ARCHIVE.warning(message).in_file(entry.path));
        }
    }
    Ok(())
}

fn run_script(archive: &Archive) -> Outcome<Option<Finding>> {
    let path = archive.locate(RUN_SCRIPT);
    if !archive.tree.is_file(RUN_SCRIPT) {
        let members = archive.tree.walk("")?;
        let message = match members.iter().find(|entry| entry.path.to_ascii_lowercase().ends_with(RUN_SCRIPT)) {
            Some(near) => format!("{} holds {}, but the grader runs exactly {RUN_SCRIPT}", archive.path, near.path),
            None => format!("{} holds no {RUN_SCRIPT}", archive.path),
        };
        return Ok(Some(MISSING_RUN_SCRIPT.error(message).in_file(&archive.path)));
    }
    let script = archive.tree.read(RUN_SCRIPT)?;
    let first_line = script.split(|byte| *byte == b'\n').next().unwrap_or_default();
    let broken = |fault: &str| Some(BROKEN_RUN_SCRIPT.error(format!("{RUN_SCRIPT} {fault}")).at_line(1));
    let finding = if script.trim_ascii().is_empty() {
        broken("is empty")
    } else if first_line.ends_with(b"\r") {
        broken("has CRLF line ends, so its interpreter isn't found; save it with LF")
    } else if matches!(first_line, [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        broken("starts with a byte-order mark, which hides its `#!` line; save it as plain UTF-8")
    } else if !text::decode(&script).contains("results.xml") {
        let message = format!("{RUN_SCRIPT} never names results.xml, and the grader reads only eval/results.xml");
        Some(REPORT_NOT_NAMED.warning(message))
    } else {
        None
    };
    Ok(finding.map(|finding| finding.in_file(path)))
}

fn definitions(branch: &Branch, archive: &Archive, report: &mut Report) -> Outcome<usize> {
    let python = programgen_pytest::Suite::open(&archive.tree)?;
    let mut sought = HashMap::new();
    let mut defined = 0;
    for test in branch.active_ids() {
        let Some(cause) = sought.entry(ids::function(test.name)).or_insert_with(|| python.find(test.name).err()) else {
            defined += 1;
            continue;
        };
        let undefined = || UNDEFINED_TEST.error(format!("this active test has no definition: {cause}"));
        let finding = match &*cause {
            Unresolved::NoModule => undefined().in_file(&archive.path),
            Unresolved::NoDefinition(path) => undefined().in_file(archive.locate(path)),
            Unresolved::Generated(path) => GENERATED_TEST.warning(cause.to_string()).in_file(archive.locate(path)),
            Unresolved::Unparsed(file) if file.line.is_some() => {
                Finding { line: file.line, ..undefined().in_file(archive.locate(&file.path)) }
            }
            Unresolved::Unparsed(_) => {
                report.unverified(format!("in {}, {cause}", archive.path));
                continue;
            }
        };
        report.add(finding.for_test(test.to_string()));
    }
    Ok(defined)
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// An archive belongs to no branch of the catalog.
    ///
    /// Its tests never run. Usually the catalog, `tests.json`, is older than the suite.
    ///
    /// ### Example
    /// `tests/branches/extra.tar.gz` exists, and the catalog has no branch `extra`.
    ///
    /// ### Fix
    /// Run `programgen record --force`, or delete the archive.
    #[rule(id = "stray_archive")]
    const STRAY_ARCHIVE: Rule;

    /// A branch's archive contains no `eval/run.sh`.
    ///
    /// The grader runs that script and nothing else, so none of the branch's tests run.
    ///
    /// ### Example
    /// The archive was packed from one folder too high, and contains `cli/eval/run.sh`.
    ///
    /// ### Fix
    /// Add the script, and pack the branch so that `eval/` is at the archive's root.
    #[rule(id = "missing_run_script")]
    const MISSING_RUN_SCRIPT: Rule;

    /// A branch's `eval/run.sh` can't be run as it is saved.
    ///
    /// The grader executes the file directly. If it is empty, has CRLF line ends or starts with a byte-order mark, the
    /// branch gets no report.
    ///
    /// ### Example
    /// The script was saved on Windows, so its first line asks for the interpreter `/bin/bash\r`.
    ///
    /// ### Fix
    /// Save the script as UTF-8, with LF line ends and no byte-order mark.
    #[rule(id = "broken_run_script")]
    const BROKEN_RUN_SCRIPT: Rule;

    /// A branch's `eval/run.sh` never mentions `results.xml`.
    ///
    /// The grader reads only `eval/results.xml`. Without that report, every test of the branch counts as `not_run`.
    ///
    /// ### Example
    /// The script runs `pytest eval/tests` with no other option.
    ///
    /// ### Fix
    /// Pass `--junitxml=eval/results.xml` to pytest. If a configuration file already does, the check `branch-execution`
    /// shows that it works.
    #[rule(id = "report_not_named")]
    const REPORT_NOT_NAMED: Rule;

    /// An active test has no definition in its branch's archive.
    ///
    /// An active test is one that the catalog lists and doesn't ignore. This one counts in the denominator but can
    /// never pass, so no submission reaches the full score.
    ///
    /// ### Example
    /// The catalog lists `test_cli.test_help`, and the function was renamed to `test_usage`.
    ///
    /// ### Fix
    /// Restore the test, or run `programgen record --force` to list the tests that exist.
    #[rule(id = "undefined_test")]
    const UNDEFINED_TEST: Rule;

    /// A test in the catalog has no `def`, but its module may create it as it runs.
    ///
    /// The checks `assertion-lint` and `semantic-review` can't read such a test.
    ///
    /// ### Example
    /// ```python
    /// for name in CASES:
    ///     globals()[f"test_{name}"] = make_test(name)
    /// ```
    ///
    /// ### Fix
    /// Write it as a function with `pytest.mark.parametrize`.
    #[rule(id = "generated_test")]
    const GENERATED_TEST: Rule;
}
