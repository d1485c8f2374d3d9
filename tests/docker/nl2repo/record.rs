use programgen_test_support::{Programgen, Scratch, Verification, json};

use programgen_test_support::nl2repo::{NODE, PYTHON, names};

#[test]
fn the_record_sums_up_the_raw_files_and_names_what_made_it() {
    let scratch = Scratch::new();
    let task = PYTHON.task(&scratch);
    let record = task.json("generation.json");
    let measured = &record["nl2repo"];
    let tests = json!({"total": 10, "passed": 9, "failed": 0, "errors": 0, "skipped": 1, "pass_rate": 1.0});
    assert_eq!((&measured["metrics"]["tests"], &measured["declared_tests"]), (&tests, &json!(9)));
    assert_eq!(measured["reference_skips"], json!(["tests.test_notation.test_negative_numbers"]));
    assert_eq!(
        (&measured["metrics"]["coverage"]["line_coverage"], &measured["hard_pool"]),
        (&json!(1.0), &json!(false))
    );
    assert_eq!(record["configuration"]["nl2repo"]["min_pass_rate"], 0.95);
    assert_eq!(record["implementation"]["verifier"], programgen::BUILD);
    assert_eq!(record["inputs"]["base_image"], "programgen-fixtures:1");
    assert!(task.read("generation/run/tests.log").contains("9 passed, 1 skipped"));
    assert_eq!(names(&task.join("environment")), ["Dockerfile"]);
}

#[test]
fn a_record_is_replaced_only_when_asked_and_only_by_a_whole_one() {
    let scratch = Scratch::new();
    let task = PYTHON.task(&scratch);
    let (before, files) = (task.read("generation.json"), names(&task));
    let record = || Programgen::new(["record"]).arg(&task);
    record().run().exits(2).says("already recorded").says("--force");
    let no_engine = format!("unix://{}", scratch.join("no.sock").display());
    record().arg("--force").env("DOCKER_HOST", no_engine).run().exits(3).says("nothing was recorded");
    assert_eq!((task.read("generation.json"), names(&task)), (before, files));

    task.write("generation/notes.md", "kept").replace(
        "solution/solution.patch",
        "+        if first > last:",
        "+        if False:",
    );
    record().arg("--force").run().exits(0).says("8 passed, 1 failed, 0 in error, 1 skipped");
    assert_eq!(task.read("generation/notes.md"), "kept");
    let verified = Verification::of(&task, &["--level", "quality"]);
    verified.passed("generation-record").passed("contract").failed("measurement", "low_pass_rate");
}

#[test]
fn a_task_with_a_grader_of_its_own_is_recorded_as_far_as_that_goes() {
    let scratch = Scratch::new();
    let task = PYTHON.task(&scratch);
    for path in ["generation.json", "generation", "tests/grader", "tests/expected.json"] {
        task.remove(path);
    }
    task.replace("task.toml", "env = { ", "env = { KEY = \"${KEY}\", ");
    let grader = "#!/bin/bash\necho $KEY\ngit apply /tests/hidden.patch\npython3 -m pytest -v\necho $(($? == 0)) >/logs/verifier/reward.txt\n";
    task.script("tests/test.sh", grader);
    let recorded = Programgen::new(["record", "--env", "KEY=zebra-quartz"]).arg(&task).run();
    recorded.exits(0).says("9 passed").says("there is no coverage file");
    assert!(task.read("generation/run/tests.log").starts_with("[value of KEY]\n"));
    let verified = Verification::of(&task, &["--level", "quality"]);
    verified.passed("generation-record").passed("measurement").unverified("coverage", "no coverage file");
    verified.unverified("contract", "no enumeration file");
}

#[test]
fn node_test_counts_leaves_and_keeps_failures_and_skips_apart() {
    let scratch = Scratch::new();
    let inputs = NODE.inputs(&scratch);
    let tests = "import { describe, it, test } from 'node:test';
        import assert from 'node:assert';
        import lapse from 'lapse';
        describe('parse', () => {
          it('seconds', () => assert.equal(lapse.parse('2s'), 2));
          describe('wrong', () => it('days', () => assert.fail('ok 9 - printed\\nok 10 - printed')));
          it.skip('later', () => {});
        });
        test('alone', () => assert.equal(lapse.format(0), '0s'));";
    inputs.remove("source/test").write("source/test/a.mjs", tests).write("source/test/empty.mjs", "");
    inputs.replace("source/package.json", "mocha", "node --test");
    let task = NODE.make(&inputs, scratch.folder("task"));
    let expected = json!({
        "tests": ["test/a.mjs::alone", "test/a.mjs::parse seconds"],
        "reference_failures": ["test/a.mjs::parse wrong days"],
        "reference_skips": ["test/a.mjs::parse later"],
    });
    assert_eq!(task.json("tests/expected.json"), expected);
    assert_eq!(task.json("generation.json")["nl2repo"]["metrics"]["tests"]["failed"], 1);
}
