//! JSON reports, which runners often print amid other output.

use serde::de::DeserializeOwned;

use crate::ParseError;

/// Finds the start of the JSON object whose first key is one of `first_keys`. The last such object wins, since a runner
/// prints its report after anything that tests print.
pub fn find(text: &str, first_keys: &[&str]) -> Option<usize> {
    text.rmatch_indices('{').map(|(offset, _)| offset).find(|offset| {
        let key = text[offset + 1..].trim_start().strip_prefix('"');
        // A nested object follows a colon; the report follows a line break or stray output.
        let nested = text[..*offset].trim_end().ends_with("\":");
        !nested && key.is_some_and(|key| first_keys.iter().any(|first| key.starts_with(first)))
    })
}

/// Reads the value at `start`, and ignores what follows it.
pub fn read<T: DeserializeOwned>(text: &str, start: usize) -> Result<T, ParseError> {
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter();
    let value = values.next().ok_or_else(|| ParseError::at_end(text, "the report is empty"))?;
    value.map_err(|error| {
        let lines_before: usize = text[start..].split_inclusive('\n').take(error.line().max(1) - 1).map(str::len).sum();
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let offset = start + lines_before + error.column().saturating_sub(1);
        ParseError::at_offset(text, offset, format!("malformed JSON: {cause}"))
    })
}
