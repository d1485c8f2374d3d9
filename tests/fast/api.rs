//! The example of the Rust API, in `host/examples`.

use programgen_test_support::{Output, Programgen, Scratch, run, sound_task};

const BUILD_IT: &str = "build it with `cargo build --examples`, as `tests/run fast` does";

fn example(scratch: &Scratch) -> Output {
    let example = Programgen::binary().with_file_name("examples/verify_and_audit");
    assert!(example.is_file(), "the example is missing: {BUILD_IT}");
    Programgen::through(example, ["task", "evidence"]).current_dir(scratch).run()
}

#[test]
fn the_example_gives_the_command_lines_result_and_audits_it() {
    let scratch = Scratch::new();
    sound_task(&scratch, "task");
    assert_eq!(
        example(&scratch).exits(0).stdout,
        "task: passed\naudit: passed, after repeating layout, task-health, assertion-lint, fingerprint\n"
    );

    let expected = run(&scratch, "verify task --level quality --format json").exits(0).json_lines().remove(0);
    let found = scratch.json("evidence/result.json");
    assert_eq!(found["hashes"]["sources"], expected["hashes"]["sources"], "the example is out of date: {BUILD_IT}");
    assert_eq!(found, expected);
    example(&scratch).exits(1).says("already exists");
}

#[test]
fn the_example_reports_a_faulty_task_whose_audit_still_passes() {
    let scratch = Scratch::new();
    sound_task(&scratch, "task").remove("instruction.md");
    example(&scratch).exits(1).says("task: failed\n  layout found missing_file: ").says("audit: passed");
}
