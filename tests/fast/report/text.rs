//! A task's text reaches no output in a form that a terminal obeys or that reorders a line.

use programgen_test_support::{Programgen, Scratch, Value, serde_json};

use super::{report, verify};

const NAME: &str = "a\u{9b}2J\u{202e}\u{200f}\u{e0041}b";

#[test]
fn json_and_the_page_escape_it_and_keep_its_value() {
    let scratch = Scratch::new();
    let task = scratch.copy(scratch.fixture("harbor/sound"), NAME);
    let printed = verify(&scratch, &task, &["--format", "json"]).exits(0).stdout.clone();
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["task"]["name"], NAME);
    let audit = Programgen::new(["audit", "evidence", "--format", "json", "--task", NAME]).current_dir(&scratch).run();
    for output in [&printed, &audit.exits(0).stdout, &report(&scratch, &["evidence", "--out", "-"]).exits(0).stdout] {
        assert!(output.contains(r"a\u009b2J\u202e\u200f\udb40\udc41b"), "{output}");
        assert!(!output.contains(['\u{9b}', '\u{202e}', '\u{200f}', '\u{e0041}']));
    }
}
