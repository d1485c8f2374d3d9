//! `[[environment.mcp_servers]]`

use serde::Serialize;

use crate::fields::{Fields, one_of, string};
use crate::template::{Template, is_sensitive};
use crate::{Value, Variables};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct McpServer {
    pub name: String,
    pub transport: Transport,
    pub url: Option<String>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub headers: Variables,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Stdio,
    Sse,
    StreamableHttp,
}

impl McpServer {
    pub(crate) fn read(fields: &mut Fields) -> Self {
        let transports = |value: &Value| {
            let http = Transport::StreamableHttp;
            one_of(
                value,
                &[("stdio", Transport::Stdio), ("sse", Transport::Sse), ("streamable-http", http), ("http", http)],
            )
        };
        let server = Self {
            name: fields.require("name", string),
            transport: fields.get("transport", transports).unwrap_or(Transport::Sse),
            url: fields.get("url", string),
            command: fields.get("command", string),
            args: fields.list("args", string).unwrap_or_default(),
            headers: fields.map("headers", string),
        };
        let is_stdio = server.transport == Transport::Stdio;
        let (key, needed) = if is_stdio { ("command", &server.command) } else { ("url", &server.url) };
        if needed.as_deref().is_none_or(str::is_empty) {
            fields.refuse(key, "is required for this transport");
        }
        if is_stdio && !server.headers.is_empty() {
            fields.refuse("headers", "can't be sent over the transport \"stdio\"");
        }
        for (name, value) in &server.headers {
            if let Some(fault) = header_fault(name, value) {
                fields.refuse(&format!("headers.{name}"), fault);
            }
        }
        server
    }
}

fn header_fault(name: &str, value: &str) -> Option<&'static str> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+.^_`|~-".contains(&byte)) {
        return Some("is not a valid name for an HTTP header");
    }
    if value.contains(['\r', '\n']) {
        return Some("must not hold a line break");
    }
    let Some((lead, parts)) = split_templates(value) else { return Some("holds a malformed `${…}` template") };
    let sensitive = is_sensitive(name) || matches!(name.to_ascii_lowercase().as_str(), "cookie" | "set-cookie");
    let literal_default = parts.iter().any(|(template, _)| {
        template.default.is_some_and(|default| !default.is_empty()) && (sensitive || is_sensitive(template.name))
    });
    (literal_default || (sensitive && !value.trim().is_empty() && !is_only_templates(lead, &parts)))
        .then_some("must name its credential as `${VARIABLE}` with no default, as in \"Bearer ${TOKEN}\"")
}

/// The text before the first template, then each template with the text after it.
fn split_templates(value: &str) -> Option<(&str, Vec<(Template<'_>, &str)>)> {
    let mut pieces = value.split("${");
    let lead = pieces.next()?;
    let parts = pieces.map(|piece| {
        let (inner, after) = piece.split_once('}')?;
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        let is_identifier = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_identifier.then_some((Template { name, default }, after))
    });
    Some((lead, parts.collect::<Option<_>>()?))
}

/// Whether a value is an optional scheme such as `Bearer`, then templates with only separators between them.
fn is_only_templates(lead: &str, parts: &[(Template<'_>, &str)]) -> bool {
    let Some(((_, tail), between)) = parts.split_last() else { return false };
    let scheme = lead.trim();
    scheme.bytes().all(|byte| byte.is_ascii_alphabetic())
        && (scheme.is_empty() || lead.ends_with(char::is_whitespace))
        && between.iter().all(|(_, text)| text.chars().all(|letter| letter.is_whitespace() || ":-".contains(letter)))
        && tail.trim().is_empty()
}
