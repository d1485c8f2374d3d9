//! Groups a dataset's duplicates in three rounds, from the closest to the loosest. In each round, a task is compared with
//! a bounded number of others.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::fingerprint::{Fingerprint, INSTRUCTION, PARTS};
use crate::sets::Sets;
use crate::template::{self, Counted};
use crate::{likeness, words};

/// A slight edit most likely keeps one of this many of the instruction's smallest hashes.
const KEYS_FOR_EDITS: usize = 3;
/// A bucket may have the whole dataset, so a task meets only the bucket's first and this many before itself.
const NEIGHBOURS: usize = 3;

/// How many of its own phrases a task is looked up by, in each part.
const KEYS_FOR_SIMILAR: usize = 16;
const MIN_SHARED_KEYS: usize = 2;

#[derive(Debug, Serialize)]
pub struct Group {
    pub tasks: Vec<usize>,
    pub identical: bool,
    pub reason: String,
}

pub fn find(fingerprints: &[Fingerprint]) -> Vec<Group> {
    // Sorting puts like tasks side by side, and makes the groups independent of the tasks' names and order.
    let mut order: Vec<usize> = (0..fingerprints.len()).collect();
    order.sort_by_key(|line| &fingerprints[*line]);
    let tasks: Vec<&Fingerprint> = order.iter().map(|line| &fingerprints[*line]).collect();

    let mut sets = Sets::new(tasks.len());
    for task in 1..tasks.len() {
        sets.join_if(task - 1, task, || likeness::identical(tasks[task - 1], tasks[task]));
    }
    join_slightly_edited(&tasks, &mut sets);
    join_similar(&tasks, &mut sets);

    let mut members = BTreeMap::<usize, Vec<usize>>::new();
    for (task, line) in order.into_iter().enumerate() {
        members.entry(sets.root(task)).or_default().push(line);
    }
    let group = |(root, tasks)| {
        let likeness = sets.weakest(root)?;
        Some(Group { tasks, identical: likeness.is_identical(), reason: likeness.describe() })
    };
    members.into_iter().filter_map(group).collect()
}

fn join_slightly_edited(tasks: &[&Fingerprint], sets: &mut Sets) {
    let mut postings = Vec::new();
    for task in sets.roots() {
        let parts = &tasks[task].parts;
        for anchor in likeness::anchors(tasks[task]) {
            for place in 0..parts[INSTRUCTION].hashes.len().clamp(1, KEYS_FOR_EDITS) {
                let hash = parts[INSTRUCTION].hashes.get(place).copied().unwrap_or_default();
                postings.push(posting(words::mix(parts[anchor].digest ^ u64::from(hash)) as u32, task));
            }
        }
    }
    postings.sort_unstable();
    for bucket in postings.chunk_by(|a, b| key_of(*a) == key_of(*b)) {
        for place in 1..bucket.len() {
            let task = task_of(bucket[place]);
            for other in bucket[place.saturating_sub(NEIGHBOURS)..place].iter().rev().chain(&bucket[..1]) {
                let other = task_of(*other);
                sets.join_if(other, task, || likeness::slightly_edited(tasks[other], tasks[task]));
            }
        }
    }
}

/// A key is no template, so it has few holders.
fn join_similar(tasks: &[&Fingerprint], sets: &mut Sets) {
    let roots = sets.roots();
    let counted = template::count(roots.iter().map(|root| tasks[*root]));
    let template_is_known = template::is_known(counted.len());
    let postings = PARTS.map(|part| {
        let mut postings = Vec::new();
        for (number, task) in counted.iter().enumerate() {
            postings.extend(keys(task, part).map(|key| posting(key, number)));
        }
        postings.sort_unstable();
        postings
    });
    let mut met = Vec::new();
    for (number, task) in counted.iter().enumerate() {
        met.clear();
        for (part, postings) in postings.iter().enumerate() {
            for key in keys(task, part) {
                let start = postings.partition_point(|other| *other < posting(key, 0));
                let earlier = postings[start..].iter().take_while(|other| **other < posting(key, number));
                met.extend(earlier.map(|other| task_of(*other)));
            }
        }
        met.sort_unstable();
        for meetings in met.chunk_by(|a, b| a == b).filter(|meetings| meetings.len() >= MIN_SHARED_KEYS) {
            let other = meetings[0];
            sets.join_if(roots[other], roots[number], || likeness::similar(&counted[other], task, template_is_known));
        }
    }
}

/// The smallest hashes that the task shares with a few others.
fn keys(task: &Counted, part: usize) -> impl Iterator<Item = u32> {
    let held = task.fingerprint.parts[part].hashes.iter().zip(&task.holders[part]);
    held.filter(|(_, holders)| **holders > 1).map(|(hash, _)| *hash).take(KEYS_FOR_SIMILAR)
}

/// Postings sort by key, and then by task.
fn posting(key: u32, task: usize) -> u64 {
    u64::from(key) << 32 | task as u64
}

fn key_of(posting: u64) -> u32 {
    (posting >> 32) as u32
}

fn task_of(posting: u64) -> usize {
    posting as u32 as usize
}
