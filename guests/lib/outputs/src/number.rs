//! Numbers as they are written.

use fastrand::Rng;

use crate::document::Kind;

/// A float with this many significant digits was printed in full, not rounded on purpose.
const FULL_PRECISION: usize = 12;
/// Junk is shorter than a number with more digits than this, so that it still fits 64 bits.
const LONG: usize = 15;

struct Parts<'a> {
    sign: &'a str,
    whole: &'a str,
    fraction: Option<&'a str>,
    has_exponent: bool,
}

fn parts(text: &str) -> Parts<'_> {
    let (sign, rest) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let mantissa = rest.split(['e', 'E']).next().unwrap_or(rest);
    let (whole, fraction) = mantissa.split_once('.').map_or((mantissa, None), |(whole, rest)| (whole, Some(rest)));
    Parts { sign, whole, fraction, has_exponent: mantissa.len() < rest.len() }
}

fn value(text: &str) -> f64 {
    text.parse().unwrap_or(f64::NAN)
}

/// `None` if it is no finite number. Digits with a leading zero are a code, not a number.
pub fn kind(text: &str) -> Option<Kind> {
    let Parts { whole, fraction, has_exponent, .. } = parts(text);
    if !whole.bytes().all(|byte| byte.is_ascii_digit()) || (whole.len() > 1 && whole.starts_with('0')) {
        return None;
    }
    if fraction.is_none() && !has_exponent {
        return (!whole.is_empty()).then_some(Kind::Integer);
    }
    value(text).is_finite().then_some(Kind::Float)
}

pub fn is_zero(text: &str) -> bool {
    value(text) == 0.0
}

pub fn canonical(kind: Kind, text: &str) -> String {
    match value(text) {
        0.0 => "0".into(),
        _ if kind == Kind::Integer => text.trim_start_matches('+').into(),
        value if (1e-7..1e21).contains(&value.abs()) => value.to_string(),
        value => format!("{value:e}"),
    }
}

/// A number of the same kind and sign that is at least ten times as large or as small.
pub fn junk(text: &str, random: &mut Rng) -> String {
    let Parts { sign, whole, fraction, has_exponent } = parts(text);
    let length = match whole.len() {
        _ if has_exponent => 1,
        length if length > LONG => length - 3,
        length => length.max(1) + 2,
    };
    let mut junk = format!("{sign}{}", random.char('3'..='9'));
    junk.extend((1..length).map(|_| random.digit(10)));
    if let Some(fraction) = fraction {
        junk.push('.');
        junk.extend(fraction.bytes().map(|_| random.digit(10)));
    }
    if has_exponent {
        junk += if value(text).abs() < 1e6 { "e+09" } else { "e+02" };
    }
    junk
}

/// An integer moved by `steps`. Each step moves a float by half of its size, and by at least a half.
pub fn moved(kind: Kind, text: &str, steps: i8) -> Option<String> {
    if kind == Kind::Integer {
        return Some(text.parse::<i128>().ok()?.checked_add(steps.into())?.to_string());
    }
    let value = value(text);
    written_like(text, value + f64::from(steps) * value.abs().max(1.0) / 2.0, 0)
}

/// The float with another rounding error, if it is printed in full.
pub fn nudged(text: &str) -> Option<String> {
    let Parts { whole, fraction, .. } = parts(text);
    let digits = [whole, fraction.unwrap_or_default()].concat();
    if digits.trim_matches('0').len() < FULL_PRECISION {
        return None;
    }
    let old = value(text);
    (0..3).filter_map(|extra| written_like(text, old * (1.0 + 1e-12), extra)).find(|new| value(new) != old)
}

fn written_like(model: &str, value: f64, extra_decimals: usize) -> Option<String> {
    let Parts { fraction, has_exponent, .. } = parts(model);
    let decimals = fraction.map_or(0, str::len).clamp(1, 400) + extra_decimals;
    if !value.is_finite() {
        return None;
    }
    if !has_exponent {
        return Some(format!("{value:.decimals$}"));
    }
    // YAML 1.1 takes an exponent without a sign for a string.
    let written = format!("{value:.decimals$e}");
    let (mantissa, exponent) = written.split_once('e')?;
    Some(format!("{mantissa}e{:+03}", exponent.parse::<i32>().ok()?))
}
