//! A small task in memory, with a record from `derive`. Each test breaks it in one way.

mod bundles;
mod patches;
mod quality;
mod replay;

use programgen_generation::testing::with_record;
use programgen_patch::adding;
use programgen_record::Record;
use programgen_record::nl2repo::{DENOMINATOR, HIDDEN_PATCH, Measured, SOLUTION_PATCH};
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Policy, Report, Status, Subject, Tree};

const JUNIT: &str = "generation/junit.xml";
const LISTING: &str = "generation/enumeration.txt";
const COVERAGE: &str = "generation/coverage.lcov";
const RECORDED_LCOV: &str = "SF:/workspace/pkg/__init__.py\nDA:1,1\nDA:3,1\nDA:4,1\nDA:5,0\nend_of_record\nSF:tests/test_a.py\nDA:1,1\nend_of_record\n";

/// A JUnit report of tests in tests/test_a.py. Each case is a name and its child element, if any.
fn junit(cases: &[(&str, &str)]) -> String {
    let case = |(name, child): &(&str, &str)| {
        let child = if child.is_empty() { String::new() } else { format!("<{child} message=\"why\"/>") };
        format!("<testcase classname=\"tests.test_a\" name=\"{name}\">{child}</testcase>")
    };
    format!("<testsuites><testsuite>{}</testsuite></testsuites>", cases.iter().map(case).collect::<String>())
}

fn listing(names: &[&str]) -> String {
    let ids: String = names.iter().map(|name| format!("tests/test_a.py::{name}\n")).collect();
    format!("{ids}\n{} tests collected in 0.01s\n", names.len())
}

fn reference_run() -> String {
    junit(&[("one", ""), ("two", ""), ("later", "skipped")])
}

fn unrecorded() -> MemoryTree {
    let solution = [("pkg/__init__.py", "a = 1\n\nb = 2\nc = 3\nd = 4\n"), ("setup.py", "setup()\n")];
    MemoryTree::new()
        .file("task.toml", "[metadata]\nlanguage = \"python\"\npackage = \"pkg\"\nexpected_test_count = 2\n")
        .file("instruction.md", "Write pkg.\n")
        .file(SOLUTION_PATCH, adding(&solution))
        .file(HIDDEN_PATCH, adding(&[("tests/test_a.py", "import pkg\n")]))
        .file(JUNIT, reference_run())
        .file(LISTING, listing(&["one", "two", "later"]))
        .file(COVERAGE, RECORDED_LCOV)
        .file("generation/timing.json", r#"{"seconds": 2.5}"#)
}

/// Records the task as `record` would, and lets `edit` change the record before it is written.
fn recorded_with(task: MemoryTree, edit: impl FnOnce(&mut Record, &mut Measured)) -> MemoryTree {
    let tree = Tree::from(task.clone());
    let roles = [
        ("measurement", JUNIT),
        ("enumeration", LISTING),
        ("coverage", COVERAGE),
        ("timing", "generation/timing.json"),
    ];
    let roles = roles.into_iter().filter(|(_, path)| tree.is_file(path)).map(|(role, path)| (role.into(), path.into()));
    let digest = |path: &str| tree.stat(path).unwrap().digest.unwrap();
    let mut record = Record::new(Kind::Nl2repo, Some(&Policy::default()));
    record.inputs.insert("instruction".into(), digest("instruction.md").into());
    record.source.commit = Some("0123abc".into());
    record.implementation.insert("version".into(), "1".into());
    record.measured_files = [SOLUTION_PATCH, HIDDEN_PATCH].map(|path| (path.into(), digest(path))).into();
    record.nl2repo = Some(Measured { packages: vec!["pkg".into()], roles: roles.collect(), ..Measured::default() });

    let derived = crate::derive::derive(&|_| Ok(tree.clone()), record.clone()).unwrap();
    let mut measured = derived.measured;
    let denominator = derived.denominator.unwrap_or_default();
    measured.declared_tests = Some(denominator.tests.len() as u64);
    let task = task.file(DENOMINATOR, serde_json::to_vec(&denominator).unwrap());
    record
        .measured_files
        .insert(DENOMINATOR.into(), Tree::from(task.clone()).stat(DENOMINATOR).unwrap().digest.unwrap());
    edit(&mut record, &mut measured);
    with_record(task, Record { nl2repo: Some(measured), ..record })
}

fn recorded(task: MemoryTree) -> MemoryTree {
    recorded_with(task, |_, _| {})
}

fn sound() -> MemoryTree {
    recorded(unrecorded())
}

fn judge(id: &str, subject: &Subject) -> Report {
    let report = Report::of(crate::CHECKS.iter().find(|(known, _)| *known == id).unwrap().1, subject);
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, id, &report);
    report
}

fn run(id: &str, task: MemoryTree) -> Report {
    run_under(id, task, |_| {})
}

fn run_under(id: &str, task: MemoryTree, policy: impl FnOnce(&mut programgen_sdk::policy::Nl2repo)) -> Report {
    let mut subject = Subject::new(Kind::Nl2repo, task);
    policy(&mut subject.policy.nl2repo);
    judge(id, &subject)
}

/// Asserts the status, and that a finding of the rule contains the text.
#[track_caller]
fn finds(report: &Report, status: Status, rule: &str, text: &str) {
    let found = report.findings.iter().any(|finding| finding.rule == rule && finding.message.contains(text));
    assert!(found && report.status() == status, "expected {status} with {rule}: {text}\n{report:#?}");
}

#[track_caller]
fn fails(report: &Report, rule: &str, text: &str) {
    finds(report, Status::Failed, rule, text);
}

#[track_caller]
fn unverified(report: &Report, text: &str) {
    assert!(report.status() == Status::Unverified && report.gaps.concat().contains(text), "{report:#?}");
}

#[track_caller]
fn passes(report: &Report) {
    assert_eq!(report.status(), Status::Passed, "{report:#?}");
}

#[test]
fn every_check_points_an_nl2repobench_folder_to_import() {
    for (id, _) in crate::CHECKS {
        unverified(&run(id, MemoryTree::new().file("start.md", "# x")), "programgen import nl2repo");
    }
}
