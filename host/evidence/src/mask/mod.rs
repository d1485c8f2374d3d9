//! Keeps the values of `--env` and `--build-arg` out of evidence and records.

mod files;
mod value;

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use programgen_tree::{Tree, paths};

use self::value::Value;
use crate::credentials;

const RECORDED_RUNS: [&str; 2] = ["generation/run", "generation/runs"];
/// A larger file of a task is data, and isn't searched for a value.
const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// Secret values, and the style in which they are replaced. The default mask has no values, and changes nothing.
#[derive(Clone, Default)]
pub struct Mask {
    values: Vec<Arc<Value>>,
    style: Style,
}

#[derive(Clone, Copy, Default)]
pub enum Style {
    /// `[value of NAME]`.
    #[default]
    Named,
    /// One letter or digit for each byte of the value, so that no format breaks and no offset moves.
    Filled,
}

impl Mask {
    pub fn new<'a>(variables: impl IntoIterator<Item = (&'a String, &'a String)>) -> Result<Self> {
        let mut values = Vec::new();
        for (name, text) in variables {
            values.extend(Value::new(name, text)?.map(Arc::new));
        }
        Ok(Self { values, style: Style::Named })
    }

    /// Drops the values that occur in `public`, since they are not secret.
    #[must_use]
    pub fn without_words_in(mut self, public: &[u8]) -> Self {
        self.values.retain(|value| !value.is_spelled_out_in(public));
        self
    }

    /// How many values it masks.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn in_style(&self, style: Style) -> Self {
        Self { style, ..self.clone() }
    }

    /// Drops the values that occur in the task's own files. Credential files and the output of recorded runs don't
    /// count.
    pub fn without_words_of(&self, task: &Tree) -> Self {
        let mut mask = self.clone();
        let own =
            task.entries().filter(|entry| RECORDED_RUNS.iter().all(|runs| paths::below(runs, &entry.path).is_none()));
        for entry in own.filter(|entry| entry.is_file() && entry.size <= MAX_SOURCE_BYTES) {
            if mask.is_empty() {
                break;
            }
            let bytes = task.read(&entry.path).unwrap_or_default();
            if credentials::kind(&entry.path, &bytes).is_none() {
                mask.values
                    .retain(|one| !one.is_spelled_out_in(&bytes) && !one.is_spelled_out_in(entry.path.as_bytes()));
            }
        }
        mask
    }

    pub fn text(&self, text: &str) -> String {
        self.replace(text.as_bytes()).map_or_else(|| text.into(), |masked| String::from_utf8_lossy(&masked).into())
    }

    fn is_in(&self, bytes: &[u8]) -> bool {
        self.values.iter().any(|value| value.spans(bytes).next().is_some())
    }

    /// Replaces every value in the bytes. Returns `None` if they contain no value.
    fn replace(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut spans: Vec<_> =
            self.values.iter().flat_map(|value| value.spans(bytes).map(move |span| (span, value))).collect();
        spans.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
        let mut masked = Vec::new();
        let mut done = 0;
        for (span, value) in &spans {
            masked.extend(bytes.get(done..span.start).unwrap_or_default());
            match self.style {
                Style::Named if span.start >= done => masked.extend(format!("[value of {}]", value.name).bytes()),
                Style::Named => {}
                Style::Filled => masked.resize(span.end.max(done), value.filler()),
            }
            done = span.end.max(done);
        }
        (!spans.is_empty()).then(|| [&masked, &bytes[done..]].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) const TOKEN: &str = "tok-4be1907c55d3a2f86e10";

    pub(super) fn mask_of(name: &str, value: &str) -> Mask {
        Mask::new([(&name.to_owned(), &value.to_owned())]).unwrap()
    }

    #[test]
    fn a_value_is_found_however_a_program_spells_it() {
        let password = "a&b's \"p\u{e4}ss\"/<9>";
        for (value, printed) in [
            (password, password),
            (password, r#"a&b'\''s "päss"/<9>"#),
            (password, r#"a\&b\'s\ \"p\303\244ss\"/\<9\>"#),
            (password, r#"a\u0026b's \"p\u00E4ss\"\/\u003c9\u003e"#),
            (password, r#"a&b\\'s \\\"p\\xc3\\xa4ss\\\"/<9>"#),
            (password, "a&amp;b&#x27;s &quot;p&#228;ss&quot;/&lt;9&gt;"),
            (password, "a%26b%27s+%22p%C3%A4ss%22%2F%3C9%3E"),
            ("first line\nand the second line", r"first line\nand the second line"),
            ("first line\nand the second line", "and the second line"),
            ("https://me:opensesame@example.org/x", "opensesame"),
            (TOKEN, "tok-4be1907c55"),
            (TOKEN, "dG9rLTRiZTE5MDdjNTVkM2EyZjg2ZTEw"),
        ] {
            assert_eq!(mask_of("V", value).text(&format!("({printed})")), "([value of V])", "{printed}");
        }
        let basic_login = mask_of("V", TOKEN).text("dXNlcjp0b2stNGJlMTkwN2M1NWQzYTJmODZlMTA=");
        assert_eq!(basic_login, "dXNlcjp[value of V]A=");
    }

    #[test]
    fn common_words_stay_and_a_short_password_does_not() {
        for (name, value, masked) in [
            ("DEBUG", "true", "true"),
            ("TARGET", "testsuite", "testsuite"),
            ("db.password", "qz7w", "[value of db_password]"),
        ] {
            assert_eq!(mask_of(name, value).without_words_in(b"<testsuite>").text(value), masked);
        }
    }

    #[test]
    fn a_value_inside_another_leaves_nothing_of_either() {
        let values = [("A", "wxyz-inner"), ("B", "outer-wxyz-inner-end")].map(|(a, b)| (a.to_owned(), b.to_owned()));
        let mask = Mask::new(values.iter().map(|(name, value)| (name, value))).unwrap();
        let text = "outer-wxyz-inner-end, wxyz-inner";
        assert_eq!(mask.text(text), "[value of B], [value of A]");
        assert_eq!(mask.in_style(Style::Filled).text(text), "xxxxxxxxxxxxxxxxxxxx, xxxxxxxxxx");
    }

    #[test]
    fn a_file_of_credentials_makes_no_value_a_word_of_the_task() {
        let task = |path: &str| Tree::from_files([(path.into(), 0o644, format!("V={TOKEN}").into())]);
        assert!(mask_of("V", TOKEN).without_words_of(&task("tests/test.sh")).is_empty());
        assert!(!mask_of("V", TOKEN).without_words_of(&task("environment/.env")).is_empty());
    }
}
