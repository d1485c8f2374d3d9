//! Code that a sound grader need not notice: diagnostics, tuning, tidying up and tests. A survivor there would only
//! waste the time of the task's author.

/// Longer texts are not searched, which keeps nested code linear.
const MAX_NAME: usize = 120;
const MAX_TEXT: usize = 2000;

/// Whether `word` is in a list that is separated by spaces.
pub fn listed(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|entry| entry == word.as_bytes())
}

fn bounded(text: &str, most: usize) -> &str {
    if text.len() <= most { text } else { "" }
}

/// The words of `max_retries`, `maxRetries` or `self.MAX_RETRIES`, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in bounded(name, MAX_NAME).chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// `a`, `b` and `c`, for `a.b(x).c` or `a::b->c`, in lower case.
fn segments(callee: &str) -> Vec<String> {
    let parts = bounded(callee, MAX_NAME).split(['.', ':', '>']);
    let names = parts.map(|part| part.split('(').next().unwrap_or(part).trim_matches(|c: char| !c.is_alphanumeric()));
    names.filter(|name| !name.is_empty()).map(str::to_ascii_lowercase).collect()
}

fn is_log_level(name: &str) -> bool {
    let levels = "debug info warn err fatal critical exception trace print message msg log set";
    levels.split(' ').any(|level| name.starts_with(level))
}

/// A variable, parameter or key whose value tunes or describes a program.
pub fn is_setting(name: &str) -> bool {
    const WORDS: &str = "timeout sleep delay wait poll backoff retry retries attempts tries buf buffer bufsize \
        buffering chunk chunksize blocksize maxsize workers threads backlog verbose verbosity debug logger logging \
        loglevel help usage epilog metavar description indent flush daemon dpi figsize fontsize";
    listed("exist_ok parents ensure_ascii __all__ __version__ __author__ __slots__", name)
        || words(name).iter().any(|word| listed(WORDS, word))
}

/// A function that only reports or tests.
pub fn is_function(name: &str) -> bool {
    match words(name).iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test" | "debug", ..] | [.., "logging" | "logger"] | ["print" | "show", "usage" | "help"] => true,
        ["log", level] => is_log_level(level),
        [only] => listed("log usage help warn eprint selftest repr", only),
        _ => false,
    }
}

/// A call in which nothing is worth changing.
pub fn is_call(callee: &str, arguments: &str) -> bool {
    const NAMES: &str = "sleep usleep nanosleep sleep_for perror eprint eprintln dbg debug warn warning usage \
        print_help print_usage printstacktrace getlogger errorf expect static_assert flush fflush close fclose free \
        malloc calloc realloc reserve with_capacity make lru_cache set_read_timeout";
    let segments = segments(callee);
    let Some((name, owners)) = segments.split_last() else { return false };
    let arguments = bounded(arguments, MAX_TEXT);
    let reports = |owner: &String| match owner.as_str() {
        "log" | "err" => is_log_level(name),
        "console" => name != "log",
        "parser" => name == "error",
        owner => owner.ends_with("logger") || listed("logging slog tracing warnings traceback stderr assert", owner),
    };
    let is_stderr = || ["stderr", "Stderr", "STDERR"].iter().any(|stream| arguments.contains(stream));
    listed(NAMES, name)
        || name.ends_with("_close")
        || name.ends_with("_free")
        || name.trim_start_matches("debug_").starts_with("assert")
        || owners.iter().any(reports)
        || (prints(callee) && (is_stderr() || is_progress(arguments)))
        || (name == "exit" && matches!(arguments.trim_matches(['(', ')']), "" | "0"))
}

/// The same for a call whose result is unused, which tells a `log` of events from a logarithm.
pub fn is_call_statement(callee: &str, arguments: &str) -> bool {
    let is_own = |name: &str| !name.contains('.') && (is_function(name) || listed("info trace describe it", name));
    is_call(callee, arguments) || is_own(callee.trim_start_matches("self.").trim_start_matches("this."))
}

/// Whether a call prints. What it prints may be the program's result, or only talk.
pub fn prints(callee: &str) -> bool {
    let is_printer = |name: &String| name.trim_start_matches('f').starts_with("print") || listed("puts fputs", name);
    matches!(callee, "console.log" | "echo") || segments(callee).last().is_some_and(is_printer)
}

/// Printed text that tells a person how the work is going.
pub fn is_progress(arguments: &str) -> bool {
    const OPENINGS: &str = "usage error warning debug info done finished saved wrote written created generated loaded \
        processed starting loading processing running saving writing creating reading building installing checking";
    let Some((_, text)) = bounded(arguments, MAX_TEXT).split_once(['"', '\'', '`']) else { return false };
    let text = text.to_ascii_lowercase().replace("\\n", " ");
    let opening = text.split(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty());
    opening.is_some_and(|word| listed(OPENINGS, word))
        || ["...", "===", "---", "successfully", "saved to", "written to"].iter().any(|mark| text.contains(mark))
}

/// A condition that asks how the file was started, or how much it should say.
pub fn is_condition(test: &str) -> bool {
    let test = bounded(test, MAX_NAME);
    ["__name__", "TYPE_CHECKING", "require.main", "import.meta", "BASH_SOURCE", "__FILE__"]
        .iter()
        .any(|mark| test.contains(mark))
        || words(test).iter().any(|word| listed("verbose verbosity debug", word))
}

/// Whether a branch is like `if x > best: best = x`, in which `>=` does the same.
pub fn keeps_extreme(test: &str, branch: &str) -> bool {
    let Some((left, right)) = bounded(test, MAX_NAME).split_once(['<', '>']) else { return false };
    let (left, right) = (left.trim(), right.trim_start_matches('=').trim());
    let branch = bounded(branch, MAX_TEXT);
    branch.contains(&format!("{left} = {right}")) || branch.contains(&format!("{right} = {left}"))
}

/// Whether changing `target` decides when a loop with this condition ends.
pub fn steers_loop(target: &str, test: &str) -> bool {
    let name = target.split(['[', '(']).next().unwrap_or(target);
    let mut names = bounded(test, MAX_NAME).split(|letter: char| !letter.is_alphanumeric() && !"_.$".contains(letter));
    names.any(|own| {
        !own.is_empty() && name.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })
}

/// A call whose numbers seldom matter to the last digit: an exit status, a precision, or the size of a read.
pub fn is_incidental(callee: &str) -> bool {
    segments(callee).last().is_some_and(|name| listed("exit round read recv seed listen settimeout setinterval", name))
}
