//! With no engine, what needs containers is unverified and says why, and the rest still works.

use programgen_test_support::programbench::{Size, import, inputs};
use programgen_test_support::{Programgen, Scratch};

fn no_engine(scratch: &Scratch) -> String {
    format!("unix://{}", scratch.join("none.sock").display())
}

#[test]
fn without_docker_the_static_checks_still_report() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let verification = Programgen::new(["verify"]).arg(&task).env("DOCKER_HOST", no_engine(&scratch)).verified();
    verification.is("unverified").passed("layout");
    for check in ["gold", "rerun", "dummy"] {
        verification.unverified(check, "no Docker engine answers");
    }
}

#[test]
fn doctor_says_what_is_wrong_and_what_still_works() {
    let scratch = Scratch::new();
    scratch.write("policy.toml", "[controls]\nmin_gould = 1\n");
    let doctor = Programgen::new(["doctor", "--config"]).arg(scratch.join("policy.toml"));
    let output = doctor.env("DOCKER_HOST", no_engine(&scratch)).run();
    output.exits(3).says("start Docker").says("layout and quality work").says("min_gould");
}

#[test]
fn the_checks_that_plan_trials_are_unverified_without_docker() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let run = Programgen::new(["verify", "--hardening"]).arg(&task).env("DOCKER_HOST", no_engine(&scratch)).verified();
    run.is("unverified").unverified("forgery", "no verdict on reward-file, reward-writer, conftest and 10 more");
    for check in ["instruction-match", "mutation", "stability"] {
        run.unverified(check, "Docker");
    }
}

#[test]
fn without_an_engine_the_reason_is_kept() {
    let scratch = Scratch::new();
    let command = Programgen::new(["verify", "--only", "agent-isolation"]).arg(scratch.fixture("harbor/sound"));
    let verification = command.env("DOCKER_HOST", no_engine(&scratch)).verified();
    verification.unverified("agent-isolation", "image could not be read");
    assert_eq!(verification.evidence.json("raw/image/image.json")["stopped"]["cause"], "no_docker");
}

#[test]
fn without_docker_nothing_is_recorded() {
    let scratch = Scratch::new();
    let task = scratch.folder("task");
    import(&inputs(&scratch, Size::Small), &task).run().exits(0);
    let before = task.read("generation.json");
    Programgen::new(["record"])
        .arg(&task)
        .env("DOCKER_HOST", no_engine(&scratch))
        .run()
        .exits(3)
        .says("nothing was recorded");
    assert_eq!(task.read("generation.json"), before);
    assert!(!task.join("tests/tests.json").exists());
}
