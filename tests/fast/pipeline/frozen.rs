//! What released builds stored, from `fixtures/frozen`, judged again by the components that made it.

use std::process::Command;

use programgen_test_support::{Folder, Output, Programgen, Scratch, Value, json, repository};

use super::batch::statuses;

fn unpack(format: u8) -> Scratch {
    let scratch = Scratch::new();
    let pack = repository().join(format!("fixtures/frozen/format-{format}.tar.xz"));
    Output::from(Command::new("tar").arg("-xpf").arg(pack).current_dir(&scratch.0).output().unwrap()).exits(0);
    scratch
}

/// Runs programgen as someone with no Docker and no store of components.
fn as_stranger(folder: &Folder, arguments: &str) -> Programgen {
    let call = Programgen::new(arguments.split(' ')).current_dir(folder);
    call.env("XDG_DATA_HOME", folder.join("no-data")).env("DOCKER_HOST", "unix:///nonexistent")
}

fn with_frozen_components(folder: &Folder, arguments: &str) -> Output {
    let stores = ["frozen/components", "bundles/format-1/components"];
    let add = |call: Programgen, store| call.arg("--store").arg(repository().join("fixtures").join(store));
    stores.into_iter().fold(as_stranger(folder, arguments), add).run()
}

/// Each case has its recorded status, its certificate, and the number of verdicts that an audit must repeat.
fn audits_clean(format: u8, cases: &[(&str, &str, Option<&str>, usize)]) {
    let scratch = unpack(format);
    for (name, status, certificate, repeated) in cases {
        let output = with_frozen_components(&scratch.folder(name), "audit evidence --task task --format json");
        let audit = output.exits(0).json_lines().remove(0);
        let found = (audit["recorded_status"].as_str(), audit["certificate"].as_str(), audit["repeated"].as_array());
        assert_eq!((found.0, found.1, found.2.map(Vec::len)), (Some(*status), *certificate, Some(*repeated)), "{name}");
    }
}

#[test]
fn format_1_audits_clean() {
    audits_clean(
        1,
        &[
            ("quality", "passed", Some("quality"), 2),
            ("failed", "failed", None, 6),
            ("unverified", "unverified", None, 6),
            ("waived", "passed", Some("quality"), 2),
            ("diagnostic", "unverified", None, 1),
            ("hardening", "passed", Some("production"), 7),
            ("nl2repo", "passed", Some("production"), 17),
            ("programbench", "passed", None, 16),
            ("reviewed", "passed", None, 9),
            ("quirks", "passed", Some("production"), 6),
            ("encoded", "failed", None, 11),
        ],
    );
}

#[test]
fn format_2_audits_clean() {
    audits_clean(
        2,
        &[
            ("waived", "passed", Some("quality"), 2),
            ("diagnostic", "unverified", None, 1),
            ("quirks", "passed", Some("production"), 6),
        ],
    );
    let scratch = unpack(2);
    let call = "audit evidence --task task --lock lock.json --format json";
    let audit = with_frozen_components(&scratch.folder("planned"), call).exits(0).json_lines().remove(0);
    assert!(
        audit["certificate"] == "production" && audit["repeated"].as_array().unwrap().contains(&"probe-plan".into())
    );
}

#[test]
fn format_3_audits_clean_with_its_recording_and_its_reference() {
    audits_clean(3, &[("waived", "passed", Some("quality"), 4), ("recorded", "passed", Some("production"), 13)]);
    let case = unpack(3);
    let predicate = &case.json("recorded/evidence/certificate.json")["predicate"];
    assert!(predicate["reference"] == "outside" && predicate["downloads"].is_string());
}

#[test]
fn tasks_and_records_that_an_earlier_build_made_still_pass() {
    let scratch = unpack(1);
    as_stranger(&scratch.folder("nl2repo"), "verify task --level quality").verified().is("passed");
    let call = "verify task --level quality --config policy.toml";
    as_stranger(&scratch.folder("programbench"), call).verified().is("passed");
}

#[test]
fn a_dataset_a_cohort_and_a_signed_bundle_of_format_1_open_whole() {
    let scratch = unpack(1);
    let dataset = scratch.folder("dataset");
    let audits = with_frozen_components(&dataset, "audit evidence --task task --format json").exits(0).json_lines();
    assert_eq!(audits.iter().map(|audit| &audit["task"]).collect::<Vec<_>>(), ["a", "c", "deep/b"]);
    let merged = as_stranger(&dataset, "merge evidence --format json").run();
    assert_eq!(statuses(merged.exits(1)), ["a passed", "c failed", "deep/b passed"]);
    assert_eq!(merged.json_lines()[0], dataset.json("evidence/a/attempts/2/result.json"));
    as_stranger(&dataset, "report evidence --out -").run().exits(0).says("2 passed, 1 failed");

    let cohort = with_frozen_components(&scratch.folder("cohort"), "cohort status cohort");
    cohort.exits(0).says("1 accepted task, 1 replacement");

    let call = "audit bundle --key key.pub --lock lock.json --format json";
    let audit: Value = with_frozen_components(&scratch.folder("bundle"), call).exits(0).json_lines().remove(0);
    assert_eq!(audit["certificate"], "production");
    assert!(audit["signed_by"].is_string() && audit["repeated"].as_array().unwrap().contains(&"probe-pass".into()));
}

#[test]
fn old_evidence_needs_components_that_this_build_no_longer_has_and_is_still_guarded() {
    let scratch = unpack(1);
    let case = scratch.folder("waived");
    as_stranger(&case, "audit evidence --task task").run().exits(3).says("is missing: it is not in this programgen");
    case.append("task/instruction.md", "More.");
    with_frozen_components(&case, "audit evidence --task task").exits(1).says("instruction.md changed");
}

#[test]
fn the_bundle_of_format_1_still_audits() {
    let scratch = Scratch::new();
    let bundle = scratch.fixture("bundles/format-1");
    // Git keeps no mode but the executable bit, and the receipt binds them all.
    for (path, permissions) in bundle.json("evidence/receipt.json")["task"]["permissions"].as_object().unwrap() {
        bundle.chmod(&format!("task/{path}"), u32::from_str_radix(&permissions.as_str().unwrap()[1..], 8).unwrap());
    }
    let audit = as_stranger(&scratch, "audit format-1 --key format-1/signer.pub --format json")
        .run()
        .exits(0)
        .json_lines()
        .remove(0);
    assert_eq!(audit["certificate"], "production");
    assert_eq!(audit["repeated"], json!(["layout", "task-health", "gold", "rerun", "dummy", "agent-isolation"]));
}
