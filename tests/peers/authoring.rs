//! Both example checks, built outside this repository by the very commands in their READMEs.

use programgen_test_support::{Folder, Programgen, Scratch, manual, needs};

/// Writes a project, runs its README, and holds the packed check to a real task.
fn build_and_use(scratch: &Scratch, language: &str) -> Folder {
    Programgen::new(["checks", "new", "no-markers", "--language", language]).current_dir(scratch).run().exits(0);
    let project = scratch.folder("no-markers");
    let built = manual::run(&manual::commands(&project.read("README.md")), &project, scratch);
    let pinned =
        built.exits(0).says("3 passed, 0 failed").stdout.lines().find(|line| line.contains("@sha256:")).unwrap();

    let task = scratch.fixture("harbor/sound");
    let verify = || {
        Programgen::new(["verify", "../sound", "--level", "quality", "--check", pinned])
            .current_dir(&project)
            .verified()
    };
    verify().is("passed").passed("no-markers");
    task.write("instruction.md", "Write it.\nFIXME\n");
    assert_eq!(verify().is("failed").failed("no-markers", "leftover_marker")["line"], 2);
    task.remove("instruction.md");
    verify().unverified("no-markers", "instruction.md");
    project
}

#[test]
fn the_rust_example_builds_and_judges() {
    let scratch = Scratch::new();
    let project = build_and_use(&scratch, "rust");
    let check = String::from_utf8_lossy(&std::fs::read(project.join("no-markers.wasm")).unwrap()).into_owned();
    assert!(check.contains("serde_json/src/"), "it holds no path at all, so this shows nothing");
    assert!(!check.contains("/registry/src/") && !check.contains(scratch.to_str().unwrap()));
    manual::run("cargo test", &project, &scratch).exits(0).says("1 passed");
}

#[test]
fn the_python_example_builds_and_judges() {
    needs::program("componentize-py");
    build_and_use(&Scratch::new(), "python");
}

/// A new control is the change of one component: this binary has never heard of it.
fn plan_and_judge(language: &str) -> Scratch {
    needs::docker();
    let scratch = Scratch::new();
    let new = ["checks", "new", "no-junk", "--template", "trial", "--language", language];
    Programgen::new(new).current_dir(&scratch).run().exits(0);
    let project = scratch.folder("no-junk");
    let built = manual::run(&manual::commands(&project.read("README.md")), &project, &scratch);
    built.exits(0).says("2 passed, 0 failed");
    let call = |arguments: &str| Programgen::new(arguments.split(' ')).current_dir(&project);
    call("checks lock --check no-junk.wasm --out lock.json").run().exits(0);

    let task = scratch.fixture("harbor/sound");
    let verify = || call("verify ../sound --only no-junk --lock lock.json").verified();
    verify().passed("no-junk");
    task.write("tests/test.sh", "#!/bin/bash\n[[ -s /app/slug.py ]] && echo 1 >/logs/verifier/reward.txt\n");
    let fooled = verify();
    fooled.failed("no-junk", "junk_earns_reward");
    call("audit --task ../sound --lock lock.json").arg(&fooled.evidence).run().exits(0);
    task.remove("solution");
    verify().unverified("no-junk", "there is no solve.sh");
    scratch
}

#[test]
fn the_rust_trial_template_plans_a_wrong_submission_and_judges_it() {
    let scratch = plan_and_judge("rust");
    manual::run("cargo test", &scratch.folder("no-junk"), &scratch).exits(0).says("1 passed");
}

#[test]
fn the_python_trial_template_plans_a_wrong_submission_and_judges_it() {
    needs::program("componentize-py");
    plan_and_judge("python");
}
