//! Recorded downloads: what the evidence keeps of them, and what each trial asked for.
//!
//! ```text
//! raw/downloads/
//!   recording.json   a [`Recording`]
//!   bodies/HEX       each body, under its SHA-256
//!   trials/N/        the recording trials, laid out like any other trial
//! ```

use std::collections::BTreeMap;

use programgen_model::word_enum;
use serde::{Deserialize, Serialize};

pub const SCHEMA: &str = "programgen.downloads/1";
pub const RECORDING_FILE: &str = "raw/downloads/recording.json";
pub const BODIES: &str = "raw/downloads/bodies";
pub const TRIALS: &str = "raw/downloads/trials";

/// The method of an [`Attempt`] that got no further than a host's name.
pub const LOOKUP: &str = "LOOKUP";

/// `recording.json`: all that a task's trials can download.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Recording {
    pub schema: String,
    /// Each host name that was looked up, and why it had no address if it had none.
    pub names: BTreeMap<String, Option<Unanswered>>,
    pub exchanges: Vec<Exchange>,
    /// A keyed digest of the policy's mirrors, by which the user who made the recording recognises them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mirror_tag: Option<String>,
}

impl Default for Recording {
    fn default() -> Self {
        Self { schema: SCHEMA.into(), names: BTreeMap::new(), exchanges: Vec::new(), mirror_tag: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Exchange {
    pub request: Request,
    #[serde(flatten)]
    pub answer: Answer,
}

/// The parts of a request that choose its response. Equal requests get the same response.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Request {
    pub url: String,
    pub method: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// The digest of what git sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// Whether the request carried a credential, which is not kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub credential: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Response(Response),
    Unanswered(Unanswered),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Response {
    pub status: u16,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<(String, String)>,
    /// The body's digest, as `sha256:HEX`.
    pub body: String,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Unanswered {
    pub cause: Obstacle,
    /// What happened, in words that a person can act on.
    pub message: String,
}

impl Unanswered {
    pub fn new(cause: Obstacle, message: impl Into<String>) -> Self {
        Self { cause, message: message.into() }
    }
}

word_enum! {
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Obstacle {
        /// The task's own `network_mode` or `allowed_hosts` forbids the request.
        Forbidden = "forbidden",
        /// The auditor's policy, or a rule of the proxy, refuses the request.
        Refused = "refused",
        NotRecorded = "not_recorded",
        OriginDown = "origin_down",
        /// The client doesn't trust the proxy's certificate, or uses a port or a protocol that the proxy lacks.
        Unsupported = "unsupported",
        /// The proxy itself stopped, or could not write a file.
        ProxyFailed = "proxy_failed",
    }
}

word_enum! {
    /// The part of a trial in which a request was made. Each has its own network policy in `task.toml`.
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Stage {
        /// The entrypoints, the health checks and a step's setup.
        Environment = "environment",
        Agent = "agent",
        Verifier = "verifier",
    }
}

/// One request of a trial. A request that is repeated in a stage is listed once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Attempt {
    pub stage: Stage,
    /// An HTTP method, or [`LOOKUP`].
    pub method: String,
    /// A URL, or the host's name for a lookup.
    pub url: String,
    /// Of a response's headers, only `location` is repeated here.
    #[serde(flatten)]
    pub answer: Answer,
}

impl Attempt {
    pub fn response(&self) -> Option<&Response> {
        match &self.answer {
            Answer::Response(response) => Some(response),
            Answer::Unanswered(_) => None,
        }
    }

    pub fn obstacle(&self) -> Option<Obstacle> {
        match &self.answer {
            Answer::Response(_) => None,
            Answer::Unanswered(unanswered) => Some(unanswered.cause),
        }
    }

    pub fn host(&self) -> &str {
        let rest = self.url.split_once("://").map_or(self.url.as_str(), |(_, rest)| rest);
        rest.split(['/', ':']).next().unwrap_or(rest)
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}
