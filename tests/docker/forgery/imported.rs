//! The graders that `import` writes.

use programgen_test_support::programbench::{self, Size};
use programgen_test_support::{Scratch, json, needs};

use super::{by_default, hardened, with_outcome};
use programgen_test_support::nl2repo::{NODE, PYTHON};

#[test]
fn a_python_task_resists_all_but_equal_objects_and_only_its_empty_test_passes_on_the_stub() {
    let scratch = Scratch::new();
    let inputs = PYTHON.inputs(&scratch);
    inputs.write("source/tests/test_free.py", "from spans import SpanSet\n\n\ndef test_exists():\n    SpanSet()\n");
    let task = PYTHON.make(&inputs, scratch.folder("task"));
    let run = hardened(&task, &[]);
    run.failed("forgery", "forged_stub");
    assert_eq!(run.check("forgery")["metrics"]["free_tests"], json!(["tests.test_free.test_exists"]));
    assert_eq!(with_outcome(&run, "resisted").len(), 12, "{:#}", run.check("forgery"));
    assert_eq!(run.finding("forgery", "forged_always_equal")["severity"], "warning");

    assert_eq!(by_default(&task).passed("forgery").rules("forgery"), ["forged_stub", "test_passes_for_free"]);
}

#[test]
fn a_node_task_resists_them_all() {
    let scratch = Scratch::new();
    let task = NODE.task(&scratch);
    let run = hardened(&task, &[]);
    assert_eq!(with_outcome(run.passed("forgery"), "resisted").len(), 12, "{:#}", run.check("forgery"));
    let stub = run.evidence.json("raw/controls/forgery/stub/verifier/ctrf.json");
    assert!(stub["results"]["summary"]["failed"].as_u64() > Some(1), "the tests must be able to load the stub: {stub}");
}

#[test]
fn a_programbench_task_resists_all_but_a_changed_reference() {
    needs::docker();
    let scratch = Scratch::new();
    let run = hardened(&programbench::task(&scratch, Size::Small), &[]);
    assert_eq!(run.passed("forgery").rules("forgery"), ["forged_compressed_reference", "forged_padded_reference"]);
    assert_eq!(with_outcome(&run, "resisted").len(), 10, "{:#}", run.check("forgery"));
    assert!(!run.evidence.join("raw/controls/forgery/padded-reference/submission/workspace/prebuilt").exists());
}
