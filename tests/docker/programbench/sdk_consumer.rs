//! The controls of an official folder, in real containers.

use programgen_test_support::{Value, Verification, json};

use super::only;
use programgen_test_support::official::Official;

const CONTROLS: [&str; 6] = ["gold", "rerun", "dummy", "empty", "hash-guard", "denominator"];

/// The mounts of each of a control's containers, none of which may have a network.
fn mounts(result: &Verification, control: &str) -> Vec<Value> {
    let trial = result.evidence.json(&format!("raw/controls/{control}/trial.json"));
    let containers = trial["containers"].as_array().unwrap();
    assert!(containers.iter().all(|container| container["network_mode"] == "none"), "{trial:#}");
    containers.iter().flat_map(|container| container["mounts"].as_array().unwrap().clone()).collect()
}

#[test]
fn every_control_holds_and_only_gold_and_rerun_have_the_mount() {
    let official = Official::with_image();
    let result = official.verify(&only(&CONTROLS));
    let mount = json!({"kind": "provided", "target": "/programgen/reference", "read_only": true});
    for control in CONTROLS {
        result.passed(control);
        let expected = matches!(control, "gold" | "rerun").then(|| mount.clone());
        assert_eq!(mounts(&result, control), Vec::from_iter(expected), "{control}");
    }
    // One of these sets a variable that no oracle would forward.
    assert_eq!(result.check("gold")["metrics"]["recount"], json!({"passed": 5, "total": 5}));
    assert_eq!(result.check("denominator")["metrics"]["recount"], json!({"passed": 3, "total": 5}));
    assert!(result.evidence.read("raw/controls/hash-guard/solution.log").contains("removed '/workspace/prebuilt.bin'"));

    // These runs, kept as a record, are all that the folder lacks for its other gates.
    let record = official.sources.folder("record");
    let mut measured = json!({"reference": result.evidence.json("raw/controls/gold/reference.json")});
    for (run, branch) in ["gold", "rerun", "dummy"].into_iter().flat_map(|run| [(run, "letters"), (run, "settings")]) {
        let path = format!("generation/runs/{run}/{branch}.xml");
        record
            .write(&path, result.evidence.read(&format!("raw/controls/{run}/verifier/branches/{branch}/results.xml")));
        measured["runs"][run]["reports"][branch] = path.into();
    }
    let whole = json!({"schema": programgen_record::SCHEMA, "kind": "programbench", "programbench": measured});
    record.write("generation.json", whole.to_string());
    let gates = only(&["sdk-health", "branch-execution", "test-count"]);
    let result = official.verify(&[gates.as_slice(), &["--generation", record.to_str().unwrap()]].concat());
    result.passed("sdk-health").passed("branch-execution").failed("test-count", "too_few_tests");
    assert_eq!(result.check("test-count")["metrics"]["validated"], 5);
}

#[test]
fn with_no_guard_hash_a_copy_of_the_reference_scores() {
    let official = Official::with_image();
    official.task.write("task.yaml", "language: bash\n");
    let result = official.verify(&only(&["layout", "hash-guard"]));
    result.passed("layout").finding("layout", "no_guard_hash");
    result.failed("hash-guard", "guard_missed");
}

#[test]
fn another_build_is_refused_and_runs_only_as_a_diagnostic_override() {
    let official = Official::with_image();
    official.task.write("task.yaml", format!("eval_clean_hashes: [{}]\n", "ab".repeat(32)));
    let refused = official.verify(&only(&["gold"]));
    refused.failed("gold", "reference_refused");
    assert_eq!(refused.evidence.json("raw/controls/gold/trial.json")["containers"], json!([]));

    let faulty = official.sources.replace("image/executable", "${2,,}", "${2}").join("image/executable");
    let result = official.verify(&["--only", "gold", "--oracle-override", faulty.to_str().unwrap()]);
    assert_eq!(result.failed("gold", "gold_fail")["test"], "letters/eval.tests.test_letters.TestLower.test_mixed_case");
    assert_eq!(result.check("gold")["metrics"]["recount"], json!({"passed": 4, "total": 5}));
}
