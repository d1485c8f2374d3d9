//! Tells a dataset's template from what is a task's own, by how many tasks hold each phrase.

use crate::fingerprint::{Fingerprint, PARTS};

/// However large the dataset, a phrase with more holders than this is template.
const MAX_HOLDERS: usize = 32;

/// With fewer tasks, two of them may be the only users of a template.
const TASKS_THAT_SHOW_A_TEMPLATE: usize = 10;

/// Phrases are counted in this many passes, so that the count needs little memory.
const PASSES: u32 = 16;

/// A task among the others of its dataset.
pub struct Counted<'a> {
    pub fingerprint: &'a Fingerprint,
    /// For each hash of each part: how many tasks hold it, or 0 if it is template.
    pub holders: [Vec<u8>; 3],
}

pub fn is_known(tasks: usize) -> bool {
    tasks >= TASKS_THAT_SHOW_A_TEMPLATE
}

/// Pass one task of each set of copies, or a task that was copied often would look like a template.
pub fn count<'a>(fingerprints: impl Iterator<Item = &'a Fingerprint>) -> Vec<Counted<'a>> {
    let uncounted = |fingerprint: &'a Fingerprint| Counted {
        fingerprint,
        holders: PARTS.map(|part| vec![0; fingerprint.parts[part].hashes.len()]),
    };
    let mut tasks: Vec<Counted> = fingerprints.map(uncounted).collect();
    let most = most_holders(tasks.len());
    // A hash, its task and its place in the sketch, packed so that they sort quickly.
    let mut held: Vec<u64> = Vec::new();
    for (part, pass) in PARTS.into_iter().flat_map(|part| (0..PASSES).map(move |pass| (part, pass))) {
        held.clear();
        for (number, task) in (0u64..).zip(&tasks) {
            for (place, hash) in (0u64..).zip(&task.fingerprint.parts[part].hashes) {
                if hash % PASSES == pass {
                    held.push(u64::from(*hash) << 32 | number << 8 | place);
                }
            }
        }
        held.sort_unstable();
        for same in held.chunk_by(|a, b| a >> 32 == b >> 32).filter(|same| same.len() <= most) {
            for packed in same {
                tasks[(*packed as u32 >> 8) as usize].holders[part][usize::from(*packed as u8)] = same.len() as u8;
            }
        }
    }
    tasks
}

/// The most tasks that may hold a phrase which is no template. What all of three or more tasks hold is always template.
fn most_holders(tasks: usize) -> usize {
    if tasks <= 3 { 2 } else { ((tasks - 1).isqrt() + 1).clamp(3, MAX_HOLDERS) }
}
