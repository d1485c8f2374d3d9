//! What the cache is keyed on, and what becomes of a hit.

use std::process::Command;

use programgen_test_support::{Folder, Output, Programgen, Verification, json};

use super::server::{Api, Server};
use super::{CHECK, small_setup};

fn digest(folder: &Folder, path: &str) -> String {
    let output = Output::from(Command::new("sha256sum").arg(folder.join(path)).output().unwrap());
    format!("sha256:{}", &output.exits(0).stdout[..64])
}

/// Changes a file as another recording would, with its digest in the record.
fn rerecord(task: &Folder, path: &str, change: impl FnOnce()) {
    let before = digest(task, path);
    change();
    task.write("generation.json", task.read("generation.json").replace(&before, &digest(task, path)));
}

fn key(run: &Verification) -> String {
    run.evidence.json("raw/review/key.json")["key"].as_str().unwrap().to_owned()
}

#[test]
fn timing_is_no_part_of_the_key_and_a_hit_is_whole_evidence() {
    let server = Server::honest(Api::Openai);
    let setup = small_setup(&server);
    let (first, task) = (setup.review(), &setup.task);
    let (report, log) = ("generation/runs/gold/numbers.xml", "generation/runs/gold.log");
    rerecord(task, report, || _ = task.replace(report, " time=\"", " time=\"9"));
    rerecord(task, log, || _ = task.append(log, "6 passed in 99.99s\n"));

    let second = setup.configure("concurrency = 1").review();
    assert_eq!((server.requests().len(), key(&second)), (2, key(&first)));
    assert_eq!(second.passed(CHECK).check(CHECK), first.check(CHECK));
    assert_ne!(second.result["hashes"]["payload"]["bytes"], first.result["hashes"]["payload"]["bytes"]);
    for file in ["batch-001/1.1.request.json", "batch-001/1.1.response.txt", "cross-suite/1.answer.txt"] {
        assert_eq!(second.evidence.folder("raw/review").read(file), first.evidence.folder("raw/review").read(file));
    }
    assert!(second.evidence.join("raw/review/batch-001/cached.txt").is_file());

    // A hit is judged again, here under a higher gate.
    setup.scratch.replace("policy.toml", "min_active = 6", "min_active = 7");
    setup.review().failed(CHECK, "too_few_effective_tests");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn each_part_of_the_key_invalidates_it() {
    let server = Server::honest(Api::Anthropic);
    let setup = small_setup(&server);
    let (task, mut last) = (&setup.task, setup.review().evidence.json("raw/review/key.json"));
    let (archive, report) = ("tests/branches/text.tar.gz", "generation/runs/rerun/numbers.xml");
    let repack = || {
        let script = format!("gzip -dc {archive} | gzip -1 > ../new && mv ../new {archive}");
        assert!(Command::new("sh").args(["-c", &script]).current_dir(task).status().unwrap().success());
    };
    let changes: [(&str, &dyn Fn()); 8] = [
        ("/inputs/archives", &|| rerecord(task, archive, repack)),
        ("/inputs/catalog", &|| {
            _ = task.edit_json("tests/tests.json", |catalog| {
                catalog["branches"]["old"] = json!({"ignored": true, "tests": []})
            })
        }),
        ("/inputs/outcomes", &|| {
            rerecord(task, report, || _ = task.replace(report, " name=\"test_", " name=\"test_other_"))
        }),
        ("/inputs/docs", &|| _ = task.append("environment/docs/reckon.md", "More.\n")),
        ("/inputs/categories", &|| {
            let categories = json!({"test_calc": "a", "test_convert": "b", "test_wrap": "c"});
            task.edit_json("generation.json", |record| record["programbench"]["categories"] = categories);
        }),
        ("/reviewer/model", &|| _ = setup.scratch.replace("policy.toml", "scripted-", "other-")),
        ("/reviewer/endpoint", &|| _ = setup.scratch.replace("policy.toml", "127.0.0.1", "localhost")),
        ("/reviewer/temperature", &|| _ = setup.configure("temperature = 0.5")),
    ];
    for (part, change) in changes {
        let asked = server.requests().len();
        change();
        let next = setup.review().evidence.json("raw/review/key.json");
        assert!(next.pointer(part) != last.pointer(part) && next["key"] != last["key"], "{part}");
        assert_eq!(server.requests().len(), asked + 2, "{part}");
        last = next;
    }
    let sources = &setup.review().result["hashes"]["sources"];
    assert_eq!(
        last["implementation"],
        json!({"verifier": sources["verifier"], "component": sources["components"]["lint"]})
    );
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let server = Server::honest(Api::Openai);
    let setup = small_setup(&server);
    let entries =
        Folder(Programgen::home().join("cache/programgen/reviews").join(&key(&setup.review())["sha256:".len()..]));
    for entry in std::fs::read_dir(&entries).unwrap() {
        match entry.unwrap().file_name().into_string().unwrap() {
            name if name.starts_with("batch") => {
                entries.edit_json(&name, |files| files["1.answer.txt"] = json!("{\"tests\": []}"))
            }
            name => entries.write(&name, "{"),
        };
    }
    setup.review().passed(CHECK);
    assert_eq!(server.requests().len(), 4);
}
