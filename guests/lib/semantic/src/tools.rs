//! What the host calls while it talks to the reviewer.

use std::collections::BTreeMap;

use programgen_catalog::Suite;
use programgen_sdk::policy::Review;
use programgen_sdk::{Outcome, Stop};
use programgen_tools::Open;
use serde::{Deserialize, Serialize};

use crate::batch::Batch;
use crate::candidates;
use crate::cross::{self, CrossSuite};
use crate::dossier::Dossier;
use crate::harbor::{self, Pairing};
use crate::question::{self, Question};

#[derive(Serialize)]
pub struct Plan {
    inputs: BTreeMap<&'static str, String>,
    questions: Vec<Question>,
}

#[derive(Deserialize)]
pub struct Submission {
    name: String,
    data: String,
    answer: String,
}

#[derive(Deserialize)]
pub struct Answered {
    review: Review,
    /// The accepted answer to each batch, by name.
    answers: BTreeMap<String, String>,
}

/// The questions for all batches, or for all steps of a Harbor task.
pub fn plan(open: Open, review: Review) -> Outcome<Plan> {
    let task = open("task")?;
    if harbor::is_harbor(&task) {
        let asked = harbor::questions(&task, question::max_bytes(&review))?;
        let questions: Vec<_> = asked.into_iter().map(|(_, question)| question).collect();
        let sources = crate::digest(questions.iter().map(|question| &question.data));
        return Ok(Plan { inputs: BTreeMap::from([("sources", sources)]), questions });
    }
    let dossier = dossier(open, &review)?;
    let questions = dossier.questions().filter_map(|(_, question)| question).collect();
    Ok(Plan { inputs: dossier.inputs, questions })
}

/// What to tell the reviewer, if its answer is rejected.
pub fn screen(_: Open, Submission { name, data, answer }: Submission) -> Outcome<Option<String>> {
    let malformed = |error: serde_json::Error| Stop::unverified(format!("the data of {name} is malformed: {error}"));
    let problems = if name == cross::NAME {
        serde_json::from_str::<CrossSuite>(&data).map_err(malformed)?.accept(&answer).err()
    } else if name.starts_with(harbor::PREFIX) {
        serde_json::from_str::<Pairing>(&data).map_err(malformed)?.accept(&answer).err()
    } else {
        serde_json::from_str::<Batch>(&data).map_err(malformed)?.accept(&answer).err()
    };
    Ok(problems.map(|problems| problems.correction()))
}

/// The question that follows the batches, if any test is left to ask about.
pub fn cross_suite(open: Open, Answered { review, answers }: Answered) -> Outcome<Option<Question>> {
    if harbor::is_harbor(&open("task")?) {
        return Ok(None);
    }
    let dossier = dossier(open, &review)?;
    let accepted = |batch: &Batch, question: Option<Question>| batch.accept(answers.get(&question?.name)?).ok();
    let reviewed: Vec<_> = dossier.questions().map(|(batch, question)| (batch, accepted(batch, question))).collect();
    Ok(CrossSuite::of(&candidates::sort(&reviewed).candidates, &dossier.docs, dossier.max_bytes)
        .question(dossier.max_bytes))
}

fn dossier(open: Open, review: &Review) -> Outcome<Dossier> {
    let task = open("task")?;
    let suite = Suite::read(task.clone(), open("blobs").ok())?;
    Dossier::load(&suite, &task, &open("generation")?, question::max_bytes(review))
}
