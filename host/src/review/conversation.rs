//! Gets the answer to one question, from the cache or by submitting it up to three times.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use programgen_evidence::writer::Evidence;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::FOLDER;
use super::cache::{Cache, Transcript};
use super::patience::Patience;
use super::reviewer::{Answer, Failure, Prompt, Remedy, Reviewer};

const MAX_SUBMISSIONS: u32 = 3;
/// A request may take a third of the budget, but at least this long. A dead connection then can't use the whole budget.
const MIN_REQUEST_LIMIT: Duration = Duration::from_secs(600);
const CUT_OFF: &str =
    "Your answer was cut off at the length limit. Answer again, in full, as briefly as the form allows.";

#[derive(Deserialize)]
pub struct Question {
    pub name: String,
    pub instructions: String,
    pub data: String,
    pub max_bytes: usize,
}

/// Asks the component to check an answer. It returns what to correct, or `None` if the answer is accepted.
pub type Screen<'a> = Box<dyn Fn(Value) -> LocalBoxFuture<'a, Result<Option<String>>> + 'a>;

/// What the conversations about one task share.
pub struct Session<'a> {
    screen: Screen<'a>,
    cancel: &'a CancellationToken,
    evidence: &'a Evidence,
    reviewer: Reviewer,
    cache: Cache,
    budget: Duration,
    deadline: Instant,
    /// Why no more questions are asked.
    given_up: OnceLock<String>,
    /// How many requests the reviewer has answered.
    answers: AtomicU64,
}

/// A conversation's files. Each is written at once, so that nothing is lost if the run is killed.
struct Log<'a> {
    evidence: &'a Evidence,
    name: &'a str,
    transcript: Transcript,
}

impl Log<'_> {
    fn keep(&mut self, file: String, content: impl AsRef<[u8]>) -> Result<()> {
        self.evidence.write(&format!("{FOLDER}/{}/{file}", self.name), &content)?;
        self.transcript.insert(file, String::from_utf8_lossy(content.as_ref()).into_owned());
        Ok(())
    }
}

impl<'a> Session<'a> {
    /// The budget starts now.
    pub fn new(
        screen: Screen<'a>,
        cancel: &'a CancellationToken,
        evidence: &'a Evidence,
        reviewer: Reviewer,
        cache: Cache,
        budget: Duration,
    ) -> Self {
        Self {
            screen,
            cancel,
            evidence,
            reviewer,
            cache,
            budget,
            deadline: Instant::now() + budget,
            given_up: OnceLock::new(),
            answers: AtomicU64::new(0),
        }
    }

    /// Returns the accepted answer. If there is none, the evidence says why.
    pub async fn ask(&self, question: &Question) -> Result<Option<String>> {
        let mut log = Log { evidence: self.evidence, name: &question.name, transcript: Transcript::new() };
        if let Some((transcript, answer)) = self.cached(question).await {
            transcript.into_iter().try_for_each(|(file, content)| log.keep(file, content))?;
            log.keep("cached.txt".into(), "This conversation was copied from the cache.\n")?;
            return Ok(Some(answer));
        }
        log.keep("instructions.txt".into(), &question.instructions)?;
        log.keep("data.json".into(), &question.data)?;
        let mut rejection: Option<(String, String)> = None;
        for submission in 1..=MAX_SUBMISSIONS {
            let room = question.max_bytes.saturating_sub(question.instructions.len() + question.data.len());
            let repeatable =
                rejection.as_ref().filter(|(answer, why)| !answer.trim().is_empty() && answer.len() + why.len() < room);
            let prompt = Prompt {
                instructions: &question.instructions,
                data: &question.data,
                rejected_answer: repeatable.map(|(answer, _)| answer.as_str()),
                correction: rejection.as_ref().map(|(_, correction)| correction.as_str()),
            };
            let answer = match self.submit(&prompt, submission, &mut log).await? {
                Ok(answer) => answer,
                Err(cause) => return log.keep("stopped.txt".into(), cause).map(|()| None),
            };
            log.keep(format!("{submission}.{}.txt", if answer.cut_off { "cut-off" } else { "answer" }), &answer.text)?;
            let correction =
                if answer.cut_off { Some(CUT_OFF.into()) } else { self.screen(question, &answer.text).await? };
            let Some(correction) = correction else {
                self.cache.put(question, &log.transcript);
                return Ok(Some(answer.text));
            };
            log.keep(format!("{submission}.rejected.txt"), &correction)?;
            rejection = Some((answer.text, correction));
        }
        Ok(None)
    }

    /// Returns the cached conversation about this question and its last answer, if that answer is still accepted.
    async fn cached(&self, question: &Question) -> Option<(Transcript, String)> {
        let transcript = self.cache.get(question)?;
        let is_plain =
            |file: &String| !file.contains('/') && !file.starts_with('.') && file.contains('.') && file != "cached.txt";
        let is_whole = transcript.keys().all(is_plain)
            && *transcript.get("data.json")? == question.data
            && *transcript.get("instructions.txt")? == question.instructions;
        let answer =
            (1..=MAX_SUBMISSIONS).rev().find_map(|number| transcript.get(&format!("{number}.answer.txt")))?.clone();
        (is_whole && self.screen(question, &answer).await.ok()?.is_none()).then_some((transcript, answer))
    }

    async fn screen(&self, question: &Question, answer: &str) -> Result<Option<String>> {
        let submission = json!({"name": question.name, "data": question.data, "answer": answer});
        (self.screen)(submission).await
    }

    /// Sends a prompt until it is answered. The inner error is the reason why it never was.
    async fn submit(&self, prompt: &Prompt<'_>, submission: u32, log: &mut Log<'_>) -> Result<Result<Answer, String>> {
        let mut patience = Patience::default();
        let mut pause = Duration::ZERO;
        let mut sent = Vec::new();
        let mut last_failure = String::new();
        for attempt in 1_u64.. {
            if let Some(cause) = self.given_up.get() {
                return Ok(Err(cause.clone()));
            }
            if pause >= self.deadline.saturating_duration_since(Instant::now()) {
                break;
            }
            if self.unless_stopped(tokio::time::sleep(pause)).await.is_none() {
                break;
            }
            let (request, ending) = self.reviewer.request(prompt);
            if request != sent {
                log.keep(format!("{submission}.{attempt}.request.{ending}"), &request)?;
                sent.clone_from(&request);
            }
            let limit = (self.budget / 3).max(MIN_REQUEST_LIMIT);
            let Some(exchange) = self.unless_stopped(self.reviewer.send(request, limit)).await else { break };
            if !exchange.response.is_empty() {
                log.keep(format!("{submission}.{attempt}.response.txt"), &exchange.response)?;
            }
            let Failure { cause, remedy } = match exchange.outcome {
                Ok(answer) => {
                    self.answers.fetch_add(1, Ordering::Relaxed);
                    return Ok(Ok(answer));
                }
                Err(failure) => failure,
            };
            log.keep(format!("{submission}.{attempt}.failure.txt"), &cause)?;
            let next = match remedy {
                Remedy::Wait(asked) => patience.after_busy(asked, self.answers.load(Ordering::Relaxed)),
                Remedy::Retry => patience.after_no_response(),
                Remedy::SkipQuestion => return Ok(Err(cause)),
                Remedy::GiveUp => None,
            };
            let Some(next) = next else { return Ok(Err(self.given_up.get_or_init(|| cause).clone())) };
            pause = next;
            last_failure = format!("; last, {cause}");
        }
        Ok(Err(if self.cancel.is_cancelled() {
            "the review was interrupted".into()
        } else {
            format!("the review ran out of time: [agent] timeout_sec is {}{last_failure}", self.budget.as_secs_f64())
        }))
    }

    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.cancel.run_until_cancelled(tokio::time::timeout_at(self.deadline, work)).await?.ok()
    }
}
