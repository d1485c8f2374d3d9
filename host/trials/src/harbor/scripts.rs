//! Searches a task's scripts for signs of what they do.

use programgen_tree::{Tree, paths};

const FOLDERS: [&str; 4] = ["solution", "tests", "steps", "environment"];
/// Larger files are taken to be data, not scripts.
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_TOTAL_BYTES: u64 = 4 << 20;

/// Searches the task's files for [`lower_case_signs`]. Shallow files come first, since a task's own scripts are near the top.
pub(super) fn mention_any(task: &Tree, lower_case_signs: &[&str]) -> bool {
    let is_script = |path: &str| FOLDERS.iter().any(|folder| paths::below(folder, path).is_some());
    let mut files: Vec<_> =
        task.entries().filter(|file| file.is_file() && file.size <= MAX_FILE_BYTES && is_script(&file.path)).collect();
    files.sort_by_key(|file| (file.path.matches('/').count(), file.size));
    let mut bytes = 0;
    let within_limit = files.into_iter().take_while(|file| {
        // Opening a file costs about as much as reading a page of it.
        bytes += file.size.max(4096);
        bytes <= MAX_TOTAL_BYTES
    });
    within_limit.filter_map(|file| task.read(&file.path).ok()).any(|bytes| {
        let text = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        lower_case_signs.iter().any(|sign| text.contains(sign))
    })
}
