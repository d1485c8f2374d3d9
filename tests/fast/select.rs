//! `select`: from evidence to a new dataset.

use programgen_evidence::seal::Receipt;
use programgen_test_support::dataset::task_about;
use programgen_test_support::{Folder, Output, Scratch, Value, json, run};
use programgen_tree::Digest;

const SELECT: &str = "select e --task set --format json --out";

fn dataset(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    names.iter().for_each(|name| drop(task_about(&scratch, &format!("set/{name}"), name)));
    scratch
}

fn verify(scratch: &Folder, arguments: &str) -> Output {
    run(scratch, &format!("verify --level quality {arguments}"))
}

/// Each task, with the cause if it was dropped.
fn choices(output: &Output) -> Vec<String> {
    let choice = |line: &Value| [&line["task"], &line["cause"]].map(|word| word.as_str().unwrap_or("kept")).join(" ");
    output.json_lines().iter().map(choice).collect()
}

fn digest_of(folder: &Folder, path: &str) -> Digest {
    programgen_tree::Snapshot::take(&folder.join(path), &[]).unwrap().tree().digest()
}

#[test]
fn the_new_dataset_has_what_passed_as_it_was_verified() {
    let scratch = dataset(&["a", "broken", "hard/b"]);
    scratch.remove("set/broken/tests/test.sh");
    scratch.write("set/a/environment/key", "x").chmod("set/a/environment/key", 0o600);
    scratch.link("set/a/environment/alias", "slug.py");
    run(&scratch, "keygen key").exits(0);
    verify(&scratch, "set --evidence e --sign key").exits(1);
    let inputs = || [digest_of(&scratch, "set"), digest_of(&scratch, "e")];
    let before = inputs();

    let output = run(&scratch, &format!("{SELECT} out"));
    assert_eq!(choices(output.exits(0)), ["a kept", "broken status", "hard/b kept"]);
    output.says("selected 2 of 3 tasks: out").says("1 selected task in subfolders");
    assert_eq!(inputs(), before);
    assert!(!scratch.join("out/broken").exists());
    assert!(scratch.json("out/dropped.jsonl")["reason"].as_str().unwrap().starts_with("failed layout with "));
    for name in ["a", "hard/b"] {
        for file in ["certificate.json", "certificate.dsse.json", "manifest.json"] {
            let copy = scratch.read(&format!("out/{name}/.programgen-verification/{file}"));
            assert_eq!(copy, scratch.read(&format!("e/{name}/{file}")));
        }
    }

    let again = verify(&scratch, "out --evidence again");
    assert_eq!(again.exits(0).stderr, "");
    for name in ["a", "hard/b"] {
        let manifest = |evidence: &str| scratch.read(&format!("{evidence}/{name}/manifest.json"));
        assert_eq!(manifest("again"), manifest("e"));
    }
    let pin = scratch.json("e/a/result.json")["hashes"]["harbor"].to_string();
    assert!(scratch.read("out/dataset.toml").contains(&format!("name = \"programgen/sound\"\ndigest = {pin}\n")));
}

#[test]
fn a_changed_task_and_altered_evidence_are_refused() {
    let scratch = dataset(&["bytes", "cloned", "gone", "killed", "mode", "result", "swapped"]);
    verify(&scratch, "set --evidence e").exits(0);
    scratch.append("set/bytes/instruction.md", " ").chmod("set/mode/instruction.md", 0o755);
    scratch
        .chmod("set/cloned/instruction.md", 0o664)
        .remove("e/killed/receipt.json")
        .append("e/result/result.json", " ");
    std::fs::rename(scratch.join("set/gone"), scratch.join("set/new")).unwrap();
    scratch.append("set/swapped/instruction.md", "!");
    let mut receipt: Receipt = serde_json::from_value(scratch.json("e/swapped/receipt.json")).unwrap();
    receipt.task.files.insert("instruction.md".into(), Some(Digest::of(scratch.read("set/swapped/instruction.md"))));
    scratch.write("e/swapped/receipt.json", programgen_evidence::json::pretty(&receipt).unwrap());

    let output = run(&scratch, &format!("{SELECT} out"));
    assert_eq!(
        choices(output.exits(1)),
        [
            "bytes changed",
            "cloned kept",
            "gone changed",
            "killed no_evidence",
            "mode changed",
            "new no_evidence",
            "result altered_evidence",
            "swapped altered_evidence"
        ]
    );
    output.says("refused bytes: it changed since it was verified: instruction.md");
    assert!(!scratch.join("out/bytes").exists());
    assert!(!run(&scratch, "audit e/cloned --task out/cloned").exits(0).stdout.contains("write bit"));
}

#[test]
fn later_evidence_replaces_earlier() {
    let scratch = dataset(&["hard/mended", "same", "spoiled"]);
    let grader = scratch.read("set/same/tests/test.sh");
    scratch.remove("set/hard/mended/tests/test.sh");
    verify(&scratch, "set --evidence e").exits(1);
    scratch.script("set/hard/mended/tests/test.sh", &grader).remove("set/spoiled/tests/test.sh");
    verify(&scratch, "set/hard/mended --evidence mended").exits(0);
    verify(&scratch, "set/spoiled --evidence spoiled").exits(1);

    let output = run(&scratch, "select e mended spoiled --task set --format json --out out");
    assert_eq!(choices(output.exits(0)), ["hard/mended kept", "same kept", "spoiled status"]);
    let reversed = run(&scratch, "select spoiled mended e --task set --format json --out reversed");
    assert_eq!(choices(reversed.exits(1)), ["hard/mended status", "same kept", "spoiled changed"]);

    scratch.append("set/hard/mended/instruction.md", "!");
    run(&scratch, "select mended --task set --out changed").exits(1).says("refused hard/mended: it changed");
}

#[test]
fn a_short_name_counts_only_for_the_task_with_those_files() {
    let scratch = dataset(&["easy/a", "hard/a"]);
    verify(&scratch, "set/hard --evidence e").exits(0);
    assert_eq!(choices(run(&scratch, &format!("{SELECT} out")).exits(0)), ["easy/a no_evidence", "hard/a kept"]);
}

#[test]
fn shards_and_evidence_inside_the_tasks_are_found() {
    let scratch = dataset(&["a", "hard/b"]);
    for arguments in ["set --shard 1/2 --evidence e/1", "set --shard 2/2 --evidence e/2", "set"] {
        verify(&scratch, arguments).exits(0);
    }
    for (evidence, out) in [("e", "one"), ("e/1 e/2", "two"), ("set", "three")] {
        let output = run(&scratch, &format!("select {evidence} --task set --format json --out {out}"));
        assert_eq!(choices(output.exits(0)), ["a kept", "hard/b kept"]);
        assert!(!scratch.join(out).join("a/.programgen-verification/runs").exists());
    }
}

#[test]
fn filters_go_by_status_and_rule() {
    let scratch = dataset(&["a", "broken", "warned"]);
    scratch.remove("set/broken/tests/test.sh").append("set/warned/task.toml", "\n[surprise]\nkey = 1\n");
    verify(&scratch, "set --evidence e").exits(1);
    for (flags, expected) in [
        ("1 --without-rule unknown_key", ["a kept", "broken status", "warned rule"]),
        ("2 --with-rule unknown_key", ["a rule", "broken status", "warned kept"]),
        ("3 --status failed,unverified", ["a status", "broken kept", "warned status"]),
    ] {
        assert_eq!(choices(run(&scratch, &format!("{SELECT} {flags}")).exits(0)), expected);
    }
    assert!(!scratch.join("3/broken/.programgen-verification").exists());
    run(&scratch, &format!("{SELECT} 4 --without-rule unknown-key")).exits(2).says("the closest is `unknown_key`");
    assert!(!scratch.join("4").exists());
}

#[test]
fn a_mutation_score_must_be_there_and_high_enough() {
    let scratch = dataset(&["none", "strong", "weak"]);
    verify(&scratch, "set --evidence e").exits(0);
    for (name, killed) in [("strong", 3), ("weak", 2)] {
        // Only containers give a score, so it is written in and the receipt made to fit.
        let evidence = scratch.folder(&format!("e/{name}"));
        evidence.edit_json("result.json", |result| {
            let check = result["checks"].as_array_mut().unwrap().iter_mut().find(|check| check["id"] == "mutation");
            check.unwrap()["metrics"] =
                json!({"killed": killed, "survived": 4 - killed, "score": f64::from(killed) / 4.0});
        });
        let mut receipt: Receipt = serde_json::from_value(evidence.json("receipt.json")).unwrap();
        receipt.evidence.insert("result.json".into(), Digest::of(evidence.read("result.json")));
        evidence.write("receipt.json", programgen_evidence::json::pretty(&receipt).unwrap());
    }
    let output = run(&scratch, &format!("{SELECT} out --min-mutation-score 0.75"));
    assert_eq!(choices(output.exits(0)), ["none mutation_score", "strong kept", "weak mutation_score"]);
    run(&scratch, &format!("{SELECT} other --min-mutation-score 75")).exits(2).says("from 0 to 1");
}

#[test]
fn a_diagnostic_pass_is_dropped_and_an_empty_selection_is_no_success() {
    let scratch = dataset(&["a"]);
    verify(&scratch, "set --evidence e --kind harbor").exits(0);
    assert_eq!(choices(run(&scratch, &format!("{SELECT} out")).exits(3)), ["a diagnostic"]);
    run(&scratch, &format!("{SELECT} other --allow-diagnostic")).exits(0).says("1 selected task without a certificate");
}

#[test]
fn the_best_of_each_group_of_duplicates_is_kept() {
    let scratch = dataset(&["leaked", "other"]);
    for path in ["set/a-broken", "set/b-warned", "set/c", "set/d"] {
        task_about(&scratch, path, "same");
    }
    task_about(&scratch, "held/x", "leaked");
    scratch.remove("set/a-broken/task.toml").append("set/b-warned/task.toml", "\n[surprise]\nkey = 1\n");
    verify(&scratch, "set --evidence e").exits(1);

    let output = run(&scratch, &format!("{SELECT} out --against held"));
    assert_eq!(
        choices(output.exits(0)),
        ["a-broken status", "b-warned duplicate", "c kept", "d duplicate", "leaked held_out", "other kept"]
    );
    assert_eq!([3, 4].map(|line| output.json_lines()[line]["duplicate_of"].clone()), ["c", "held/x"]);
    run(&scratch, "duplicates out").exits(0);
    run(&scratch, &format!("{SELECT} all --keep-duplicates")).exits(0).says("selected 5 of 6");
}

#[test]
fn an_outside_reference_stays_outside_its_task() {
    let scratch = dataset(&["hard/a"]);
    std::fs::create_dir(scratch.join("refs")).unwrap();
    std::fs::rename(scratch.join("set/hard/a/solution"), scratch.join("refs/a")).unwrap();
    verify(&scratch, "set --evidence e --solutions refs").exits(0);
    run(&scratch, &format!("{SELECT} out --flatten")).exits(0).says("with a reference in out/.solutions");
    assert!(!scratch.join("out/hard__a/solution").exists());
    assert_eq!(scratch.read("out/.solutions/hard__a/solve.sh"), scratch.read("refs/a/solve.sh"));
    assert_eq!(verify(&scratch, "out --evidence again --solutions out/.solutions").exits(0).stderr, "");
    assert!(scratch.join("again/hard__a/raw/solution/solve.sh").exists());
}

#[test]
fn the_dataset_keeps_its_description_and_its_files() {
    let scratch = dataset(&["a"]);
    let source = "[dataset]\nname = 'org/all'\nversion = '2'\ndescription = 'Slugs'\n[[files]]\npath = 'notes.md'\n";
    scratch.write("set/dataset.toml", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    scratch.write("set/notes.md", "notes").write("set/metric.py", "pass");
    verify(&scratch, "set --evidence e");
    run(&scratch, &format!("{SELECT} best")).exits(0);
    let written: Value = toml::from_str(&scratch.read("best/dataset.toml")).unwrap();
    assert_eq!(written["dataset"], json!({"name": "org/best", "description": "Slugs"}));
    assert_eq!(written["files"][0], json!({"path": "metric.py", "digest": Digest::of("pass")}));
    assert_eq!(scratch.read("best/notes.md"), "notes");
    run(&scratch, &format!("{SELECT} named --name me/mine")).exits(0);
    assert!(scratch.read("named/dataset.toml").contains("name = \"me/mine\""));
}

#[test]
fn a_wrong_call_writes_nothing() {
    let scratch = dataset(&["a/b", "a__b"]);
    task_about(&scratch, "others/x", "x");
    scratch.write("taken/file", "mine");
    verify(&scratch, "set --evidence e").exits(0);
    let before = digest_of(&scratch, "");
    for (arguments, error) in [
        ("e --task set --out taken", "taken already exists"),
        ("e --task set --out set/new", "--out is inside set"),
        ("e --task set --out e/new", "--out is inside e"),
        ("e --task others --out new", "the evidence is of other tasks"),
        ("taken --task set --out new", "taken holds no evidence"),
        ("e --task set --out new --flatten", "gives a/b and a__b the same name"),
        ("e --task set --out new --name mine", "Harbor wants ORG/NAME"),
    ] {
        run(&scratch, &format!("select {arguments}")).exits(2).says(error);
    }
    assert_eq!(digest_of(&scratch, ""), before);
}
