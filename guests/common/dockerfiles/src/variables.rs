//! Variable references such as `$NAME` and `${NAME:-default}`.

use std::cell::Cell;

const MAX_NESTING: usize = 16;
/// The limit on the total size of the values that references look up, in one text or in one `.env` file. Without it,
/// repeated lines of `A=$A$A` would fill any memory.
pub const MAX_SUBSTITUTED_BYTES: usize = 1 << 20;
/// [`Error::TooLarge`] in words, to follow "a file" or "a value" in a message.
pub const TOO_LARGE: &str = "whose variable references expand to more than 1 MiB";

/// Gives a variable's value, or `None` if it is not set.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Why a text can't be filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The variable of this name has neither a value nor a default.
    Unset(String),
    /// `${NAME:?message}` demands the variable of this name, which has no value.
    Required(String),
    /// The text from the start of a reference that is not well formed.
    Malformed(String),
    /// The references look up more than [`MAX_SUBSTITUTED_BYTES`]. The text may still be valid.
    TooLarge,
}

/// Fills in every reference. A variable that is not set is an error.
pub fn fill(text: &str, lookup: Lookup) -> Result<String, Error> {
    Filler { lookup, when_unset: WhenUnset::Fail, substituted: &Cell::new(0) }.fill(text, 0)
}

/// Fills in every reference as Compose does: a variable that is not set stands for empty text.
///
/// `substituted` counts the bytes that were looked up, so that several texts can share the limit.
pub(crate) fn fill_or_empty(text: &str, lookup: Lookup, substituted: &Cell<usize>) -> Result<String, Error> {
    Filler { lookup, when_unset: WhenUnset::Empty, substituted }.fill(text, 0)
}

/// Fills in the references whose values are known, and leaves the others as they are written.
///
/// A modifier that Compose doesn't have, such as a Dockerfile's `${NAME%suffix}`, is ignored. A text that
/// passes [`MAX_SUBSTITUTED_BYTES`] is left as it is written.
pub fn fill_known(text: &str, lookup: Lookup) -> String {
    Filler { lookup, when_unset: WhenUnset::Keep, substituted: &Cell::new(0) }
        .fill(text, 0)
        .unwrap_or_else(|_| text.to_owned())
}

#[derive(Clone, Copy, PartialEq)]
enum WhenUnset {
    Fail,
    Empty,
    Keep,
}

struct Filler<'a> {
    lookup: Lookup<'a>,
    when_unset: WhenUnset,
    substituted: &'a Cell<usize>,
}

impl Filler<'_> {
    fn fill(&self, mut rest: &str, depth: usize) -> Result<String, Error> {
        let mut filled = String::new();
        while let Some(start) = rest.find('$') {
            let (before, reference) = rest.split_at(start);
            filled += before;
            let (value, after) = self.first_reference(reference, depth);
            match value {
                Ok(value) => filled += &value,
                Err(Error::TooLarge) => return Err(Error::TooLarge),
                Err(_) if self.when_unset == WhenUnset::Keep => filled += &reference[..reference.len() - after.len()],
                Err(error) => return Err(error),
            }
            rest = after;
        }
        Ok(filled + rest)
    }

    /// The value of the reference at the start of `text`, and the text after it.
    fn first_reference<'t>(&self, text: &'t str, depth: usize) -> (Result<String, Error>, &'t str) {
        let malformed = || Error::Malformed(text.to_owned());
        let rest = text.strip_prefix('$').unwrap_or(text);
        if let Some(inside) = rest.strip_prefix('{') {
            let Some((inside, after)) = split_braces(inside).filter(|_| depth < MAX_NESTING) else {
                return (Err(malformed()), "");
            };
            let value = self.braced(inside, depth).and_then(|value| match value {
                Some(value) => Ok(value),
                None if self.when_unset == WhenUnset::Keep => Ok(format!("${{{inside}}}")),
                None => Err(malformed()),
            });
            return (value, after);
        }
        match split_name(rest) {
            ("", _) => (Ok("$".into()), rest.strip_prefix('$').unwrap_or(rest)),
            (name, after) => (self.value_of(name).and_then(|set| set.map_or_else(|| self.unset(name), Ok)), after),
        }
    }

    /// The value of what stands between `${` and `}`. `None` if it is malformed.
    fn braced(&self, inside: &str, depth: usize) -> Result<Option<String>, Error> {
        let (name, modifier) = split_name(inside);
        let set = self.value_of(name)?;
        let is_unknown = set.is_none() && self.when_unset == WhenUnset::Keep;
        let (value, modifier) = match modifier.strip_prefix(':') {
            Some(modifier) => (set.filter(|value| !value.is_empty()), modifier),
            None => (set, modifier),
        };
        Ok(Some(match (value, modifier.split_at_checked(1)) {
            _ if name.is_empty() => return Ok(None),
            (None, Some(("-", other))) | (Some(_), Some(("+", other))) => self.fill(other, depth + 1)?,
            (None, Some(("+", _))) if !is_unknown => String::new(),
            (value, Some(("-" | "?", _))) => value.ok_or_else(|| Error::Required(name.to_owned()))?,
            (value, _) if inside == name || self.when_unset == WhenUnset::Keep => {
                value.map_or_else(|| self.unset(name), Ok)?
            }
            _ => return Ok(None),
        }))
    }

    fn value_of(&self, name: &str) -> Result<Option<String>, Error> {
        let value = (self.lookup)(name);
        self.substituted.set(self.substituted.get() + value.as_ref().map_or(0, String::len));
        if self.substituted.get() > MAX_SUBSTITUTED_BYTES { Err(Error::TooLarge) } else { Ok(value) }
    }

    fn unset(&self, name: &str) -> Result<String, Error> {
        match self.when_unset {
            WhenUnset::Empty => Ok(String::new()),
            WhenUnset::Fail | WhenUnset::Keep => Err(Error::Unset(name.to_owned())),
        }
    }
}

fn split_name(text: &str) -> (&str, &str) {
    let ends =
        |(index, c): &(usize, char)| !(c.is_ascii_alphabetic() || *c == '_' || (*index > 0 && c.is_ascii_digit()));
    text.split_at(text.char_indices().find(ends).map_or(text.len(), |(index, _)| index))
}

/// Splits a text at the `}` that closes a brace which was opened before the text.
fn split_braces(text: &str) -> Option<(&str, &str)> {
    let mut open = 1;
    let end = text.find(|c| {
        open += i64::from(c == '{') - i64::from(c == '}');
        open == 0
    })?;
    Some((text.get(..end)?, text.get(end + 1..)?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn lookup(name: &str) -> Option<String> {
        [("A", "1"), ("EMPTY", "")].iter().find(|set| set.0 == name).map(|set| set.1.into())
    }

    #[test]
    fn every_form_is_filled_as_in_compose() {
        let text = "$A ${A}x $$A 5$ ${B:-${A}} ${EMPTY:-d}|${EMPTY-d}|${A:+on}${EMPTY:+on} ${A:?say}";
        let expected = "1 1x $A 5$ 1 d||on 1";
        assert_eq!(fill(text, &lookup).unwrap(), expected);
        assert_eq!(fill_known(text, &lookup), expected);
        assert_eq!(fill("${B:+on}", &lookup).unwrap(), "");
    }

    #[test]
    fn the_caller_chooses_what_an_unset_variable_means() {
        assert_eq!(fill("$B", &lookup), Err(Error::Unset("B".into())));
        assert_eq!(fill_or_empty("a${B}$B", &lookup, &Cell::new(0)).unwrap(), "a");
        assert_eq!(fill_or_empty("${EMPTY:?}", &lookup, &Cell::new(0)), Err(Error::Required("EMPTY".into())));
        assert_eq!(fill_known("$B/${B:?x}/${B:+x}/${}/${A%x}/$A/${A", &lookup), "$B/${B:?x}/${B:+x}/${}/1/1/${A");
    }

    #[test]
    fn references_expand_up_to_the_limit_and_no_further() {
        let half = |_: &str| Some("x".repeat(MAX_SUBSTITUTED_BYTES / 2));
        assert_eq!(fill("$A${A}", &half).unwrap().len(), MAX_SUBSTITUTED_BYTES);
        for text in ["$A$A$A", "${A:+$A$A}", "${A:+}${A:+}${A:+}"] {
            assert_eq!(fill(text, &half), Err(Error::TooLarge), "{text}");
            assert_eq!(fill_known(text, &half), text);
        }
    }

    #[test]
    fn a_malformed_reference_is_quoted() {
        for text in ["${A", "${}", "${A!}", "${A:}"] {
            assert_eq!(fill(&format!("x{text}"), &lookup), Err(Error::Malformed(text.into())));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn nothing_panics_and_doubled_dollars_give_the_text_back(text in "[${}:?+Aé1-]{0,24}") {
            if let Ok(filled) = fill(&text, &lookup) && !text.contains('+') {
                prop_assert_eq!(fill_known(&text, &lookup), filled);
            }
            prop_assert_eq!(fill(&text.replace('$', "$$"), &lookup), Ok(text));
        }
    }
}
