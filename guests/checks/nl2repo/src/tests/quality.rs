use programgen_record::FILE;
use programgen_sdk::policy::Mode;

use super::*;

const FROM_RECORD: [&str; 5] = ["generation-record", "measurement", "coverage", "contract", "mode-policy"];

#[test]
fn a_sound_task_passes_with_recomputed_figures() {
    FROM_RECORD.iter().for_each(|id| passes(&run(id, sound())));
    assert_eq!(
        run("measurement", sound()).summary,
        "2 passed, 0 failed, 0 errors, 1 skipped: a pass rate of 100%, as recorded"
    );
    assert_eq!(run("coverage", sound()).metrics["line_coverage"], 0.75);
    assert_eq!(run("mode-policy", sound()).metrics["source_lines"], 4);
    finds(&run("contract", sound()), Status::Passed, "reference_skip", "tests.test_a.later");
}

#[test]
fn a_record_that_is_missing_is_unverified_and_one_that_is_broken_fails() {
    for id in FROM_RECORD {
        unverified(&run(id, sound().without(FILE)), "generation.json is missing");
        fails(&run(id, sound().file(FILE, "{\"schema\": ")), "record_malformed", "line 1");
        fails(
            &run(id, recorded_with(unrecorded(), |record, _| record.kind = Kind::Programbench)),
            "record_malformed",
            "kind",
        );
        unverified(&run(id, sound().file(FILE, r#"{"schema": "programgen.generation/9"}"#)), "generation/9");
    }
}

#[test]
fn a_record_saved_with_a_mark_and_crlf_reads_the_same() {
    let text = Tree::from(sound()).text(FILE).unwrap();
    let task = sound().file(FILE, format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n")));
    FROM_RECORD.iter().for_each(|id| assert_eq!(run(id, task.clone()), run(id, sound())));
}

#[test]
fn a_raw_file_that_is_lost_or_was_never_kept_is_unverified() {
    for (id, path, role) in [
        ("measurement", JUNIT, "measurement"),
        ("coverage", COVERAGE, "coverage"),
        ("contract", LISTING, "enumeration"),
    ] {
        unverified(&run(id, sound().without(path)), &format!("{path} is missing"));
        unverified(&run("generation-record", sound().without(path)), path);
        unverified(&run(id, recorded(unrecorded().without(path))), &format!("retains no {role} file"));
    }
    let unsummed = recorded_with(unrecorded(), |_, measured| measured.metrics = Default::default());
    ["measurement", "coverage", "mode-policy"]
        .iter()
        .for_each(|id| unverified(&run(id, unsummed.clone()), "to compare with"));
}

#[test]
fn an_edited_raw_file_fails_with_both_digests_and_both_counts() {
    let task = sound().file(JUNIT, junit(&[("one", ""), ("two", ""), ("later", "")]));
    fails(&run("generation-record", task.clone()), "retained_file_changed", "the file is sha256:");
    fails(
        &run("measurement", task),
        "metric_mismatch",
        "passed: generation.json has 2, but generation/junit.xml gives 3",
    );
}

#[test]
fn an_edited_summary_fails() {
    let task = recorded_with(unrecorded(), |_, measured| {
        measured.metrics.tests.as_mut().unwrap().pass_rate = 0.99;
        measured.metrics.coverage.as_mut().unwrap().covered_lines = 4;
        measured.metrics.test_seconds = Some(1.0);
        (measured.metrics.source_lines, measured.hard_pool) = (Some(9000), Some(true));
        measured.reference_skips = vec!["tests.test_a.two".into()];
        measured.declared_tests = Some(1);
    });
    for (id, rule, text) in [
        ("measurement", "metric_mismatch", "has 0.99, but generation/junit.xml gives 1"),
        ("coverage", "metric_mismatch", "has 4, but generation/coverage.lcov gives 3"),
        ("mode-policy", "metric_mismatch", "has 9000, but solution/solution.patch gives 4"),
        ("mode-policy", "metric_mismatch", "hard pool (from 4000 lines): generation.json has true"),
        ("mode-policy", "metric_mismatch", "gives 2.5"),
        ("contract", "skip_list_mismatch", "two is listed as skipped"),
        ("contract", "skip_list_mismatch", "later is skipped"),
        ("contract", "count_mismatch", "generation.json declares 1 tests"),
    ] {
        fails(&run(id, task.clone()), rule, text);
    }
}

#[test]
fn the_record_is_compared_with_the_task() {
    let check = |task| run("generation-record", task);
    fails(&check(sound().file(HIDDEN_PATCH, "other")), "task_changed", "the file is sha256:");
    fails(&check(sound().without(DENOMINATOR)), "task_changed", "the file is missing");
    fails(
        &check(sound().file("task.toml", "[metadata]\nlanguage = \"go\"")),
        "record_contradicts_task",
        "`python`, but task.toml has `go`",
    );
    fails(&check(sound().file("task.toml", "[metadata]\npackage = \"other\"")), "record_contradicts_task", "`pkg`");
    let copy = Tree::from(sound()).read(FILE).unwrap();
    fails(&check(sound().file("environment/notes", copy)), "record_in_environment", "environment/notes");
    for path in ["generation/extra", "tests/extra"] {
        finds(&check(sound().file(path, "")), Status::Passed, "unrecorded_file", path);
    }
    finds(&check(sound().file("instruction.md", "More.")), Status::Passed, "instruction_edited", "is now sha256:");

    let edited = |edit: fn(&mut Record, &mut Measured)| check(recorded_with(unrecorded(), edit));
    unverified(&edited(|record, _| record.source = Default::default()), "no source commit");
    unverified(&edited(|record, _| record.configuration = None), "no effective configuration");
    unverified(&edited(|record, _| record.measured_files.clear()), "no digest for solution/solution.patch");
    fails(&edited(|record, _| record.source.commit = Some("main".into())), "record_malformed", "`main`");
    fails(
        &edited(|_, measured| drop(measured.roles.insert("x".into(), "generation/../y".into()))),
        "record_malformed",
        "not in",
    );
}

#[test]
fn failures_errors_and_skips_stay_distinct_and_lower_the_pass_rate() {
    let task = recorded(
        unrecorded()
            .file(JUNIT, junit(&[("a", ""), ("b", "failure"), ("c", "error"), ("d", "error"), ("e", "skipped")])),
    );
    fails(&run("measurement", task.clone()), "low_pass_rate", "25% (1 passed, 1 failed, 2 errors, 1 skipped)");
    let lenient = run_under("measurement", task, |policy| policy.min_pass_rate = 0.25);
    finds(&lenient, Status::Passed, "reference_test_fails", "(failed): why");
}

#[test]
fn a_report_that_shows_no_sound_run_does_not_pass() {
    let check = |report: String| run("measurement", recorded(unrecorded().file(JUNIT, report)));
    fails(&check(junit(&[("one", "skipped")])), "no_tests_measured", "1 skipped");
    fails(&check(reference_run()[..60].into()), "report_malformed", "junit.xml");
    fails(&check(String::new()), "report_malformed", "empty");
    unverified(&check("--- PASS: TestOne (0.00s)".into()), "can't be read");
    let with_file = |child: &str| {
        reference_run().replace(
            "</testsuite>",
            &format!("<testcase classname=\"\" name=\"test_b\">{child}</testcase></testsuite>"),
        )
    };
    fails(&check(with_file("<error message=\"collection failure\"/>")), "collection_error", "test_b");
    let traceback = "E   KeyError: 'a'\n\nDuring handling\nE   ImportError: no module b\nE   Install it.";
    let failure = format!("<error message=\"collection failure\">{traceback}</error>");
    fails(&check(with_file(&failure)), "collection_error", "test_b did not load: ImportError: no module b");
    finds(&check(with_file("<skipped message=\"collection skipped\"/>")), Status::Passed, "file_skipped", "test_b");
}

#[test]
fn coverage_counts_the_solutions_files_alone_and_all_of_them() {
    fails(
        &run_under("coverage", sound(), |policy| policy.min_line_coverage = 0.8),
        "low_coverage",
        "3 of the solution's 4 lines (75%)",
    );
    let with_report = |report: &str| run("coverage", recorded(unrecorded().file(COVERAGE, report)));
    fails(&with_report("SF:tests/test_a.py\nDA:1,1\nend_of_record\n"), "solution_not_measured", "tests/test_a.py");
    for spelling in ["/build/x/pkg/__init__.py", "./pkg/__init__.py", "__init__.py"] {
        assert_eq!(with_report(&format!("SF:{spelling}\nDA:1,1\nend_of_record\n")).metrics["line_coverage"], 1.0);
    }
    let larger = adding(&[("pkg/__init__.py", "a\n\nb\nc\nd\n"), ("pkg/unused.py", "a\n\nb\n")]);
    let report = run("coverage", recorded(unrecorded().file(SOLUTION_PATCH, larger)));
    finds(&report, Status::Passed, "thin_coverage", "3 of the solution's 6 lines");
    finds(&report, Status::Passed, "file_not_loaded", "pkg/unused.py");
    assert_eq!(report.findings.last().unwrap().files, ["pkg/unused.py"]);
}

#[test]
fn a_language_that_cannot_be_read_is_named() {
    let task = recorded_with(unrecorded(), |_, measured| measured.language = "cobol".into());
    ["coverage", "mode-policy"].iter().for_each(|id| unverified(&run(id, task.clone()), "`cobol`"));
}

#[test]
fn the_contract_names_each_difference() {
    let listed = |text: String| run("contract", recorded(unrecorded().file(LISTING, text)));
    let swapped = listed(listing(&["one", "three", "later"]));
    fails(&swapped, "not_measured", "tests.test_a.three");
    fails(&swapped, "not_enumerated", "tests.test_a.two");
    fails(&listed(listing(&["one", "two", "two", "later"])), "duplicate_test_id", "tests.test_a.two");
    fails(
        &listed(format!("=== ERRORS ===\n___ ERROR collecting b.py ___\n{}", listing(&[]))),
        "collection_error",
        "b.py",
    );
    passes(&listed("tests/test_a.py::one\r\n\r\ntests.test_a.two\r\ntests.test_a.later".into()));
    passes(&listed(r#"["tests.test_a.one", "tests.test_a.two", "tests.test_a.later"]"#.into()));

    let claimed = run("contract", sound().file("task.toml", "[metadata]\nexpected_test_count = 3\n"));
    fails(
        &claimed,
        "count_mismatch",
        "task.toml declares 3 tests, but 3 are collected and the reference skips 1, which leaves 2",
    );
    let graded = run("contract", sound().file(DENOMINATOR, r#"{"tests": ["tests.test_a.one", "ghost"]}"#));
    fails(&graded, "denominator_mismatch", "two is left out");
    fails(&graded, "denominator_mismatch", "ghost is scored");
    fails(&run("contract", sound().file(DENOMINATOR, b"\xff\xfe{\0}\0")), "denominator_mismatch", "is UTF-16");
    let undeclared = recorded_with(unrecorded().file("task.toml", ""), |_, measured| measured.declared_tests = None);
    unverified(&run("contract", undeclared), "declares a number");
}

#[test]
fn the_hard_pool_is_always_reported_and_required_only_in_hard_mode() {
    assert_eq!(run("mode-policy", sound()).metrics["hard_pool"], false);
    let hard = |lines| {
        run_under("mode-policy", sound(), |policy| (policy.mode, policy.hard_min_source_lines) = (Mode::Hard, lines))
    };
    fails(&hard(5), "not_in_hard_pool", "needs 5 lines of source, and the solution has 4");
    passes(&hard(4));
}

#[test]
fn a_budget_of_zero_is_no_limit_and_any_other_is_enforced() {
    let budgets = |task, tests, bytes, seconds| {
        run_under("mode-policy", task, |policy| {
            (policy.max_tests, policy.max_instruction_bytes, policy.max_test_seconds) = (tests, bytes, seconds)
        })
    };
    passes(&budgets(sound(), 2, 11, 2.5));
    let over = budgets(sound(), 1, 10, 2.4);
    for text in ["max_tests is 1, and the task has 2", "max_instruction_bytes is 10, and the task has 11", "has 2.5"] {
        fails(&over, "over_budget", text);
    }
    let untimed = || recorded(unrecorded().without("generation/timing.json"));
    passes(&budgets(untimed(), 0, 0, 0.0));
    unverified(&budgets(untimed(), 0, 0, 9.0), "no timing file");
}
