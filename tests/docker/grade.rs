//! `grade`, on a task of each kind.

use programgen_test_support::official::Official;
use programgen_test_support::origin::{HOST, Origin};
use programgen_test_support::programbench::{self, Size};
use programgen_test_support::{Folder, Programgen, Scratch, Value, json, needs, nl2repo};

fn call(task: &Folder, submission: &Folder) -> Programgen {
    needs::docker();
    Programgen::new(["grade"]).arg(task).arg(submission)
}

#[track_caller]
fn graded(call: Programgen, exit: i32) -> Value {
    call.args(["--format", "json"]).run().exits(exit).json_lines().remove(0)
}

/// A task with no build, whose working directory is `/tmp`.
fn tiny(scratch: &Scratch, grader: &str) -> Folder {
    let task = scratch.folder("tiny");
    task.write("task.toml", "[environment]\ndocker_image = 'programgen-fixtures:1'\nworkdir = '/tmp'\n");
    task.write("instruction.md", "Do it.\n").write("environment/given", "");
    task.script("tests/test.sh", &format!("#!/bin/bash\n{grader}\n"));
    task
}

#[test]
fn a_harbor_task_takes_files_or_a_script() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let solved = graded(call(&task, &task.folder("solution")), 0);
    assert_eq!([&solved["score"], &solved["submission"]["as"]], [&json!(1.0), &json!("script")]);

    let wrong = scratch.folder("wrong");
    wrong.write("slug.py", "def slugify(title):\n    return title\n");
    let result = graded(call(&task, &wrong).args(["--min-score", "1", "--logs"]).arg(scratch.join("logs")), 1);
    assert!(result["score"] == 0.0 && result["counts"]["failed"].as_u64() > Some(0), "{result:#}");
    assert_eq!(scratch.json("logs/grade.json"), result);
    assert!(scratch.read("logs/raw/controls/submission/tests.log").contains("failed"));
    assert!(!task.join(".programgen-verification").exists());
}

#[test]
fn links_modes_and_empty_folders_arrive_and_replace_removes_the_rest() {
    let scratch = Scratch::new();
    let checks = r#"[[ -x "bin/it's" && $(readlink out) == /etc/hostname && -d empty && ! -e given ]]"#;
    let task = tiny(&scratch, &format!("if {checks}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt"));
    let files = scratch.folder("files");
    files.script("bin/it's", "").link("out", "/etc/hostname");
    std::fs::create_dir(files.join("empty")).unwrap();
    call(&task, &files).arg("--replace").run().exits(0).says("tiny: score 1");
    call(&task, &files).run().exits(0).says("tiny: score 0");
}

#[test]
fn a_separate_verifier_gets_the_artifacts_and_files_need_the_agents_rights() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/separate-verifier");
    let files = scratch.folder("files");
    files.write("total.txt", "42\n").write("sorted/numbers.txt", "4\n8\n30\n");
    assert_eq!(graded(call(&task, &files), 0)["rewards"], json!({"reward": 1.0, "eligible": 1.0}));
    let refused = graded(call(&task, &files).args(["--into", "/etc"]), 3);
    assert!(refused["score"].is_null() && refused["output"].as_str().unwrap().contains("denied"), "{refused:#}");
}

#[test]
fn each_step_gets_its_own_folder_or_else_all() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/multi-step");
    let steps = scratch.folder("steps");
    for step in ["sort", "merge"] {
        steps.write(&format!("{step}/names.txt"), task.read(&format!("steps/{step}/tests/expected.txt")));
    }
    assert_eq!(graded(call(&task, &steps), 0)["score"], 1.0);
    assert_eq!(graded(call(&task, &steps.folder("sort")), 0)["score"], 0.5);
}

#[test]
fn a_download_is_recorded_and_without_it_there_is_no_score() {
    let (scratch, origin) = (Scratch::new(), Origin::default());
    origin.serve("/1.0/reward", "0.75");
    let fetch =
        format!("import urllib.request as web; print(web.urlopen('https://{HOST}/1.0/reward').read().decode())");
    let task = tiny(&scratch, &format!("(python3 -c \"{fetch}\" || echo 0) >/logs/verifier/reward.txt"));
    scratch.write("policy.toml", origin.policy("")).write("files/work", "");
    let call = || call(&task, &scratch.folder("files")).arg("--config").arg(scratch.join("policy.toml"));
    assert_eq!(graded(call(), 0)["score"], 0.75);
    call().arg("--offline").run().exits(3).says("no score").says("needs the network");
}

#[test]
fn an_nl2repo_submission_is_the_repository() {
    let scratch = Scratch::new();
    let task = nl2repo::PYTHON.task(&scratch);
    let source = nl2repo::PYTHON.inputs(&scratch).folder("source");
    source.remove("tests");
    let result = graded(call(&task, &source), 0);
    assert!(result["score"] == 1.0 && result["counts"]["passed"].as_u64() > Some(0), "{result:#}");
}

#[test]
fn a_programbench_submission_is_built_and_a_copy_of_the_reference_scores_nothing() {
    let scratch = Scratch::new();
    let task = programbench::task(&scratch, Size::Small);
    let files = scratch.copy(task.join("generation/reference"), "files");
    std::fs::rename(files.join("executable"), files.join("built")).unwrap();
    files.script("compile.sh", "#!/bin/sh\ncp built executable\n");
    let copied = graded(call(&task, &files), 0);
    assert_eq!([&copied["score"], &copied["counts"]], [&json!(0.0), &json!({"not_run": 6})]);
    // One more byte makes it another program to the hash guard.
    files.write("built", [std::fs::read(files.join("built")).unwrap(), vec![0]].concat());
    call(&task, &files).run().exits(0).says("score 1 (6 of 6 tests passed)");
}

#[test]
fn an_official_folder_is_graded_by_the_sdks_steps() {
    let official = Official::with_image();
    let files = official.sources.folder("files");
    files.script("shout", "#!/bin/bash\necho \"${2^^}\"\n").write("compile.sh", "cp shout executable\n");
    let result = graded(official.command("grade").arg(&files), 0);
    let passed = result["counts"]["passed"].as_f64().unwrap();
    assert!(passed < 5.0 && result["score"] == passed / 5.0, "{result:#}");
    files.write("compile.sh", "false\n");
    official.command("grade").arg(&files).run().exits(0).says("made no executable").says("score 0");
}
