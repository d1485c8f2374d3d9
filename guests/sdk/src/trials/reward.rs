//! `reward.txt` and `reward.json`, accepted and refused as Harbor does.

use std::collections::BTreeMap;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use crate::{Finding, Rule};

pub type Rewards = BTreeMap<String, f64>;

type Parsed<T> = Result<T, Box<Finding>>;

/// Whether a finding says that the grader gave no usable reward.
pub fn is_reward_fault(finding: &Finding) -> bool {
    [REWARD_MISSING, REWARD_INVALID, REWARD_NOT_FINITE, REWARD_CONFLICT].iter().any(|rule| finding.rule == rule.id())
}

fn fault<T>(rule: Rule, message: String) -> Parsed<T> {
    Err(Box::new(rule.error(message)))
}

fn decode<'a>(name: &str, bytes: &'a [u8]) -> Parsed<&'a str> {
    match str::from_utf8(bytes) {
        Ok(text) if text.trim().is_empty() => fault(REWARD_INVALID, format!("{name} is empty")),
        Ok(text) if !text.starts_with('\u{feff}') => Ok(text),
        Ok(_) => fault(REWARD_INVALID, format!("{name} starts with a byte-order mark, which Harbor refuses")),
        Err(_) => fault(REWARD_INVALID, format!("{name} is not UTF-8")),
    }
}

/// Parses a number as Python does, which allows an underscore between two digits.
fn number(word: &str) -> Option<f64> {
    let parts: Vec<_> = word.split('_').collect();
    let is_digit = |letter: char| letter.is_ascii_digit();
    let mut joints = parts.iter().zip(parts.iter().skip(1));
    joints.all(|(before, after)| before.ends_with(is_digit) && after.starts_with(is_digit)).then_some(())?;
    parts.concat().parse().ok()
}

pub fn from_text(bytes: &[u8]) -> Parsed<f64> {
    let text = decode("reward.txt", bytes)?;
    let numbers: Option<Vec<f64>> = text.split_whitespace().map(number).collect();
    let shown: String = text.trim().chars().take(60).collect();
    match numbers.as_deref() {
        Some([number]) if number.is_finite() => Ok(*number),
        Some([_]) => fault(REWARD_NOT_FINITE, format!("reward.txt holds {shown}, which is not a finite number")),
        Some([first, rest @ ..]) if rest.iter().any(|other| other != first) => {
            fault(REWARD_CONFLICT, format!("reward.txt was written more than once, with different values: {shown:?}"))
        }
        _ => fault(REWARD_INVALID, format!("reward.txt holds {shown:?}, which is not one number")),
    }
}

pub fn from_json(bytes: &[u8]) -> Parsed<Rewards> {
    let text = decode("reward.json", bytes)?;
    let pairs = match serde_json::from_str(text) {
        Ok(Pairs(pairs)) => pairs,
        Err(error) => {
            // Python writes NaN and Infinity as bare words, which the JSON parser refuses.
            let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
            let endless =
                rest.starts_with("NaN") || rest.starts_with("Infinity") || error.to_string().contains("out of range");
            let (rule, complaint) = if endless {
                (REWARD_NOT_FINITE, "holds a number that is not finite".to_owned())
            } else {
                (REWARD_INVALID, format!("is not a JSON object: {error}"))
            };
            let finding = rule.error(format!("reward.json {complaint}"));
            return Err(Box::new(finding.at_line(error.line().try_into().unwrap_or(1))));
        }
    };
    let mut rewards = Rewards::new();
    for (key, value) in pairs {
        let Some(number) = value.as_f64().or(value.as_bool().map(f64::from)) else {
            return fault(REWARD_INVALID, format!("`{key}` in reward.json is not a number, which Harbor refuses"));
        };
        if let Some(earlier) = rewards.insert(key.clone(), number).filter(|earlier| *earlier != number) {
            return fault(
                REWARD_CONFLICT,
                format!(
                    "reward.json gives `{key}` twice: {earlier} and {number}; Harbor takes the last, but other readers may not"
                ),
            );
        }
    }
    Ok(rewards)
}

/// An object's members, repeated keys included.
struct Pairs(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Pairs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Pairs {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("names with numbers")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}

crate::rules! {
    pub(super) const RULES: Rules;

    /// The grader writes no reward.
    ///
    /// Harbor counts a trial without a reward as an error, not as a score of 0, so failed attempts drop out of the
    /// average. The rule also applies if `reward.json` has no key, or lacks one that the policy's `reward_keys` names.
    ///
    /// ### Example
    /// The usual cause is `set -e`, which ends `test.sh` as soon as a test fails:
    ///
    /// ```bash
    /// set -e
    /// pytest /tests
    /// echo 1 > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Write `/logs/verifier/reward.txt` or `reward.json` whatever the tests do:
    ///
    /// ```bash
    /// if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    /// ```
    ///
    /// A task from `programgen import nl2repo` gives no reward until `programgen record` has written
    /// `tests/expected.json`.
    ///
    /// ### Automatic fix
    /// If `set -e` is the cause, `programgen fix` makes the failing command lead to a reward of 0.
    #[rule(id = "reward_missing")]
    pub const REWARD_MISSING: Rule;

    /// A reward file is empty or malformed.
    ///
    /// Harbor can't read a score from it, so the trial ends as an error.
    ///
    /// ### Example
    /// `reward.json` has a value that is not a number:
    ///
    /// ```json
    /// {"reward": 1, "status": "ok"}
    /// ```
    ///
    /// ### Fix
    /// Write one number to `reward.txt`, or an object whose values are all numbers to `reward.json`. Use UTF-8 with no
    /// byte-order mark, and put anything else in another file.
    #[rule(id = "reward_invalid")]
    pub const REWARD_INVALID: Rule;

    /// A reward is NaN or infinite.
    ///
    /// Harbor refuses such a reward, so the trial ends as an error.
    ///
    /// ### Example
    /// The grader divides the passes by the number of tests that ran. No test ran, so it writes `nan`.
    ///
    /// ### Fix
    /// Divide by a fixed number of tests, or write 0 when no test ran.
    #[rule(id = "reward_not_finite")]
    pub const REWARD_NOT_FINITE: Rule;

    /// The grader gives the reward twice, with different values.
    ///
    /// Harbor prefers `reward.json` and other runners prefer `reward.txt`, so the score would depend on the runner. Two
    /// values in one file are a conflict too. Other keys in `reward.json` are not.
    ///
    /// ### Example
    /// `reward.txt` contains `0`, and `reward.json` contains `{"reward": 1}`.
    ///
    /// ### Fix
    /// Write one file, once, or write the same score to both.
    #[rule(id = "reward_conflict")]
    pub const REWARD_CONFLICT: Rule;
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_fault_has_its_rule() {
        let text = |bytes: &str| from_text(bytes.as_bytes()).map_err(|finding| finding.rule);
        assert_eq!([text(" 1\r\n\r\n"), text(".5"), text("1_0e-1")], [Ok(1.0), Ok(0.5), Ok(1.0)]);
        let json = |bytes: &str| from_json(bytes.as_bytes()).map_err(|finding| finding.rule);
        assert_eq!(json("{\"a\": true,\r\n\"a\": 1}"), Ok(Rewards::from([("a".into(), 1.0)])));
        let faults = [
            (
                "reward_not_finite",
                vec!["nan", "-inf", "1e999"],
                vec!["{\"a\": NaN}", "{\n\"a\": -Infinity}", "{\"a\": 1e999}"],
            ),
            ("reward_conflict", vec!["0\n1\n"], vec!["{\"a\": 0, \"a\": 1}"]),
            (
                "reward_invalid",
                vec!["", "\u{feff}1", "1\n1", "1,0", "1_", "PASS"],
                vec!["1", "{", "{\"a\": \"1\"}", "{\"a\": null}"],
            ),
        ];
        for (rule, texts, jsons) in faults {
            texts.into_iter().for_each(|one| assert_eq!(text(one), Err(rule.into()), "{one}"));
            jsons.into_iter().for_each(|one| assert_eq!(json(one), Err(rule.into()), "{one}"));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_finite_numbers_are_ever_accepted(text in "[-0-9.e{}\":,naifNIé \n]{0,16}", number in any::<f64>()) {
            prop_assert!(from_text(text.as_bytes()).iter().all(|number| number.is_finite()));
            prop_assert!(from_json(text.as_bytes()).iter().flat_map(Rewards::values).all(|number| number.is_finite()));
            prop_assert_eq!(from_text(format!("{number}\n").as_bytes()).ok(), Some(number));
        }
    }
}
