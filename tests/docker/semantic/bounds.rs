//! Time, size, and servers that fail.

use programgen_test_support::programbench::Size;

use super::script::{self, list};
use super::server::{Api, Reply, Server};
use super::{CHECK, Setup, small_setup, transcripts};

#[test]
fn rate_limits_and_server_errors_are_waited_out_and_cost_no_submission() {
    for api in [Api::Openai, Api::Anthropic] {
        let server = Server::new(api, |asked| match asked.earlier {
            0 => Reply::Error(429, "Slow down".into()),
            1 => Reply::Error(529, "Overloaded".into()),
            _ => script::answer(&asked.data).into(),
        });
        let setup = small_setup(&server);
        let run = setup.review();
        assert_eq!(run.passed(CHECK).check(CHECK)["metrics"]["rejected_answers"], 0);
        assert!(run.evidence.read("raw/review/batch-001/1.1.failure.txt").contains("429: Slow down"));
        assert!(run.evidence.join("raw/review/batch-001/1.3.response.txt").is_file());
    }
}

#[test]
fn endless_rate_limits_end_with_the_budget() {
    let server = Server::new(Api::Openai, |_| Reply::Error(429, "Slow down".into()));
    let setup = small_setup(&server);
    setup.configure("[agent]\ntimeout_sec = 2.5").review().unverified(CHECK, "ran out of time");
    assert!((1..=3).contains(&server.requests().len()), "each waits for the second that the server asks for");
}

#[test]
fn what_no_second_try_can_mend_is_asked_once_and_named() {
    type Case = (Api, fn(String) -> Reply, &'static str, &'static str);
    let cases: [Case; 5] = [
        (Api::Openai, |said| Reply::Error(429, said), "Request too large on tokens per min", "max_prompt_bytes"),
        (Api::Openai, |said| Reply::Error(400, said), "'max_completion_tokens' is too large", "max_prompt_bytes"),
        (Api::Anthropic, |said| Reply::Error(429, said), "You have reached your spend limit", "status 429"),
        (Api::Openai, Reply::Refusal, "I can't help with that", "the model refused"),
        (Api::Anthropic, Reply::Refusal, "It looks like malware", "the model refused"),
    ];
    let setup = Setup::new(Size::Small, "");
    let policy = setup.scratch.read("policy.toml");
    for (api, reply, said, named) in cases {
        let server = Server::new(api, move |_| reply(said.into()));
        setup.scratch.write("policy.toml", format!("{policy}{}", server.table()));
        setup.review().unverified(CHECK, said).unverified(CHECK, named);
        assert_eq!(server.requests().len(), 1, "{said}");
    }
}

#[test]
fn all_batches_share_one_budget_when_the_server_hangs() {
    let server = Server::new(Api::Anthropic, |_| Reply::Hang);
    let setup = Setup::new(Size::Full, &server.table());
    let run = setup.configure("[agent]\ntimeout_sec = 2").review();
    run.is("unverified").unverified(CHECK, "ran out of time: [agent] timeout_sec is 2");
    assert_eq!(server.requests().len(), 4, "the batches that waited their turn get no time of their own");
}

#[test]
fn a_refused_key_ends_the_review_and_is_kept_nowhere() {
    let server = Server::honest(Api::Openai);
    let setup = small_setup(&server);
    let run = setup.verify().args(["--only", CHECK]).env("REVIEW_KEY", "sk-wrong-987654321").verified();
    run.unverified(CHECK, "401: Incorrect API key provided: [key]");
    assert!(![transcripts(&run), run.output.stdout, run.output.stderr].concat().contains("987654321"));
    setup.verify().args(["--only", CHECK]).env("REVIEW_KEY", "").verified().unverified(CHECK, "REVIEW_KEY");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_model_that_renamed_max_tokens_is_asked_its_way() {
    let server = Server::new(Api::Openai, |asked| match asked.body["max_completion_tokens"].as_u64() {
        Some(900) => script::answer(&asked.data).into(),
        _ => Reply::Error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.".into()),
    });
    let setup = small_setup(&server);
    setup.configure("max_tokens = 900").review().passed(CHECK);
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn what_does_not_fit_is_unresolved_and_never_cut() {
    let server = Server::honest(Api::Openai);
    let setup = small_setup(&server);
    let data = |run: &programgen_test_support::Verification| run.evidence.json("raw/review/batch-001/data.json");
    let whole = setup.review();
    let size = |file: &str| whole.evidence.read(&format!("raw/review/batch-001/{file}")).len();
    let limit = size("instructions.txt") + size("data.json") + 2_000 - 100;

    let run = setup.configure(&format!("max_prompt_bytes = {limit}")).review();
    run.unverified(CHECK, "not all fit the reviewer's prompt");
    assert!(run.check(CHECK)["metrics"]["excluded"]["too_large"].as_u64().unwrap() >= 1);
    let (whole, fitted) = (data(&whole), data(&run));
    assert_eq!(list(&fitted["tests"]).len(), 6);
    assert!(list(&fitted["sources"]).iter().all(|source| list(&whole["sources"]).contains(source)));
}
