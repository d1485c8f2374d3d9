//! Settings as they are recorded: without the folders of the auditor's machine, on which no verdict depends.

use std::path::Path;

use programgen_model::Policy;
use programgen_tree::{without_local_folder, without_local_paths};

/// Such a policy names its reviewer and its checks, and can't be used to find them.
pub fn policy(policy: &Policy) -> Policy {
    let mut policy = policy.clone();
    policy.review.command = command(&policy.review.command);
    policy.check.iter_mut().for_each(|check| check.path = without_local_folder(&check.path));
    policy
}

pub fn command(words: &[String]) -> Vec<String> {
    words.iter().map(|text| word(text)).collect()
}

/// A word of a command is one path if that exists, and otherwise a text that may hold some.
pub fn word(text: &str) -> String {
    let (flag, value) = text.split_at(text.find('=').filter(|_| text.starts_with('-')).map_or(0, |at| at + 1));
    if Path::new(value).exists() { format!("{flag}{}", without_local_folder(value)) } else { without_local_paths(text) }
}
