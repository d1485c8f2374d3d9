//! What `--fail-fast` leaves in the evidence. No engine answers here, so a check that tried one says so.

use programgen_test_support::official::Official;
use programgen_test_support::{Output, Programgen, Scratch, Value};

use super::audit::mend_receipt;
use super::{run, task};

fn verify(scratch: &Scratch, flags: &str) -> Output {
    let call = Programgen::new(format!("verify task --quick --evidence e --format json {flags}").split_whitespace());
    call.env("DOCKER_HOST", format!("unix://{}/none.sock", scratch.display())).current_dir(scratch).run()
}

fn gold(output: &Output) -> Value {
    output.json_lines()[0]["checks"].as_array().unwrap().iter().find(|check| check["id"] == "gold").unwrap().clone()
}

#[test]
fn what_was_skipped_is_unverified_until_a_run_without_the_flag() {
    let scratch = Scratch::new();
    task(&scratch, "task").remove("instruction.md");
    let skipped = gold(verify(&scratch, "--fail-fast").exits(1));
    assert_eq!(skipped["status"], "unverified");
    assert_eq!(skipped["reason"], "not run: --fail-fast stopped after layout failed");
    run(&scratch, "audit e --task task").exits(0);
    verify(&scratch, "--fail-fast --resume").exits(1).says("reused the earlier verdict");
    assert_ne!(gold(verify(&scratch, "--resume").says("--fail-fast skipped checks")), skipped);
}

#[test]
fn a_task_that_has_not_failed_goes_on_and_an_audit_sees_through_a_false_stop() {
    let scratch = Scratch::new();
    task(&scratch, "task");
    assert!(gold(verify(&scratch, "--fail-fast").exits(3))["reason"].as_str().unwrap().contains("no Docker engine"));
    scratch.edit_json("e/raw/run.json", |run| run["failed_early"] = vec!["layout"].into());
    mend_receipt(&scratch);
    run(&scratch, "audit e --task task").exits(1).says("layout did not fail");
}

#[test]
fn the_first_look_sees_the_archives_that_are_kept_outside_the_task() {
    let official = Official::new();
    let no_engine = format!("unix://{}/none.sock", official.archives.display());
    let verify = || {
        official
            .command("verify")
            .args(["--only=sdk-health,gold", "--fail-fast"])
            .env("DOCKER_HOST", &no_engine)
            .verified()
    };
    assert!(verify().evidence.json("raw/run.json")["failed_early"].is_null());
    official.archives.write("letters.tar.gz", "no archive");
    verify().is("failed").unverified("gold", "--fail-fast stopped after sdk-health");
}
