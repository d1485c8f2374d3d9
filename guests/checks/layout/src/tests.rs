use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{EntryKind, Kind, Report, Status, Subject};

fn sound() -> MemoryTree {
    MemoryTree::new()
        .file("task.toml", "version = \"1.0\"\n")
        .file("instruction.md", "Greet.\n")
        .file("environment/Dockerfile", "FROM scratch\n")
        .file("solution/solve.sh", "")
        .file("tests/test.sh", "")
}

fn run(kind: Kind, task: MemoryTree) -> Report {
    let report = Report::of(crate::layout, &Subject::new(kind, task));
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, "layout", &report);
    report
}

/// Each finding as `severity rule path[:line]`.
fn found_as(kind: Kind, task: MemoryTree) -> Vec<String> {
    let line = |line: Option<u32>| line.map(|line| format!(":{line}")).unwrap_or_default();
    run(kind, task).findings.iter().map(|f| format!("{} {} {}{}", f.severity, f.rule, f.path, line(f.line))).collect()
}

fn found(task: MemoryTree) -> Vec<String> {
    found_as(Kind::Harbor, task)
}

#[test]
fn a_sound_task_passes_with_nothing_to_say() {
    let report = run(Kind::Harbor, sound().link("tests/data", "../environment").link("tests/a", "test.sh"));
    assert_eq!((report.status(), report.findings), (Status::Passed, vec![]));
}

#[test]
fn each_required_file_is_missed() {
    for path in ["task.toml", "instruction.md", "environment/Dockerfile", "tests/test.sh"] {
        assert_eq!(found(sound().without(path)), [format!("error missing_file {path}")]);
        assert_eq!(found(sound().without(path).dir(path)), [format!("error missing_file {path}")]);
    }
    assert_eq!(found(sound().without("solution")), ["note no_solution solution/solve.sh"]);
    assert_eq!(found(sound().without("solution/solve.sh")), ["warning no_solution solution/solve.sh"]);
}

#[test]
fn an_image_can_stand_in_for_the_environment_and_for_the_tests() {
    let images = "environment.docker_image = 'a'\nverifier.environment.docker_image = 'b'";
    assert!(found(sound().without("environment").without("tests").file("task.toml", images)).is_empty());
    let separate = sound().file("task.toml", "verifier.environment_mode = 'separate'").without("tests");
    assert_eq!(found(separate.clone()), ["error missing_file tests/test.sh"]);
    assert!(found(separate.file("tests/Dockerfile", "")).is_empty());
}

#[test]
fn a_near_miss_of_a_name_is_the_cause() {
    let cases = [
        ("tests", "Tests/Test.sh", "error"),
        ("task.toml", "Task.toml", "error"),
        ("instruction.md", "instruction.md.txt", "error"),
        ("environment", "environment/dockerfile", "error"),
        ("solution", "solution/Solve.sh", "warning"),
        ("nothing", "environment/docker-compose.yml", "warning"),
    ];
    for (removed, added, severity) in cases {
        assert_eq!(found(sound().without(removed).file(added, "")), [format!("{severity} misnamed_file {added}")]);
    }
}

#[test]
fn a_refused_configuration_has_its_line_and_cannot_be_waived_into_a_pass() {
    let task = sound().file("task.toml", "[agent]\ntimeout_sec = 'soon'\n[environment]\nos = 'plan9'\n");
    assert_eq!(found(task.clone()), ["error invalid_config task.toml:2", "error invalid_config task.toml:4"]);
    assert!(!run(Kind::Harbor, task).gaps.is_empty());
    let marked = run(Kind::Harbor, sound().file("task.toml", "\u{feff}version = '1.0'"));
    assert!(marked.findings[0].message.contains("byte-order mark"));
}

#[test]
fn an_instruction_must_be_utf8_and_may_have_a_mark() {
    assert_eq!(found(sound().file("instruction.md", b"ok\ncaf\xe9")), ["error not_utf8 instruction.md:2"]);
    assert!(found(sound().file("instruction.md", "\u{feff}caf\u{e9}\r\n")).is_empty());
}

#[test]
fn steps_need_their_own_instruction_and_may_share_tests() {
    let task = sound()
        .file("task.toml", "[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'\n")
        .without("instruction.md")
        .file("steps/a/instruction.md", "a")
        .file("steps/b/instruction.md", "b");
    assert!(found(task.clone()).is_empty());
    assert_eq!(found(task.clone().without("steps/b")), ["error missing_file steps/b/instruction.md"]);
    assert_eq!(found(task.clone().dir("steps/c")), ["warning undeclared_step steps/c"]);
    let own = task.without("tests").file("steps/a/tests/test.sh", "");
    assert_eq!(found(own), ["error missing_file steps/b/tests/test.sh"]);
}

#[test]
fn windows_needs_batch_files() {
    let task = sound().file("task.toml", "environment.os = 'Windows'").file("solution/solve.bat", "");
    assert_eq!(found(task), ["error missing_file tests/test.bat"]);
}

#[test]
fn links_must_stay_inside_and_end() {
    assert_eq!(found(sound().link("tests/x", "/etc/passwd")), ["error link_leaves_task tests/x"]);
    assert_eq!(found(sound().link("environment/x", "../../x")), ["error link_leaves_task environment/x"]);
    assert_eq!(found(sound().link(".venv/python", "/usr/bin/python3")), ["warning link_leaves_task .venv/python"]);
    assert_eq!(found(sound().link("tests/x", "x")), ["error link_loop tests/x"]);
    assert_eq!(found(sound().link("tests/up", "..")), ["error link_loop tests/up"]);
    let mutual = sound().link("solution/t", "../tests").link("tests/s", "../solution");
    assert_eq!(found(mutual), ["error link_loop solution/t", "error link_loop tests/s"]);
    assert_eq!(found(sound().link("tests/x", "gone")), ["warning broken_link tests/x"]);
}

#[test]
fn what_harborignore_excludes_is_no_fault_unless_it_is_the_script() {
    assert!(found(sound().link("tests/venv/python", "/bin/python").file("tests/.harborignore", "venv/")).is_empty());
    assert_eq!(found(sound().file("tests/.harborignore", "*.sh")), ["error script_ignored tests/test.sh"]);
    assert!(found(sound().file("tests/.harborignore", "*.{sh,log}")).is_empty());
    assert_eq!(found(sound().file("tests/.harborignore", "!")), ["error invalid_harborignore tests/.harborignore:1"]);
    assert_eq!(found(sound().dir("tests/.harborignore")), ["error missing_file tests/.harborignore"]);
}

#[test]
fn odd_entries_are_named() {
    let fifo = sound().file("tests/pipe", "").edit("tests/pipe", |e| (e.kind, e.digest) = (EntryKind::Other, None));
    assert_eq!(found(fifo), ["error special_file tests/pipe"]);
    assert_eq!(found(sound().file("tests/caf\u{fffd}E9", "")), ["error name_not_utf8 tests/caf\u{fffd}E9"]);
    assert!(found(sound().file("tests/\u{fffd}EF\u{fffd}BF\u{fffd}BD é", "")).is_empty());
    let locked = run(Kind::Harbor, sound().file("tests/data", "").edit("tests/data", |entry| entry.digest = None));
    assert_eq!((locked.status(), locked.rules()), (Status::Unverified, vec!["unreadable_file"]));
}

#[test]
fn nl2repo_needs_both_patches_and_no_record() {
    let missing = ["error missing_file solution/solution.patch", "error missing_file tests/hidden.patch"];
    assert_eq!(found_as(Kind::Nl2repo, sound()), missing);
    assert!(
        found_as(Kind::Nl2repo, sound().file("solution/solution.patch", "").file("tests/hidden.patch", "")).is_empty()
    );
}

#[test]
fn an_nl2repobench_folder_has_a_layout_of_its_own() {
    let folder = MemoryTree::new()
        .file("start.md", "# Build it\r\n")
        .file("test_case_count.txt", "27\r\n")
        .file("test_commands.json", "[\"pytest tests\"]")
        .file("test_files.json", "[\"tests\"]");
    let report = run(Kind::Nl2repo, folder.clone());
    assert_eq!((report.status(), report.rules()), (Status::Passed, vec!["needs_import"]));
    assert_eq!(report.metrics["declared_tests"], 27);
    let faults = [
        ("start.md", " \n", 1),
        ("test_case_count.txt", "0", 1),
        ("test_commands.json", "[\n1,]", 2),
        ("test_files.json", "[]", 1),
        ("test_files.json", "\u{feff}[\"tests\"]", 1),
    ];
    for (path, text, line) in faults {
        assert_eq!(
            found_as(Kind::Nl2repo, folder.clone().file(path, text))[0],
            format!("error malformed_file {path}:{line}")
        );
        assert_eq!(found_as(Kind::Nl2repo, folder.clone().without(path))[0], format!("error missing_file {path}"));
    }
}
