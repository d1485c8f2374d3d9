//! The Test Anything Protocol, with the indented subtests of version 14 and node:test.

use super::node::{self, Test};
use crate::{Case, ParseError, TestFormat, TestOutcome, TestReport};

const MAX_DEPTH: usize = 64;

pub fn recognises(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("TAP version "))
        || (text.lines().any(|line| plan(line).is_some()) && text.lines().any(|line| point(line).is_some()))
}

pub fn parse(text: &str) -> Result<TestReport, ParseError> {
    let mut report = TestReport::new(TestFormat::Tap);
    // Children come before their parent, so each waits here with its indentation and its height.
    let mut waiting: Vec<(usize, usize, Test)> = Vec::new();
    let mut planned: Option<usize> = None;
    let mut yaml_indent = None;
    let mut after_point = false;
    for (index, line) in text.lines().enumerate() {
        let body = line.trim();
        let indent = line.len() - line.trim_start().len();
        if let Some(opened_at) = yaml_indent {
            if body.is_empty() || indent >= opened_at {
                if let (true, Some((_, _, test))) = (indent == opened_at, waiting.last_mut()) {
                    read_detail(body, test);
                }
                yaml_indent = yaml_indent.filter(|_| !(body == "..." && indent == opened_at));
                continue;
            }
            yaml_indent = None;
        }
        if std::mem::take(&mut after_point) && body == "---" && indent > 0 {
            yaml_indent = Some(indent);
        } else if let Some(case) = point(body) {
            let below = waiting.split_off(waiting.iter().rposition(|(at, ..)| *at <= indent).map_or(0, |at| at + 1));
            let height = below.iter().map(|(_, height, _)| height + 1).max().unwrap_or(0);
            if height > MAX_DEPTH {
                return Err(ParseError::at_line(index, format!("subtests are nested over {MAX_DEPTH} deep")));
            }
            let children = below.into_iter().map(|(.., test)| test).collect();
            waiting.push((indent, height, Test { case, children, is_suite: false }));
            after_point = true;
        } else if let Some(count) = plan(line) {
            planned = Some(planned.unwrap_or(0).saturating_add(count));
        } else if let Some(reason) = body.strip_prefix("Bail out!") {
            report.collection.push(Case::new("Bail out!", TestOutcome::Error, reason));
        }
    }
    let ran = waiting.iter().filter(|(indent, ..)| *indent == 0).count();
    match planned {
        _ if !report.collection.is_empty() => {}
        None => return Err(ParseError::at_end(text, "the TAP stream is cut off: it has no plan such as `1..3`")),
        Some(planned) if planned != ran => {
            let message = format!("the plan announces {planned} tests, and {ran} were reported");
            report.collection.push(Case::new(format!("1..{planned}"), TestOutcome::Error, &message));
        }
        Some(_) => {}
    }
    node::flatten(waiting.into_iter().map(|(.., test)| test).collect(), &mut report);
    Ok(report.numbered())
}

fn plan(line: &str) -> Option<usize> {
    line.strip_prefix("1..")?.split('#').next()?.trim().parse().ok()
}

/// `not ok 3 - name # TODO reason`
fn point(line: &str) -> Option<Case> {
    let (rest, outcome) = match line.strip_prefix("not ok") {
        Some(rest) => (rest, TestOutcome::Failed),
        None => (line.strip_prefix("ok")?, TestOutcome::Passed),
    };
    if !rest.is_empty() && !rest.starts_with(' ') {
        return None;
    }
    let rest = rest.trim_start();
    let (number, described) = match rest.split_once(' ').unwrap_or((rest, "")) {
        (number, described) if number.bytes().all(|byte| byte.is_ascii_digit()) => (number, described),
        _ => ("", rest),
    };
    let directive = described.match_indices('#').map(|(at, _)| described.split_at(at)).find(|(name, comment)| {
        let word = comment[1..].trim_start().get(..4).unwrap_or_default().to_ascii_lowercase();
        !name.ends_with('\\') && (word == "skip" || word == "todo" || word == "time")
    });
    let (name, comment) = directive.unwrap_or((described, ""));
    let comment = comment.trim_start_matches(['#', ' ']);
    let word = comment.to_ascii_lowercase();
    let skipped = word.starts_with("todo") || (word.starts_with("skip") && outcome == TestOutcome::Passed);
    let name = name.strip_prefix("- ").unwrap_or(name).trim().replace("\\#", "#").replace("\\\\", "\\");
    let name = if name.is_empty() { number.to_owned() } else { name };
    Some(if skipped { Case::new(name, TestOutcome::Skipped, comment) } else { Case::new(name, outcome, "") })
}

fn read_detail(line: &str, test: &mut Test) {
    let Some((key, value)) = line.split_once(": ") else { return };
    match (key, value.trim_matches(['\'', '"'])) {
        ("type", "suite") => test.is_suite = true,
        ("error" | "message", value) if test.case.message.is_empty() && !value.starts_with(['|', '>']) => {
            test.case = Case::new(&test.case.id, test.case.outcome, value);
        }
        _ => {}
    }
}
