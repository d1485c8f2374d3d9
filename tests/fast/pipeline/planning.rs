//! What a plan may ask for, and how an audit repeats it. Without an engine, each trial is kept as one that did not run.

use programgen_test_support::planning::{CHECK, Planning, trial_of};
use programgen_test_support::{Scratch, json};

use super::audit::mend_receipt;
use super::task;

#[test]
fn a_trial_that_did_not_run_leaves_its_check_unverified_and_an_audit_agrees() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    let planning = Planning::of(json!([[{"name": "first"}], [{"name": "second", "actions": [["run", "true"]]}]]));
    let verification = planning.verify(&task);
    verification.is("unverified").unverified(CHECK, "no Docker engine");
    assert_eq!(trial_of(&verification, "second")["stopped"]["cause"], "no_docker");
    planning.audit(&task, &verification.evidence).exits(0);
}

#[test]
fn a_third_party_gets_no_privilege_and_a_faulty_plan_runs_nothing() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    for (trial, cause) in [
        (
            json!({"name": "a", "privilege": "mount_reference"}),
            "asks for a privilege, which only built-in components have",
        ),
        (
            json!({"name": "a", "actions": [["copy", "x", "reference", "executable"]]}),
            "no file in a tree \"reference\"",
        ),
        (json!({"name": "../gold"}), "can't name a trial"),
        (json!({"name": "a", "actions": [["it has its reasons"]]}), "it has its reasons"),
    ] {
        let planning = Planning::of(json!([[{"name": "sound"}, trial]]));
        let verification = planning.verify(&task);
        verification.unverified(CHECK, cause);
        assert!(!verification.evidence.join("raw/controls").exists());
        planning.audit(&task, &verification.evidence).exits(0);
    }
}

#[test]
fn the_checks_of_a_component_share_its_budget_of_trials() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    let endless = |policy| Planning::new("", &json!({"endless": true}), policy).verify(&task);
    endless("[planning]\nmax_trials = 2").unverified(CHECK, "planned 3 trials, and its budget is 2");
    let own = endless("max_trials = 3\n[planning]\nmax_trials = 2");
    own.unverified(CHECK, "planned 4 trials, and its budget is 3");
    assert_eq!(own.evidence.json(&format!("raw/plans/{CHECK}.json"))["rounds"].as_array().unwrap().len(), 3);

    let second = format!("[[check]]\nid = '{CHECK}-again'\nlevel = 'full'\nplans = true");
    let two = json!([[{"name": "a"}, {"name": "b"}]]);
    let both = Planning::new(&second, &json!({"rounds": two, "again": two}), "max_trials = 3");
    both.call(["verify"]).arg(&task).verified().output.says("planned 4 trials, and its budget is 3");
}

#[test]
fn an_audit_plans_again_and_names_what_differs() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    let planning = Planning::of(json!([[{"name": "a"}, {"name": "b", "actions": [["run", "true"]]}], [{"name": "c"}]]));
    let plan = format!("e/raw/plans/{CHECK}.json");
    type Edit = fn(&mut programgen_test_support::Value);
    let edits: [(Edit, &str); 3] = [
        (
            |plan| plan["rounds"][0][1]["planned"]["actions"] = json!([]),
            "differs in round 0: recorded probe-plan/b, but planned again probe-plan/b",
        ),
        (
            |plan| _ = plan["rounds"][0].as_array_mut().unwrap().pop(),
            "recorded nothing, but planned again probe-plan/b",
        ),
        (|plan| _ = plan["rounds"].as_array_mut().unwrap().pop(), "differs in round 1"),
    ];
    let verification = planning.verify(&task);
    let audit_after = |edit: &dyn Fn(&Scratch)| {
        let copy = Scratch::new();
        let evidence = copy.copy(&verification.evidence, "e");
        edit(&copy);
        mend_receipt(&copy);
        planning.audit(&task, &evidence)
    };
    for (edit, difference) in edits {
        audit_after(&|copy| _ = copy.edit_json(&plan, edit)).exits(1).says(difference);
    }
    audit_after(&|copy| _ = copy.remove(&plan)).exits(1).says("plan probe-plan is missing");
    audit_after(&|copy| _ = copy.remove("e/raw/controls/probe-plan/b"))
        .exits(1)
        .says("was planned, but the evidence lacks it");
}

#[test]
fn a_planner_sees_its_needs_and_its_own_trials_and_no_others() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    let looking = |name| json!([{"name": name, "actions": [["say-what-is-seen"]]}]);
    let planning = Planning::new("needs = ['control:gold']", &json!({"rounds": [looking("a"), looking("b")]}), "");
    let verification = planning.call(["verify"]).arg(&task).verified();
    let rounds = &verification.evidence.json(&format!("raw/plans/{CHECK}.json"))["rounds"];
    let said = |round: usize| rounds[round][0]["planned"]["actions"][0]["run"].as_str().unwrap();
    assert_eq!(said(0), "echo raw/controls/gold/trial.json");
    assert_eq!(said(1), "echo raw/controls/gold/trial.json raw/controls/probe-plan/a/trial.json");
    planning.audit(&task, &verification.evidence).exits(0);
}
