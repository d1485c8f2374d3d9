//! How Python, pytest, Node and the shells say that they can't load something.

use crate::paths;

/// Where an error arose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place<'a> {
    /// The path as it was printed. It is a path in the container, and may be relative.
    pub path: &'a str,
    pub line: u32,
    /// The line of source, if that was printed too.
    pub source: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem<'a> {
    /// The file in which the error arose is not valid code.
    Invalid,
    /// An imported module is missing.
    NoModule(&'a str),
    /// A variable or a fixture is missing.
    NoName(&'a str),
    /// A command is missing, or a module or an option that was given to it.
    NoProgram(&'a str),
    /// A script is missing. This is its path in the container.
    NoScript(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoadError<'a> {
    pub problem: Problem<'a>,
    pub place: Option<Place<'a>>,
    /// The log's line with the error, and then that line's number.
    pub said: &'a str,
    pub line: usize,
}

/// How many lines around an error are searched for its file and line.
const NEARBY_LINES: usize = 8;
/// Only the first errors are read, since a grader that can't load says so at once.
const MAX_ERRORS: usize = 50;

pub fn load_errors(log: &str) -> Vec<LoadError<'_>> {
    // pytest and TAP put a mark before each line of an error.
    let unmarked = |line| str::strip_prefix(line, "E  ").or_else(|| str::strip_prefix(line, "# ")).unwrap_or(line);
    let lines: Vec<&str> = log.lines().map(|line| unmarked(line).trim()).collect();
    let error = |index: usize| {
        let before = &lines[index.saturating_sub(NEARBY_LINES)..index];
        let after = &lines[index + 1..lines.len().min(index + NEARBY_LINES)];
        let said = lines[index];
        let (problem, place) = python(said, before).or_else(|| node(said, before, after)).or_else(|| shell(said))?;
        Some(LoadError { problem, place, said, line: index + 1 })
    };
    (0..lines.len()).filter_map(error).take(MAX_ERRORS).collect()
}

type Found<'a> = Option<(Problem<'a>, Option<Place<'a>>)>;

fn python<'a>(said: &'a str, before: &[&'a str]) -> Found<'a> {
    let placed = |problem| Some((problem, Some(python_place(before)?)));
    if let Some(rest) = said.strip_prefix("SyntaxError: Non-UTF-8 code starting with ") {
        let (path, rest) = rest.split_once(" in file ")?.1.split_once(" on line ")?;
        return Some((Problem::Invalid, Some(Place { path, line: leading_number(rest)?, source: None })));
    }
    if let Some(name) = said.strip_prefix("fixture '") {
        return placed(Problem::NoName(name.strip_suffix("' not found")?));
    }
    let (kind, rest) = said.split_once(": ")?;
    match kind {
        // If the frame names a function, running code failed to parse something else, and the grader's file is valid.
        "SyntaxError" | "IndentationError" | "TabError" => {
            let frame = before.iter().rfind(|line| python_frame(line).is_some())?;
            placed(Problem::Invalid).filter(|_| frame.starts_with("File ") && !frame.contains(", in "))
        }
        "ModuleNotFoundError" => placed(Problem::NoModule(quoted(rest.strip_prefix("No module named ")?)?)),
        "ImportError" if rest.starts_with("attempted relative import") => placed(Problem::Invalid),
        "NameError" => {
            let frame = before.iter().rfind(|line| python_frame(line).is_some())?;
            placed(Problem::NoName(quoted(rest)?)).filter(|_| frame.ends_with("in <module>"))
        }
        "ERROR" => Some((Problem::NoScript(rest.strip_prefix("file or directory not found: ")?), None)),
        _ if rest.starts_with("error: unrecognized arguments: --")
            && (kind.contains("pytest") || kind == "__main__.py") =>
        {
            Some((Problem::NoProgram(rest.rsplit(": ").next()?.split([' ', '=']).next()?), None))
        }
        _ if paths::file_name(kind).starts_with("python") => match rest.strip_prefix("No module named ") {
            Some(name) => Some((Problem::NoProgram(name.trim_matches('\'')), None)),
            None => Some((Problem::NoScript(quoted(rest.strip_prefix("can't open file ")?)?), None)),
        },
        _ => None,
    }
}

/// The innermost frame of a traceback.
fn python_place<'a>(before: &[&'a str]) -> Option<Place<'a>> {
    let (index, (path, line)) =
        before.iter().enumerate().rev().find_map(|(index, line)| Some((index, python_frame(line)?)))?;
    Some(Place { path, line, source: before.get(index + 1).copied() })
}

/// `File "a.py", line 1, in f`, or pytest's `a.py:1: in f` and `file a.py, line 1`.
fn python_frame(line: &str) -> Option<(&str, u32)> {
    let (path, rest) = match line.strip_prefix("File \"").or_else(|| line.strip_prefix("file ")) {
        Some(rest) => rest.split_once(", line ")?,
        None => line.split_once(": in ")?.0.rsplit_once(':')?,
    };
    Some((path.trim_end_matches('"'), leading_number(rest)?))
}

fn node<'a>(said: &'a str, before: &[&'a str], after: &[&'a str]) -> Found<'a> {
    let file = |path: &'a str| Place { path: path.trim_start_matches("file://"), ..Place::default() };
    if let Some(rest) = said.strip_prefix("SyntaxError: ") {
        // Jest: `/tests/a.js: Unexpected token (1:11)`.
        if let Some((path, position)) =
            rest.split_once(": ").zip(rest.rsplit_once('(')).map(|(one, other)| (one.0, other.1))
        {
            return Some((Problem::Invalid, Some(Place { line: leading_number(position)?, ..file(path) })));
        }
        let (index, (path, line)) = before.iter().enumerate().rev().find_map(|(index, line)| {
            let (path, number) = line.rsplit_once(':')?;
            Some((index, (path, number.parse().ok()?)))
        })?;
        // Node reports a missing export and a thrown error in this form too, and neither means that the file is
        // invalid.
        let is_thrown = after.iter().any(|frame| frame.starts_with("at ") && frame.contains(path));
        let place = Place { line, source: before.get(index + 1).copied(), ..file(path) };
        return (!is_thrown && !rest.contains("requested module")).then_some((Problem::Invalid, Some(place)));
    }
    if let Some(path) = said.strip_prefix("Could not find '") {
        return Some((Problem::NoScript(path.strip_suffix('\'')?), None));
    }
    let (_, rest) = said.split_once("Cannot find module ").or_else(|| said.split_once("Cannot find package "))?;
    let name = quoted(rest)?;
    let stack =
        after.iter().skip_while(|line| **line != "Require stack:").nth(1).and_then(|line| line.strip_prefix("- "));
    match rest.split_once(" from ").map(|(_, path)| path.trim_matches('\'')).or(stack) {
        Some(importer) => Some((Problem::NoModule(name), Some(file(importer)))),
        None => Some((Problem::NoScript(name), None)),
    }
}

/// `/tests/a.sh: line 3: …` from bash, and `/tests/a.sh: 3: …` from dash.
fn shell(said: &str) -> Found<'_> {
    const INVALID: &[&str] =
        &["syntax error near unexpected", "syntax error: unexpected", "unexpected EOF while looking", "Syntax error: "];
    let (path, rest) = said.split_once(": ")?;
    let numbered =
        rest.trim_start_matches("line ").split_once(": ").and_then(|(line, rest)| Some((line.parse().ok()?, rest)));
    let (line, rest) = numbered.or(["bash", "sh"].contains(&paths::file_name(path)).then_some((0, rest)))?;
    let place = Some(Place { path, line, source: None });
    if INVALID.iter().any(|start| rest.starts_with(start)) {
        return Some((Problem::Invalid, place));
    }
    let (name, why) = rest.trim_start_matches(".: ").trim_start_matches("cannot open ").split_once(": ")?;
    match why {
        "command not found" | "not found" if !name.contains('/') => Some((Problem::NoProgram(name), place)),
        "not found" | "No such file" | "No such file or directory" => Some((Problem::NoScript(name), None)),
        _ => None,
    }
}

fn quoted(text: &str) -> Option<&str> {
    text.split('\'').nth(1).filter(|name| !name.is_empty())
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
