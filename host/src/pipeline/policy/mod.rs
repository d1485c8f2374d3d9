//! Loads the auditor's policy.

mod unmatched;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use programgen_evidence::files;
use programgen_model::policy::Mutation;
use programgen_model::{Policy, text};

pub use self::unmatched::check_task_names;
use crate::system::folders;

/// The limit on a policy's size. Parsed TOML can take a hundred times its size in memory.
const MAX_BYTES: usize = 4 << 20;
/// The settings whose value is one of a few words.
const WORD_SETTINGS: [(&str, &str); 3] = [("tests", "lint_fail_on"), ("nl2repo", "mode"), ("review", "provider")];

/// Returns the named policy file, or else the user's own if it exists.
pub fn policy_file(named: Option<&Path>) -> Option<PathBuf> {
    let own = || Some(folders::config()?.join("config.toml")).filter(|path| path.symlink_metadata().is_ok());
    named.map(Path::to_owned).or_else(own)
}

/// Reads the file named, else `programgen/config.toml` in the user's configuration folder, else gives the defaults.
pub fn load_policy(named: Option<&Path>) -> Result<Policy> {
    let Some(path) = policy_file(named) else { return Ok(Policy::default()) };
    parse(&files::read_text(&path)?).with_context(|| format!("the policy {} is invalid", path.display()))
}

fn parse(source: &str) -> Result<Policy> {
    ensure!(source.len() <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    let policy: Policy = toml::from_str(&with_lower_case_words(source)).map_err(|error| {
        let line = error.span().map(|span| text::line_at(source, span.start));
        anyhow!("{}{}", error.to_string().trim_end(), text::unseen_cause(source, line))
    })?;
    let controls = &policy.controls;
    let nl2repo = &policy.nl2repo;
    let overridden = controls.task.values().flat_map(|own| [own.min_gold, own.max_dummy]).flatten();
    for score in overridden.chain([controls.min_gold, controls.max_dummy]) {
        ensure!(score.is_finite(), "min_gold and max_dummy must be finite, not {score}");
    }
    for (key, rate) in [("min_pass_rate", nl2repo.min_pass_rate), ("min_line_coverage", nl2repo.min_line_coverage)] {
        ensure!((0.0..=1.0).contains(&rate), "[nl2repo] {key} is a fraction from 0 to 1, not {rate}");
    }
    let Mutation { max_mutants, min_score, .. } = policy.mutation;
    ensure!((0.0..=1.0).contains(&min_score), "[mutation] min_score is a fraction from 0 to 1, not {min_score}");
    ensure!(max_mutants > 0, "[mutation] max_mutants must be at least 1; --quick leaves the check out");
    for (key, seconds) in [("max_test_seconds", nl2repo.max_test_seconds), ("timeout_sec", policy.agent.timeout_sec)] {
        ensure!((0.0..1e9).contains(&seconds), "{key} is a number of seconds, not {seconds}");
    }
    crate::review::validate(&policy.review)?;
    programgen_downloads::Origins::new(&policy.downloads).map_err(|error| anyhow!("[downloads] {error}"))?;
    for waiver in &policy.waive {
        ensure!(!waiver.reason.trim().is_empty(), "the waiver of {} in {} needs a reason", waiver.rule, waiver.check);
    }
    Ok(policy)
}

/// Lower-cases the values of [`WORD_SETTINGS`]. It edits the text and not the parsed values, so an error still shows
/// its line.
fn with_lower_case_words(source: &str) -> String {
    let mut edited = source.to_owned();
    let Ok(document) = toml::de::DeTable::parse(source) else { return edited };
    for (table, key) in WORD_SETTINGS {
        let value = document.get_ref().get(table).and_then(|table| table.get_ref().get(key));
        if let Some(word) = value.and_then(|value| edited.get_mut(value.span())) {
            word.make_ascii_lowercase();
        }
    }
    edited
}

#[cfg(test)]
mod tests {
    use programgen_model::policy::Mode;

    use super::*;

    #[test]
    fn nonsense_is_refused_by_name() {
        for (source, cause) in [
            ("[controls]\nmin_gould = 1", "min_gould"),
            ("[controls.task.a]\nmax_dummy = nan", "finite"),
            ("[nl2repo]\nmin_pass_rate = 95", "fraction"),
            ("mutation.min_score = 80", "fraction"),
            ("mutation.max_mutants = 0", "--quick"),
            ("[[waive]]\ncheck = 'a'\nrule = 'b'\nreason = ' '", "needs a reason"),
            ("downloads.allow_hosts = ['https://a.test']", "no scheme"),
            ("downloads.mirror = { 'a.test' = 'http://b.test' }", "\"a.test\", which is no http"),
        ] {
            assert!(parse(source).unwrap_err().to_string().contains(cause), "{source}");
        }
    }

    #[test]
    fn words_may_have_any_letter_case_and_other_text_keeps_its_own() {
        let source = "nl2repo.mode = 'HARD'\n[tests]\nlint_fail_on = \"High\"\n[controls]\nreward_keys = ['HARD']";
        let policy = parse(source).unwrap();
        assert_eq!((policy.nl2repo.mode, policy.tests.lint_fail_on.as_str()), (Mode::Hard, "high"));
        assert_eq!(policy.controls.reward_keys, ["HARD"]);
        assert!(parse("\n[nl2repo]\nmode = 'Harder'").unwrap_err().to_string().contains("line 3"));
    }

    #[test]
    fn a_space_that_cannot_be_seen_is_named() {
        assert!(parse("[tests]\nmin_active =\u{a0}300").unwrap_err().to_string().contains("U+00A0"));
    }
}
