//! One reader for each format of test report.

mod cargo;
mod console;
mod ctrf;
mod go;
mod jest;
mod junit;
mod mocha;
mod node;
mod tap;

use std::borrow::Cow;

use crate::{ParseError, TestFormat, TestReport};

pub fn detect(text: &str) -> Option<TestFormat> {
    let start = text.trim_start();
    if start.starts_with('<') && text.contains("<testsuite") {
        return Some(TestFormat::Junit);
    }
    if start.starts_with('{') && ["\"results\"", "\"tool\"", "\"tests\""].iter().all(|key| text.contains(key)) {
        return Some(TestFormat::Ctrf);
    }
    let plain = without_colour(text);
    [
        (TestFormat::Pytest, console::recognises as fn(&str) -> bool),
        (TestFormat::Cargo, cargo::recognises),
        (TestFormat::Go, go::recognises),
        (TestFormat::Jest, jest::recognises),
        (TestFormat::Mocha, mocha::recognises),
        (TestFormat::Tap, tap::recognises),
    ]
    .into_iter()
    .find_map(|(format, recognises)| recognises(&plain).then_some(format))
}

pub fn parse(format: TestFormat, text: &str) -> Result<TestReport, ParseError> {
    match format {
        TestFormat::Junit => junit::parse(text),
        TestFormat::Ctrf => ctrf::parse(text),
        TestFormat::Jest => jest::parse(text),
        TestFormat::Mocha => mocha::parse(text),
        TestFormat::Pytest => console::parse(&without_colour(text)),
        TestFormat::Tap => tap::parse(&without_colour(text)),
        TestFormat::Cargo => cargo::parse(&without_colour(text)),
        TestFormat::Go => go::parse(&without_colour(text)),
    }
}

/// Removes the terminal's escape sequences, and keeps every line break.
pub fn without_colour(text: &str) -> Cow<'_, str> {
    let mut parts = text.split('\x1b');
    let mut plain = Cow::Borrowed(parts.next().unwrap_or_default());
    for part in parts {
        let parameters = part.strip_prefix(['[', '(']).unwrap_or(part);
        let command = parameters.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';' || c == '?');
        plain.to_mut().push_str(command.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(command));
    }
    plain
}

/// The ID of a JavaScript test in its file, or of a Go test in its package.
fn in_file(file: &str, name: &str) -> String {
    if file.is_empty() { name.to_owned() } else { format!("{file}::{name}") }
}
