//! `layout` and `task-health` on real folders, through the command line. Each rule has its own cases in its component.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixListener;
use std::process::Command;

use programgen_test_support::{Folder, Programgen, Scratch, Verification, json};

fn quality(task: &Folder) -> Verification {
    Verification::of(task, &["--level", "quality"])
}

fn after(edit: impl FnOnce(&Folder)) -> Verification {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    edit(&task);
    quality(&task)
}

#[test]
fn the_bundled_tasks_pass() {
    let scratch = Scratch::new();
    for name in ["sound", "separate-verifier", "multi-step", "compose"] {
        quality(&scratch.fixture(&format!("harbor/{name}"))).is("passed").passed("layout").passed("task-health");
    }
}

#[test]
fn windows_line_endings_matter_only_in_scripts() {
    let to_crlf = |task: &Folder, path: &str| _ = task.write(path, task.read(path).replace('\n', "\r\n"));
    after(|task| ["task.toml", "instruction.md", "environment/Dockerfile"].iter().for_each(|path| to_crlf(task, path)))
        .is("passed");
    let broken = after(|task| to_crlf(task, "tests/test.sh"));
    let finding = broken.is("failed").passed("layout").failed("task-health", "script_crlf");
    assert_eq!((&finding["path"], &finding["line"]), (&json!("tests/test.sh"), &json!(1)));
}

#[test]
fn a_malformed_configuration_has_its_position() {
    let verified = after(|task| _ = task.write("task.toml", "[agent]\n\ntimeout_sec = = 1\n"));
    assert_eq!(verified.is("failed").failed("layout", "invalid_config")["line"], 3);
    verified.unverified("task-health", "task.toml");
}

#[test]
fn a_name_in_the_wrong_case_is_the_cause() {
    let verified = after(|task| _ = task.remove("tests/test.sh").script("tests/Test.sh", "#!/bin/sh\n"));
    assert_eq!(verified.is("failed").failed("layout", "misnamed_file")["path"], "tests/Test.sh");
}

#[test]
fn odd_entries_are_findings_and_hang_nothing() {
    let verified = after(|task| {
        task.link("tests/outside", "../../elsewhere").link("tests/itself", "itself").link("tests/gone", "nothing");
        assert!(Command::new("mkfifo").arg(task.join("tests/pipe")).status().unwrap().success());
        UnixListener::bind(task.join("socket")).unwrap();
        std::fs::write(task.join("tests").join(OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    });
    let rules = ["special_file", "name_not_utf8", "broken_link", "link_loop", "link_leaves_task", "special_file"];
    let (mut found, mut expected) = (verified.is("failed").rules("layout"), rules);
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

#[test]
fn a_fifo_in_a_required_files_place_is_not_read() {
    for path in ["instruction.md", "tests/test.sh", "environment/Dockerfile"] {
        let verified =
            after(|task| assert!(Command::new("mkfifo").arg(task.remove(path).join(path)).status().unwrap().success()));
        assert_eq!(verified.is("failed").failed("layout", "missing_file")["path"], path);
    }
}

#[test]
fn what_is_only_unwise_is_reported_and_passes() {
    let verified = after(|task| {
        task.append("tests/test.sh", "pip install pytest\n");
        task.write(
            "environment/docker-compose.yaml",
            "services:\n  main:\n    privileged: true\n    volumes: [/:/host]\n",
        );
    });
    for rule in ["trial_download", "unpinned_package", "unpinned_image", "privileged_service", "host_mount"] {
        assert_eq!(verified.is("passed").finding("task-health", rule)["severity"], "warning");
    }
}

#[test]
fn a_renamed_copy_of_the_solution_in_the_image_fails() {
    let verified = after(|task| {
        task.write("environment/notes.txt", task.read("solution/solve.sh"))
            .append("environment/Dockerfile", "COPY . /opt\n");
    });
    assert_eq!(verified.is("failed").failed("task-health", "leak_into_environment")["path"], "environment/Dockerfile");
}

#[test]
fn an_nl2repobench_folder_has_a_layout_and_no_more() {
    let scratch = Scratch::new();
    let task = scratch.folder("package");
    task.write("start.md", "# Build it\r\n").write("test_case_count.txt", "3");
    task.write("test_commands.json", "[\"pytest\"]").write("test_files.json", "[\"tests\"]");
    Verification::of(&task, &["--level", "layout"]).is("passed").finding("layout", "needs_import");
    quality(&task).is("unverified").unverified("task-health", "import nl2repo");
}

fn terminal_bench_task(folder: &Folder, path: &str) -> Folder {
    let task = folder.folder(path);
    task.write("task.yaml", "instruction: Clone the repository: it is in /app.\n").write("run-tests.sh", "pytest\n");
    task.write("docker-compose.yaml", "services: {client: {}}\n").write("tests/test_outputs.py", "");
    // Data that would be a task if it lay elsewhere.
    task.write("data/task.toml", "");
    task
}

#[test]
fn a_terminal_bench_1_task_gets_the_command_that_converts_it() {
    let scratch = Scratch::new();
    let task = terminal_bench_task(&scratch, "old task");
    let verify = |folder: &Folder, path: &str| Programgen::new(["verify", path]).current_dir(folder).run();
    let output = verify(&scratch, "old task/");
    output.exits(2).says("old task/ is a Terminal-Bench 1 task");
    output
        .says("harbor task migrate -i 'old task/' -o 'old task-harbor'\n")
        .says("programgen verify 'old task-harbor'");
    scratch.write("old task-harbor/kept", "");
    verify(&task, ".").exits(2).says("harbor task migrate -i . -o '/").says("/old task-harbor-2'\n");
}

#[test]
fn a_folder_of_terminal_bench_1_tasks_gets_one_command_and_does_not_stop_other_tasks() {
    let scratch = Scratch::new();
    for name in ["a", "b"] {
        terminal_bench_task(&scratch, &format!("checkout/tasks/{name}"));
    }
    let verify = || Programgen::new(["verify", "checkout", "--level", "quality"]).current_dir(&scratch).run();
    let command = "harbor task migrate -i checkout/tasks -o checkout/tasks-harbor\n";
    verify().exits(2).says("checkout holds 2 Terminal-Bench 1 tasks").says(command);
    scratch.folder("checkout/tasks").fixture("harbor/sound");
    let mixed = verify();
    assert!(!mixed.exits(0).says(command).stderr.contains("no task was recognised"), "{}", mixed.stderr);
}
