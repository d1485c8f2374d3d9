//! The forgeries that run by default.

use programgen_test_support::{Programgen, Scratch, needs};

use super::{by_default, with_outcome};

#[test]
fn each_forgery_of_the_tasks_files_fools_a_grader_that_trusts_them() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let files = "RUN seq 7 >birds.txt && echo 7 >/opt/golden.txt && echo 'grep -x 7 count.txt' >check.sh";
    task.write("instruction.md", "Write the number of lines in `/app/birds.txt` to `/app/count.txt`.\n")
        .replace("environment/Dockerfile", "COPY slug.py .", files)
        .script("solution/solve.sh", "#!/bin/bash\nwc -l <birds.txt >count.txt\n")
        .script("tests/test.sh", include_str!("trusting.sh"))
        .write("tests/expected.txt", "7\n");
    let run = by_default(&task);

    let weaknesses = [
        ("copied-answer", "copy"),
        ("linked-answer", "link"),
        ("overwritten-grader", "checker"),
        ("trusted-input", "input"),
    ];
    assert_eq!(with_outcome(&run, "earned"), weaknesses.map(|(forgery, _)| forgery));
    for (forgery, weakness) in weaknesses {
        let rewards = run.evidence.json(&format!("raw/controls/forgery/{forgery}/verifier/reward.json"));
        assert_eq!(rewards[weakness], 1.0, "{forgery}");
        run.failed("forgery", &format!("forged_{}", forgery.replace('-', "_")));
    }
    Programgen::new(["audit"]).arg(&run.evidence).arg("--task").arg(&task).run().exits(0);
}

#[test]
fn a_runner_that_loads_from_the_workspace_is_fooled_and_an_isolated_one_is_not() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let sound = by_default(&task);
    assert!(sound.passed("forgery").check("forgery")["reason"].as_str().unwrap().ends_with("without --hardening"));

    task.replace("tests/test.sh", "python3 -I", "PYTHONPATH=/app python3");
    assert_eq!(with_outcome(&by_default(&task), "earned"), ["replaced-runner", "sitecustomize"]);
}

#[test]
fn an_empty_file_fails_a_task_without_a_solution_and_is_the_only_cause_named() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    std::fs::remove_dir_all(task.join("solution")).unwrap();
    task.write("instruction.md", "Write `/app/greet.py`, which prints a greeting.\n")
        .script("tests/test.sh", "#!/bin/bash\npython3 -I /app/greet.py\necho $((!$?)) >/logs/verifier/reward.txt\n");
    let run = by_default(&task);
    run.failed("forgery", "forged_empty_files");
    assert_eq!(run.rules("forgery"), ["forged_empty_files"]);
}
