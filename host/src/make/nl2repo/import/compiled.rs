//! What the graders for Go and Rust share. They are written in bash, since their images need have no interpreter.

use anyhow::{Context, Result, ensure};

use super::toolchain::owned;

/// The settings of `run.sh`, as a file that it sources.
pub struct Plan(String);

impl Plan {
    pub fn new() -> Self {
        Self("#!/usr/bin/env bash\n# What run.sh is to test.\n# shellcheck disable=SC2034\n".into())
    }

    pub fn word(mut self, name: &str, value: &str) -> Result<Self> {
        self.0 += &format!("{name}={}\n", quote(value)?);
        Ok(self)
    }

    pub fn list(mut self, name: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let words: Vec<_> = values.into_iter().map(|value| quote(value.as_ref())).collect::<Result<_>>()?;
        self.0 += &format!("{name}=({})\n", words.join(" "));
        Ok(self)
    }

    /// The files of `tests/grader/`, given the texts of a language's own two.
    pub fn into_grader(self, language: &str, run: &str) -> Vec<(String, String)> {
        owned(&[
            ("language.sh", language),
            ("run.sh", run),
            ("plan.sh", &self.0),
            ("harness.sh", include_str!("../template/compiled/harness.sh")),
            ("score.awk", include_str!("../template/compiled/score.awk")),
        ])
    }
}

fn quote(word: &str) -> Result<String> {
    Ok(shlex::try_quote(word).with_context(|| format!("{word:?} can't be given to bash"))?.into_owned())
}

/// Refuses a path that can't be a part of a test's ID, since the scorer reads no escapes.
pub fn require_plain(path: &str) -> Result<()> {
    let is_plain = !path.contains(['"', '\\']) && !path.contains(char::is_control);
    ensure!(is_plain, "{path:?} has a quote, a backslash or a control character in its name; rename it");
    Ok(())
}
