//! Answers that break the rules.

use programgen_test_support::{Value, json};

use super::script::{self, is_batch, list};
use super::server::{Api, Reply, Server};
use super::{CHECK, small_setup};

/// A server that edits each honest answer to a batch, or each to the cross-suite question.
pub fn bending(api: Api, in_batch: bool, edit: fn(&mut Value)) -> Server {
    Server::new(api, move |asked| {
        let mut answer = script::answer(&asked.data);
        if is_batch(&asked.data) == in_batch {
            edit(&mut answer);
        }
        answer.into()
    })
}

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

type Cheat = (&'static str, fn(&mut Value));

fn is_never_accepted(in_batch: bool, cheats: &[Cheat]) {
    for ((rule, edit), api) in cheats.iter().zip([Api::Openai, Api::Anthropic].into_iter().cycle()) {
        let server = bending(api, in_batch, *edit);
        let setup = small_setup(&server);
        let run = setup.review();
        let said = run.unverified(CHECK, "in 3 submissions").finding(CHECK, rule)["message"].as_str().unwrap();
        let requests = server.requests();
        assert_eq!(requests.len(), 3 + usize::from(!in_batch), "{rule}");
        let told = list(&requests.last().unwrap()["messages"]).last().unwrap()["content"].as_str().unwrap();
        assert!(told.contains(said), "{told}");
        let folder = run.evidence.folder("raw/review").folder(if in_batch { "batch-001" } else { "cross-suite" });
        for kept in ["1.request.json", "1.response.txt", "answer.txt", "rejected.txt"] {
            assert!((1..=3).all(|submission| folder.join(format!("{submission}.{kept}")).is_file()), "{kept}");
        }
    }
}

#[test]
fn in_a_batch() {
    is_never_accepted(
        true,
        &[
            ("skipped_id", |answer| drop(answer["tests"].as_array_mut().unwrap().pop())),
            ("repeated_id", |answer| answer["tests"][1] = answer["tests"][0].clone()),
            ("invented_id", |answer| answer["tests"][0]["id"] = json!("numbers/eval.tests.test_calc.test_more")),
            ("inexact_citation", |answer| {
                let quote = &mut answer["tests"][0]["citations"][0]["quote"];
                *quote = quote.as_str().unwrap().replace(" == ", "==").into();
            }),
            ("foreign_citation", |answer| {
                let other = list(&answer["tests"]).last().unwrap()["citations"][0].clone();
                push(&mut answer["tests"][0]["citations"], other);
            }),
            ("uncited_assertion", |answer| answer["tests"][0]["citations"][0]["quote"] = json!("def test_")),
            ("wrong_outcome", |answer| answer["tests"][0]["outcomes"]["dummy"] = json!("passed")),
            ("overlapping_groups", |answer| {
                let id = |index: usize| answer["tests"][index]["id"].clone();
                answer["duplicates"] = json!([[id(0), id(1)], [id(1), id(2)]]);
            }),
            ("malformed_answer", |answer| *answer = json!("They all look fine.")),
        ],
    );
}

#[test]
fn across_the_suite() {
    is_never_accepted(
        false,
        &[
            ("overlapping_groups", |answer| push(&mut answer["groups"], json!([1]))),
            ("skipped_id", |answer| answer["groups"][5] = json!([])),
            ("invented_id", |answer| push(&mut answer["groups"], json!([99]))),
            ("false_witness", |answer| {
                push(&mut answer["categories"], json!({"category": "networking", "witness": 4}))
            }),
            ("false_witness", |answer| answer["groups"] = json!([[1, 2], [3], [4], [5], [6]])),
            ("inexact_citation", |answer| {
                answer["core_capabilities"][0]["quote"] = json!("Solves differential equations")
            }),
        ],
    );
}

#[test]
fn a_third_submission_can_still_be_accepted() {
    let server = Server::new(Api::Openai, |asked| match asked.earlier {
        0 => Reply::Answer(String::new()),
        1 => Reply::Answer("{\"tests\": [".into()),
        _ => Reply::Answer(format!("Here it is:\n```json\n{:#}\n```", script::answer(&asked.data))),
    });
    let setup = small_setup(&server);
    assert_eq!(setup.review().passed(CHECK).check(CHECK)["metrics"]["rejected_answers"], 2);
}

#[test]
fn a_cut_off_answer_never_counts_even_if_it_parses() {
    for api in [Api::Openai, Api::Anthropic] {
        let server = Server::new(api, |asked| Reply::CutOff(script::answer(&asked.data).to_string()));
        let setup = small_setup(&server);
        let run = setup.review();
        run.unverified(CHECK, "it was cut off");
        assert!(run.evidence.join("raw/review/batch-001/3.cut-off.txt").is_file());
        assert_eq!(server.requests().len(), 3);
    }
}
