//! The reviewer that a policy names.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use programgen_model::policy::Review;
use serde_json::{Value, json};

use super::command::Command;
use super::http::Endpoint;

pub enum Reviewer {
    Command(Command),
    Endpoint(Box<Endpoint>),
}

/// One submission: the question and, after a rejected answer, what was wrong with it.
pub struct Prompt<'a> {
    pub instructions: &'a str,
    pub data: &'a str,
    /// The rejected answer is left out if it is empty or would not fit.
    pub rejected_answer: Option<&'a str>,
    pub correction: Option<&'a str>,
}

/// One attempt to get an answer.
pub struct Exchange {
    /// The raw bytes of the response.
    pub response: Vec<u8>,
    pub outcome: Result<Answer, Failure>,
}

pub struct Answer {
    pub text: String,
    /// The model ran out of tokens.
    pub cut_off: bool,
}

pub struct Failure {
    pub cause: String,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// The server is busy or faulty. It may have said how long to wait.
    Wait(Option<Duration>),
    /// The reviewer could not be reached. A few more tries may succeed.
    Retry,
    /// This question is refused.
    SkipQuestion,
    /// Every question would be refused.
    GiveUp,
}

impl Exchange {
    pub fn failed(response: Vec<u8>, cause: String, remedy: Remedy) -> Self {
        Self { response, outcome: Err(Failure { cause, remedy }) }
    }
}

/// Refuses a `[review]` table that contradicts itself. An empty one is fine until a task needs a review.
pub fn validate(review: &Review) -> Result<()> {
    let endpoint = [
        ("provider", review.provider.is_some()),
        ("base_url", review.base_url.is_some()),
        ("model", review.model.is_some()),
    ];
    if let Some((given, _)) = endpoint.iter().find(|(_, given)| *given) {
        ensure!(review.command.is_empty(), "[review] has both `command` and `{given}`; keep one reviewer");
        if let Some((missing, _)) = endpoint.iter().find(|(_, given)| !given) {
            bail!("[review] has `{given}`, so it also needs `{missing}`");
        }
    }
    review.base_url.as_deref().map(super::http::parse_base_url).transpose()?;
    // The error doesn't quote the value, since it may be the key itself.
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    ensure!(
        review.api_key_env.as_deref().is_none_or(is_name),
        "[review] api_key_env is the name of the variable that holds the key, not the key"
    );
    for (key, value) in [("max_tokens", review.max_tokens), ("concurrency", review.concurrency)] {
        ensure!(value != Some(0), "[review] {key} must be at least 1");
    }
    ensure!(review.temperature.is_none_or(|value| (0.0..=2.0).contains(&value)), "[review] temperature is from 0 to 2");
    Ok(())
}

impl Reviewer {
    pub fn new(review: &Review) -> Result<Self> {
        validate(review)?;
        match review.provider {
            Some(provider) => Ok(Self::Endpoint(Box::new(Endpoint::new(provider, review)?))),
            None if !review.command.is_empty() => Ok(Self::Command(Command::new(&review.command)?)),
            None => bail!("no reviewer is configured; set `command` or `provider` under [review] in the policy"),
        }
    }

    /// Describes everything that the reviewer's answers may depend on. The API key is not included.
    pub fn identity(&self, review: &Review) -> Value {
        let mut identity = match self {
            Self::Command(command) => command.identity(),
            Self::Endpoint(endpoint) => endpoint.identity(),
        };
        identity["max_prompt_bytes"] = json!(review.max_prompt_bytes);
        identity
    }

    /// The bytes to send, and the ending of the file that keeps them.
    pub fn request(&self, prompt: &Prompt) -> (Vec<u8>, &'static str) {
        match self {
            Self::Command(_) => (Command::request(prompt).into_bytes(), "txt"),
            Self::Endpoint(endpoint) => (endpoint.request(prompt).to_string().into_bytes(), "json"),
        }
    }

    /// Dropping the future abandons the attempt.
    pub async fn send(&self, request: Vec<u8>, limit: Duration) -> Exchange {
        match self {
            Self::Command(command) => command.send(request, limit).await,
            Self::Endpoint(endpoint) => endpoint.send(request, limit).await,
        }
    }
}
