//! A reviewer behind an HTTP API.

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use programgen_model::policy::{Provider, Review};
use reqwest::Url;
use serde_json::{Value, json};

use super::reviewer::{Exchange, Prompt, Remedy};
use super::wire::{self, Complaint, NEW_LIMIT_NAME, Parameters};
use super::{MAX_ANSWER_BYTES, client};

const DEFAULT_MAX_TOKENS: u32 = 16_000;
const ANTHROPIC_VERSION: &str = "2023-06-01";
const MAX_QUOTE_CHARS: usize = 300;
/// A shorter key is a placeholder for a server that needs none. Removing it would damage answers.
const MIN_SECRET_BYTES: usize = 8;

pub struct Endpoint {
    client: reqwest::Client,
    url: String,
    key: Option<String>,
    parameters: Parameters,
    wants_new_limit_name: AtomicBool,
}

struct Response {
    status: u16,
    retry_after: Option<Duration>,
    /// Whether a header says that another try is useless. Both providers send such a header.
    is_final: bool,
    body: Vec<u8>,
}

pub fn parse_base_url(text: &str) -> Result<Url> {
    // The policy is copied into every result, so the URL must contain no secret.
    ensure!(!text.contains(['@', '?', '#']), "[review] base_url may hold no user, password or query; use api_key_env");
    let url = text.trim().parse::<Url>().ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.with_context(|| format!("[review] base_url must start with https:// or http://, and `{text}` is no such URL"))
}

impl Endpoint {
    pub fn new(provider: Provider, review: &Review) -> Result<Self> {
        let base = parse_base_url(review.base_url.as_deref().unwrap_or_default())?;
        let key = review.api_key_env.as_ref().map(|name| {
            let key = std::env::var(name).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
            key.with_context(|| format!("the variable {name}, which [review] api_key_env names, is not set"))
        });
        let key = key.transpose()?;
        let host = base.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        if key.is_some() && !is_local && base.scheme() == "http" {
            tracing::warn!("the reviewer's key goes to {host} unencrypted, since base_url is not https");
        }
        // A local server bypasses the proxy, which would take `localhost` to mean itself.
        let variable = |name: &str| std::env::var(name).ok().filter(|_| !is_local);
        let client = client::builder(&base, &variable)?.build().context(
            "can't prepare the connection to the reviewer, which needs the system's CA certificates or SSL_CERT_FILE",
        )?;
        let parameters = Parameters {
            provider,
            model: review.model.clone().unwrap_or_default(),
            max_tokens: review.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
            temperature: review.temperature,
        };
        Ok(Self { client, url: url(provider, &base), key, parameters, wants_new_limit_name: AtomicBool::new(false) })
    }

    pub fn identity(&self) -> Value {
        let Parameters { provider, model, max_tokens, temperature } = &self.parameters;
        json!({"provider": provider, "endpoint": self.url, "model": model, "max_tokens": max_tokens, "temperature": temperature})
    }

    pub fn request(&self, prompt: &Prompt) -> Value {
        let limit_name = if self.wants_new_limit_name.load(Ordering::Relaxed) { NEW_LIMIT_NAME } else { "max_tokens" };
        wire::request(&self.parameters, limit_name, prompt)
    }

    pub async fn send(&self, body: Vec<u8>, limit: Duration) -> Exchange {
        let mut request = self.client.post(&self.url).header("content-type", "application/json");
        if self.parameters.provider == Provider::Anthropic {
            request = request.header("anthropic-version", ANTHROPIC_VERSION);
        }
        request = match (&self.key, self.parameters.provider) {
            (None, _) => request,
            (Some(key), Provider::Openai) => request.header("authorization", format!("Bearer {key}")),
            (Some(key), Provider::Anthropic) => request.header("x-api-key", key),
        };
        match fetch(request.timeout(limit).body(body)).await {
            Ok(Some(response)) => self.interpret(response),
            Ok(None) => {
                let cause = format!("the reviewer's response is larger than {} MiB", MAX_ANSWER_BYTES >> 20);
                Exchange::failed(Vec::new(), cause, Remedy::SkipQuestion)
            }
            Err(error) => {
                let cause = format!("{} gave no response: {:#}", self.url, anyhow::Error::new(error.without_url()));
                Exchange::failed(Vec::new(), self.redact(&cause), Remedy::Retry)
            }
        }
    }

    fn interpret(&self, Response { status, retry_after, is_final, body }: Response) -> Exchange {
        let provider = self.parameters.provider;
        let text = self.redact(&String::from_utf8_lossy(&body));
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        let quoted = |said: &str| said.chars().take(MAX_QUOTE_CHARS).collect::<String>();
        if let Some(words) = wire::refusal(provider, &body) {
            let cause = format!("the model refused to answer: {}", quoted(words));
            return Exchange::failed(text.into_bytes(), cause, Remedy::SkipQuestion);
        }
        if let Some(answer) = wire::answer(provider, &body).filter(|_| status == 200) {
            return Exchange { response: text.into_bytes(), outcome: Ok(answer) };
        }
        let said = wire::error(&body).unwrap_or(text.trim());
        let complaint = if status == 413 { Some(Complaint::TooLarge) } else { wire::complaint(&body, said) };
        let remedy = match (status, complaint) {
            (_, Some(Complaint::TooLarge)) => Remedy::SkipQuestion,
            (_, Some(Complaint::NoCredit)) | (501 | 505, _) => Remedy::GiveUp,
            (400, Some(Complaint::RenamedLimit)) if provider == Provider::Openai => {
                self.wants_new_limit_name.store(true, Ordering::Relaxed);
                Remedy::Retry
            }
            (408 | 429 | 500.., _) if !is_final => Remedy::Wait(retry_after),
            (400 | 422, _) => Remedy::SkipQuestion,
            (200, _) => Remedy::Retry,
            _ => Remedy::GiveUp,
        };
        let mut cause = match status {
            200 => format!("{} did not answer as the {provider} API does: {}", self.url, quoted(said)),
            _ => format!("{} answered with status {status}: {}", self.url, quoted(said)),
        };
        if complaint == Some(Complaint::TooLarge) {
            cause += "; lower [review] max_prompt_bytes or max_tokens";
        }
        Exchange::failed(text.into_bytes(), cause, remedy)
    }

    /// Removes the API key from a text, since servers may quote a key that they refuse.
    fn redact(&self, text: &str) -> String {
        let secret = self.key.as_deref().filter(|key| key.len() >= MIN_SECRET_BYTES);
        secret.map_or_else(
            || text.to_owned(),
            |key| text.replace(key, "[key]").replace(&key.replace('/', "\\/"), "[key]"),
        )
    }
}

/// `None` if the body is too large.
async fn fetch(request: reqwest::RequestBuilder) -> reqwest::Result<Option<Response>> {
    let mut response = request.send().await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        if body.len() as u64 > MAX_ANSWER_BYTES {
            return Ok(None);
        }
    }
    let header = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.trim());
    Ok(Some(Response {
        status: response.status().as_u16(),
        retry_after: header("retry-after").and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok()),
        is_final: header("x-should-retry") == Some("false"),
        body,
    }))
}

/// Builds the endpoint's URL. The user may give a base URL with or without `/v1`, or the whole endpoint.
fn url(provider: Provider, base: &Url) -> String {
    let whole = base.to_string();
    let path = base.path().trim_end_matches('/');
    let (operation, is_versioned) = match provider {
        Provider::Openai => ("/chat/completions", !path.is_empty()),
        Provider::Anthropic => ("/messages", path.ends_with("/v1")),
    };
    match whole.trim_end_matches('/') {
        whole if path.ends_with(operation) => whole.to_owned(),
        whole => format!("{whole}{}{operation}", if is_versioned { "" } else { "/v1" }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_usual_base_url_leads_to_the_endpoint() {
        for (provider, bases, endpoint) in [
            (Provider::Openai, ["", "/", "/v1/", "/v1/chat/completions"], "/v1/chat/completions"),
            (Provider::Anthropic, ["", "/", "/v1", "/v1/messages"], "/v1/messages"),
        ] {
            for base in bases {
                let base = parse_base_url(&format!("http://127.0.0.1:1{base}")).unwrap();
                assert_eq!(url(provider, &base), format!("http://127.0.0.1:1{endpoint}"));
            }
        }
    }
}
