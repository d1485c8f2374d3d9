//! `grade`, as far as it gets without containers.

use programgen_test_support::{Output, Programgen, Scratch, sound_task};

fn grade(scratch: &Scratch, arguments: &str) -> Output {
    let no_engine = format!("unix://{}", scratch.join("no-engine.sock").display());
    Programgen::new(["grade"]).args(arguments.split(' ')).current_dir(scratch).env("DOCKER_HOST", no_engine).run()
}

#[test]
fn without_an_engine_there_is_no_score_and_a_cause() {
    let scratch = Scratch::new();
    sound_task(&scratch, "task");
    let graded = grade(&scratch, "task task/solution --format json").exits(3).json_lines().remove(0);
    assert!(graded["score"].is_null() && graded["reason"].as_str().unwrap().contains("Docker"), "{graded}");
}

#[test]
fn a_wrong_call_is_refused_before_anything_runs() {
    let scratch = Scratch::new();
    sound_task(&scratch, "task");
    sound_task(&scratch, "asks").append("instruction.md", "Write /app/solve.sh.\n");
    scratch.write("files/a", "").write("bench/start.md", "").write("bench/test_case_count.txt", "1");
    for (arguments, cause) in [
        ("task files/a", "is not a folder"),
        ("task files --as script", "has no solve.sh"),
        ("asks task/solution", "pass `--as files`"),
        ("task files --logs files/logs", "inside the submission"),
        ("task files --logs task/logs", "inside the task"),
        ("task files --min-score nan", "must be a number"),
        ("bench files", "import nl2repo"),
    ] {
        grade(&scratch, arguments).exits(2).says(cause);
    }
}
