//! A reviewer that is a command.

use programgen_test_support::programbench::Size;

use super::server::{Api, Server};
use super::{CHECK, Setup, small_setup};

/// A setup whose reviewer is `sh reviewer.sh`.
fn with_script(script: &str) -> Setup {
    let setup = Setup::new(Size::Small, "");
    setup.scratch.write("reviewer.sh", format!("cd \"$(dirname \"$0\")\"\n{script}\n"));
    setup.configure(&format!("command = ['sh', '{}']", setup.scratch.join("reviewer.sh").display()));
    setup
}

#[test]
fn it_gets_the_prompt_on_stdin_and_its_file_is_part_of_its_identity() {
    let server = Server::honest(Api::Openai);
    let answers = small_setup(&server).review();
    let script = "echo asked >> calls\nif grep -A1 -x DATA | grep -q '^{\"sources\"'; then cat batch-001; else cat cross-suite; fi";
    let setup = with_script(script);
    for name in ["batch-001", "cross-suite"] {
        setup.scratch.write(name, answers.evidence.read(&format!("raw/review/{name}/1.answer.txt")));
    }
    let calls = || {
        setup.review().passed(CHECK);
        setup.scratch.read("calls").lines().count()
    };
    assert_eq!((calls(), calls()), (2, 2));
    setup.scratch.append("reviewer.sh", "# Another version.\n");
    assert_eq!(calls(), 4);
}

#[test]
fn one_that_fails_is_tried_three_times() {
    let setup = with_script("echo asked >> calls; echo \"no model for $0\" >&2; exit 7");
    let review = setup.review();
    review.unverified(CHECK, "7: no model for .../reviewer.sh");
    assert!(!super::transcripts(&review).contains(setup.scratch.to_str().unwrap()));
    assert_eq!(setup.scratch.read("calls").lines().count(), 3);
}

#[test]
fn one_that_hangs_is_ended_with_its_children() {
    let setup = with_script("sleep 600 & echo $! > child; wait");
    setup.configure("[agent]\ntimeout_sec = 2").review().unverified(CHECK, "ran out of time");
    let child = std::process::Command::new("ps")
        .args(["-o", "stat=", "-p", setup.scratch.read("child").trim()])
        .output()
        .unwrap();
    assert!(!child.stdout.starts_with(b"S"), "it still sleeps");
}
