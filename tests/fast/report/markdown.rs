//! `--format markdown`.

use programgen_test_support::{Scratch, json, run};

use super::{dataset, verify};

#[test]
fn a_summary_names_each_task_that_did_not_pass_and_keeps_its_text_in_code() {
    let scratch = Scratch::new();
    let tasks = dataset(&scratch);
    tasks.copy(tasks.join("crlf-1"), "@all | `a`\n# b");
    let output = verify(&scratch, &tasks, &["--format", "markdown"]);
    let text = &output.exits(1).stdout;
    assert!(
        text.starts_with("### ❌ programgen: 3 failed, 1 unverified, 1 passed\n\n5 tasks at level quality.\n"),
        "{text}"
    );
    output
        .says("\n| `crlf-2` | `task-health: script_crlf` | `solution/solve.sh has CRLF")
        .says("(solution/solve.sh:1)` |")
        .says("\n| `bare` | `");
    output
        .says(r"| `` @all \| `a`\n# b `` | `task-health: script_crlf` |")
        .says("| 4 | `task-health: unpinned_image` |");
    assert_eq!(run(&scratch, "merge evidence --format markdown").exits(1).stdout, *text);

    // A batch that was killed early: its index names tasks that have no evidence yet.
    scratch.edit_json("evidence/batch.json", |index| {
        (0..200).for_each(|n| index["tasks"][format!("{n:03}{}", "|".repeat(240))] = json!("harbor"));
    });
    let many = run(&scratch, "merge evidence --format markdown");
    many.says("201 unverified").says("| 200 | `missing` |").says(" more tasks.").says("| `crlf-2` |");
    assert!(many.stdout.len() < 20_000, "{}", many.stdout.len());
}

#[test]
fn one_task_that_passes_has_a_summary_too() {
    let scratch = Scratch::new();
    let output = verify(&scratch, &scratch.fixture("harbor/sound"), &["--format", "markdown"]);
    assert!(output.exits(0).stdout.starts_with("### ✅ programgen: 1 passed\n"), "{output:?}");
}
