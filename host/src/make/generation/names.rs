//! Names that `import` writes into a task.

use anyhow::{Result, ensure};

/// Refuses an invalid image name. It goes into a Dockerfile, where other characters could start another instruction.
pub fn require_image_name(image: &str) -> Result<()> {
    let is_reference = |letter: char| letter.is_ascii_alphanumeric() || "._-/:@".contains(letter);
    ensure!(!image.is_empty() && image.chars().all(is_reference), "--base-image `{image}` is not an image's name");
    Ok(())
}

/// Refuses a `--commit` that is no hash. A branch or a tag can move.
pub fn require_commit(commit: Option<&str>) -> Result<()> {
    let is_hash = |hash: &str| hash.len() >= 7 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    ensure!(commit.is_none_or(is_hash), "--commit takes a hash of at least 7 hex digits");
    Ok(())
}

/// A name as Harbor accepts it after the slash in `[task] name`.
pub fn task_name(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Some(words.collect::<Vec<_>>().join("-")).filter(|name| !name.is_empty()).unwrap_or("task".into())
}
