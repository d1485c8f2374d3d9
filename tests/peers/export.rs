//! An exported task under the real `programbench eval`.

use std::process::Command;

use programgen_test_support::programbench::{BASE_IMAGE, Size, task};
use programgen_test_support::{Folder, Output, Programgen, Scratch, docker, needs};

/// The SDK knows only the tasks in its wheel, unless it is told otherwise before its command line is imported.
const SDK: &str = "import os, pathlib, programbench.constants as constants
constants.TASKS_DIR = pathlib.Path(os.environ['PROGRAMBENCH_BLOB_DIR'])
from programbench.cli.main import app; app()";
/// Passes the two tests of sums. The guard must delete the copy of the reference, which would pass all six.
const BUILD: &str = r##"#!/bin/sh
[ -e prebuilt ] && exec cp prebuilt executable
printf '#!/bin/sh\nexec python3 -c "print(eval(\\"$2\\"))"\n' >executable
"##;

fn run(command: &mut Command) -> String {
    Output::from(command.output().unwrap()).exits(0).stdout.clone()
}

/// The reward that the task's own grader gives the workspace beside it.
fn our_score(scratch: &Folder) -> f64 {
    let script = "cp -a /given/task/tests /given/workspace / && mkdir -p /logs/verifier
        /tests/test.sh >&2; cat /logs/verifier/reward.txt";
    let mount = format!("{}:/given:ro", scratch.display());
    docker(&["run", "--rm", "--network", "none", "--volume", &mount, BASE_IMAGE, "bash", "-ec", script])[0]
        .parse()
        .unwrap()
}

#[test]
fn the_sdk_gives_an_exported_task_our_score() {
    let python = needs::program("programbench").canonicalize().unwrap().with_file_name("python");
    let scratch = Scratch::new();
    let (task, out) = (task(&scratch, Size::Small), scratch.folder("out"));
    Programgen::new(["export", "programbench"]).arg(&task).arg("--out").arg(&out).run().exits(0);
    let id = std::fs::read_dir(&out).unwrap().next().unwrap().unwrap().file_name().into_string().unwrap();
    let workspace = scratch.folder("workspace");
    workspace.script("compile.sh", BUILD).copy(task.join("generation/reference/executable"), "prebuilt");
    let attempt = scratch.folder(&format!("run/{id}"));
    attempt.write("submission.tar.gz", "");
    run(Command::new("tar").arg("-czf").arg(attempt.join("submission.tar.gz")).arg(".").current_dir(&workspace));

    let organisation = format!("programgen-export-{}", std::process::id());
    let image = format!("{organisation}/{}:task_cleanroom_v6", id.replace("__", "_1776_"));
    docker(&["build", "--quiet", "--tag", &image, out.join(&id).join("image").to_str().unwrap()]);
    let mut sdk = Command::new(python);
    sdk.env("PROGRAMBENCH_BLOB_DIR", &out.0).env("PROGRAMBENCH_DOCKER_ORG", organisation);
    run(sdk.args(["-c", SDK, "eval", "--docker-cpus", "1"]).arg(scratch.join("run")));
    docker(&["image", "rm", &image]);

    let result = attempt.json(&format!("{id}.eval.json"));
    let tests = result["test_results"].as_array().unwrap();
    let passed: Vec<_> = tests.iter().filter(|test| test["status"] == "passed").map(|test| &test["name"]).collect();
    assert_eq!(passed, ["eval.tests.test_calc.test_precedence", "eval.tests.test_calc.test_parentheses"], "{result:#}");
    assert_eq!(passed.len() as f64 / tests.len() as f64, our_score(&scratch));
}
