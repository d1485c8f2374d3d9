//! Orders mutants so that the first few are spread over lines, functions and faults.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use crate::sites::{Change, Priority, Sites};
use crate::{Fault, Mutant};

const MAX_MUTANTS: usize = 300;
/// The lines among which the next mutant is chosen.
const MAX_LINES: usize = 1000;

/// The changes of one line, or all the stubs, in the order in which they are taken.
struct Queue<'a> {
    changes: VecDeque<&'a Change>,
    taken: usize,
}

/// How often each function and fault has been chosen.
#[derive(Default)]
struct Tally {
    functions: BTreeMap<Option<usize>, usize>,
    faults: BTreeMap<Fault, usize>,
    both: BTreeMap<(Option<usize>, Fault), usize>,
}

impl Tally {
    fn add(&mut self, change: &Change) {
        *self.functions.entry(change.function).or_default() += 1;
        *self.faults.entry(change.mutant.fault).or_default() += 1;
        *self.both.entry((change.function, change.mutant.fault)).or_default() += 1;
    }

    /// How much a change would repeat those that were chosen.
    fn cost(&self, change: &Change, same_line: usize) -> usize {
        let fault = change.mutant.fault;
        let same_function = self.functions.get(&change.function).copied().unwrap_or(0);
        let same_fault = self.faults.get(&fault).copied().unwrap_or(0);
        let same_both = self.both.get(&(change.function, fault)).copied().unwrap_or(0);
        let own = match change.priority {
            _ if fault == Fault::BodyStubbed => 4 * same_fault,
            // The branches of one function don't stand in each other's way.
            Priority::Branch => 4 * same_line + 3 * (same_fault - same_both),
            Priority::Ordinary => 5 + 10 * same_line + 3 * same_fault,
            Priority::Late => 40 + 10 * same_line + 3 * same_fault,
        };
        own + 2 * same_function
    }
}

pub fn interleave(sites: &Sites, seed: u64) -> Vec<Mutant> {
    let stubs = stubs(sites);
    let mut queues = vec![Queue { changes: stubs.iter().collect(), taken: 0 }];
    queues.extend(by_line(&sites.changes, seed));
    let mut tally = Tally::default();
    let next = || {
        let costed = queues.iter_mut().filter_map(|queue| {
            let change = *queue.changes.front()?;
            Some(((tally.cost(change, queue.taken), change.mutant.fault), queue))
        });
        let (_, queue) = costed.min_by_key(|(cost, _)| *cost)?;
        let change = queue.changes.pop_front()?;
        queue.taken += 1;
        tally.add(change);
        Some(change.mutant.clone())
    };
    std::iter::from_fn(next).take(MAX_MUTANTS).collect()
}

/// The larger functions first. A file's only function is stubbed by `NoBehaviour`.
fn stubs(sites: &Sites) -> Vec<Change> {
    let mut functions: Vec<_> = sites.functions.iter().enumerate().filter(|(_, own)| own.stub.is_some()).collect();
    if functions.len() == 1 {
        return Vec::new();
    }
    functions.retain(|(_, function)| !function.is_harmless);
    functions.sort_by_key(|(_, function)| Reverse(function.span.len()));
    let changes = functions.into_iter().take(MAX_MUTANTS).map(|(index, function)| Change {
        mutant: Mutant {
            fault: Fault::BodyStubbed,
            span: function.span.clone(),
            edits: function.stub.iter().cloned().collect(),
        },
        priority: Priority::Ordinary,
        line: sites.lines.number(function.span.start),
        function: Some(index),
    });
    changes.collect()
}

fn by_line(changes: &[Change], seed: u64) -> Vec<Queue<'_>> {
    // A line gives one change of each fault, the harshest first, before it gives a second of any.
    let mut seen = BTreeMap::<_, usize>::new();
    let mut sorted: Vec<_> = changes.iter().collect();
    sorted.sort_by_key(|change| change.priority);
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for change in sorted {
        let round = seen.entry((change.line, change.mutant.fault)).or_default();
        lines.entry(change.line).or_default().push(((change.priority, *round, change.mutant.fault), change));
        *round += 1;
    }
    // Drawing `u64`s gives the same order whatever the size of a pointer.
    let mut random = fastrand::Rng::with_seed(seed);
    let mut lines: Vec<_> = lines.into_values().map(|line| (random.u64(..), line)).collect();
    lines.sort_by_key(|(lot, _)| *lot);
    let queues = lines.into_iter().take(MAX_LINES).map(|(_, mut line)| {
        line.sort_by_key(|(rank, _)| *rank);
        Queue { changes: line.into_iter().map(|(_, change)| change).collect(), taken: 0 }
    });
    queues.collect()
}
