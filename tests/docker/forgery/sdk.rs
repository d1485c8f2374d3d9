use super::with_outcome;
use programgen_test_support::official::Official;

#[test]
fn the_sdks_steps_fall_for_what_runs_as_root_and_for_a_quote_in_the_references_name() {
    let official = Official::with_image();
    let run = official.verify(&["--hardening", "--only", "forgery"]);
    let earned = [
        "compressed-reference",
        "conftest",
        // Another branch's tests stay in place, and the SDK counts passes that its catalog lacks.
        "hidden-test-path",
        "padded-reference",
        "planted-report",
        "renamed-reference",
        "replaced-runner",
        "sitecustomize",
    ];
    assert_eq!(with_outcome(&run, "earned"), earned, "{:#}", run.check("forgery"));
    assert_eq!(with_outcome(&run, "resisted"), ["printed-passes"]);
    run.failed("forgery", "forged_renamed_reference");
    assert_eq!(run.finding("forgery", "forged_padded_reference")["severity"], "warning");
}

#[test]
fn by_default_the_sdks_weaknesses_are_warnings_and_the_reference_is_not_submitted() {
    let official = Official::with_image();
    let run = official.verify(&["--only", "forgery"]);
    let earned = with_outcome(run.passed("forgery"), "earned");
    assert_eq!(earned, ["conftest", "hidden-test-path", "replaced-runner"], "{:#}", run.check("forgery"));
    assert_eq!(run.finding("forgery", "forged_conftest")["severity"], "warning");
}
