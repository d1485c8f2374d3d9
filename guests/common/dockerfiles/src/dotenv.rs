//! The `.env` in an environment's folder, from which Compose fills `${VAR}`, and the files that `env_file` names.
//!
//! The crates for this format fill its values from the environment of the process, which a task must never see, and
//! refuse lines that Compose takes, such as `NAME=two words`.

use std::cell::Cell;
use std::collections::BTreeMap;

use programgen_model::text::{BadLine, line_at};

use crate::variables::{self, Lookup};

pub const FILE: &str = ".env";

/// Each name with its value, in order. A value may contain `${VAR}`, and has `$$` for a plain dollar.
pub fn parse(file: &[u8]) -> Result<Vec<(String, String)>, BadLine> {
    // A name without a value takes its value from outside, just as if it were not listed.
    Ok(parse_with_bare_names(file)?.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}

/// Each name with its value, if it has one.
pub type Lines = Vec<(String, Option<String>)>;

/// Reads `format: raw`, in which a value is the rest of its line. As from [`parse`], it has `$$` for a dollar.
pub fn parse_raw(file: &[u8]) -> Lines {
    let text = String::from_utf8_lossy(file);
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_start);
    let line = |line: &str| match line.split_once('=') {
        Some((name, value)) => (name.to_owned(), Some(value.replace('$', "$$"))),
        None => (line.to_owned(), None),
    };
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(line).collect()
}

/// Like [`parse`], with the names that have no value. In an `env_file`, such a name passes that variable on.
pub fn parse_with_bare_names(file: &[u8]) -> Result<Lines, BadLine> {
    let text = String::from_utf8_lossy(file);
    let mut rest = text.strip_prefix('\u{feff}').unwrap_or(&text).trim_start();
    let mut assignments = Vec::new();
    while !rest.is_empty() {
        let line = || line_at(&text, text.len() - rest.len());
        rest = statement(rest, &mut assignments).map_err(|cause| BadLine { line: line(), cause })?.trim_start();
    }
    Ok(assignments)
}

/// Fills in the references in the assignments from [`parse`]. A reference sees `given` first, and then earlier lines.
/// An error comes with the name of the variable whose value caused it.
///
/// An unset variable is no error, since the file often has unused values and passwords with dollars.
pub fn expand(
    assignments: Vec<(String, String)>,
    given: Lookup,
) -> Result<BTreeMap<String, String>, (String, variables::Error)> {
    let substituted = Cell::new(0);
    let mut expanded = BTreeMap::new();
    for (name, value) in assignments {
        let lookup = |name: &str| given(name).or_else(|| expanded.get(name).cloned());
        match variables::fill_or_empty(&value, &lookup, &substituted) {
            Ok(value) => expanded.insert(name, value),
            Err(error) => return Err((name, error)),
        };
    }
    Ok(expanded)
}

/// Reads one comment or assignment, and returns what follows it.
fn statement<'a>(text: &'a str, assignments: &mut Lines) -> Result<&'a str, &'static str> {
    if text.starts_with('#') {
        return Ok(split_line(text).1);
    }
    let text = text.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(text);
    let (name, rest) = text.split_at(text.find(['=', ':', '\n']).unwrap_or(text.len()));
    let name = name.trim();
    if !name.chars().all(|letter| letter.is_alphanumeric() || "_.-[]\t".contains(letter)) && !rest.is_empty() {
        return Err("does not start with a variable's name");
    }
    let Some(rest) = rest.strip_prefix(['=', ':']) else {
        assignments.push((name.to_owned(), None));
        return Ok(rest);
    };
    let rest = rest.trim_start_matches([' ', '\t']);
    let (value, rest) = match rest.split_at_checked(1) {
        Some(("'", inside)) => quoted(inside, '\'')?,
        Some(("\"", inside)) => quoted(inside, '"')?,
        _ => {
            let (line, rest) = split_line(rest);
            (line.split_once(" #").map_or(line, |(value, _)| value).trim_end().to_owned(), rest)
        }
    };
    assignments.push((name.to_owned(), Some(value)));
    Ok(rest)
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// A value up to its closing quote, and what follows.
fn quoted(text: &str, quote: char) -> Result<(String, &str), &'static str> {
    const UNCLOSED: &str = "has a quote that is never closed";
    let mut value = String::new();
    let mut letters = text.chars();
    loop {
        match letters.next().ok_or(UNCLOSED)? {
            letter if letter == quote => return Ok((value, letters.as_str())),
            '$' if quote == '\'' => value += "$$",
            '\\' => match (quote, letters.next().ok_or(UNCLOSED)?) {
                (_, letter) if letter == quote => value.push(letter),
                ('"', '\\') => value.push('\\'),
                ('"', 'n') => value.push('\n'),
                ('"', 'r') => value.push('\r'),
                ('"', 't') => value.push('\t'),
                ('"', 'a') => value.push('\x07'),
                ('"', 'b') => value.push('\x08'),
                ('"', 'f') => value.push('\x0c'),
                ('"', 'v') => value.push('\x0b'),
                ('"', '$') => value += "$$",
                (_, '$') => value += "\\$$",
                (_, letter) => value.extend(['\\', letter]),
            },
            letter => value.push(letter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_lines_share_one_limit_on_expansion() {
        let read = |file: String| expand(parse(file.as_bytes()).unwrap(), &|_| None);
        let doubled = |times| format!("A=x\n{}", "A=$A$A\n".repeat(times));
        assert_eq!(read(doubled(19)).unwrap()["A"].len(), 1 << 19);
        assert_eq!(read(doubled(200)), Err(("A".into(), variables::Error::TooLarge)));
        assert_eq!(read(doubled(18) + "B=$A\nC=$A\nD=$A"), Err(("D".into(), variables::Error::TooLarge)));
    }

    #[test]
    fn every_spelling_is_read_as_compose_reads_it() {
        let file = "\u{feff}# note\r\nexport A = two words # note\r\nB: x#y\nALONE\nC='$A \\n\\''\nD=\"${A}\\t\\$\n\" # note\nE=";
        let expected = [("A", "two words"), ("B", "x#y"), ("C", "$$A \\n'"), ("D", "${A}\t$$\n"), ("E", "")];
        assert_eq!(parse(file.as_bytes()).unwrap(), expected.map(|(name, value)| (name.into(), value.into())));
        for file in ["A=1\nB C=1", "A=1\n$B=1", "A=1\nB=\"x\nC=1"] {
            assert_eq!(parse(file.as_bytes()).map_err(|fault| fault.line), Err(2), "{file}");
        }
    }
}
