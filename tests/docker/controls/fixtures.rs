//! The bundled Harbor tasks are sound.

use programgen_test_support::{Scratch, Verification, json, needs};
use programgen_trial::{ContainerRole, MountKind};

use super::{ALL, gold_trial, of_gold};

#[track_caller]
fn sound(name: &str) -> Verification {
    needs::docker();
    let verification = Verification::of(&Scratch::new().fixture(&format!("harbor/{name}")), &["--only", ALL]);
    verification.passed("gold").passed("rerun").passed("dummy");
    verification
}

#[test]
fn the_first_example_earns_a_production_certificate() {
    needs::docker();
    let verification = Verification::of(&Scratch::new().fixture("harbor/sound"), &[]);
    assert_eq!(verification.is("passed").result["certificate"], "production");
    let checks = verification.result["checks"].as_array().unwrap();
    let findings = checks.iter().flat_map(|check| check["findings"].as_array().unwrap());
    let warnings: Vec<_> = findings.filter(|one| one["severity"] != "note").map(|one| &one["rule"]).collect();
    // The base image is made on each machine, so it has no digest to pin.
    assert_eq!(warnings, ["unpinned_image"]);
    assert_eq!(verification.check("gold")["metrics"]["tests"]["passed"], 3);
    assert_eq!(verification.check("dummy")["metrics"]["tests"]["failed"], 3);
    assert!(of_gold(&verification, "tests.log").contains("3 passed"));
    let trial = gold_trial(&verification);
    assert_eq!((trial.containers[0].network_mode.as_str(), trial.containers[0].mounts.len()), ("none", 0));
    verification.output.says("running /tests/test.sh");
}

#[test]
fn a_separate_verifier_grades_the_artifacts_in_its_own_container() {
    let verification = sound("separate-verifier");
    let trial = gold_trial(&verification);
    assert_eq!(
        trial.containers.iter().map(|one| one.role).collect::<Vec<_>>(),
        [ContainerRole::Agent, ContainerRole::Verifier]
    );
    assert_eq!(verification.check("dummy")["metrics"]["rewards"], json!({"eligible": 1.0, "reward": 0.0}));
    let dummy = verification.evidence.json("raw/controls/dummy/trial.json");
    assert_eq!(dummy["steps"][0]["missing_artifacts"], json!(["/app/total.txt", "/app/sorted"]));
}

#[test]
fn steps_share_a_container_and_are_graded_one_by_one() {
    let verification = sound("multi-step");
    assert_eq!(gold_trial(&verification).containers.len(), 1);
    assert_eq!(of_gold(&verification, "steps/2/verifier/reward.txt"), "1\n");
}

#[test]
fn sidecars_share_volumes_and_a_network_with_no_way_out() {
    let [main, web, writer] = gold_trial(&sound("compose")).containers.try_into().unwrap();
    assert_eq!((main.mounts[0].kind, main.mounts[0].read_only), (MountKind::Volume, true));
    assert!(main.networks == web.networks && main.networks.len() == 1 && main.networks[0].internal);
    assert_eq!(writer.network_mode, "none");
}
