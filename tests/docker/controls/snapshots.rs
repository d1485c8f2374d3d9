//! Trials that start alike share a snapshot, unless that would change what the grader sees.

use programgen_test_support::json;
use programgen_test_support::planning::{Planning, file_of, seen, trial_of};

use super::Tiny;

/// Each run of it leaves another word.
const STAMP: &str = "cat /proc/sys/kernel/random/uuid >/tmp/done; echo $HOSTNAME >/tmp/host";

/// Two trials that differ after the solution, and the words that their graders saw.
fn two_variants(task: Tiny, condition: &str) -> [String; 2] {
    let grader = format!(
        "cat /tmp/done; [[ $(</tmp/host) == $HOSTNAME ]] && {condition}; echo $((!$?)) >/logs/verifier/reward.txt"
    );
    let task = task.tests(&grader);
    let variant = |name: &str| json!({"name": name, "actions": [["solution"], ["run", format!("echo {name}")]]});
    let verification = Planning::of(json!([[variant("a"), variant("b")]])).verify(&task.task);
    assert_eq!(["a", "b"].map(|name| &seen(&verification, name)["score"]), [1.0, 1.0]);
    ["a", "b"].map(|name| file_of(&verification, name, "tests.log"))
}

#[test]
fn the_solution_runs_once_for_all_rounds_and_again_for_gold() {
    let task = Tiny::new()
        .solution(&format!("{STAMP}; echo solved"))
        .tests("cat /tmp/done; echo $(($(wc -l </tmp/done) > 0)) >/logs/verifier/reward.txt");
    let slow = ["run", "cat /proc/sys/kernel/random/uuid >>/tmp/done"];
    let deep = |name: &str| json!({"name": name, "footprint": true, "actions": [["solution"], slow, ["place", format!("/tmp/{name}"), ""]]});
    let trials = json!([[{"name": "first", "actions": [["solution"]], "footprint": true}], [deep("a"), deep("b")]]);
    let planning = Planning::new("needs = ['control:gold']", &json!({"rounds": trials}), "");
    let verification = planning.verify(&task.task);
    let [first, a, b] = ["first", "a", "b"].map(|name| file_of(&verification, name, "tests.log"));
    assert!(a == b && a.lines().count() == 2 && a.starts_with(&first), "{first}{a}{b}");
    assert_ne!(verification.evidence.read("raw/controls/gold/tests.log"), first);
    assert_eq!(file_of(&verification, "b", "solution.log"), "solved\n");
    assert_eq!(trial_of(&verification, "b")["steps"][0]["actions"][0]["from_snapshot"], true);
    assert_eq!(seen(&verification, "b")["changes"], json!(["added tmp/b", "added tmp/done", "added tmp/host"]));
    planning.audit(&task.task, &verification.evidence).exits(0);
}

#[test]
fn a_snapshot_keeps_the_host_name() {
    let [a, b] = two_variants(Tiny::new().solution(STAMP), "true");
    assert_eq!(a, b);
}

#[test]
fn the_solution_runs_again_where_it_leaves_what_an_image_lacks() {
    for (leaves, is_there) in [
        ("sleep 1000 & echo $! >/tmp/service", "[[ $(</proc/$(</tmp/service)/comm) == sleep ]]"),
        ("hostname -i >/tmp/address", "[[ $(hostname -i) == $(</tmp/address) ]]"),
        ("touch /dev/shm/state", "[[ -e /dev/shm/state ]]"),
        ("echo 127.0.0.9 own >>/etc/hosts", "grep -q own /etc/hosts"),
    ] {
        let [a, b] = two_variants(Tiny::new().solution(&format!("{STAMP}; {leaves}")), is_there);
        assert_ne!(a, b, "{leaves}");
    }
    let with_volume = Tiny::new().dockerfile("FROM programgen-fixtures:1\nVOLUME /data\n");
    let [a, b] = two_variants(with_volume.solution(&format!("{STAMP}; touch /data/state")), "[[ -e /data/state ]]");
    assert_ne!(a, b);
}
