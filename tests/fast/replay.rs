//! The manifest and the checkout, with plain Harbor tasks.

use programgen_test_support::replay::{QUALITY, call, checkout, replay};
use programgen_test_support::{Programgen, Scratch, json, sound_task};

fn harbor_site() -> Scratch {
    let site = Scratch::new();
    sound_task(&site, "task");
    site
}

#[test]
fn the_checkouts_commit_is_recorded_if_the_task_agrees() {
    let site = harbor_site();
    let commit = checkout(&site);
    site.append("task/task.toml", &format!("[metadata]\ncommit = \"{}\"\n", commit[..9].to_uppercase()));
    let replayed = replay(&site, json!({"source": "source"}), QUALITY);
    replayed.output.exits(0);
    assert_eq!(replayed.result["hashes"]["sources"]["commit"], commit);
    assert_eq!(replayed.record["derived_from"]["source.commit"], "the checkout, which agrees with task.toml");
}

#[test]
fn a_commit_that_nothing_of_the_task_vouches_for_is_not_recorded() {
    let site = harbor_site();
    let commit = checkout(&site);
    site.append("source/.git/config", "[remote \"origin\"]\nurl = https://example.org/a/tool.git\n");
    let named = json!({"source": "source", "commit": commit});
    let recorded = |entry| replay(&site, entry, QUALITY).result["hashes"]["sources"]["commit"].clone();
    for entry in [json!({"source": "source"}), json!({"commit": commit}), named.clone()] {
        assert_eq!(recorded(entry), json!(null));
    }
    site.append("task/task.toml", "[metadata]\nrepository = \"b/other\"\n");
    replay(&site, named.clone(), QUALITY).output.exits(3).says("a/tool.git, but task.toml has b/other");
    site.replace("task/task.toml", "b/other", "a/tool");
    assert_eq!([recorded(named), recorded(json!({"source": "source"}))], [json!(commit), json!(null)]);
}

#[test]
fn a_task_with_the_wrong_checkout_is_unverified_and_the_others_go_on() {
    let site = harbor_site();
    checkout(&site);
    for name in ["other", "plain"] {
        site.copy(site.join("task"), name);
    }
    let tasks = json!([
        {"task": "other", "source": "source", "commit": "0123abc"},
        {"task": "plain", "source": "plain/tests", "commit": "0123abc"},
        {"task": "task", "source": "source"},
    ]);
    let output = call(&site, tasks, QUALITY);
    let results = output.exits(3).json_lines();
    assert_eq!(
        results.iter().map(|result| result["status"].as_str().unwrap()).collect::<Vec<_>>(),
        ["unverified", "unverified", "passed"]
    );
    assert!(results[0]["errors"][0].as_str().unwrap().contains("but the manifest has 0123abc"));
    assert!(results[1]["errors"][0].as_str().unwrap().contains("git finds no commit"));
    assert!(site.join("evidence/other/receipt.json").exists());
}

#[test]
fn a_wrong_manifest_is_named_and_nothing_is_written() {
    let site = harbor_site();
    for (tasks, message) in [
        (json!([]), "lists no task"),
        (json!([{"task": "absent"}]), "entry 1"),
        (json!([{"task": "task"}, {"task": "task", "state": "absent"}]), "`state` is absent"),
        (json!([{"task": "task"}, {"task": "./task/"}]), "listed twice"),
        (json!([{"task": "task/tests"}]), "is not a task"),
        (json!([{"task": "task", "checkout": "."}]), "unknown field `checkout`"),
        (json!([{"task": "task", "files": {"inputs": "x"}}]), "there is none"),
        (json!([{"task": "task", "state": "."}]), "which a replay must leave as it is"),
    ] {
        call(&site, tasks, QUALITY).exits(2).says(message);
        assert!(!site.join("evidence").exists(), "{message}");
    }
}

#[test]
fn a_role_must_be_known_and_inside_the_state() {
    let site = harbor_site();
    site.write("state/report.xml", "").write("secret.json", "{}").link("state/link.json", "../secret.json");
    for (role, path, message) in [
        ("measurement", "report.xml", "the roles of a harbor task"),
        ("inputs", "../secret.json", "not a path inside the state"),
        ("inputs", "link.json", "leads outside"),
        ("inputs", "absent.json", "does not exist"),
    ] {
        replay(&site, json!({"state": "state", "files": {role: path}}), QUALITY).output.exits(3).says(message);
    }
}

#[test]
fn a_manifest_may_be_saved_anyhow_and_evidence_is_never_overwritten() {
    let site = harbor_site();
    std::fs::rename(site.join("task"), site.join("old tâsk")).unwrap();
    site.write("lists/m.json", "\u{feff}{\r\n\r\n\"tasks\": [{\"task\": \"../old tâsk\"}]}\r\n");
    let replay =
        || Programgen::new(["replay", "lists/m.json", "--evidence", "out"]).args(QUALITY).current_dir(&site).run();
    replay().exits(0);
    assert_eq!(site.json("out/old tâsk/result.json")["certificate"], "quality");
    replay().exits(2).says("already exists");
}
