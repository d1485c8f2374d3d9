//! `closed-book` on a recorded task whose agent was left online.

use programgen_test_support::{Scratch, Verification, nl2repo};

#[test]
fn one_line_mends_an_open_task_and_its_record_stays_valid() {
    let scratch = Scratch::new();
    let task = nl2repo::PYTHON.task(&scratch);
    let verify = || Verification::of(&task, &["--only", "closed-book,generation-record"]);
    task.replace("task.toml", "network_mode = \"no-network\"", "network_mode = \"public\"");
    assert_eq!(verify().failed("closed-book", "agent_online")["path"], "task.toml");
    task.replace("task.toml", "\"public\"", "\"allowlist\"\nallowed_hosts = [\"api.model.test\"]");
    let mended = verify();
    let reason = &mended.passed("closed-book").passed("generation-record").check("closed-book")["reason"];
    assert!(reason.as_str().unwrap().ends_with("the agent reaches only api.model.test"), "{reason}");
}
