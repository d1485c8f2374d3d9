//! The check `downloads`, and what an unanswered request does to the other checks.

use programgen_sdk::trials::trial::downloads::{Answer, Attempt, Obstacle, Response, Stage, Unanswered};
use programgen_sdk::trials::trial::{Trial, id_of};
use programgen_sdk::{Report, Status};

use super::{Files, ONE, PASSING, ZERO, edited, is, judge, one, subject, unverified};

const WHEEL: &str = "https://files.example.test/p/simple_json-3.1-py3-none-any.whl";

fn asked(stage: Stage, url: &str, answer: Answer) -> Attempt {
    Attempt { stage, method: "GET".into(), url: url.into(), answer }
}

fn status(status: u16) -> Answer {
    Answer::Response(Response { status, headers: Vec::new(), body: "sha256:ab12".into(), bytes: 7 })
}

fn obstacle(cause: Obstacle) -> Answer {
    Answer::Unanswered(Unanswered::new(cause, "that went wrong"))
}

fn asking(attempts: impl IntoIterator<Item = Attempt>) -> Trial {
    edited(|trial| trial.downloads = Some(attempts.into_iter().collect()))
}

/// `downloads`, where the solution's script fetched `url` and earned its score.
fn of_solution(script: &str, url: &str) -> Report {
    let gold = asking([asked(Stage::Agent, url, status(200))]);
    let task = [("solution/solve.sh", script), ("instruction.md", "Use files.example.test.")];
    judge("downloads", &subject(&task, &[("gold", &gold, &[ONE])]))
}

#[test]
fn a_download_is_unpinned_unless_its_command_its_url_or_a_checksum_fixes_it() {
    let file = "https://files.example.test/tool.tgz";
    let refs = "https://files.example.test/a/info/refs?service=git-upload-pack";
    for (script, url, expected) in [
        ("pip install Simple.JSON", WHEEL, "installs simple-json in no exact version; it got 3.1"),
        ("pip install 'simple-json>=3'", WHEEL, "in no exact version"),
        ("pip install simple-json==3.1", WHEEL, ""),
        ("pip install simple-json==3.1 in-the-image", WHEEL, ""),
        ("apt-get install -y jq", "http://files.example.test/debian/pool/main/j/jq.deb", ""),
        ("curl -O https://files.example.test/tool.tgz", file, "whose URL has no version"),
        ("curl -O $URL; sha256sum -c sums", file, ""),
        ("curl -O $URL", "https://files.example.test/v1.2/tool.tgz", ""),
        ("git clone https://files.example.test/a", refs, "at no fixed commit"),
        ("git clone https://files.example.test/a; git -C a checkout 1a2b3c4d", refs, ""),
    ] {
        let report = of_solution(script, url);
        let warnings: Vec<_> = report.findings.iter().filter(|it| it.rule == "unpinned_download").collect();
        assert_eq!((report.status(), warnings.len()), (Status::Passed, usize::from(!expected.is_empty())), "{script}");
        assert!(warnings.iter().all(|it| it.message.contains(expected) && it.line == Some(1)), "{warnings:?}");
    }
}

#[test]
fn a_forbidden_download_is_an_error_only_if_it_costs_the_score() {
    let task = [("tests/test.sh", "#!/bin/bash\npip install pytest\n")];
    let gold = asking([asked(Stage::Verifier, WHEEL, obstacle(Obstacle::Forbidden))]);
    let verdict = |files: Files| judge("downloads", &subject(&task, &[("gold", &gold, files)]));
    is(&verdict(&[ZERO]), Status::Failed, &["download_forbidden"]);
    is(&verdict(&[ONE]), Status::Passed, &["download_forbidden"]);
    assert_eq!(verdict(&[ZERO]).findings[0].line, Some(2));
    // With no download in a script or a log, this is a test that there is no network.
    is(&judge("downloads", &subject(&[], &[("gold", &gold, &[ONE])])), Status::Passed, &[]);
}

#[test]
fn a_forbidden_download_is_named_even_if_its_client_never_started() {
    let log = ("tests.log", "/tests/test.sh: line 2: pip: command not found");
    let verdict = |config| {
        let task = [("task.toml", config), ("tests/test.sh", "#!/bin/bash\npip install pytest\n")];
        judge("downloads", &subject(&task, &[("gold", &asking([]), &[ZERO, log])]))
    };
    is(&verdict("environment.allow_internet = false"), Status::Failed, &["download_forbidden"]);
    is(&verdict(""), Status::Passed, &[]);
}

#[test]
fn only_a_definite_answer_lets_a_low_score_count() {
    let gold = |answer| one("gold", &asking([asked(Stage::Verifier, WHEEL, answer)]), &[ZERO]);
    for cause in [Obstacle::NotRecorded, Obstacle::OriginDown, Obstacle::Refused, Obstacle::Unsupported] {
        unverified(&gold(obstacle(cause)), "that went wrong");
    }
    unverified(&gold(status(403)), "the origin answered 403");
    is(&gold(status(404)), Status::Failed, &["wrong_solution"]);
    is(&gold(obstacle(Obstacle::Forbidden)), Status::Failed, &["wrong_solution"]);
}

#[test]
fn the_dummys_zero_counts_only_if_it_lacked_nothing_that_gold_got() {
    let down = asking([asked(Stage::Verifier, WHEEL, obstacle(Obstacle::OriginDown))]);
    let served = asking([asked(Stage::Verifier, WHEEL, status(200))]);
    let dummy = |gold| judge("dummy", &subject(&[], &[("gold", gold, &[ONE]), ("dummy", &down, &[ZERO])]));
    unverified(&dummy(&served), "that went wrong");
    is(&dummy(&down), Status::Passed, &[]);
}

#[test]
fn a_score_for_an_outage_is_a_warning_and_no_score_is_none() {
    let gold = asking([asked(Stage::Verifier, WHEEL, status(200))]);
    let outage = asking([asked(Stage::Verifier, WHEEL, obstacle(Obstacle::OriginDown))]);
    let verdict = |files: Files| {
        let id = id_of("downloads", "outage");
        let mut subject = subject(&[], &[("gold", &gold, &[ONE, PASSING]), (&id, &outage, files)]);
        subject.check = "downloads".into();
        judge("downloads", &subject)
    };
    is(&verdict(&[ZERO]), Status::Passed, &["downloaded", "failed_download_scores"]);
    is(&verdict(&[]), Status::Passed, &["downloaded"]);
}
