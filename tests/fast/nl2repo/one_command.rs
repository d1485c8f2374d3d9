//! What `import nl2repo` finds out by itself: the source, the tests, and all that an NL2RepoBench folder says.

use programgen_test_support::nl2repo::PYTHON;
use programgen_test_support::{Folder, Programgen, Scratch, json};

use super::run_in;

fn import(scratch: &Folder, flags: &str) -> Programgen {
    Programgen::new(["import", "nl2repo", "--base-image", "a:1", "--out", "task", "--force"])
        .args(flags.split(' '))
        .current_dir(scratch)
}

const LOCAL: &str = "--source python/source --instruction python/instruction.md";

fn commit(source: &Folder) -> String {
    run_in(source, "git", &["init", "--quiet"]);
    run_in(source, "git", &["add", "--all"]);
    run_in(source, "git", &["-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "--quiet", "-m", "a"]);
    run_in(source, "git", &["rev-parse", "HEAD"])
}

#[test]
fn a_repository_is_cloned_at_its_commit() {
    let scratch = Scratch::new();
    let source = PYTHON.inputs(&scratch).folder("source");
    let first = commit(&source);
    run_in(&source, "git", &["tag", "release-2.5"]);
    let second = commit(source.write("spans/later.py", ""));
    let cloned = "--repository python/source --instruction python/instruction.md --commit";
    import(&scratch, &format!("{cloned} {}", &first[..8])).run().exits(0);
    let record = scratch.json("task/generation.json");
    assert_eq!((&record["source"]["commit"], &record["source"]["repository"]), (&json!(first), &json!(null)));
    assert_eq!(record["inputs"]["tests"], json!(["tests"]));
    assert!(!scratch.read("task/solution/solution.patch").contains("later.py"));
    assert_eq!(scratch.json("task/tests/grader/settings.json")["version"], "2.5");

    import(&scratch, &format!("{cloned} 0000000")).run().exits(2).says("can't check out 0000000");
    import(&scratch, &format!("{cloned} main")).run().exits(2).says("at least 7 hex digits");
    import(&scratch, "--repository ./absent --instruction python/instruction.md").run().exits(2).says("can't clone");
    import(&scratch, &format!("{LOCAL} --commit {first}")).run().exits(2).says(&format!("is at commit {second}"));
}

#[test]
fn a_plain_folder_is_recorded_with_the_repository_and_commit_that_are_given() {
    let scratch = Scratch::new();
    PYTHON.inputs(&scratch);
    import(&scratch, &format!("{LOCAL} --commit 0123ABC --repository https://me:secret@example.org/a")).run().exits(0);
    let source = &scratch.json("task/generation.json")["source"];
    assert_eq!((&source["commit"], &source["repository"]), (&json!("0123abc"), &json!("https://example.org/a")));
}

#[test]
fn a_folder_of_nl2repobench_gives_the_instruction_the_tests_the_commands_and_the_count() {
    let scratch = Scratch::new();
    let inputs = PYTHON.inputs(&scratch);
    inputs.write("source/spans/checks/test_more.py", "");
    let commands = r#"["set AREA=north", "touch NOTES && pip install -e .", "pytest -v -k 'not slow' tests"]"#;
    let bench = scratch.folder("bench");
    bench
        .write("start.md", "Write spans.\r\n")
        .write("test_case_count.txt", "\u{feff}9\r\n")
        .write("test_files.json", r#"["tests/test_notation.py", "checks", "gone.py"]"#)
        .write("test_commands.json", commands);
    for instruction in ["bench", "bench/start.md"] {
        let flags = format!("--source python/source --instruction {instruction}");
        import(&scratch, &flags).run().exits(0).says("the source has no gone.py");
        assert_eq!(scratch.read("task/instruction.md"), "Write spans.\r\n");
        assert_eq!(scratch.read("task/tests/grader/hidden-paths.txt"), "spans/checks\ntests\n");
        assert_eq!(scratch.json("task/tests/grader/settings.json")["arguments"], json!(["-k", "not slow"]));
        assert!(scratch.read("task/tests/grader/build.sh").contains("touch NOTES\npython3 "));
        let config = scratch.read("task/task.toml");
        assert!(config.contains("expected_test_count = 9") && config.contains("AREA = \"north\""), "{config}");
    }
    import(&scratch, "--source python/source --instruction bench --expect-tests 3 --tests tests").run().exits(0);
    assert!(scratch.read("task/task.toml").contains("expected_test_count = 3"));
    assert_eq!(scratch.read("task/tests/grader/hidden-paths.txt"), "tests\n");
    bench.write("test_case_count.txt", "nine");
    import(&scratch, "--source python/source --instruction bench").run().exits(2).says("must hold a number above 0");
}

#[test]
fn a_guessed_name_is_called_a_guess() {
    let scratch = Scratch::new();
    let inputs = PYTHON.inputs(&scratch);
    assert!(!import(&scratch, LOCAL).run().exits(0).stderr.contains("guess"));
    inputs.remove("source/pyproject.toml");
    import(&scratch, LOCAL).run().exits(0).says("`spans` is a guess");
    inputs.remove("source/tests");
    import(&scratch, LOCAL).run().exits(2).says("is named like tests; pass --tests");
}

#[test]
fn an_environment_is_not_written_without_docker() {
    let scratch = Scratch::new();
    PYTHON.inputs(&scratch);
    let import = Programgen::new(["import", "nl2repo", "--out", "task"]).args(LOCAL.split(' ')).current_dir(&scratch);
    let no_engine = format!("unix://{}", scratch.join("no.sock").display());
    import.env("DOCKER_HOST", no_engine).run().exits(2).says("can't pin the dependencies").says("--base-image");
    assert_eq!(programgen_test_support::nl2repo::names(&scratch), ["python"]);
}
