use programgen_test_support::{Scratch, Verification, json, jsonschema, repository, serde_json};

use super::{listing, probe, run, sha256, task};

#[test]
fn only_a_plain_pass_at_quality_or_above_earns_one() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    scratch.write("low.toml", "[tests]\nmin_active = 199\n");
    let low = scratch.join("low.toml").display().to_string();
    let earned = |flags: &[&str]| {
        let run = Verification::of(&task, flags);
        assert_eq!(run.evidence.join("certificate.json").exists(), !run.result["certificate"].is_null());
        (run.result["certificate"].clone(), run.result["diagnostic"].clone())
    };
    assert_eq!(earned(&["--level", "layout"]), (json!(null), json!(false)));
    assert_eq!(earned(&["--level", "quality"]), (json!("quality"), json!(false)));
    for flags in [
        &["--allow-network"][..],
        &["--kind", "harbor"],
        &["--image", "other"],
        &["--only", "layout,task-health"],
        &["--solution", task.join("solution").to_str().unwrap()],
        &["--oracle-override", &low],
        &["--config", &low],
    ] {
        assert_eq!(earned(&[&["--level", "quality"], flags].concat()), (json!(null), json!(true)), "{flags:?}");
    }
    task.remove("instruction.md");
    assert_eq!(earned(&["--level", "quality"]), (json!(null), json!(false)));
}

#[test]
fn the_certificate_binds_what_came_before_and_the_receipt_lists_everything() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    scratch.write("loose.toml", "[controls]\nmin_gold = 0.5\n");
    run(&scratch, "keygen key").exits(0);
    run(&scratch, "verify task --level quality --evidence e --sign key --config loose.toml")
        .exits(0)
        .says("quality certificate");
    let evidence = scratch.folder("e");
    let (statement, result, receipt) =
        (evidence.json("certificate.json"), evidence.json("result.json"), evidence.json("receipt.json"));

    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(statement["subject"][0]["digest"]["sha256"], sha256(&evidence.join("manifest.json"))["sha256:".len()..]);
    assert_eq!(evidence.read("manifest.json"), evidence.json("manifest.json").to_string(), "sorted keys and no spaces");
    let predicate = &statement["predicate"];
    assert_eq!(predicate["result"], sha256(&evidence.join("result.json")));
    assert_eq!(
        (&predicate["evidence"], &predicate["sources"]),
        (&result["hashes"]["evidence"], &result["hashes"]["sources"])
    );
    assert_eq!(predicate["loosened"], json!(["[controls] min_gold = 0.5, not 1.0"]));

    let digests = |folder: &std::path::Path| -> serde_json::Map<_, _> {
        let files = listing(folder).into_iter().filter(|entry| entry.is_file() && entry.path != "receipt.json");
        files.map(|entry| (entry.path, json!(entry.digest))).collect()
    };
    assert_eq!(receipt["evidence"], json!(digests(&evidence)));
    assert_eq!(receipt["task"]["files"], json!(digests(&task)));
}

#[test]
fn a_key_is_private_and_never_overwritten() {
    let scratch = Scratch::new();
    run(&scratch, "keygen key").exits(0).says("key.pub");
    let before = listing(&scratch);
    assert_eq!((before[0].path.as_str(), before[0].mode), ("key", 0o600));
    run(&scratch, "keygen key").exits(2).says("already exists");
    assert_eq!(listing(&scratch), before);
}

#[test]
fn real_documents_fit_the_published_schemas() {
    let scratch = Scratch::new();
    task(&scratch, "task");
    probe(&scratch, &["fail"]);
    scratch.write(
        "policy.toml",
        "[[check]]\npath = 'probe.wasm'\n[[waive]]\ncheck = 'probe-fail'\nrule = 'probed'\nreason = 'known'",
    );
    run(&scratch, "verify task --level quality --evidence e --config policy.toml").exits(0);
    run(&scratch, "checks lock --config policy.toml --out e/lock.json").exits(0);
    scratch.write("e/policy.json", scratch.json("e/result.json")["policy"].to_string());
    for name in ["result", "manifest", "certificate", "receipt", "lock", "policy"] {
        let schema = programgen_test_support::Folder(repository()).json(&format!("docs/schemas/{name}.json"));
        let document = scratch.json(&format!("e/{name}.json"));
        jsonschema::validate(&schema, &document).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(!jsonschema::is_valid(&schema, &json!({"surprise": 1})), "{name}");
    }
}
