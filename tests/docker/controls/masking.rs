//! Values of `--env` and `--build-arg` stay out of the evidence, and change no verdict.

use std::process::Command;

use programgen_test_support::{Programgen, Verification};

use super::{ALL, Tiny, of_gold};

const TOKEN: &str = "tok-4be1907c55d3a2f86e10";

/// No file, compressed or not, no file's name and no output holds the text.
#[track_caller]
fn assert_absent(verification: &Verification, text: &str) {
    let dump = Command::new("sh")
        .args(["-c", "find . -print -type f -exec gzip -cdf {} +"])
        .current_dir(&verification.evidence)
        .output();
    let dump = String::from_utf8_lossy(&dump.unwrap().stdout).into_owned();
    assert!(dump.contains("programgen.trial/1"), "the evidence was not read");
    for output in [&dump, &verification.output.stdout, &verification.output.stderr] {
        assert_eq!(output.lines().find(|line| line.contains(text)), None);
    }
}

fn audit(task: &Tiny, verification: &Verification) -> programgen_test_support::Output {
    Programgen::new(["audit"]).arg(&verification.evidence).arg("--task").arg(&task.task).run()
}

#[test]
fn a_value_is_masked_in_logs_reports_names_and_the_image() {
    let dockerfile =
        "FROM programgen-fixtures:1\nARG TOKEN\nRUN echo \"export T=$TOKEN\" >/srv/solve.sh; touch /srv/$TOKEN\n";
    let grader = "set -x; : \"$PASS\"; set +x; cd /logs/verifier; touch /srv/tok* \"by-$(basename /srv/tok*)\"; ls /srv | gzip >ls.gz\n\
                  echo \"<testsuite><testcase name='t'><system-out>${PASS//&/\\&amp;}</system-out></testcase></testsuite>\" >junit.xml";
    let task = Tiny::new()
        .config("[verifier.env]\nPASS = \"${PASS}\"")
        .dockerfile(dockerfile)
        .solution("for name in done finished complete; do touch \"/tmp/$name\"; done")
        .tests(&format!("{grader}\n{}", Tiny::PAYS_FOR_WORK));
    let flags = ["--build-arg", &format!("TOKEN={TOKEN}"), "--env", "PASS=zebra&quartz's-77"];
    let verification = Programgen::new(["verify"]).arg(&task.task).args(flags).verified();
    assert_eq!(verification.is("passed").result["certificate"], "production");
    assert!(of_gold(&verification, "verifier/junit.xml").contains(">[value of PASS]<"));
    assert_eq!(of_gold(&verification, "verifier/by-[value of TOKEN]"), "");
    assert_eq!(std::fs::read_dir(verification.evidence.join("raw/judged/masked")).unwrap().count(), 1);
    [TOKEN, "zebra", "quartz"].iter().for_each(|text| assert_absent(&verification, text));
    audit(&task, &verification).exits(0);
}

#[test]
fn a_value_is_masked_in_the_errors_of_a_build() {
    let task = Tiny::new().dockerfile("FROM programgen-fixtures:1\nARG TOKEN\nCOPY absent-$TOKEN /\n");
    let verification = task.command("gold,agent-isolation").args(["--build-arg", &format!("TOKEN={TOKEN}")]).verified();
    verification.failed("gold", "build_failed");
    verification.unverified("agent-isolation", "absent-[value of TOKEN]");
    assert_absent(&verification, TOKEN);
    audit(&task, &verification).exits(0);
}

#[test]
fn a_value_in_the_syntax_of_a_report_changes_no_verdict() {
    let grader = "echo \"<testsuite $WORD='1'><testcase name='t'/></testsuite>\" >/logs/verifier/junit.xml";
    let task =
        Tiny::new().config("[verifier.env]\nWORD = \"${WORD}\"").tests(&format!("{grader}\n{}", Tiny::PAYS_FOR_WORK));
    let verification = task.command(ALL).args(["--env", "WORD=zebraquartz", "--env", "TARGET=testsuite"]).verified();
    assert_eq!(verification.passed("gold").passed("rerun").check("rerun")["metrics"]["compared"], 1);
    assert_absent(&verification, "zebraquartz");
    audit(&task, &verification).exits(0);
}

#[test]
fn a_value_that_a_verdict_rests_on_is_shown_only_if_the_task_shows_it() {
    let score = "1.0000000e0";
    let verify = |template: &str| {
        let task = Tiny::new().config(&format!("[verifier.env]\nSCORE = \"{template}\""));
        let task = task.tests("echo $SCORE >/logs/verifier/reward.txt");
        task.command("gold").args(["--env", &format!("SCORE={score}")]).verified()
    };
    assert_absent(verify("${SCORE}").unverified("gold", "masking a value"), score);
    verify(&format!("${{SCORE:-{score}}}")).passed("gold");
}
