//! The rules of formats 1 to 3 about a policy. They read the evidence's JSON, since the `Policy` type may change.

use programgen_model::policy::Waiver;
use serde::Deserialize;
use serde_json::{Value, json};

/// The direction in which a setting becomes more permissive.
enum Looser {
    Lower,
    Higher,
    Different,
    /// A higher budget, or 0, which is no limit.
    LargerBudget,
    /// A word that comes earlier in this list.
    Earlier(&'static [&'static str]),
}

const SETTINGS: [(&str, &str, Looser); 18] = [
    ("controls", "min_gold", Looser::Lower),
    ("controls", "max_dummy", Looser::Higher),
    ("controls", "reward_keys", Looser::Different),
    ("controls", "solution_network", Looser::Higher),
    ("tests", "min_active", Looser::Lower),
    ("tests", "min_categories", Looser::Lower),
    ("tests", "lint_fail_on", Looser::Earlier(&["vacuous", "high", "medium"])),
    ("tests", "semantic_review", Looser::Lower),
    ("nl2repo", "mode", Looser::Earlier(&["standard", "hard"])),
    ("nl2repo", "min_pass_rate", Looser::Lower),
    ("nl2repo", "min_line_coverage", Looser::Lower),
    ("nl2repo", "hard_min_source_lines", Looser::Lower),
    ("nl2repo", "max_tests", Looser::LargerBudget),
    ("nl2repo", "max_instruction_bytes", Looser::LargerBudget),
    ("nl2repo", "max_test_seconds", Looser::LargerBudget),
    ("mutation", "max_mutants", Looser::Lower),
    ("mutation", "max_seconds", Looser::Lower),
    ("mutation", "min_score", Looser::Lower),
];

fn defaults() -> Value {
    json!({
        "controls": {"min_gold": 1.0, "max_dummy": 0.0, "reward_keys": [], "solution_network": false},
        "tests": {"min_active": 200, "min_categories": 8, "lint_fail_on": "vacuous", "semantic_review": false},
        "nl2repo": {
            "mode": "standard", "min_pass_rate": 0.95, "min_line_coverage": 0.0, "hard_min_source_lines": 4000,
            "max_tests": 0, "max_instruction_bytes": 0, "max_test_seconds": 0.0,
        },
        "mutation": {"max_mutants": 16, "max_seconds": 600, "min_score": 0.0},
    })
}

impl Looser {
    fn is_looser(&self, own: &Value, theirs: &Value) -> bool {
        let rank = |value: &Value| match (self, value) {
            (Self::Earlier(words), _) => words.iter().position(|word| value == word).map(|place| place as f64),
            (Self::LargerBudget, _) if value.as_f64() == Some(0.0) => Some(f64::INFINITY),
            (_, Value::Bool(on)) => Some(f64::from(*on)),
            _ => value.as_f64(),
        };
        match self {
            Self::Different => own != theirs,
            Self::Lower | Self::Earlier(_) => rank(own) < rank(theirs),
            Self::Higher | Self::LargerBudget => rank(own) > rank(theirs),
        }
    }
}

/// Lists each setting in which `policy` is more permissive than `other`. Both are effective policies of one task.
pub fn looser(policy: &Value, other: &Value) -> Vec<String> {
    let defaults = defaults();
    let describe = |(table, key, looser): &(&str, &str, Looser)| {
        // A policy leaves out a table that has only its defaults.
        let [own, theirs] = [policy, other].map(|policy| &policy.get(table).unwrap_or(&defaults[table])[key]);
        looser.is_looser(own, theirs).then(|| format!("[{table}] {key} = {own}, not {theirs}"))
    };
    SETTINGS.iter().filter_map(describe).collect()
}

/// A certificate's `loosened`.
pub fn looser_than_the_defaults(policy: &Value) -> Vec<String> {
    looser(policy, &defaults())
}

/// Lists the settings that are below the minimums which every certificate vouches for.
pub fn lowered_gates(policy: &Value) -> Vec<String> {
    let gates = defaults();
    let lowered = |key: &str| {
        let (value, gate) = (&policy["tests"][key], &gates["tests"][key]);
        Looser::Lower.is_looser(value, gate).then(|| format!("[tests] {key} = {value} is below {gate}"))
    };
    ["min_active", "min_categories"].into_iter().filter_map(lowered).collect()
}

pub fn waivers(policy: &Value) -> Vec<Waiver> {
    policy["waive"].as_array().into_iter().flatten().filter_map(|waiver| Waiver::deserialize(waiver).ok()).collect()
}

#[cfg(test)]
mod tests {
    use programgen_model::Policy;

    use super::*;

    fn policy(source: &str) -> Value {
        json!(toml::from_str::<Policy>(source).unwrap())
    }

    #[test]
    fn a_changed_default_needs_a_new_format() {
        let (mut today, frozen) = (policy(""), defaults());
        today["mutation"] = json!(Policy::default().mutation);
        for (table, key, _) in SETTINGS {
            assert_eq!(today[table][key], frozen[table][key], "[{table}] {key}");
        }
    }

    #[test]
    fn each_sort_of_setting_is_looser_in_one_direction() {
        for (strict, said) in [
            ("nl2repo.max_tests = 10", "[nl2repo] max_tests = 0, not 10"),
            ("nl2repo.mode = 'hard'", r#"[nl2repo] mode = "standard", not "hard""#),
            ("tests.semantic_review = true", "[tests] semantic_review = false, not true"),
            ("mutation.min_score = 0.5", "[mutation] min_score = 0.0, not 0.5"),
            ("controls.max_dummy = -1.0", "[controls] max_dummy = 0.0, not -1.0"),
        ] {
            assert_eq!(looser(&policy(""), &policy(strict)), [said]);
            assert_eq!(looser_than_the_defaults(&policy(strict)), [""; 0]);
        }
    }

    #[test]
    fn only_the_two_counts_are_gates() {
        let policy = policy("[tests]\nmin_active = 199\n[controls]\nmin_gold = 0.5");
        assert_eq!(lowered_gates(&policy), ["[tests] min_active = 199 is below 200"]);
        assert_eq!(looser_than_the_defaults(&policy).len(), 2);
    }
}
