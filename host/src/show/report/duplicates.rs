//! The groups of tasks that are the same or nearly so.

use std::collections::BTreeMap;

use programgen_evidence::result::TaskResult;
use serde::Serialize;

use crate::pipeline::duplicates::{Fingerprints, Group};
use crate::pipeline::host::Host;

/// The check and the metric that carry a fingerprint.
const FINGERPRINT: &str = "fingerprint";

#[derive(Default, Serialize)]
pub struct Duplicates {
    /// How many tasks have a fingerprint.
    compared: usize,
    /// A task is given as the position of its row.
    groups: Vec<Group<usize>>,
    /// Why the tasks could not be compared.
    problem: Option<String>,
}

impl Duplicates {
    pub fn among<'a>(host: &Host, prints: &Fingerprints, names: impl Iterator<Item = &'a str>) -> Self {
        let mut rows = BTreeMap::<&str, Vec<usize>>::new();
        names.enumerate().for_each(|(row, name)| rows.entry(name).or_default().push(row));
        let mut with_rows = |Group { tasks, identical, reason }: Group| {
            let tasks = tasks.iter().filter_map(|name| rows.remove(name.as_str())).flatten().collect();
            Group { tasks, identical, reason }
        };
        let (groups, problem) = match prints.groups(host) {
            Ok(groups) => {
                (groups.into_iter().map(&mut with_rows).filter(|group| group.tasks.len() > 1).collect(), None)
            }
            Err(error) => (Vec::new(), Some(format!("{error:#}"))),
        };
        Self { compared: prints.len(), groups, problem }
    }
}

/// Moves a result's fingerprint to the others. It is long, and tells a reader nothing.
pub fn take_fingerprint(result: &mut TaskResult, prints: &mut Fingerprints) {
    prints.add(result);
    for check in result.checks.iter_mut().filter(|check| check.id == FINGERPRINT && !check.third_party) {
        check.metrics.remove(FINGERPRINT);
    }
}
