use programgen_test_support::{Programgen, Scratch, Verification, json};

use super::{pack, run, task};

/// Verifies with one probe check, declared with `declared`, and one waiver of its rule, with `waiver` added.
fn waived(check: &str, declared: &str, waiver: &str) -> (Scratch, Verification) {
    let scratch = Scratch::new();
    task(&scratch, "task");
    pack(&scratch, &format!("name = 'probe'\n[[check]]\nid = '{check}'\nlevel = 'quality'\n{declared}")).exits(0);
    let waive = format!("[[waive]]\ncheck = '{check}'\nrule = 'probed'\nreason = 'known'\n{waiver}");
    scratch.write("policy.toml", format!("[[check]]\npath = 'probe.wasm'\n{waive}"));
    let run = Programgen::new(["verify", "task", "--level", "quality", "--config", "policy.toml"])
        .current_dir(&scratch)
        .verified();
    (scratch, run)
}

#[test]
fn a_waived_finding_stays_visible_and_the_certificate_lists_it() {
    let (_, run) = waived("probe-fail", "", "task = 'task'\npath = 'instruction.md'");
    assert_eq!(run.is("passed").finding("probe-fail", "probed")["waived"], "known");
    let listed = json!([{"check": "probe-fail", "rule": "probed", "reason": "known", "paths": ["instruction.md"]}]);
    assert_eq!(run.evidence.json("certificate.json")["predicate"]["waivers"], listed);
}

#[test]
fn a_waiver_covers_only_its_task_and_path_and_an_unused_one_is_reported() {
    waived("probe-fail", "", "task = 'another'").1.is("failed");
    let (scratch, verified) = waived("probe-fail", "", "path = 'instruction'");
    assert_eq!(verified.is("failed").result["unused_waivers"][0]["path"], "instruction");
    run(&scratch, "verify task --level quality --config policy.toml").says("unused waiver: probed in probe-fail");
    task(&scratch, "second");
    run(&scratch, "verify task second --level quality --config policy.toml").says("unused waiver");
}

#[test]
fn a_check_that_stopped_early_does_not_pass_by_waiver() {
    waived("probe-stop", "", "").1.is("unverified").unverified("probe-stop", "stopped early");
}

#[test]
fn waiving_a_gate_makes_the_run_diagnostic_unless_the_rule_allows_it() {
    let (_, gate) = waived("probe-fail", "gate = true", "");
    assert_eq!((&gate.is("passed").result["diagnostic"], &gate.result["certificate"]), (&json!(true), &json!(null)));
    let rule = "gate = true\n[[rule]]\nid = 'probed'\nchecks = ['probe-fail']\nsummary = ''\nwaivable = true";
    assert_eq!(waived("probe-fail", rule, "").1.result["certificate"], "quality");
}
