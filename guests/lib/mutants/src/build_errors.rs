//! Recognises the messages with which compilers and shells refuse a file.

use programgen_model::paths;

/// How far from a file's name the rest of a message is looked for.
const MAX_PATH: usize = 512;

/// Whether a grader's output shows that a compiler or a shell refused the file at this path.
pub fn shows_build_error(log: &str, path: &str) -> bool {
    let name = paths::file_name(path);
    // Test runners often quote a compiler's output as one string.
    let log = without_colours(log).replace("\\n", "\n");
    let mut in_rust_error = false;
    for line in log.lines().filter(|_| !name.is_empty()) {
        if line.contains("error[E") || line.contains("error: ") {
            in_rust_error = true;
        } else if ["warning: ", "note: ", "help: "].iter().any(|heading| line.contains(heading)) {
            in_rust_error = false;
        }
        for (at, _) in line.match_indices(name) {
            let (before, after) = (&line[..at], &line[at + name.len()..]);
            let is_path = |letter: &char| letter.is_alphanumeric() || "/._-+@~".contains(*letter);
            let folder: usize = before.chars().rev().take(MAX_PATH).take_while(is_path).map(char::len_utf8).sum();
            let before = &before[..at - folder];
            let is_refused = (in_rust_error && before.ends_with("--> ") && after.starts_with(':'))
                || is_refusal(before, after, name);
            if is_refused && is_same_file(&line[at - folder..at + name.len()], path) {
                return true;
            }
        }
    }
    false
}

fn is_refusal(before: &str, after: &str, name: &str) -> bool {
    let place = after.strip_prefix(": line").unwrap_or(after);
    let message = place.trim_start_matches(|letter: char| letter.is_ascii_digit() || ":,()[] -".contains(letter));
    let place = &place[..place.len() - message.len()];
    let numbers = place.split(|letter: char| !letter.is_ascii_digit()).filter(|number| !number.is_empty()).count();
    // Bash also says "syntax error" of bad arithmetic, but at run time and after the expression.
    let openings = [
        "error:",
        "fatal error:",
        "error TS",
        "error CS",
        "syntax error near",
        "syntax error: unexpected",
        "syntax error in conditional",
        "unexpected EOF while",
        "Syntax error:",
    ];
    let is_compiler = numbers > 0 && openings.iter().any(|opening| message.starts_with(opening));
    // Go's logs and panics give a line but no column.
    let is_go = name.ends_with(".go") && numbers == 2 && place.ends_with(": ");
    let is_maven = before.ends_with("[ERROR] ") && place.starts_with(":[");
    (is_compiler && !name.ends_with(".go") && !name.ends_with(".py")) || is_go || is_maven
}

/// Tools name a file from wherever they were started.
fn is_same_file(named: &str, path: &str) -> bool {
    let is_name = |part: &&str| !matches!(*part, "" | "." | "..");
    named.rsplit('/').filter(is_name).zip(path.rsplit('/').filter(is_name)).all(|(one, other)| one == other)
}

fn without_colours(log: &str) -> String {
    let mut pieces = log.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.split_once(|letter: char| letter.is_ascii_alphabetic()).unwrap_or_default().1);
    std::iter::once(first).chain(rest).collect()
}
