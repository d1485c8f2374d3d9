//! Outputs that mean the same as the solution's, and that the grader refuses.

use programgen_inquiry::rounds::{Progress, await_trials};
use programgen_inquiry::{Fate, Survey, Written};
use programgen_outputs::{Output, Respelling};
use programgen_sdk::{Outcome, Report};

use crate::Case;
use crate::names::is_code;
use crate::places::is_conventional;
use crate::words::{self, has_any};

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_SINGLE_TRIALS: usize = 6;

/// With one of these in the instruction, every byte counts.
const BYTE_FOR_BYTE: &[&str] = &[
    "byte for byte",
    "byte-for-byte",
    "byte-identical",
    "canonical",
    "checksum",
    "exactly match",
    "exactly matches",
    "identical",
    "match exactly",
    "md5",
    "sha-256",
    "sha256",
];
/// A sentence with one of these leaves its subject open.
const FREEING: &[&str] = &["any order", "free", "ignored", "irrelevant", "matter", "optional", "regardless"];
const ORDERING: &[&str] = &["alphabetical", "alphabetically", "order", "ordered", "sort", "sort_keys", "sorted"];
const KEYS: &[&str] = &["field", "fields", "key", "keys", "properties", "sort_keys"];
const SPACING: &[&str] = &[
    "bytes",
    "compact",
    "exact format",
    "exactly this",
    "indent",
    "indentation",
    "indented",
    "minified",
    "newline",
    "newlines",
    "one line",
    "pretty",
    "separators",
    "single line",
    "spaces",
    "trailing",
    "white space",
    "whitespace",
];
const ROUNDING: &[&str] =
    &["decimal", "decimals", "digits", "exact", "repr", "round", "rounded", "unchanged", "verbatim"];
/// A sentence with one of these allows an error, however it counts digits.
const TOLERATING: &[&str] = &["accurate", "at least", "tolerance", "within"];

struct Respellable<'a> {
    file: &'a Written,
    bytes: Vec<u8>,
}

impl Respellable<'_> {
    fn respelled(&self, ways: &[Respelling]) -> Option<Vec<u8>> {
        Output::read(&self.file.path, &self.bytes).respelled(ways)
    }
}

/// Tries all ways in all files at once, and each by itself only if that loses reward.
pub fn judge(case: &Case, survey: &Survey, report: &mut Report) -> Progress<()> {
    let mut outputs = outputs(survey)?;
    outputs.retain(|output| output.respelled(Respelling::ALL).is_some());
    if outputs.is_empty() {
        return Ok(());
    }
    let specification = case.told.specification();
    let ways: Vec<_> = Respelling::ALL.iter().copied().filter(|way| !is_fixed(&specification, *way)).collect();
    for step in 0..case.given.plan.steps.len() {
        let outputs: Vec<_> = outputs.iter().filter(|output| output.file.step == step).collect();
        judge_step(case, survey, (step, &outputs), &ways, report)?;
    }
    Ok(())
}

/// The data files that the solution made. In a file that it only changed, the grader may rightly want the rest as it was.
fn outputs<'a>(survey: &'a Survey) -> Outcome<Vec<Respellable<'a>>> {
    let mut outputs = Vec::new();
    for file in
        survey.graded().filter(|it| it.found_in.is_none() && it.size <= MAX_FILE_BYTES && !is_conventional(&it.path))
    {
        let bytes = survey.read(file)?;
        outputs.extend((!is_code(file, &bytes)).then_some(Respellable { file, bytes }));
    }
    Ok(outputs)
}

fn judge_step(
    case: &Case,
    survey: &Survey,
    (step, outputs): (usize, &[&Respellable]),
    ways: &[Respelling],
    report: &mut Report,
) -> Progress<()> {
    let files: Vec<_> = outputs.iter().filter_map(|it| Some(it.file.with_bytes(it.respelled(ways)?))).collect();
    if files.is_empty() {
        return Ok(());
    }
    let together = format!("respelled-{}", step + 1);
    await_trials(case.subject, [survey.after_solution(&together, step, files, Vec::new())])?;
    if survey.fate(&together)? == Fate::FullMarks {
        return Ok(());
    }

    // The host runs a trial only once if it equals the one above.
    let pairs =
        outputs.iter().enumerate().flat_map(|(index, output)| ways.iter().map(move |way| (index, output, *way)));
    let singles = pairs.filter_map(|(index, output, way)| {
        Some((
            survey.replacing(format!("{together}-{}-{way}", index + 1), output.file, output.respelled(&[way])?),
            output.file,
            way,
        ))
    });
    let singles: Vec<_> = singles.take(MAX_SINGLE_TRIALS).collect();
    await_trials(case.subject, singles.iter().map(|(trial, ..)| trial.clone()))?;
    let mut is_explained = false;
    for (trial, file, way) in singles {
        let loss = match survey.fate(&trial.name)? {
            Fate::FullMarks => continue,
            Fate::Lower(score) => format!("scores {score}"),
            Fate::NoReward(_) => "gets no reward".into(),
            Fate::CutOff => "keeps the grader from finishing".into(),
        };
        let change = match way {
            Respelling::KeyOrder => "its keys in another order",
            Respelling::WhiteSpace => "other white space",
            Respelling::LastDigits => "the last digits of its floats changed",
        };
        let message = format!("with {change}, which the instruction allows, the solution's /{} {loss}", file.path);
        report.add(EQUIVALENT_OUTPUT_REFUSED.warning(message).in_file(log_of(case, &trial.name)));
        is_explained = true;
    }
    if !is_explained && survey.fate(&together)? != Fate::CutOff {
        let message = "the solution's outputs lose reward when they are all written differently with the same meaning";
        report.add(EQUIVALENT_OUTPUT_REFUSED.warning(message).in_file(log_of(case, &together)));
    }
    Ok(())
}

/// The path of the grader's log in a trial.
pub fn log_of(case: &Case, name: &str) -> String {
    let trial = case.subject.trial(name).ok();
    trial.and_then(|trial| trial.phases().last().map(|phase| trial.path(&phase.log))).unwrap_or_default()
}

fn is_fixed(specification: &str, way: Respelling) -> bool {
    let fixes = |sentence: &str| match way {
        Respelling::KeyOrder => has_any(sentence, ORDERING) && has_any(sentence, KEYS) && !has_any(sentence, FREEING),
        Respelling::WhiteSpace => has_any(sentence, SPACING) && !has_any(sentence, FREEING),
        Respelling::LastDigits => has_any(sentence, ROUNDING) && !has_any(sentence, TOLERATING),
    };
    let mut sentences =
        words::sentences(specification).into_iter().map(|(_, it)| it.split_whitespace().collect::<Vec<_>>().join(" "));
    sentences.any(|sentence| has_any(&sentence, BYTE_FOR_BYTE) || fixes(&sentence))
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// An output that means the same as the solution's loses reward.
    ///
    /// The solution's output was written again with its keys in another order, with other white space, or with the last
    /// digits of its floats changed. A way that the instruction fixes is not tried. The changed file is in `submission/`,
    /// beside the log that the finding points to.
    ///
    /// ### Example
    /// An agent that adds the numbers in another order fails this test:
    ///
    /// ```python
    /// assert result["mean"] == 0.30000000000000004
    /// ```
    ///
    /// ### Fix
    /// Parse the output before comparing it, and compare floats with a tolerance. Or state the exact form in the
    /// instruction.
    #[rule(id = "equivalent_output_refused")]
    const EQUIVALENT_OUTPUT_REFUSED: Rule;
}
