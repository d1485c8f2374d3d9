//! Compose's `$VAR` and `${VAR:-default}`.

use programgen_docker::{Failure, Result};

const MAX_NESTING: usize = 16;

pub(crate) type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Where Compose would put an empty string for a variable that is not set, this fails: the task would not be the same.
pub(crate) fn interpolate(text: &str, lookup: Lookup) -> Result<String> {
    let unset = |name: &str| {
        let failure = Failure::missing_variables(&[name]);
        let message =
            format!("{failure}, or `--env {name}=` for the empty value that Harbor gives if its host has none");
        Err(Failure { message, ..failure })
    };
    expand(text, &Values { lookup, unset: &unset }, 0)
}

/// For `.env`, which often holds passwords with dollars and values that no service uses.
pub(super) fn interpolate_or_empty(text: &str, lookup: Lookup) -> Result<String> {
    expand(text, &Values { lookup, unset: &|_| Ok(String::new()) }, 0)
}

struct Values<'a> {
    lookup: Lookup<'a>,
    /// What stands for a variable that has neither a value nor a default.
    unset: &'a dyn Fn(&str) -> Result<String>,
}

fn expand(mut rest: &str, values: &Values, depth: usize) -> Result<String> {
    let mut done = String::new();
    while let Some((before, after)) = rest.split_once('$') {
        done.push_str(before);
        let (name, tail) = split_name(after);
        rest = if let Some(inside) = after.strip_prefix('{') {
            let malformed = || Failure::invalid(format!("`${after}` is not a valid variable reference"));
            let (reference, tail) = split_braces(inside).filter(|_| depth < MAX_NESTING).ok_or_else(malformed)?;
            done += &substitute(reference, values, depth)?.ok_or_else(malformed)?;
            tail
        } else if name.is_empty() {
            done.push('$');
            after.strip_prefix('$').unwrap_or(after)
        } else {
            done += &(values.lookup)(name).map_or_else(|| (values.unset)(name), Ok)?;
            tail
        };
    }
    Ok(done + rest)
}

/// `None` if the reference is malformed.
fn substitute(reference: &str, values: &Values, depth: usize) -> Result<Option<String>> {
    let Values { lookup, unset } = values;
    let (name, modifier) = split_name(reference);
    let (value, modifier) = match modifier.strip_prefix(':') {
        Some(modifier) => (lookup(name).filter(|value| !value.is_empty()), modifier),
        None => (lookup(name), modifier),
    };
    Ok(Some(match (value, modifier.split_at_checked(1)) {
        _ if name.is_empty() => return Ok(None),
        (None, Some(("-", other))) | (Some(_), Some(("+", other))) => expand(other, values, depth + 1)?,
        (None, Some(("+", _))) => String::new(),
        (value, Some(("-" | "?", _))) => value.ok_or_else(|| Failure::missing_variables(&[name]))?,
        (value, _) if reference == name => value.map_or_else(|| unset(name), Ok)?,
        _ => return Ok(None),
    }))
}

fn split_name(text: &str) -> (&str, &str) {
    let ends =
        |(index, c): &(usize, char)| !(c.is_ascii_alphabetic() || *c == '_' || (*index > 0 && c.is_ascii_digit()));
    text.split_at(text.char_indices().find(ends).map_or(text.len(), |(index, _)| index))
}

/// What lies before and after the brace that closes one already open.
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
    use programgen_trial::Cause;
    use proptest::prelude::*;

    use super::*;

    fn filled(text: &str) -> std::result::Result<String, Cause> {
        let lookup = |name: &str| [("A", "1"), ("EMPTY", "")].iter().find(|set| set.0 == name).map(|set| set.1.into());
        interpolate(text, &lookup).map_err(|failure| failure.cause)
    }

    #[test]
    fn every_form_expands_as_in_compose() {
        let text = "$A ${A}x $$A 5$ ${B:-${A}} ${EMPTY:-d}|${EMPTY-d}|${A:+on}${B:+on} ${A:?say}";
        assert_eq!(filled(text).unwrap(), "1 1x $A 5$ 1 d||on 1");
        assert_eq!([filled("$B"), filled("${EMPTY:?}")], [Err(Cause::MissingVariable), Err(Cause::MissingVariable)]);
        assert!(["${A", "${}", "${A!}", "${A:}"].into_iter().all(|text| filled(text) == Err(Cause::InvalidTask)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn nothing_panics_and_doubled_dollars_give_the_text_back(text in "[${}:?+Aé1-]{0,24}") {
            let _ = filled(&text);
            prop_assert_eq!(filled(&text.replace('$', "$$")), Ok(text));
        }
    }
}
