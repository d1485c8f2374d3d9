//! Reading an answer, and saying what is wrong with it.

use programgen_sdk::Rule;
use serde::de::DeserializeOwned;

use crate::question::CORRECTION_BYTES;

/// The most characters of an answer that a message repeats.
const MAX_SHOWN: usize = 160;

/// A reason to reject an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub rule: Rule,
    pub message: String,
}

#[derive(Default)]
pub struct Problems(pub Vec<Problem>);

impl Problems {
    pub fn add(&mut self, rule: Rule, message: String) {
        self.0.push(Problem { rule, message });
    }

    pub fn or<T>(self, accepted: T) -> Result<T, Self> {
        if self.0.is_empty() { Ok(accepted) } else { Err(self) }
    }

    /// What the reviewer is told: as many of the problems as fit.
    pub fn correction(&self) -> String {
        const END: &str = "Answer again, in full, with one JSON object and nothing else.";
        let mut text = String::from("Your answer was rejected:\n");
        for (index, problem) in self.0.iter().enumerate() {
            if text.len() + problem.message.len() + END.len() + 40 > CORRECTION_BYTES {
                text += &format!("- and {} more\n", self.0.len() - index);
                break;
            }
            text += &format!("- {}\n", problem.message);
        }
        text + END
    }
}

/// Finds and parses the JSON object in an answer. Models add a code fence, a sentence or their reasoning, even if told
/// not to.
pub fn parse<T: DeserializeOwned>(answer: &str) -> Result<T, Problems> {
    let answer = answer
        .trim_start()
        .strip_prefix("<think>")
        .map_or(answer, |rest| rest.split_once("</think>").map_or("", |(_, after)| after));
    let fenced = answer.split_once("```json").filter(|(before, _)| !before.contains("{\"") && !before.contains("{\n"));
    let answer = fenced.map_or(answer, |(_, inside)| inside);
    let object = answer.find('{').and_then(|start| answer.get(start..));
    let mut values = serde_json::Deserializer::from_str(object.unwrap_or_default()).into_iter();
    let message = match values.next() {
        Some(Ok(parsed)) => return Ok(parsed),
        Some(Err(error)) if error.is_eof() => "the JSON ends before it is complete".to_owned(),
        Some(Err(error)) => format!("the JSON is not of the form asked for: {}", shown(&error.to_string())),
        None => "the answer holds no JSON object".to_owned(),
    };
    Err(Problems(vec![Problem { rule: MALFORMED_ANSWER, message }]))
}

/// Text from an answer, short enough for a message.
pub fn shown(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN).and_then(|(end, _)| text.get(..end)) {
        Some(start) => format!("{start}…"),
        None => text.to_owned(),
    }
}

programgen_sdk::rules! {
    pub(crate) const RULES: Rules;

    /// The reviewing model's answer is not the JSON that was asked for.
    ///
    /// The answer may be prose, be incomplete, or lack a field. programgen rejects such an answer and asks again. The
    /// task is not at fault, so after three rejected answers the check is `unverified`.
    ///
    /// ### Example
    /// The answer is "These tests look thorough."
    ///
    /// ### Fix
    /// Run the review again, or choose a stronger model.
    #[rule(id = "malformed_answer")]
    pub const MALFORMED_ANSWER: Rule;

    /// The reviewing model left a test out of its answer.
    ///
    /// An answer must cover every test, or a review could pass over the weak ones. programgen rejects such an answer
    /// and asks again. The task is not at fault, so after three rejected answers the check is `unverified`.
    ///
    /// ### Example
    /// The model was given 20 tests and answered for 19.
    ///
    /// ### Fix
    /// Run the review again, or choose a stronger model.
    #[rule(id = "skipped_id")]
    pub const SKIPPED_ID: Rule;

    /// The reviewing model listed a test that it wasn't given.
    ///
    /// Only tests that the catalog lists and doesn't ignore can count. programgen rejects such an answer and asks
    /// again. The task is not at fault, so after three rejected answers the check is `unverified`.
    ///
    /// ### Example
    /// The model was given `test_sort`, and answered for `test_sorting`.
    ///
    /// ### Fix
    /// Run the review again, or choose a stronger model.
    #[rule(id = "invented_id")]
    pub const INVENTED_ID: Rule;

    /// The reviewing model misstated how a test ended.
    ///
    /// The gold, rerun and dummy outcomes in its answer must be those of the recorded runs. programgen rejects such an
    /// answer and asks again. The task is not at fault, so after three rejected answers the check is `unverified`.
    ///
    /// ### Example
    /// The answer says that a test failed in the dummy run, and the record says that it passed.
    ///
    /// ### Fix
    /// Run the review again, or choose a stronger model.
    #[rule(id = "wrong_outcome")]
    pub const WRONG_OUTCOME: Rule;

    /// The reviewing model quoted text that is not in the file that it names.
    ///
    /// A quotation must match the source or the documentation character for character. programgen rejects such an
    /// answer and asks again. The task is not at fault, so after three rejected answers the check is `unverified`.
    ///
    /// ### Example
    /// The answer quotes `assert out == "3"`, and the test has `assert out == '3'`.
    ///
    /// ### Fix
    /// Run the review again, or choose a stronger model.
    #[rule(id = "inexact_citation")]
    pub const INEXACT_CITATION: Rule;

    /// The reviewing model supported its verdict on one test with a quotation from another.
    ///
    /// A quotation must come from the test's own body, or from a helper, fixture, constant or data file that the test
    /// uses. In a Harbor task, a check must be quoted from the grader, and a statement from what the agent is given.
    /// programgen rejects such an answer and asks again. The task is not at fault, so after three rejected answers the
    /// check is `unverified`.
    ///
    /// ### Example
    /// The answer for `test_sort` quotes an assertion of `test_merge`.
    ///
    /// ### Fix
    /// Run the review again, or choose a stronger model.
    #[rule(id = "foreign_citation")]
    pub const FOREIGN_CITATION: Rule;

    /// The reviewing model called a test effective without quoting a precise assertion.
    ///
    /// That verdict must rest on an assertion that the lint also takes to be exact. programgen rejects such an answer
    /// and asks again. The task is not at fault, so after three rejected answers the check is `unverified`.
    ///
    /// ### Example
    /// The answer quotes only `result = run("sort")`.
    ///
    /// ### Fix
    /// Run the review again, or choose a stronger model.
    #[rule(id = "uncited_assertion")]
    pub const UNCITED_ASSERTION: Rule;

    /// The reviewing model put a test in two groups of duplicates.
    ///
    /// Each group counts as one test, so groups may not overlap. programgen rejects such an answer and asks again. The
    /// task is not at fault, so after three rejected answers the check is `unverified`.
    ///
    /// ### Example
    /// The answer has the groups `[1, 2]` and `[2, 3]`.
    ///
    /// ### Fix
    /// Run the review again, or choose a stronger model.
    #[rule(id = "overlapping_groups")]
    pub const OVERLAPPING_GROUPS: Rule;

    /// The reviewing model named the wrong test as proof that a category or a behaviour is covered.
    ///
    /// Such a test is called a witness. A category's witness must be an effective test of that category, and not a
    /// duplicate of another category's witness. programgen rejects such an answer and asks again. The task is not at
    /// fault, so after three rejected answers the check is `unverified`.
    ///
    /// ### Example
    /// The answer gives a test of the category `errors` as the witness for `sorting`.
    ///
    /// ### Fix
    /// Run the review again, or choose a stronger model.
    #[rule(id = "false_witness")]
    pub const FALSE_WITNESS: Rule;
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn wrapping_changes_nothing_and_cutting_is_noticed(text in ".*(```json|</think>)?.*", cut in any::<prop::sample::Index>()) {
            let object = json!({"quote": text});
            for answer in [format!("\u{feff}{object}"), format!("For {{x}}:\r\n```json\r\n{object}\r\n```"), format!("<think>{{a}}</think>{object} Done.")] {
                prop_assert_eq!(parse::<Value>(&answer).ok(), Some(object.clone()));
            }
            let whole: Vec<char> = object.to_string().chars().collect();
            prop_assert!(parse::<Value>(&whole[..cut.index(whole.len())].iter().collect::<String>()).is_err());
        }
    }

    #[test]
    fn a_correction_fits_the_room_kept_for_it() {
        let problems = Problems(vec![Problem { rule: MALFORMED_ANSWER, message: shown(&"é".repeat(900)) }; 500]);
        assert!(problems.correction().len() <= CORRECTION_BYTES && problems.correction().contains("and 495 more"));
    }
}
