//! `record` on a ProgramBench task.

use programgen_test_support::programbench::{Size, import, inputs, task};
use programgen_test_support::{Programgen, Scratch, Value, Verification, json, needs};

/// Gold and rerun share nothing, so only chance can tell them apart. Forty coins fall alike once in 10^12 runs.
const UNFIT_TESTS: &str = r#"
import os

import pytest


def test_wrong_expectation(reckon):
    assert reckon("calc", "1+1") == (0, "3\n", "")


def test_only_the_status(reckon):
    assert reckon("--version")[0] == 0


@pytest.mark.parametrize("coin", range(40))
def test_chance(reckon, coin):
    assert reckon("calc", str(os.urandom(1)[0] % 2)) == (0, "1\n", "")
"#;

#[test]
fn the_fixture_earns_a_production_certificate() {
    needs::docker();
    let scratch = Scratch::new();
    let verified = Verification::of(&task(&scratch, Size::Full), &[]);
    verified.is("passed");
    assert_eq!(verified.result["certificate"], "production");
    assert_eq!(verified.check("test-count")["metrics"]["validated"], 216);
    assert_eq!(verified.rules("oracle-access"), [""; 0]);
    assert_eq!(verified.check("oracle-access")["metrics"]["queries"], 3);
    assert_eq!(verified.rules("assertion-lint"), [""; 0]);
}

#[test]
fn unfit_tests_are_ignored_with_their_reasons() {
    needs::docker();
    let scratch = Scratch::new();
    let (inputs, task) = (inputs(&scratch, Size::Small), scratch.folder("task"));
    inputs.write("suite/numbers/eval/tests/test_unfit.py", UNFIT_TESTS).script("suite/text/eval/run.sh", "#!/bin/sh\n");
    import(&inputs, &task).run().exits(0);
    Programgen::new(["record"]).arg(&task).run().exits(0).says("46 tests").says("the branch `text` reported no test");

    let branch = &task.json("tests/tests.json")["branches"]["numbers"];
    let reasons = |name: &str| {
        let mut ignored = branch["ignored_tests"].as_array().unwrap().iter();
        ignored.find(|test| test["name"] == format!("eval.tests.{name}")).map(|test| test["reasons"].clone())
    };
    assert_eq!(reasons("test_unfit.test_wrong_expectation"), Some(json!([{"id": "gold_fail"}])));
    assert_eq!(reasons("test_unfit.test_only_the_status"), Some(json!([{"id": "dummy_pass"}])));
    assert_eq!(reasons("test_calc.test_precedence"), None);
    let coins: Vec<_> = (0..40).map(|coin| reasons(&format!("test_unfit.test_chance[{coin}]"))).collect();
    assert!(coins.contains(&Some(json!([{"id": "gold_flaky"}]))), "{coins:?}");
    let reports = &task.json("generation.json")["programbench"]["runs"]["gold"]["reports"];
    assert_eq!(*reports, json!({"numbers": "generation/runs/gold/numbers.xml", "text": Value::Null}));

    let before = task.read("generation.json");
    Programgen::new(["record"]).arg(&task).run().exits(2).says("--force");
    assert_eq!(task.read("generation.json"), before);
}
