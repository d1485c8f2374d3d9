use std::process::Command;

use programgen_test_support::proptest::prelude::*;
use programgen_test_support::proptest::sample::Index;
use programgen_test_support::proptest::test_runner::{Config, TestRng, TestRunner};
use programgen_test_support::{Folder, Output, Programgen, Scratch, Value, json};

use super::{listing, probe, run, sha256, task};

/// A scratch folder with `task`, and its evidence at quality in `e`.
fn verified(flags: &str, prepare: impl FnOnce(&Scratch)) -> Scratch {
    let scratch = Scratch::new();
    task(&scratch, "task").link("tests/alias", "test.sh");
    prepare(&scratch);
    let output = run(&scratch, format!("verify task --level quality --evidence e {flags}").trim());
    assert_ne!(output.code, 2, "{output:?}");
    scratch
}

fn audit(folder: &Folder, flags: &str) -> Output {
    run(folder, format!("audit e --task task {flags}").trim())
}

/// What a forger does after an edit: brings the receipt's hashes up to date, in its exact format.
pub(super) fn mend_receipt(folder: &Folder) {
    let mut text = folder.read("e/receipt.json");
    for (path, old) in folder.json("e/receipt.json")["evidence"].as_object().unwrap() {
        let line = |digest: &str| format!("\"{path}\": \"{digest}\"");
        text = match folder.join("e").join(path) {
            file if file.exists() => text.replace(&line(old.as_str().unwrap()), &line(&sha256(&file))),
            _ => text.replace(&format!("    {},\n", line(old.as_str().unwrap())), ""),
        };
    }
    folder.write("e/receipt.json", text);
}

fn edit_result(folder: &Folder, edit: impl FnOnce(&mut Value)) {
    let before = sha256(&folder.join("e/result.json"));
    folder.edit_json("e/result.json", edit);
    if folder.join("e/certificate.json").exists() {
        folder.replace("e/certificate.json", &before, &sha256(&folder.join("e/result.json")));
    }
    mend_receipt(folder);
}

#[test]
fn untouched_evidence_agrees_whatever_its_verdict() {
    audit(&verified("", |_| ()), "").exits(0).says("the quality certificate holds").says("unsigned");
    let failed = verified("", |scratch| _ = scratch.remove("task/instruction.md"));
    audit(&failed, "").exits(0).says("recorded as failed").says("no certificate");
}

#[test]
fn every_single_change_is_caught_and_named() {
    let original = verified("--sign key", |scratch| _ = run(scratch, "keygen key").exits(0));
    let entries = [listing(&original.join("task")), listing(&original.join("e"))];
    let config = Config { cases: 96, failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config.clone(), TestRng::deterministic_rng(config.rng_algorithm));
    let changes = (0..2usize, 0..7u8, any::<Index>(), any::<Index>(), 0..7u8);
    let outcome = runner.run(&changes, |(side, change, file, place, bit)| {
        let scratch = Scratch::new();
        let folder = [scratch.copy(original.join("task"), "task"), scratch.copy(original.join("e"), "e")][side].clone();
        let files: Vec<_> = entries[side].iter().filter(|entry| entry.size > 0).collect();
        let entry = file.get(&files);
        let mut named = entry.path.clone();
        match (change, side) {
            (0, _) => _ = folder.remove(&named),
            (1, _) => std::fs::rename(folder.join(&named), folder.join(format!("{named}~"))).unwrap(),
            (2, _) => {
                named += ".new";
                folder.write(&named, "");
            }
            (3, _) => {
                std::fs::rename(folder.join(&named), scratch.join("moved")).unwrap();
                folder.link(&named, scratch.join("moved"));
            }
            (4, 0) => _ = folder.chmod(&named, entry.mode ^ [0o1, 0o2, 0o4, 0o10, 0o40][usize::from(bit) % 5]),
            (5, 0) => {
                named = "tests/alias".into();
                folder.remove(&named).link(&named, "./test.sh");
            }
            (5, 1) => {
                named = "status".into();
                edit_result(&scratch, |result| result["checks"][place.index(2)]["status"] = json!("unverified"));
            }
            _ => {
                let mut bytes = std::fs::read(folder.join(&named)).unwrap();
                *place.get_mut(&mut bytes) ^= 1 << bit;
                folder.write(&named, bytes);
                // A changed receipt blames the file that it now misdescribes.
                named = named.replace("receipt.json", "differs");
            }
        }
        audit(&scratch, "").exits(1).says(&named);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_result_edited_along_with_its_hashes_is_caught() {
    let failed = verified("", |scratch| _ = scratch.remove("task/instruction.md"));
    edit_result(&failed, |result| {
        for check in result["checks"].as_array_mut().unwrap().iter_mut().take(2) {
            (check["status"], check["findings"]) = (json!("passed"), json!([]));
        }
        result["status"] = json!("passed");
    });
    audit(&failed, "")
        .exits(1)
        .says("layout.status changed: recorded passed, found failed")
        .says("found but not recorded");

    type Edit = fn(&mut Value);
    let edits: [(&str, Edit); 5] = [
        ("level", |result| result["level"] = json!("full")),
        ("certificate", |result| result["certificate"] = json!("production")),
        ("min_gold", |result| result["policy"]["controls"]["min_gold"] = json!(2.0)),
        ("task.name", |result| result["task"]["name"] = json!("another")),
        ("listed twice", |result| result["checks"][1] = result["checks"][0].clone()),
    ];
    for (named, edit) in edits {
        let scratch = verified("", |_| ());
        edit_result(&scratch, edit);
        audit(&scratch, "").exits(1).says(named);
    }
    let diagnostic = verified("--allow-network", |_| ());
    edit_result(&diagnostic, |result| (result["diagnostic"], result["diagnostic_reasons"]) = (json!(false), json!([])));
    audit(&diagnostic, "").exits(1).says("--allow-network");
}

#[test]
fn a_required_check_that_is_absent_is_unverified() {
    let scratch = verified("--allow-network", |_| ());
    edit_result(&scratch, |result| {
        result["checks"].as_array_mut().unwrap().retain(|check| check["id"] != "task-health")
    });
    audit(&scratch, "").exits(3).says("the required check task-health is absent");

    let scratch = verified("", |scratch| probe(scratch, &["pass"]));
    run(&scratch, "checks lock --check probe.wasm --out lock.json").exits(0);
    audit(&scratch, "--lock lock.json").exits(3).says("the required check probe-pass is absent");
}

#[test]
fn a_third_partys_component_needs_trust_and_a_copy() {
    let scratch = verified("--check probe.wasm", |scratch| probe(scratch, &["pass"]));
    audit(&scratch, "").exits(3).says("is not trusted");
    run(&scratch, "checks lock --check probe.wasm --out lock.json").exits(0);
    scratch.remove("probe.wasm");
    audit(&scratch, "--lock lock.json").exits(0).says("5 verdicts repeated");

    let elsewhere = Programgen::new("audit e --task task --lock lock.json".split(' ')).current_dir(&scratch);
    elsewhere.env("XDG_DATA_HOME", scratch.join("empty")).run().exits(3).says("is missing");
}

#[test]
fn a_looser_policy_is_named_and_a_recorded_reviewer_is_never_run() {
    let policy = "[controls]\nmax_dummy = 0.5\n[review]\ncommand = ['touch', 'ran']\n";
    let scratch = verified("--config loose.toml", |scratch| _ = scratch.write("loose.toml", policy));
    audit(&scratch, "").exits(0).says("looser than yours: [controls] max_dummy = 0.5, not 0.0");
    assert!(!audit(&scratch, "--config loose.toml").exits(0).stdout.contains("looser"));
    assert!(!scratch.join("ran").exists());
}

#[test]
fn other_settings_of_a_third_partys_check_are_named() {
    let policy = |limit: u8| format!("[[check]]\npath = 'probe.wasm'\nsettings = {{ limit = {limit} }}\n");
    let scratch = verified("--config loose.toml", |scratch| {
        probe(scratch, &["pass"]);
        scratch.write("loose.toml", policy(9)).write("strict.toml", policy(1));
    });
    audit(&scratch, "--config strict.toml").exits(0).says("looser than yours: [[check]] probe: limit = 9, not 1");
    audit(&scratch, "--check probe.wasm").exits(0).says("limit = 9, not its default");
    assert!(!audit(&scratch, "--config loose.toml").exits(0).stdout.contains("looser"));
}

#[test]
fn a_later_format_is_unverified_and_a_changed_digit_is_not_one() {
    let scratch = verified("", |_| ());
    scratch.replace("e/raw/run.json", "\"format\": 3", "\"format\": 9");
    audit(&scratch, "").exits(1).says("raw/run.json changed");
    mend_receipt(&scratch);
    audit(&scratch, "").exits(3).says("format 9, which needs a later programgen");
}

#[test]
fn a_key_demands_its_own_signature() {
    let keys =
        |scratch: &Scratch| ["keygen key", "keygen other"].into_iter().for_each(|call| _ = run(scratch, call).exits(0));
    let scratch = verified("--sign key", keys);
    audit(&scratch, "--key key.pub").exits(0).says("signed by the key");
    audit(&scratch, "").exits(0).says("the signature was not checked");
    audit(&scratch, "--key other.pub").exits(1).says("was not made with this key");
    scratch.remove("e/certificate.dsse.json");
    mend_receipt(&scratch);
    audit(&scratch, "").exits(0).says("unsigned");
    audit(&scratch, "--key key.pub").exits(1).says("--key asks for one");
}

#[test]
fn evidence_survives_tar_with_other_owners_times_and_names() {
    let original = verified("", |_| ());
    let copy = Scratch::new();
    let script = "tar -C \"$0\" --owner=4321 --group=4321 --mtime=@1 -cf - task e | tar -xpf - && mv task renamed && chmod -R go= e";
    assert!(Command::new("sh").args(["-c", script]).arg(&**original).current_dir(&**copy).status().unwrap().success());
    let call = Programgen::new("audit e --task renamed".split(' ')).current_dir(&copy);
    call.env("XDG_DATA_HOME", copy.join("data")).env("DOCKER_HOST", "unix:///nonexistent").run().exits(0);
}

#[test]
fn verdict_bytes_do_not_depend_on_folder_locale_clock_or_jobs() {
    let results = [("a", "C", "UTC", "1"), ("b/é c", "tr_TR.UTF-8", "Pacific/Kiritimati", "4")].map(
        |(place, locale, zone, jobs)| {
            let scratch = Scratch::new();
            task(&scratch, &format!("{place}/set/one"));
            task(&scratch, &format!("{place}/set/two")).remove("tests/test.sh");
            let call = Programgen::new([
                "verify",
                "set",
                "--level",
                "quality",
                "--evidence",
                "e",
                "--jobs",
                jobs,
                "--format",
                "json",
            ]);
            let output = call.current_dir(&scratch.join(place)).env("LC_ALL", locale).env("TZ", zone).run();
            std::thread::sleep(std::time::Duration::from_secs(1));
            (output.exits(1).stdout.clone(), listing(&scratch.join(place).join("e")))
        },
    );
    assert_eq!(results[0], results[1]);
}

#[test]
fn a_quality_certificate_is_not_enough_to_publish() {
    let scratch = verified("", |_| ());
    run(&scratch, "publish task --evidence e --out bundle").exits(1).says("needs a production certificate");
    assert!(!scratch.join("bundle").exists());
}
