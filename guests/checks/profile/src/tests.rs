use programgen_generation::testing::with_record;
use programgen_patch::adding;
use programgen_record::Record;
use programgen_record::nl2repo::{HIDDEN_PATCH, Measured, SOLUTION_PATCH, STARTER_FOLDER};
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Status, Subject};

use super::*;

const PROFILE: &str = "generation/profile.json";
const SOLUTION: &str = "def area(width, height=1, *, unit=None): ...\nclass Box:\n    depth = 1\n";
const TEST: &str = "from shapes import area\n\ndef test_area():\n    assert area(2, 3) == 6\n";
const SOUND: &str = "Write `shapes` with `area(width, height)`.";

fn task(instruction: &str, solution: &str, test: &str) -> MemoryTree {
    MemoryTree::new()
        .file(INSTRUCTION, instruction)
        .file(SOLUTION_PATCH, adding(&[("shapes/__init__.py", solution), ("shapes/flat.py", "from . import area")]))
        .file(HIDDEN_PATCH, adding(&[("tests/test_shapes.py", test)]))
}

fn retaining(task: MemoryTree, profile: &str) -> MemoryTree {
    let record = Record { nl2repo: Some(Measured::default()), ..Record::new(Kind::Nl2repo, None) };
    let mut record = serde_json::to_value(record).unwrap();
    record["nl2repo"]["roles"] = serde_json::json!({ "profile": PROFILE });
    with_record(task.file(PROFILE, profile), serde_json::from_value(record).unwrap())
}

fn recorded(task: MemoryTree) -> MemoryTree {
    let profile = call_tool(&|_| Ok(task.clone().into()), "profile", "{}").unwrap();
    retaining(task, &profile)
}

fn judge(task: MemoryTree) -> Report {
    let report = Report::of(instruction_profile, &Subject::new(Kind::Nl2repo, task));
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, "instruction-profile", &report);
    report
}

#[test]
fn a_sound_task_passes() {
    let report = judge(recorded(task(SOUND, SOLUTION, TEST)));
    assert_eq!((report.status(), report.rules()), (Status::Passed, vec![]), "{report:?}");
    assert_eq!(report.metrics["stated_signatures"], 1);
}

#[test]
fn a_missing_name_fails_at_the_tests_line() {
    let report = judge(recorded(task("Write `shapes`.", SOLUTION, &format!("\n{TEST}"))));
    assert_eq!((report.status(), report.rules()), (Status::Failed, vec!["name_not_in_instruction"]));
    let finding = &report.findings[0];
    assert_eq!((finding.path.as_str(), finding.line), ("tests/hidden.patch!/tests/test_shapes.py", Some(2)));
}

#[test]
fn each_difference_has_its_rule_and_weight() {
    let shown = |import: &str| format!("{SOUND} `{import}`");
    let cases = [
        ("`shapes` has `area(width)`".into(), TEST, "signature_mismatch", Status::Failed),
        (SOUND.into(), "import shapes\nshapes.area(1, unit='m')", "keyword_not_in_instruction", Status::Passed),
        (SOUND.into(), "import shapes\ndef f(x): x.depth", "uncertain_name_not_in_instruction", Status::Passed),
        (shown("from shapes import volume"), TEST, "import_not_in_solution", Status::Passed),
        (shown("from shapes.flat import area"), TEST, "import_path_differs", Status::Passed),
        ("Names: `shapes`, `area`".into(), TEST, "instruction_only_lists_names", Status::Passed),
        (SOUND.into(), "import subprocess", "profile_empty", Status::Passed),
    ];
    for (instruction, test, rule, status) in cases {
        let report = judge(recorded(task(&instruction, SOLUTION, test)));
        assert_eq!((report.status(), report.rules()), (status, vec![rule]));
    }
}

#[test]
fn a_name_that_only_an_unscored_test_uses_is_not_required() {
    let test = format!("{TEST}def test_box():\n    import shapes\n    shapes.Box()\n");
    let scoring = |tests: &[&str]| {
        let list = serde_json::json!({ "tests": tests }).to_string();
        judge(recorded(task(SOUND, SOLUTION, &test).file(DENOMINATOR, list)))
    };
    assert_eq!(scoring(&["tests/test_shapes.py::test_area"]).rules(), ["uncertain_name_not_in_instruction"]);
    for tests in [
        &["tests.test_shapes.test_area", "tests.test_shapes.test_box[a-1]"][..],
        &["test_area", "test_box_0_a"],
        &["1"],
    ] {
        assert_eq!(scoring(tests).rules(), ["name_not_in_instruction"], "{tests:?}");
    }
}

#[test]
fn a_name_in_a_starter_file_needs_no_mention() {
    let task = task("Write `shapes`.", SOLUTION, TEST).file(&format!("{STARTER_FOLDER}/demo.py"), "area(1, 2)");
    assert_eq!(judge(recorded(task)).status(), Status::Passed);
}

#[test]
fn an_instruction_gives_one_result_however_it_was_saved() {
    let clean = "# shapes\n\n```python\ndef area(width):\n    ...\n```\n";
    let expected = judge(recorded(task(clean, SOLUTION, TEST)));
    assert_eq!(expected.rules(), ["signature_mismatch"]);
    let utf16: Vec<u8> = [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for saved in
        [format!("\u{feff}{clean}").into(), clean.replace('\n', "\r\n").into(), clean.replace('\n', "\r").into(), utf16]
    {
        assert_eq!(judge(recorded(task("", SOLUTION, TEST).file(INSTRUCTION, saved))), expected);
    }
}

#[test]
fn a_profile_that_the_patches_have_left_behind_fails_with_both_values() {
    let before = recorded(task(SOUND, SOLUTION, TEST));
    let changed = adding(&[("shapes/__init__.py", "def area(width, height): ...")]);
    let report = judge(before.clone().file(SOLUTION_PATCH, changed));
    assert_eq!(report.rules(), ["profile_stale"]);
    assert!(
        report.findings[0].message.contains("(width, height=..., *, unit=...)`, but is now `function(width, height)`")
    );

    let report = judge(before.clone().file(HIDDEN_PATCH, adding(&[("tests/test_shapes.py", "import shapes")])));
    assert!(report.findings[0].message.contains("which the hidden tests don't use"), "{report:?}");
    let moved = adding(&[("tests/test_shapes.py", &format!("\n\n{TEST}"))]);
    assert_eq!(judge(before.file(HIDDEN_PATCH, moved)).status(), Status::Passed);
}

#[test]
fn a_profile_that_an_earlier_release_traced_differently_only_warns() {
    let earlier = r#"{"schema": "programgen.profile/1", "components": []}"#;
    let report = judge(retaining(task(SOUND, SOLUTION, TEST), earlier));
    assert_eq!((report.status(), report.rules()), (Status::Passed, vec!["profile_stale"]));
    assert_eq!(judge(retaining(task("`shapes`", SOLUTION, TEST), earlier)).status(), Status::Failed);
}

#[test]
fn a_missing_profile_is_unverified_and_a_damaged_one_fails() {
    let sound = || task(SOUND, SOLUTION, TEST);
    assert_eq!(judge(sound()).status(), Status::Unverified);
    assert_eq!(judge(recorded(sound()).without(PROFILE)).status(), Status::Unverified);
    assert_eq!(judge(retaining(sound(), r#"{"schema": "other/1"}"#)).status(), Status::Unverified);
    assert_eq!(judge(recorded(sound()).file(PROFILE, "{}")).rules(), ["retained_file_changed"]);
    assert_eq!(judge(retaining(sound(), "{")).rules(), ["record_malformed"]);
}

#[test]
fn another_language_is_unverified_by_name() {
    let task = (task(SOUND, "", "").file(SOLUTION_PATCH, adding(&[("area.rb", "")])))
        .file(HIDDEN_PATCH, adding(&[("area_test.rb", "")]));
    let report = judge(recorded(task));
    assert_eq!(report.status(), Status::Unverified);
    assert!(report.gaps[0].starts_with("hidden tests are in Ruby"), "{report:?}");
}
