//! Historical NL2Repo tasks.

use programgen_test_support::{Programgen, Scratch, Value, json};

use super::{QUALITY, checkout, fingerprint, make_historical, replay};
use programgen_test_support::nl2repo::PYTHON;

fn historical() -> (Scratch, Value) {
    let site = Scratch::new();
    let record = make_historical(&PYTHON.task(&site), &site);
    (site, record)
}

/// A role's file, from the site's folder.
fn kept(record: &Value, role: &str) -> String {
    record["nl2repo"]["roles"][role].as_str().unwrap().replacen("generation/", "state/", 1)
}

#[test]
fn a_whole_state_certifies_and_nothing_is_touched() {
    let (site, mut record) = historical();
    site.copy(PYTHON.inputs(&site).join("source"), "source");
    record["source"]["commit"] = checkout(&site).into();
    site.write("state/generation.json", record.to_string()).write("state/token.txt", "not for evidence");
    let before = fingerprint(&site);
    let replayed = replay(&site, json!({"state": "state", "source": "source"}), &[]);
    replayed.output.exits(0);
    assert_eq!(replayed.result["certificate"], "production");
    assert_eq!(fingerprint(&site), before);
    assert_eq!(replayed.record["derived_from"]["generation/profile.json"], "state: profile.json");
    assert!(!site.join("evidence/task/raw/generation/generation/token.txt").exists());
    site.remove("state").remove("source");
    Programgen::new(["audit", "evidence/task", "--task", "task"]).current_dir(&site).run().exits(0);
}

#[test]
fn another_repository_and_inputs_of_nothing_earn_no_certificate() {
    let (site, mut record) = historical();
    let other = checkout(&site);
    record["source"]["commit"] = Value::Null;
    site.write("state/generation.json", record.to_string());
    for entry in
        [json!({"state": "state", "source": "source"}), json!({"state": "state", "source": "source", "commit": other})]
    {
        replay(&site, entry, QUALITY)
            .output
            .exits(3)
            .says("doesn't have the files that solution/solution.patch writes");
    }

    let inputs = record.as_object_mut().unwrap().remove("inputs").unwrap();
    site.write("state/generation.json", record.to_string());
    for (inputs, status) in [
        (json!({"hello": "world"}), "unverified"),
        (json!({"instruction": inputs["instruction"], "package": "another"}), "unverified"),
        (inputs, "passed"),
    ] {
        site.write("state/inputs.json", inputs.to_string());
        replay(&site, json!({"state": "state"}), QUALITY).are(status, &["generation-record"]);
    }
}

#[test]
fn raw_files_are_judged_and_what_was_lost_is_unverified() {
    let (site, record) = historical();
    let replayed = replay(&site, json!({"state": "state"}), QUALITY);
    replayed.are("passed", &["measurement", "coverage", "contract", "patches", "instruction-profile", "final-image"]);
    replayed.are("unverified", &["generation-record"]).output.exits(3);
    assert_eq!(replayed.record["nl2repo"]["metrics"], record["nl2repo"]["metrics"]);
    assert_eq!([&replayed.record["configuration"], &replayed.record["implementation"]], [&Value::Null, &json!({})]);

    for role in ["coverage", "profile", "final-image"] {
        site.remove(&kept(&record, role));
    }
    let replayed = replay(&site, json!({"state": "state"}), QUALITY);
    replayed.are("passed", &["measurement"]).are("unverified", &["coverage", "instruction-profile", "final-image"]);
    assert!(replayed.record["nl2repo"]["metrics"]["coverage"].is_null());
}

#[test]
fn files_with_other_names_are_found_by_their_roles() {
    let (site, record) = historical();
    site.copy(site.join(kept(&record, "measurement")), "build/out/1.dat");
    site.copy(site.join(kept(&record, "coverage")), "build/out/2.dat");
    let files = json!({"measurement": "out/1.dat", "Coverage": "./out/2.dat"});
    let replayed = replay(&site, json!({"state": "build", "files": files}), QUALITY);
    replayed.are("passed", &["measurement", "coverage"]).are("unverified", &["final-image"]);
    assert_eq!(replayed.record["derived_from"]["generation/measurement/1.dat"], "state: out/1.dat");
}

#[test]
fn a_kept_record_is_held_to_the_kept_files() {
    let (site, record) = historical();
    site.write("state/generation.json", record.to_string());
    site.replace(&kept(&record, "measurement"), " /><testcase", "><failure/></testcase><testcase");
    replay(&site, json!({"state": "state"}), QUALITY)
        .are("failed", &["generation-record", "measurement"])
        .output
        .exits(1);
}
