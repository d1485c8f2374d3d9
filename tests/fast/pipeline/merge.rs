use programgen_test_support::Scratch;

use super::batch::statuses;
use super::{run, task};

/// Eight tasks, one of them broken, verified in three shards under `shards`.
fn sharded() -> Scratch {
    let scratch = Scratch::new();
    (0..8).for_each(|number| drop(task(&scratch, &format!("set/t{number}"))));
    scratch.remove("set/t3/tests/test.sh");
    for shard in 1..=3 {
        let output = run(
            &scratch,
            &format!("verify set --level quality --shard {shard}/3 --evidence shards/{shard} --format json"),
        );
        assert!((1..8).contains(&output.json_lines().len()), "{output:?}");
    }
    scratch
}

#[test]
fn shards_merged_give_the_verdicts_of_one_run() {
    let scratch = sharded();
    let whole = run(&scratch, "verify set --level quality --evidence whole --format json");
    for call in [
        "merge shards/1 shards/2 shards/3 --format json",
        "merge shards --out merged --format json",
        "merge merged --format json",
    ] {
        assert_eq!(run(&scratch, call).exits(1).stdout, whole.stdout, "{call}");
    }
    run(&scratch, "audit merged --task set").exits(0);
    run(&scratch, "merge shards --out merged").exits(2).says("already exists");
}

#[test]
fn missing_incomplete_and_altered_evidence_is_unverified() {
    let scratch = sharded();
    let folder = |name: &str| {
        (1..=3).map(|shard| format!("shards/{shard}/{name}")).find(|path| scratch.join(path).exists()).unwrap()
    };
    scratch.remove(&folder("t0")).remove(&format!("{}/receipt.json", folder("t1")));
    scratch.edit_json(&format!("{}/result.json", folder("t3")), |result| result["status"] = "passed".into());
    let output = run(&scratch, "merge shards --format json");
    assert_eq!(statuses(output.exits(3))[..4], ["t0 unverified", "t1 unverified", "t2 passed", "t3 unverified"]);
    output.says("missing: no shard").says("incomplete: its run ended").says("differs from its receipt");
}

#[test]
fn the_tasks_of_a_shard_that_never_ran_are_listed() {
    let scratch = sharded();
    let output = run(&scratch, "merge shards/1 shards/never --format json");
    assert_eq!(output.json_lines().len(), 8);
    output.says("missing: no shard").says("shards/never");
}

#[test]
fn mixed_policies_and_levels_are_refused() {
    let scratch = sharded();
    scratch.write("policy.toml", "[controls]\nmin_gold = 0.9");
    run(&scratch, "verify set --level quality --shard 1/3 --evidence loose --config policy.toml");
    run(&scratch, "merge loose shards/2 shards/3 --out merged").exits(2).says("mixed policies");
    run(&scratch, "verify set --level layout --shard 1/3 --evidence shallow");
    run(&scratch, "merge shallow shards/2").exits(2).says("mixed levels");
    assert!(!scratch.join("merged").exists());
}

#[test]
fn a_pass_that_became_a_failure_is_failed_whatever_the_other_run_says() {
    let scratch = Scratch::new();
    let [broken, edited] = ["set/broken", "set/edited"].map(|path| task(&scratch, path));
    run(&scratch, "verify set --level layout --evidence old").exits(0);
    broken.remove("tests/test.sh");
    edited.append("instruction.md", "Be brief.");
    run(&scratch, "verify set --level layout --evidence new").exits(1);
    for call in ["merge old new --format json", "merge new old --format json"] {
        let output = run(&scratch, call);
        assert_eq!(statuses(output.exits(1)), ["broken failed", "edited unverified"]);
        output.says("passed in old/broken").says("failed in new/broken").says("conflict: the runs verified different");
    }
    scratch.append("old/broken/result.json", " ");
    assert_eq!(statuses(&run(&scratch, "merge old new --format json"))[0], "broken failed");
}
