//! Removes the auditor's local folders and logins from settings before they are recorded. No verdict depends on them.

use std::path::Path;

use programgen_model::Policy;
use programgen_tree::{without_local_folder, without_local_paths, without_login};

/// The returned policy still names its reviewer and its checks, but their paths no longer lead anywhere.
pub fn policy(policy: &Policy) -> Policy {
    let mut policy = policy.clone();
    policy.review.command = command(&policy.review.command);
    policy.check.iter_mut().for_each(|check| check.path = without_local_folder(&check.path));
    policy.downloads.mirror =
        policy.downloads.mirror.iter().map(|(from, to)| (without_login(from), without_login(to))).collect();
    policy
}

pub fn command(words: &[String]) -> Vec<String> {
    words.iter().map(|text| word(text)).collect()
}

/// Removes local folders from one word of a command. The word counts as one path if that path exists.
pub fn word(text: &str) -> String {
    let (flag, value) = text.split_at(text.find('=').filter(|_| text.starts_with('-')).map_or(0, |at| at + 1));
    if Path::new(value).exists() { format!("{flag}{}", without_local_folder(value)) } else { without_local_paths(text) }
}
