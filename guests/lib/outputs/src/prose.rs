//! Telling free text from an answer.

use crate::wrong::is_moment;

const LEVELS: [&str; 8] = ["TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "CRITICAL", "FATAL"];

/// Whether most of its words are in sentences or log lines.
pub fn is_prose(text: &str) -> bool {
    let mut all = 0;
    let mut free = 0;
    for line in text.lines() {
        let words: Vec<_> =
            line.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).collect();
        all += words.len();
        if is_sentence(line, &words) || is_log_line(&words) {
            free += words.len();
        }
    }
    2 * free > all
}

fn count_plain(words: &[&str]) -> usize {
    words.iter().filter(|word| !word.is_empty() && word.chars().all(|c| c.is_alphabetic() || "'-".contains(c))).count()
}

fn is_sentence(line: &str, words: &[&str]) -> bool {
    let least = if line.trim_end().ends_with(['.', '!', '?']) { 5 } else { 10 };
    // A row of single letters is a grid.
    let long = words.iter().filter(|word| word.len() > 1).count();
    words.len() >= least && 3 * count_plain(words) >= 2 * words.len() && 2 * long > words.len()
}

fn is_log_line(words: &[&str]) -> bool {
    let is_stamp = |word: &&str| {
        (is_moment(word) && word.contains(':')) || word.split(':').next().is_some_and(|start| LEVELS.contains(&start))
    };
    words.len() >= 3 && count_plain(words) >= 2 && words.iter().take(3).any(is_stamp)
}
