//! Versions with one wrong value each.

use fastrand::Rng;

use crate::document::{Document, Kind, Node};
use crate::{Format, wrong};

const MAX_CHANGES: usize = 5;

pub fn one_value_changed(document: &Document, random: &mut Rng) -> Vec<String> {
    let mut values = document.root.values();
    values.retain(|value| !matches!(value.kind, Kind::Null | Kind::Unbounded) && !value.text.trim().is_empty());
    if !values.iter().all(|value| is_timestamp(value)) {
        values.retain(|value| !is_timestamp(value));
    }
    let (numbers, mut words): (Vec<_>, Vec<_>) = values.into_iter().partition(|value| value.is_number());
    // Beside numbers, the words of a text are only labels.
    if document.format == Format::Text && !numbers.is_empty() {
        words.clear();
    }
    let mut numbers = spread(numbers, MAX_CHANGES, random);
    let lowered = match numbers.len() {
        0 => None,
        MAX_CHANGES => numbers.pop(),
        count => numbers.get(below(count, random)).copied(),
    };
    let words = spread(words, MAX_CHANGES - numbers.len() - usize::from(lowered.is_some()), random);
    let changes = numbers.into_iter().chain(words).map(|value| (value, 1)).chain(lowered.map(|value| (value, -1)));
    changes.filter_map(|(value, steps)| document.edited(wrong::near(document, value, steps, random))).collect()
}

/// Whether it may record when the solution ran, which a sound grader ignores.
pub fn is_timestamp(value: &Node) -> bool {
    let key = value.key.as_deref().unwrap_or_default();
    let is_epoch = value.is_number()
        && value
            .text
            .parse::<f64>()
            .is_ok_and(|number| [1.0, 1e3].iter().any(|unit| (1.5e9..2.2e9).contains(&(number / unit))));
    is_epoch || wrong::is_moment(&value.text) || key.ends_with("_at") || key.ends_with("imestamp")
}

/// A seeded index. It is drawn as 32 bits so that it is the same natively and in the sandbox.
pub fn below(count: usize, random: &mut Rng) -> usize {
    random.u32(..u32::try_from(count).unwrap_or(u32::MAX).max(1)) as usize
}

/// The first, the last and seeded others, with keys that have had no turn before those that have.
fn spread<'n, 'a>(mut values: Vec<&'n Node<'a>>, count: usize, random: &mut Rng) -> Vec<&'n Node<'a>> {
    let mut picked = Vec::<&Node>::new();
    while picked.len() < count && !values.is_empty() {
        let index = match picked.len() {
            0 => 0,
            1 => values.len() - 1,
            _ => {
                let from = below(values.len(), random);
                let is_new = |index: &usize| picked.iter().all(|done| done.key != values[*index].key);
                (from..values.len()).chain(0..from).find(is_new).unwrap_or(from)
            }
        };
        picked.push(values.remove(index));
    }
    picked
}
