use programgen_test_support::{Programgen, Scratch, json, repository, wat};

use super::{pack, probe, run, sha256, task};

fn with_probe(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    task(&scratch, "task");
    probe(&scratch, names);
    scratch
}

const OTHER_HASH: &str = "sha256:0000000000000000000000000000000000000000000000000000000000000000";

#[test]
fn a_pinned_check_adds_to_the_verdict() {
    let scratch = with_probe(&["fail"]);
    let digest = sha256(&scratch.join("probe.wasm"));
    let call = Programgen::new(["verify", "task", "--level", "quality", "--check"]).arg(format!("probe.wasm@{digest}"));
    let run = call.current_dir(&scratch).verified();
    run.is("failed").passed("layout").failed("probe-fail", "probed");
    assert_eq!(
        (&run.check("probe-fail")["component"], &run.check("probe-fail")["third_party"]),
        (&json!(digest), &json!(true))
    );
    assert_eq!(run.result["hashes"]["sources"]["components"]["probe"], digest);
}

#[test]
fn a_wrong_hash_exits_2_with_both_hashes_before_anything_is_compiled() {
    let scratch = with_probe(&["pass"]);
    scratch.write("policy.toml", format!("[[check]]\npath = 'probe.wasm'\nsha256 = '{OTHER_HASH}'"));
    for flags in [format!("--check probe.wasm@{OTHER_HASH}"), "--config policy.toml".into()] {
        let call = Programgen::new(format!("verify task --evidence e {flags}").split(' ')).current_dir(&scratch);
        let output = call.env("XDG_CACHE_HOME", scratch.join("cache")).run();
        output.exits(2).says(OTHER_HASH).says(&sha256(&scratch.join("probe.wasm")));
        assert!(!scratch.join("e").exists() && !scratch.join("cache").exists());
    }
}

#[test]
fn a_policy_gives_a_check_its_settings_and_a_path_from_itself() {
    let scratch = with_probe(&["settings"]);
    scratch.write("rules/policy.toml", "[[check]]\npath = '../probe.wasm'\nsettings = { limit = 3 }");
    let call = Programgen::new(["verify", "task", "--level", "quality", "--config", "rules/policy.toml"]);
    assert_eq!(
        call.current_dir(&scratch).verified().is("passed").check("probe-settings")["metrics"],
        json!({"limit": 3})
    );
}

#[test]
fn the_evidence_holds_no_folder_of_this_machine() {
    let scratch = with_probe(&["pass"]);
    let folder = scratch.to_str().unwrap();
    let review = format!("[review]\ncommand = ['{folder}/review', '--rules={folder}/rules.md']");
    scratch.write("policy.toml", format!("{review}\n[[check]]\npath = '{folder}/probe.wasm'"));
    scratch.copy(scratch.join("task"), "other");
    let paths = [scratch.join("task"), scratch.join("other"), "--evidence".into(), scratch.join("e")];
    let call = Programgen::new(["verify", "--config"]).arg(scratch.join("policy.toml")).args(paths);
    call.env("DOCKER_HOST", format!("unix://{folder}/none.sock")).run().exits(3);
    let policy = &scratch.json("e/task/result.json")["policy"];
    assert_eq!(policy["review"]["command"], json!([".../review", "--rules=.../rules.md"]));
    assert_eq!(policy["check"][0]["path"], ".../probe.wasm");
    let holders = std::process::Command::new("grep").args(["-rlF", folder]).arg(scratch.join("e")).output().unwrap();
    assert_eq!((holders.status.code(), String::from_utf8(holders.stdout).unwrap()), (Some(1), String::new()));
    run(&scratch, "audit e/task --task task --config policy.toml").exits(0);
}

#[test]
fn a_lock_pins_every_component() {
    let scratch = with_probe(&["pass"]);
    scratch.write("locks/.keep", "");
    run(&scratch, "checks lock --check probe.wasm --out locks/all.json").exits(0);
    run(&scratch, "checks lock --out locks/all.json").exits(2).says("already exists");
    run(&scratch, "checks lock --out locks/built-in.json").exits(0);
    let verify = |flags: &str| run(&scratch, &format!("verify task --level quality {flags}"));
    verify("--lock locks/all.json").exits(0).says("probe-pass");
    verify("--lock locks/built-in.json --check probe.wasm").exits(2).says("not in the lock");

    let locked = sha256(&scratch.join("probe.wasm"));
    probe(&scratch, &["fail"]);
    verify("--lock locks/all.json").exits(2).says(&locked).says(&sha256(&scratch.join("probe.wasm")));
    scratch.edit_json("locks/built-in.json", |lock| lock["components"][0]["digest"] = json!(OTHER_HASH));
    verify("--lock locks/built-in.json").exits(2).says(OTHER_HASH);
}

#[test]
fn a_third_party_cannot_take_a_built_in_name() {
    let scratch = with_probe(&["pass"]);
    let module = std::fs::read(repository().join("fixtures/components/probe.wasm")).unwrap();
    for (name, id, cause) in [("mine", "gold", "`gold`, which is built in"), ("layout", "mine", "is named `layout`")] {
        let declaration = format!("name = '{name}'\n[[check]]\nid = '{id}'\nlevel = 'layout'");
        pack(&scratch, &declaration).exits(2).says(cause);
        let declaration = programgen_pack::parse_declaration(&declaration).unwrap();
        scratch.write("forged.wasm", programgen_pack::pack(&module, &declaration).unwrap());
        run(&scratch, "verify task --check forged.wasm").exits(2).says(cause);
    }
    pack(&scratch, "name = 'mine'\n[[check]]\nid = 'g\u{43e}ld'\nlevel = 'layout'").exits(2).says("is no name");
}

#[test]
fn a_need_that_the_host_does_not_know_is_unverified() {
    let scratch = with_probe(&["pass"]);
    // `checks pack` refuses this, but a later release's may not.
    let declaration = "name = 'probe'\n[[check]]\nid = 'probe-pass'\nlevel = 'layout'\nneeds = ['telepathy']";
    let module = std::fs::read(scratch.join("probe.wasm")).unwrap();
    scratch.write(
        "probe.wasm",
        programgen_pack::pack(&module, &programgen_pack::parse_declaration(declaration).unwrap()).unwrap(),
    );
    let call = Programgen::new(["verify", "task", "--level", "layout", "--check", "probe.wasm"]);
    call.current_dir(&scratch).verified().is("unverified").unverified("probe-pass", "telepathy");
}

#[test]
fn a_file_that_is_no_check_is_told_what_to_do() {
    let scratch = with_probe(&["pass"]);
    let declaration = programgen_pack::parse_declaration(&scratch.read("checks.toml")).unwrap();
    let packed = |text: &str| programgen_pack::pack(&wat::parse_str(text).unwrap(), &declaration).unwrap();
    for (bytes, advice) in [
        (b"text".to_vec(), "not WebAssembly"),
        (
            wat::parse_str("(module)").unwrap(),
            "core WebAssembly module, not a component; make one of it with `programgen checks pack`",
        ),
        (wat::parse_str("(component)").unwrap(), "no declaration"),
        (
            packed(r#"(component (import "programgen:check/files@2.0.0" (instance)))"#),
            "built for programgen:check@2.0.0",
        ),
        (packed("(component)"), "build it with the WIT that `programgen checks new` writes"),
    ] {
        scratch.write("bad.wasm", bytes);
        run(&scratch, "verify task --check bad.wasm").exits(2).says(advice);
    }
}

#[test]
fn checks_test_fails_when_a_case_surprises_it() {
    let scratch = with_probe(&["fail"]);
    task(&scratch, "fixtures/case/task");
    for (expect, code, text) in [
        ("[check.probe-fail]\nstatus = 'failed'\nrules = ['probed']", 0, "1 passed, 0 failed"),
        ("[check.probe-fail]\nstatus = 'failed'\nrules = []", 1, "expected the rules"),
        ("", 1, "expected passed"),
        ("[check.typo]\nstatus = 'failed'", 2, "`typo`"),
    ] {
        scratch.write("fixtures/case/expect.toml", expect);
        run(&scratch, "checks test probe.wasm").exits(code).says(text);
    }
}

#[test]
fn checks_are_listed_and_rules_explained() {
    let scratch = with_probe(&["pass"]);
    let listed = run(&scratch, "checks list --format json --check probe.wasm").exits(0).json_lines();
    let built_in = |id: &str| listed.iter().find(|check| check["id"] == id).unwrap()["built_in"].clone();
    assert_eq!((built_in("gold"), built_in("probe-pass")), (json!(true), json!(false)));
    run(&scratch, "explain no-assertions").exits(0).says("# no_assertions");
    run(&scratch, "explain layout").exits(0).says("missing_file");
    run(&scratch, "explain zero_assertions").exits(2).says("no_assertions");
}

#[test]
fn packing_refuses_what_could_only_go_wrong_later() {
    let scratch = Scratch::new();
    for (check, cause) in [
        (
            "id = 'probe-pass'\nlevel = 'full'\nneeds = ['control:gould']",
            "needs `control:gould`, which does not exist; perhaps `control:gold`",
        ),
        ("id = 'probe-pass'\nlevel = 'full'\nneeds = ['dummy']", "perhaps `control:dummy`"),
        ("id = 'probe-pass'\nlevel = 'full'\nneeds = ['telepathy']", "a check can need control:coverage, "),
        (
            "id = 'probe-pass'\nlevel = 'quality'\nneeds = ['image']",
            "`image` takes containers, which run only at the level full",
        ),
        ("id = 'probe-plan'\nlevel = 'layout'\nplans = true", "its trials take containers"),
        ("id = 'probe-plan-3'\nlevel = 'full'", "`probe-plan-3` is declared, but the component does not export it"),
        ("id = 'probe-pass'\nlevel = 'full'\nplans = true", "does not export a planner for it"),
        (
            "id = 'coverage-x'\nlevel = 'full'\n[[control]]\nname = 'mine'\nkinds = ['harbor']\nsummary = ''",
            "only a built-in component may",
        ),
        ("id = 'stub'\nlevel = 'full'\nplans = true", "is named like a control"),
    ] {
        pack(&scratch, &format!("name = 'probe'\n[[check]]\n{check}")).exits(2).says(cause);
        assert!(!scratch.join("probe.wasm").exists());
    }
}

#[test]
fn a_lock_is_enough_to_explain_a_third_partys_rule() {
    let scratch = Scratch::new();
    let rule = "[[rule]]\nid = 'own_rule'\nchecks = ['probe-pass']\nsummary = 'It is theirs.'";
    pack(&scratch, &format!("name = 'probe'\n[[check]]\nid = 'probe-pass'\nlevel = 'layout'\n{rule}")).exits(0);
    run(&scratch, "checks lock --check probe.wasm --out lock.json").exits(0);
    run(&scratch, "explain own_rule").exits(2);
    run(&scratch, "explain own_rule --lock lock.json").exits(0).says("It is theirs.");
}
