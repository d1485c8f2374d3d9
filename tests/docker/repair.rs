//! The repair loop on a task that must be recorded again after each round.

use programgen_test_support::Scratch;
use programgen_test_support::programbench::{self, Size};
use programgen_test_support::repair::{ids, repair};

#[test]
fn a_programbench_suite_is_repaired_recorded_and_verified() {
    let scratch = Scratch::new();
    let task = programbench::task(&scratch, Size::Small);
    let policy =
        std::fs::read_to_string(programbench::small_policy()).unwrap().replace("min_active = 6", "min_active = 7");
    scratch.write("policy.toml", policy);
    // The first round makes up the count with a test that the lint refuses. The second mends it.
    let script = r#"set -e
        suite=$(mktemp -d) && tar -xzf tests/branches/numbers.tar.gz -C "$suite"
        if grep -q '"rule": "no_assertions"'; then last='assert reckon("calc", "6*7")[1] == "42\n"'
        else last='int(reckon("calc", "6*7")[1])'; fi
        printf 'def test_product(reckon):\n    %s\n' "$last" > "$suite/eval/tests/test_product.py"
        tar -czf tests/branches/numbers.tar.gz -C "$suite" eval && rm -r "$suite""#;
    let catalog = task.read("tests/tests.json");
    repair(&scratch, &task, script, &["--level", "quality", "--config", "policy.toml"])
        .exits(0)
        .says("Repaired in 2 rounds");

    let out = scratch.folder("out");
    assert_eq!(ids(&out.json("round-1/failures.json")["failed"]), ["test-count"]);
    let second = out.json("round-2/failures.json");
    assert_eq!(ids(&second["failed"]), ["assertion-lint"]);
    assert_eq!(second["failed"][0]["findings"][0]["test"], "numbers/eval.tests.test_product.test_product");
    let repaired = out.folder(out.json("repair.json")["repaired"].as_str().unwrap());
    assert!(repaired.read("tests/tests.json").contains("test_product"));
    assert_eq!(task.read("tests/tests.json"), catalog);
    assert_eq!(out.json("round-2/evidence/result.json")["status"], "passed");
}
