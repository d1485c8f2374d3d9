//! pytest's node IDs, and its listing of them.

use crate::runners::without_colour;
use crate::{ParseError, without_mark};

/// What `pytest --collect-only -q` printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// Node IDs such as `tests/test_a.py::Class::test[x]`, in order.
    pub ids: Vec<String>,
    /// The files that could not be collected.
    pub errors: Vec<String>,
}

impl Listing {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let text = without_colour(without_mark(text));
        let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
        let last = lines.iter().enumerate().rev().find_map(|(index, line)| Some((index, collected(line)?)));
        let (last, stated) = last.ok_or_else(|| {
            ParseError::at_end(&text, "there is no line `N tests collected`; list with `pytest --collect-only -q`")
        })?;
        let listed = lines.iter().take_while(|line| heading(line).is_none_or(|title| title == "test session starts"));
        let ids: Vec<String> = listed.filter(|line| line.contains("::")).map(|line| (*line).to_owned()).collect();
        if ids.len() != stated {
            let message = format!(
                "pytest collected {stated} tests but listed {} IDs; its verbosity must come to exactly one -q",
                ids.len()
            );
            return Err(ParseError::at_line(last, message));
        }
        let failed = lines.iter().filter_map(|line| line.trim_matches(['_', ' ']).strip_prefix("ERROR collecting "));
        Ok(Self { ids, errors: failed.map(str::to_owned).collect() })
    }

    /// The IDs as a JUnit report of the same run spells them.
    pub fn junit_ids(&self) -> Vec<String> {
        self.ids.iter().map(|id| junit_id(id)).collect()
    }
}

/// `tests/test_a.py::Class::test[a::b]` is `tests.test_a.Class.test[a::b]` in JUnit's `classname.name`.
pub fn junit_id(node_id: &str) -> String {
    let (address, parameters) = node_id.split_at(node_id.find('[').unwrap_or(node_id.len()));
    let (file, names) = address.split_at(address.find("::").unwrap_or(address.len()));
    let module = file.strip_suffix(".py").unwrap_or(file).replace('/', ".");
    format!("{module}{}{parameters}", names.replace("::", "."))
}

/// The title in a line such as `=== ERRORS ===`.
pub(crate) fn heading(line: &str) -> Option<&str> {
    let line = line.trim_end();
    (line.starts_with('=') && line.ends_with('=')).then(|| line.trim_matches('=').trim())
}

/// Splits a line after the node ID that starts it. Parameters may contain anything, so the ID ends at the first space
/// outside them after which `follows` accepts the rest.
pub(crate) fn split_node_id(line: &str, follows: impl Fn(&str) -> bool) -> (&str, &str) {
    let parameters_at = line.find('[').unwrap_or(line.len());
    let mut splits = line.match_indices(' ').map(|(at, _)| line.split_at(at));
    splits.find(|(id, rest)| (id.len() < parameters_at || id.ends_with(']')) && follows(rest)).unwrap_or((line, ""))
}

/// `10 tests collected, 1 error in 0.2s`, `3/10 tests collected (7 deselected) in 0.2s` or `no tests collected in 0.2s`
fn collected(line: &str) -> Option<usize> {
    let (number, rest) = heading(line).unwrap_or(line).split_once(' ')?;
    if !rest.starts_with("tests collected") && !rest.starts_with("test collected") {
        return None;
    }
    if number == "no" { Some(0) } else { number.split('/').next()?.parse().ok() }
}
