//! pytest's console output. `-v` names every test; `-rA` names all but the skipped; otherwise most are only counted.

use crate::pytest::{heading, split_node_id};
use crate::{Case, Counts, ParseError, TestFormat, TestOutcome, TestReport};

const START: &str = "test session starts";

pub fn recognises(text: &str) -> bool {
    text.lines().any(|line| heading(line) == Some(START) || tally(line).is_some())
}

pub fn parse(text: &str) -> Result<TestReport, ParseError> {
    let mut report = TestReport::new(TestFormat::Pytest);
    for session in sessions(text) {
        let end = session.iter().enumerate().rev().find_map(|(index, line)| Some((index, tally(line)?)));
        let (end, stated) =
            end.ok_or_else(|| ParseError::at_end(text, "pytest's output is cut off: it has no final summary line"))?;
        read_session(&session[..end], stated, &mut report);
    }
    Ok(report)
}

/// Splits the output into the lines of each pytest run. Runs that a test started and printed are left out.
fn sessions(text: &str) -> Vec<Vec<&str>> {
    let mut sessions = Vec::new();
    let mut current = Vec::new();
    let mut started = false;
    let mut ended = false;
    let mut nested = 0;
    for line in text.lines().map(str::trim_end) {
        if heading(line) == Some(START) {
            if started && !ended {
                nested += 1;
                continue;
            }
            let before = std::mem::take(&mut current);
            sessions.extend(ended.then_some(before));
            (started, ended) = (true, false);
        } else if nested > 0 {
            nested -= usize::from(tally(line).is_some());
        } else {
            ended |= tally(line).is_some();
            current.push(line);
        }
    }
    sessions.push(current);
    sessions
}

fn read_session(lines: &[&str], mut unnamed: Counts, report: &mut TestReport) {
    let progress = lines.split(|line| heading(line).is_some()).next().unwrap_or_default();
    let summary_at = lines.iter().rposition(|line| heading(line) == Some("short test summary info"));
    let summary = summary_at.map_or(&[][..], |at| &lines[at..]);
    let summarised = summary.iter().filter_map(|line| outcome_first(line));
    let mut cases: Vec<Case> = progress.iter().filter_map(|line| verbose(line)).collect();
    let is_test = |case: &Case| case.id.contains("::");
    if cases.is_empty() {
        cases.extend(summarised);
    } else {
        cases.extend(summarised.filter(|case| !is_test(case)));
    }
    // Skipped modules are counted in the header and named only by the place of the skip.
    let header = progress.iter().find(|line| line.contains("collected ")).copied().unwrap_or_default();
    let skipped_modules = header.split(" / ").find_map(|part| part.strip_suffix(" skipped")?.parse().ok()).unwrap_or(0);
    let skips = summary.iter().filter_map(|line| line.strip_prefix("SKIPPED [")?.split_once("] "));
    let mut places = skips.filter_map(|(_, rest)| rest.split_once(": "));
    for _ in 0..unnamed.skipped.min(skipped_modules).min(lines.len()) {
        let (place, reason) = places.next().unwrap_or(("a module", ""));
        cases.push(Case::new(place.split(':').next().unwrap_or(place), TestOutcome::Skipped, reason));
    }
    for case in cases {
        // Tests can print lines that look like results. Only the last line is surely pytest's, so its counts cap the
        // cases.
        let left = unnamed.of(case.outcome);
        if *left > 0 {
            *left -= 1;
            if is_test(&case) { &mut report.cases } else { &mut report.collection }.push(case);
        }
    }
    TestOutcome::ALL.iter().for_each(|outcome| report.unnamed.add(*outcome, *unnamed.of(*outcome)));
}

fn outcome(word: &str) -> Option<TestOutcome> {
    match word {
        "PASSED" | "XPASS" | "passed" | "xpassed" => Some(TestOutcome::Passed),
        "FAILED" | "failed" => Some(TestOutcome::Failed),
        "ERROR" | "error" | "errors" => Some(TestOutcome::Error),
        "SKIPPED" | "XFAIL" | "skipped" | "xfailed" => Some(TestOutcome::Skipped),
        _ => None,
    }
}

/// `FAILED a.py::test - reason`
fn outcome_first(line: &str) -> Option<Case> {
    let (word, rest) = line.split_once(' ').filter(|(_, rest)| !rest.starts_with('['))?;
    let (id, reason) = split_node_id(rest, |after| word != "PASSED" && after.starts_with(" - "));
    Some(Case::new(id, outcome(word)?, reason.trim_start_matches(" - ")))
}

/// `a.py::test PASSED [ 10%]`, or with xdist `[gw0] [ 10%] PASSED a.py::test`
fn verbose(line: &str) -> Option<Case> {
    if line.starts_with("[gw") {
        let after_worker = line.split_once("] ")?.1;
        let progress = after_worker.strip_prefix('[').and_then(|rest| rest.split_once("] "));
        return outcome_first(progress.map_or(after_worker, |(_, rest)| rest));
    }
    let result = |after: &str| {
        let after =
            after.strip_prefix(" <- ").and_then(|origin| origin.split_once(' ')).map_or(after, |(_, rest)| rest);
        after.split_whitespace().next().filter(|word| word.starts_with(char::is_uppercase)).and_then(outcome)
    };
    let (id, after) = split_node_id(line, |after| result(after).is_some());
    id.contains("::").then_some(Case::new(id, result(after)?, ""))
}

/// `== 2 failed, 5 passed, 1 warning in 0.25s ==`
fn tally(line: &str) -> Option<Counts> {
    let (parts, time) = heading(line).unwrap_or(line).rsplit_once(" in ")?;
    time.split_whitespace().next()?.strip_suffix('s')?.parse::<f64>().ok()?;
    let mut counts = Counts::default();
    for part in parts.split(", ").filter(|part| *part != "no tests ran") {
        let (number, word) = part.split_once(' ')?;
        match outcome(word) {
            Some(outcome) => counts.add(outcome, number.parse().ok()?),
            None if ["warning", "deselected", "rerun", "subtest"].iter().any(|other| word.starts_with(other)) => {}
            None => return None,
        }
    }
    Some(counts)
}
