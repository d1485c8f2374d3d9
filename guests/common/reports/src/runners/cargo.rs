//! The console output of `cargo test`.

use crate::{Case, Counts, ParseError, TestFormat, TestOutcome, TestReport};

/// The run of one test binary.
struct Binary {
    label: String,
    cases: Vec<Case>,
    /// A test whose own output came between its name and its result.
    unfinished: Option<String>,
    /// Whether the results have ended, and the lines are now the output that tests printed.
    in_details: bool,
}

pub fn recognises(text: &str) -> bool {
    text.lines().any(|line| starts_run(line.trim_end()) || line.starts_with("error: could not compile `"))
}

pub fn parse(text: &str) -> Result<TestReport, ParseError> {
    let mut report = TestReport::new(TestFormat::Cargo);
    let mut label = String::new();
    let mut running: Option<Binary> = None;
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    for (index, line) in lines.iter().copied().enumerate() {
        let in_details = running.as_ref().is_some_and(|binary| binary.in_details);
        if let Some(tally) = line.strip_prefix("test result: ") {
            // A failing test may print such a line too. Cargo's own has a blank line on both sides.
            let blank = |index: usize| lines.get(index).is_none_or(|line| line.is_empty());
            if let Some(binary) = running.take_if(|_| !in_details || (blank(index - 1) && blank(index + 1))) {
                binary.finish(tally, &mut report).map_err(|message| ParseError::at_line(index, message))?;
            }
        } else if in_details {
        } else if let Some(next) = binary_label(line) {
            label = next;
        } else if starts_run(line) {
            let next = Binary { label: std::mem::take(&mut label), cases: vec![], unfinished: None, in_details: false };
            running.replace(next).into_iter().for_each(|binary| binary.abandon(&mut report));
        } else if let Some(binary) = &mut running {
            binary.read(line);
        } else if let Some(target) = line.strip_prefix("error: could not compile ") {
            let name = target.split(" due to").next().unwrap_or(target);
            report.collection.push(Case::new(name, TestOutcome::Error, line));
        }
    }
    running.into_iter().for_each(|binary| binary.abandon(&mut report));
    if !recognises(text) {
        return Err(ParseError::at_end(text, "there is no line `running N tests`"));
    }
    Ok(report.numbered())
}

impl Binary {
    fn read(&mut self, line: &str) {
        if matches!(line, "failures:" | "successes:") {
            self.in_details = true;
        } else if let Some((name, result)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ...")) {
            let name = [" - should panic", " - compile fail", " - compile"]
                .into_iter()
                .fold(name.trim_end(), |name, suffix| name.strip_suffix(suffix).unwrap_or(name));
            self.unfinished = Some(if self.label.is_empty() { name.into() } else { format!("{}::{name}", self.label) });
            self.conclude(result.trim_start());
        } else {
            self.conclude(line);
        }
    }

    fn conclude(&mut self, result: &str) {
        let (word, reason) = result.split_once([',', ':']).unwrap_or((result, ""));
        let outcome = match word {
            "ok" | "bench" => TestOutcome::Passed,
            "FAILED" => TestOutcome::Failed,
            "ignored" => TestOutcome::Skipped,
            _ => return,
        };
        self.cases.extend(self.unfinished.take().map(|id| Case::new(id, outcome, reason)));
    }

    fn finish(self, tally: &str, report: &mut TestReport) -> Result<(), String> {
        let number = |word: &str| {
            let part = tally.split([';', '.']).find_map(|part| part.strip_suffix(word));
            part.and_then(|number| number.trim().parse::<usize>().ok()).unwrap_or(0)
        };
        let passed = number("passed").saturating_add(number("measured"));
        let stated = Counts { passed, failed: number("failed"), errors: 0, skipped: number("ignored") };
        let listed: Counts = self.cases.iter().map(|case| case.outcome).collect();
        if listed != stated {
            return Err(format!(
                "the summary says {stated}, but the lines above it show {listed}; run without --quiet and --nocapture"
            ));
        }
        report.cases.extend(self.cases);
        Ok(())
    }

    fn abandon(self, report: &mut TestReport) {
        report.cases.extend(self.cases);
        report.cases.extend(self.unfinished.map(|id| Case::new(id, TestOutcome::Error, "it never finished")));
        report.collection.push(Case::new(self.label, TestOutcome::Error, "the test binary ended without a summary"));
    }
}

fn starts_run(line: &str) -> bool {
    let rest = line.strip_prefix("running ").and_then(|rest| rest.split_once(' '));
    rest.is_some_and(|(number, noun)| number.parse::<u64>().is_ok() && matches!(noun, "test" | "tests"))
}

/// `Running unittests src/lib.rs (target/debug/deps/NAME-HASH)` gives `NAME (src/lib.rs)`, the same in every build.
fn binary_label(line: &str) -> Option<String> {
    let line = line.strip_prefix("  ")?.trim_start();
    if let Some(name) = line.strip_prefix("Doc-tests ") {
        return Some(format!("{name} (doc)"));
    }
    let (source, binary) = line.strip_prefix("Running ")?.strip_suffix(')')?.rsplit_once(" (")?;
    let (name, _hash) = binary.rsplit(['/', '\\']).next()?.rsplit_once('-')?;
    Some(format!("{name} ({})", source.trim_start_matches("unittests ")))
}
