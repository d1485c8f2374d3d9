//! The bodies of OpenAI's chat completions and of Anthropic's messages.

use programgen_model::policy::Provider;
use serde_json::{Value, json};

use super::reviewer::{Answer, Prompt};

/// What OpenAI's newer models call `max_tokens`. Other servers know only the old name.
pub const NEW_LIMIT_NAME: &str = "max_completion_tokens";

pub struct Parameters {
    pub provider: Provider,
    pub model: String,
    pub max_tokens: u32,
    pub temperature: Option<f64>,
}

/// `limit_name` is what the server calls `max_tokens`.
pub fn request(parameters: &Parameters, limit_name: &str, prompt: &Prompt) -> Value {
    let message = |role: &str, content: &str| json!({"role": role, "content": content});
    let mut body = json!({"model": parameters.model, limit_name: parameters.max_tokens});
    let mut messages = Vec::new();
    match parameters.provider {
        Provider::Openai => messages.push(message("system", prompt.instructions)),
        Provider::Anthropic => body["system"] = prompt.instructions.into(),
    }
    // Many chat templates insist that the roles alternate.
    match (prompt.rejected_answer, prompt.correction) {
        (_, None) => messages.push(message("user", prompt.data)),
        (None, Some(correction)) => messages.push(message("user", &format!("{}\n\n{correction}", prompt.data))),
        (Some(answer), Some(correction)) => {
            messages.extend([message("user", prompt.data), message("assistant", answer), message("user", correction)]);
        }
    }
    body["messages"] = messages.into();
    if let Some(temperature) = parameters.temperature {
        body["temperature"] = temperature.into();
    }
    body
}

/// `None` if the body is not a response of this API.
pub fn answer(provider: Provider, body: &Value) -> Option<Answer> {
    let (content, reason) = match provider {
        Provider::Openai => {
            let choice = body["choices"].get(0)?;
            (&choice.get("message")?["content"], &choice["finish_reason"])
        }
        Provider::Anthropic => (body.get("content")?, &body["stop_reason"]),
    };
    let text = match content {
        Value::Array(blocks) => {
            blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect()
        }
        other => other.as_str().unwrap_or_default().to_owned(),
    };
    let cut_off = matches!(reason.as_str(), Some("length" | "max_tokens" | "model_context_window_exceeded"));
    Some(Answer { text, cut_off })
}

/// Why the model or a filter declined to answer, if one did.
pub fn refusal(provider: Provider, body: &Value) -> Option<&str> {
    let (words, reason) = match provider {
        Provider::Openai => (&body["choices"][0]["message"]["refusal"], &body["choices"][0]["finish_reason"]),
        Provider::Anthropic => (&body["stop_details"]["explanation"], &body["stop_reason"]),
    };
    let words = words.as_str().filter(|words| !words.trim().is_empty());
    match reason.as_str() {
        Some("content_filter") => words.or(Some("a content filter stopped the answer")),
        Some("refusal") => words.or(Some("it gave no reason")),
        _ => words.filter(|_| provider == Provider::Openai),
    }
}

/// Returns a server's error message. Both APIs put it under `error`, and some compatible servers put it at the top
/// level.
pub fn error(body: &Value) -> Option<&str> {
    body["error"]["message"].as_str().or(body["error"].as_str()).or(body["message"].as_str())
}

/// A cause of failure that the HTTP status alone doesn't show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    /// The prompt is too large for the model's context, or for the account's limit per minute.
    TooLarge,
    RenamedLimit,
    NoCredit,
}

/// Classifies an error. Servers agree on few codes, so the message in `said` is searched too.
pub fn complaint(body: &Value, said: &str) -> Option<Complaint> {
    let error = &body["error"];
    let codes = [&error["code"], &error["type"], &error["details"]["error_code"]].map(Value::as_str);
    let text = codes.into_iter().flatten().chain([said]).collect::<Vec<_>>().join(" ").to_lowercase().replace('_', " ");
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    if has(&["too large", "prompt is too long", "context length", "context size", "context window", "context limit"]) {
        Some(Complaint::TooLarge)
    } else if said.contains(NEW_LIMIT_NAME) && has(&["unsupported", "not supported", "instead"]) {
        Some(Complaint::RenamedLimit)
    } else {
        has(&["insufficient quota", "insufficient balance", "credit balance", "spend limit"])
            .then_some(Complaint::NoCredit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_known_by_its_code_or_its_words() {
        for (code, said, expected) in [
            (
                "rate_limit_exceeded",
                "Request too large on tokens per min: Limit 3, Requested 4",
                Some(Complaint::TooLarge),
            ),
            ("rate_limit_exceeded", "Rate limit reached on tokens per min: Limit 3, Used 2, Requested 2", None),
            ("", "'max_tokens' or 'max_completion_tokens' is too large: 16000", Some(Complaint::TooLarge)),
            ("context_length_exceeded", "Lower max_completion_tokens instead", Some(Complaint::TooLarge)),
            ("unsupported_parameter", "Use 'max_completion_tokens'", Some(Complaint::RenamedLimit)),
            ("", "max_completion_tokens must be positive", None),
            ("insufficient_quota", "Check your plan", Some(Complaint::NoCredit)),
        ] {
            assert_eq!(complaint(&json!({"error": {"code": code}}), said), expected, "{said}");
        }
    }
}
