//! Small datasets whose tasks are sound, and differ from each other.

use crate::{Folder, sound_task};

/// Made-up words, which differ for each seed.
pub fn prose(seed: &str, words: u64) -> String {
    let start = seed.bytes().fold(7u64, |hash, byte| hash.wrapping_mul(1_000_003) ^ u64::from(byte));
    (1..=words).map(|place| format!("w{} ", start.wrapping_mul(place * place + 1) % 99_991)).collect()
}

/// The sound task as a template, with a text of its own in its instruction, tests and solution.
pub fn task_about(folder: &Folder, path: &str, topic: &str) -> Folder {
    let task = sound_task(folder, path);
    for file in ["instruction.md", "tests/test_slug.py", "solution/solve.sh"] {
        task.append(file, &format!("\n# {}\n", prose(&format!("{topic} {file}"), 150)));
    }
    task
}
