//! Historical ProgramBench tasks.

use programgen_test_support::programbench::{Size, small_policy, task};
use programgen_test_support::{Scratch, json};

use super::{make_historical, replay};

#[test]
fn kept_runs_validate_the_tests_and_a_lost_run_is_not_made_up() {
    let (site, policy) = (Scratch::new(), small_policy());
    let flags = ["--level", "quality", "--config", &policy];
    make_historical(&task(&site, Size::Small), &site);
    let gates = ["sdk-health", "branch-execution", "test-count", "categories"];
    replay(&site, json!({"state": "state"}), &flags).are("passed", &gates).are("unverified", &["generation-record"]);

    std::fs::rename(site.join("state/runs/dummy"), site.join("state/stub")).unwrap();
    replay(&site, json!({"state": "state"}), &flags).are("unverified", &["test-count"]);
    let replayed = replay(&site, json!({"state": "state", "files": {"dummy": "stub"}}), &flags);
    assert_eq!(
        replayed.are("passed", &gates).record["derived_from"]["generation/runs/dummy/text.xml"],
        "state: stub/text.xml"
    );
}

#[test]
fn an_override_runs_the_controls_with_another_build_and_never_certifies() {
    let site = Scratch::new();
    make_historical(&task(&site, Size::Small), &site);
    site.write(
        "rebuilt",
        [std::fs::read(site.join("state/reference/executable")).unwrap(), b"padding".to_vec()].concat(),
    );
    let replayed =
        replay(&site, json!({"state": "state"}), &["--oracle-override", site.join("rebuilt").to_str().unwrap()]);
    replayed.are("passed", &["gold", "rerun", "oracle-access"]);
    assert_eq!([&replayed.result["diagnostic"], &replayed.result["certificate"]], [&json!(true), &json!(null)]);
}
