//! `instruction-profile` in the sandbox. Its rules are tested natively, beside the component.

use programgen_test_support::{Scratch, Verification};

use programgen_test_support::nl2repo::{NODE, PYTHON};

#[test]
fn an_instruction_that_omits_a_tested_name_fails() {
    for (fixture, name) in [(PYTHON, "SpanError"), (NODE, "Budget")] {
        let scratch = Scratch::new();
        let task = fixture.task(&scratch);
        task.write("instruction.md", task.read("instruction.md").replace(name, "Thing"));
        let verified = Verification::of(&task, &["--level", "quality"]);
        let omitted = verified.is("failed").failed("instruction-profile", "name_not_in_instruction");
        assert!(omitted["message"].as_str().unwrap().contains(name), "{omitted}");
    }
}
