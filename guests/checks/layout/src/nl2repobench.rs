//! NL2RepoBench's own folders: an instruction and three files about tests that live in an image elsewhere.

use programgen_layout::{entries, require_file};
use programgen_sdk::{Outcome, Report, Tree, text};
use serde_json::Value;

/// What is wrong with a file's text, and on which line.
type Fault = (String, u32);

pub fn check(task: &Tree, report: &mut Report) -> Outcome {
    entries(task, report)?;
    type Measure = fn(&[u8]) -> Result<u64, Fault>;
    let files: [(&str, &str, &str, Measure); 4] = [
        ("start.md", "it is the instruction", "instruction_lines", instruction),
        ("test_case_count.txt", "the score is divided by it", "declared_tests", count),
        ("test_commands.json", "it lists the commands that grade the task", "test_commands", strings),
        ("test_files.json", "it lists the paths of the hidden tests", "test_paths", strings),
    ];
    for (path, need, metric, measure) in files {
        if require_file(task, path, need, report) {
            match measure(&task.read(path)?) {
                Ok(number) => report.metric(metric, number),
                Err((fault, line)) => {
                    report.add(MALFORMED_FILE.error(format!("{path} {fault}")).in_file(path).at_line(line));
                }
            }
        }
    }
    let pointer = "this folder holds no tests, solution or environment; to verify more than its layout, make a task \
                   from it and its repository with `programgen import nl2repo`";
    report.add(NEEDS_IMPORT.note(pointer).in_file("start.md"));
    Ok("the four files of an NL2RepoBench folder are present and well formed".into())
}

/// NL2RepoBench's runner opens a file as UTF-8, and neither `int` nor `json.load` skips a byte-order mark.
fn runner_text(bytes: &[u8]) -> Result<&str, Fault> {
    let refused = |cause: &str| format!("{cause}, which NL2RepoBench's runner can't read; save it as plain UTF-8");
    match text::utf8(bytes) {
        Ok(text) if text.starts_with('\u{feff}') => Err((refused("starts with a byte-order mark"), 1)),
        Ok(text) => Ok(text),
        Err(cause) => Err((refused(&cause.to_string()), cause.line)),
    }
}

/// Only the agent reads the instruction, so the runner's rules for encodings don't apply.
fn instruction(bytes: &[u8]) -> Result<u64, Fault> {
    let text = text::decode(bytes);
    if text.trim().is_empty() { Err(("is empty".into(), 1)) } else { Ok(text.lines().count() as u64) }
}

fn count(bytes: &[u8]) -> Result<u64, Fault> {
    let number = runner_text(bytes)?.trim().parse().ok().filter(|number| *number > 0);
    number.ok_or_else(|| ("must hold the number of tests, above 0, and nothing else".into(), 1))
}

fn strings(bytes: &[u8]) -> Result<u64, Fault> {
    let is_filled = |item: &Value| item.as_str().is_some_and(|text| !text.trim().is_empty());
    match serde_json::from_str(runner_text(bytes)?) {
        Ok(Value::Array(items)) if !items.is_empty() && items.iter().all(is_filled) => Ok(items.len() as u64),
        Ok(_) => Err(("must be a list of one or more strings, none of them empty".into(), 1)),
        Err(error) => Err((format!("is not valid JSON: {error}"), u32::try_from(error.line()).unwrap_or(1).max(1))),
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A file of an NL2RepoBench folder has the wrong content.
    ///
    /// NL2RepoBench's runner can't use it. `start.md` must have text, and `test_case_count.txt` a number above 0.
    /// `test_commands.json` and `test_files.json` must each be a JSON list of strings. The last three files must be
    /// UTF-8 with no byte-order mark.
    ///
    /// ### Example
    /// `test_commands.json` contains `"pytest tests"`, which is a string and not a list.
    ///
    /// ### Fix
    /// Correct the file at the line that the finding gives: here, `["pytest tests"]`.
    #[rule(id = "malformed_file")]
    const MALFORMED_FILE: Rule;

    /// Only the layout of an NL2RepoBench folder can be verified.
    ///
    /// Its tests are in an image elsewhere, and it has no solution.
    ///
    /// ### Example
    /// The folder has only `start.md`, `test_case_count.txt`, `test_commands.json` and `test_files.json`.
    ///
    /// ### Fix
    /// Run `programgen import nl2repo --source REPOSITORY --instruction FOLDER --out TASK`. It makes a whole task,
    /// which can be verified at every level.
    #[rule(id = "needs_import")]
    const NEEDS_IMPORT: Rule;
}
