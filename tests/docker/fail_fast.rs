//! `--fail-fast` spares the containers of a task that fails on its files alone.

use programgen_test_support::{Scratch, json, needs, run, sound_task};

#[test]
fn only_the_task_that_has_not_failed_runs() {
    needs::docker();
    let scratch = Scratch::new();
    sound_task(&scratch, "set/sound");
    sound_task(&scratch, "set/broken").remove("instruction.md");
    let results = run(&scratch, "verify set --quick --fail-fast --evidence e --format json").exits(1).json_lines();
    assert_eq!([&results[0]["status"], &results[1]["certificate"]], [&json!("failed"), &json!("production")]);
    assert!(scratch.join("e/sound/raw/controls/gold").exists() && !scratch.join("e/broken/raw/controls").exists());
    run(&scratch, "audit e --task set").exits(0);
}
