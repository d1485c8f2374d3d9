//! `import nl2repo`, and what can be said of its tasks before they are recorded.

mod one_command;

use std::path::Path;
use std::process::Command;

use programgen_test_support::{Output, Programgen, Scratch, Verification, json};

use programgen_test_support::nl2repo::{NODE, PYTHON, names};

fn run_in(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments).env("GIT_CONFIG_GLOBAL", "/dev/null");
    Output::from(command.output().unwrap()).exits(0).stdout.trim().to_owned()
}

#[test]
fn git_rebuilds_the_source_from_the_two_patches() {
    let scratch = Scratch::new();
    let inputs = PYTHON.inputs(&scratch);
    let source = inputs.folder("source");
    source
        .write("spans/py.typed", "")
        .write("data/caf\u{e9} \"1\".txt", "dos\r\nno end")
        .write("data/two words.bin", (0..3000u32).map(|index| (index * index % 251) as u8).collect::<Vec<_>>())
        .write("data/two words.txt", "\u{feff}--- a/x\n@@ -1 +1 @@\n")
        .write("tests/data/latin1.txt", b"caf\xe9\n")
        .write("conftest.py", "")
        .script("bin/run", "#!/bin/sh\n")
        .link("bin/link", "run");
    let clean = scratch.copy(&source, "clean");
    source.write("spans/__pycache__/a.pyc", "").write("env/pyvenv.cfg", "").write("big/file", "");
    let task = scratch.folder("t\u{e2}che 1");
    PYTHON.import(&inputs, &task).args(["--exclude", "big/"]).run().exits(0).says("spans (python)");

    let rebuilt = scratch.folder("rebuilt");
    std::fs::create_dir(&rebuilt).unwrap();
    for patch in ["solution/solution.patch", "tests/hidden.patch"] {
        run_in(&rebuilt, "git", &["apply", task.join(patch).to_str().unwrap()]);
    }
    assert_eq!(run_in(&scratch, "git", &["diff", "--no-index", clean.to_str().unwrap(), "rebuilt"]), "");
    assert_eq!(task.read("tests/grader/hidden-paths.txt"), "conftest.py\ntests\n");
    let verified = Verification::of(&task, &["--level", "quality"]);
    verified.is("unverified").passed("layout").passed("patches").unverified("measurement", "programgen record");
}

#[test]
fn the_record_holds_the_inputs_and_the_source_but_no_path() {
    let scratch = Scratch::new();
    let inputs = NODE.inputs(&scratch);
    let source = inputs.folder("source");
    let record = |name: &str| {
        NODE.import(&inputs, &scratch.join(name)).args(["--expect-tests", "6"]).run().exits(0);
        assert!(!scratch.read(&format!("{name}/generation.json")).contains(scratch.to_str().unwrap()));
        scratch.json(&format!("{name}/generation.json"))
    };
    let plain = record("plain");
    assert_eq!((&plain["source"]["commit"], &plain["inputs"]["runner"]), (&json!(null), &json!("mocha")));
    assert!(scratch.read("plain/task.toml").contains("expected_test_count = 6"));

    run_in(&source, "git", &["init", "--quiet"]);
    run_in(&source, "git", &["add", "--all"]);
    run_in(&source, "git", &["-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "--quiet", "-m", "a"]);
    source.write(".git/info/exclude", "secret.env\n").write("secret.env", "KEY=1");
    let tracked = record("tracked");
    assert_eq!(tracked["source"]["commit"], run_in(&source, "git", &["rev-parse", "HEAD"]));
    assert_eq!(tracked["source"]["tree"], plain["source"]["tree"]);
    source.write(".env", "KEY=1").write("node_modules/a.js", "").write("new.js", "");
    assert_eq!(record("added")["source"]["commit"], json!(null));
    source.remove("new.js");
    assert_eq!(record("left-out")["source"], tracked["source"]);
    source.append("index.js", "\n");
    let edited = record("edited");
    assert_ne!(edited["source"]["tree"], plain["source"]["tree"]);
    assert_eq!(edited["source"]["commit"], json!(null));
}

#[test]
fn credentials_are_left_out_unless_they_are_named() {
    let scratch = Scratch::new();
    let (inputs, task) = (PYTHON.inputs(&scratch), scratch.folder("task"));
    for key in ["source/deploy", "source/tests/sample"] {
        Programgen::new(["keygen"]).arg(inputs.join(key)).run().exits(0);
    }
    inputs.write("source/.env", "A=solution-secret").write("source/tests/.env", "A=test-secret");
    PYTHON.import(&inputs, &task).run().exits(0).says("tests/.env is a file of").says("deploy is a private key");
    let holds = |patch: &str, text: &str| task.read(patch).contains(text);
    assert!(!holds("solution/solution.patch", "solution-secret") && !holds("solution/solution.patch", "PRIVATE KEY"));
    assert!(!holds("tests/hidden.patch", "test-secret") && holds("tests/hidden.patch", "PRIVATE KEY"));
    PYTHON.import(&inputs, &task).args(["--force", "--include", "tests"]).run().exits(0);
    assert!(holds("tests/hidden.patch", "test-secret") && !holds("solution/solution.patch", "solution-secret"));
}

#[test]
fn files_as_people_save_them_import_alike() {
    let scratch = Scratch::new();
    let inputs = NODE.inputs(&scratch);
    let (instruction, manifest) = (inputs.read("instruction.md"), inputs.read("source/package.json"));
    inputs.write(
        "instruction.md",
        format!("\u{feff}{instruction}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    inputs.write("source/package.json", format!("\u{feff}{}\r\n", manifest.replace('\n', "\r\n")));
    NODE.import(&inputs, &scratch.join("task")).args(["--tests", "./test/"]).run().exits(0).says("lapse (javascript)");
    assert_eq!(scratch.read("task/instruction.md"), instruction);
    assert_eq!(scratch.read("task/tests/grader/hidden-paths.txt"), "test\n");
}

#[test]
fn nothing_is_overwritten_unasked() {
    let scratch = Scratch::new();
    let (inputs, task) = (PYTHON.inputs(&scratch), scratch.folder("task"));
    PYTHON.import(&inputs, &task).run().exits(0);
    task.write("instruction.md", "edited");
    PYTHON.import(&inputs, &task).run().exits(2).says("already exists").says("--force");
    PYTHON.import(&inputs, &inputs).arg("--force").run().exits(2).says("is not a task");
    assert_eq!(task.read("instruction.md"), "edited");
    task.write(".git/HEAD", "kept").write("tests/notes.md", "kept");
    PYTHON.import(&inputs, &task).arg("--force").run().exits(0).says("stay in the task: tests/notes.md");
    assert_eq!([task.read(".git/HEAD"), task.read("tests/notes.md")], ["kept", "kept"]);
    assert_eq!(task.read("instruction.md"), inputs.read("instruction.md"));
    assert_eq!(names(&scratch), ["python", "task"]);
}

#[test]
fn a_wrong_call_names_its_cause_and_writes_nothing() {
    let scratch = Scratch::new();
    let inputs = PYTHON.inputs(&scratch);
    inputs
        .write("blank.md", " \n")
        .write("latin1.md", b"caf\xe9")
        .write("source/java/A.java", "")
        .write("source/js/a.js", "");
    let usual =
        [("--source", "source"), ("--instruction", "instruction.md"), ("--tests", "tests"), ("--base-image", "a:1")];
    for (flag, value, cause) in [
        ("--source", "nowhere", "nowhere is not a folder"),
        ("--instruction", "nowhere.md", "can't read --instruction nowhere.md"),
        ("--instruction", "blank.md", "is empty"),
        ("--instruction", "latin1.md", "save the file as UTF-8"),
        ("--tests", "Tests", "--tests Tests names no file"),
        ("--tests", "../source/tests", "must be a path below the source"),
        ("--tests", ".", "must be a path below the source"),
        ("--tests", "java", "written in java"),
        ("--tests", "js", "name it with --runner"),
        ("--tests", "pyproject.toml", "--tests holds no Python, "),
        ("--base-image", "a\nRUN b", "is not an image's name"),
    ] {
        let flags = usual.iter().flat_map(|(own, usual)| [*own, if *own == flag { value } else { *usual }]);
        Programgen::new(["import", "nl2repo", "--out", "../new/task"])
            .args(flags)
            .current_dir(&inputs)
            .run()
            .exits(2)
            .says(cause);
    }
    PYTHON
        .import(&inputs, &scratch.join("task"))
        .args(["--exclude", "spans"])
        .run()
        .exits(2)
        .says("no python source is left");
    assert_eq!(names(&scratch), ["python"]);
}

#[test]
fn the_runner_and_its_options_come_from_the_repository() {
    let scratch = Scratch::new();
    let inputs = NODE.inputs(&scratch);
    inputs
        .write("source/test/helpers/setup.js", "")
        .write("source/.mocharc.json", "{}")
        .write("source/lib/types.ts", "");
    let settings = |manifest: &str| {
        inputs.write("source/package.json", manifest);
        NODE.import(&inputs, &scratch.join("task"))
            .args(["--force", "--package", "@a/b"])
            .run()
            .exits(0)
            .says("@a/b (typescript)");
        scratch.json("task/tests/grader/settings.json")
    };
    let mocha =
        settings(r#"{"scripts": {"test": "eslint -r x && nyc mocha --bail --ui=tdd -r ts-node/register test/"}}"#);
    assert_eq!(mocha["arguments"], json!(["--ui", "tdd", "-r", "ts-node/register"]));
    assert_eq!(mocha["tests"], json!(["test/budget.test.js", "test/notation.test.js"]));
    assert_eq!(scratch.read("task/tests/grader/hidden-paths.txt"), ".mocharc.json\ntest\n");
    let jest = settings(r#"{"devDependencies": {"jest": "29"}, "jest": {"preset": "ts-jest"}}"#);
    assert_eq!((&jest["runner"], &jest["package_options"]), (&json!("jest"), &json!({"jest": {"preset": "ts-jest"}})));
    assert_eq!(settings(r#"{"scripts": {"test": "vitest run"}}"#)["runner"], "vitest");
    inputs.write("source/test/budget.test.js", "const test = require('tape');");
    assert_eq!(settings("{}")["runner"], "tap");
}

#[test]
fn source_that_overflows_the_parsers_stack_is_unverified() {
    let scratch = Scratch::new();
    let (inputs, task) = (NODE.inputs(&scratch), scratch.folder("task"));
    inputs.write("source/test/deep.test.js", format!("x = {}a;\n", "!".repeat(300_000)));
    NODE.import(&inputs, &task).run().exits(0);
    Verification::of(&task, &["--only", "instruction-profile"]).unverified("instruction-profile", "crashed");
}

#[test]
fn only_a_task_with_a_solution_and_hidden_tests_is_recorded() {
    let scratch = Scratch::new();
    scratch.write("bench/start.md", "# a\n").write("bench/test_commands.json", "[]");
    Programgen::new(["record"]).arg(scratch.join("bench")).run().exits(2).says("programgen import nl2repo");
    Programgen::new(["record"]).arg(scratch.fixture("harbor/sound")).run().exits(2).says("is a harbor task");
}
