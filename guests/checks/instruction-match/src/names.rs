//! Keys, names and exact strings that the grader demands, and that the agent is told nowhere.
//!
//! A demand counts only if the solution meets it with a key, a definition or a literal of its own. So a computed answer,
//! which is meant to be unstated, never does.

use std::collections::{BTreeMap, BTreeSet};

use programgen_inquiry::{Survey, Written};
use programgen_model::language::Language;
use programgen_outputs::{Format, Output};
use programgen_sdk::{Outcome, Report, Severity, paths, text};

use crate::Case;
use crate::demands::{Place, Sort};
use crate::given_files::{extension, is_opaque};
use crate::places::{FINDING_WORDS, is_conventional, stem};
use crate::words::{self, has_word};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_CANDIDATES: usize = 200;
/// A shorter string may be in both the grader and the solution by chance.
const MIN_STRING_BYTES: usize = 5;
const NAMED_IN_FINDING: usize = 8;
/// A grader calls these on its own strings, lists, files and processes.
const COMMON_ATTRIBUTES: &[&str] = &[
    "add", "append", "args", "backward", "clear", "close", "copy", "count", "dump", "dumps", "exists", "extend",
    "find", "fit", "format", "forward", "get", "group", "index", "insert", "items", "join", "keys", "load", "loader",
    "loads", "main", "match", "name", "open", "parent", "path", "pop", "predict", "random", "read", "remove",
    "replace", "run", "search", "seed", "shape", "size", "sort", "split", "start", "stop", "text", "time", "update",
    "value", "values", "wait", "write",
];

/// Each demanded word, with what it is and where it is demanded.
type Found = BTreeMap<String, (&'static str, Place)>;

pub fn judge(case: &Case, survey: Option<&Survey>, report: &mut Report) -> Outcome<()> {
    let Some(survey) = survey else {
        report_untold(case, "", without_solution(case), report);
        return Ok(());
    };
    for file in survey.graded().filter(|file| file.size <= MAX_FILE_BYTES && !is_conventional(&file.path)) {
        let bytes = survey.read(file)?;
        let content = text::decode(&bytes);
        let mut found = if is_code(file, &bytes) { in_code(case, file, &content) } else { in_data(case, file, &bytes) };
        if !found.is_empty() {
            let before = survey.read_before(file)?.unwrap_or_default();
            let before = text::decode(&before);
            found.retain(|word, _| !has_word(&before, word));
            report_untold(case, &format!(" of /{}", file.path), found, report);
        }
    }
    Ok(())
}

pub fn is_code(file: &Written, bytes: &[u8]) -> bool {
    Language::of(&file.path).is_some() || extension(&file.path) == "sh" || bytes.starts_with(b"#!")
}

fn in_data(case: &Case, file: &Written, bytes: &[u8]) -> Found {
    if extension(&file.path) == "ipynb" {
        return Found::new();
    }
    let output = Output::read(&file.path, bytes);
    // A key that the solution doesn't spell out comes from the input or from a library.
    let is_chosen = |key: &String| case.solution.is_empty() || has_word(&case.solution, key);
    let keys: BTreeSet<String> = output.keys().into_iter().take(MAX_CANDIDATES).filter(is_chosen).collect();
    let content = text::decode(bytes);
    let mut found = Found::new();
    for ((sort, demand), place) in &case.grader.demands.all {
        let is_label = output.format() == Format::Text && demand.trim_end().ends_with([':', '=']);
        match sort {
            Sort::Text if is_label && content.contains(demand) => drop(found.insert(demand.clone(), ("label", *place))),
            Sort::Key if case.grader.demands.optional_keys.contains(demand) => {}
            // One string may be a whole header.
            Sort::Key | Sort::Text if demand.split(',').all(|key| keys.contains(key.trim())) => {
                found.extend(demand.split(',').map(|key| (key.trim().to_owned(), ("key", *place))));
            }
            _ => {}
        }
    }
    // The grader may compare the whole output with a file of its own.
    let is_like = |path: &str| output.format() != Format::Text && extension(path) == extension(&file.path);
    for (index, (path, expected)) in case.grader.files.iter().enumerate().filter(|(_, (path, _))| is_like(path)) {
        let expected_keys: BTreeSet<_> = Output::read(path, expected.as_bytes()).keys().into_iter().collect();
        for key in keys.intersection(&expected_keys).filter(|key| !key.contains(|it: char| it.is_ascii_digit())) {
            let offset = words::offsets(expected, key).next().unwrap_or_default();
            found.entry(key.clone()).or_insert(("key", Place { file: index, offset }));
        }
    }
    found
}

fn in_code(case: &Case, file: &Written, source: &str) -> Found {
    let demands = &case.grader.demands;
    let module = if stem(&file.path) == "__init__" { stem(paths::parent(&file.path)) } else { stem(&file.path) };
    let is_loaded = demands.modules.contains_key(module)
        || (demands.modules.contains_key("importlib") && case.grader.find(paths::file_name(&file.path)).is_some());
    let defined = definitions(source);
    let is_literal = |text: &str| ['"', '\''].iter().any(|quote| source.contains(&format!("{quote}{text}{quote}")));
    let met = demands.all.iter().filter_map(|((sort, demand), place)| {
        let is_own_key = demands.own_keys.contains(demand) || demands.optional_keys.contains(demand);
        let is_defined = is_loaded && defined.contains(demand.as_str());
        let noun = match sort {
            Sort::Import(from) if from == module && is_defined => "name",
            Sort::Attribute if is_defined && !COMMON_ATTRIBUTES.contains(&demand.as_str()) => "name",
            Sort::Flag if is_literal(demand) || source.contains(&format!("{demand})")) => "flag",
            Sort::Key if !is_own_key && !demand.contains('/') && is_literal(demand) => "key",
            Sort::Text
                if demand.len() >= MIN_STRING_BYTES && !demand.starts_with('/') && is_in_literal(source, demand) =>
            {
                "string"
            }
            _ => return None,
        };
        Some((demand.clone(), (noun, *place)))
    });
    met.collect()
}

/// The functions, classes, methods and global variables of a Python file.
fn definitions(source: &str) -> BTreeSet<&str> {
    let defined = source.lines().filter_map(|line| {
        let after_keyword = ["def ", "async def ", "class "].iter().find_map(|it| line.trim_start().strip_prefix(it));
        let global = || line.split_once(" = ").map(|(name, _)| name).filter(|name| !name.starts_with([' ', '\t']));
        words::split(after_keyword.or_else(global)?).next()
    });
    defined.filter(|name| !name.starts_with("__")).collect()
}

/// Whether the text stands between quotes on a line that is no comment or docstring.
fn is_in_literal(source: &str, text: &str) -> bool {
    words::offsets(source, text).take(MAX_CANDIDATES).any(|at| {
        let before = source[..at].rsplit('\n').next().unwrap_or_default().trim_start();
        let is_remark = ["#", "//", "\"\"\""].iter().any(|mark| before.starts_with(mark));
        !is_remark && ['"', '\''].iter().any(|quote| before.matches(*quote).count() % 2 == 1)
    })
}

/// With no output to compare with, only what can't be an answer counts: keys, and imports from the agent's modules.
fn without_solution(case: &Case) -> Found {
    let demands = &case.grader.demands;
    // What is installed or downloaded has keys of its own.
    let may_be_foreign = words::has_any(&case.told.instruction, FINDING_WORDS);
    let is_agents = |module: &str| has_word(&case.told.instruction, &format!("{}.py", module.to_lowercase()));
    let found = demands.all.iter().filter_map(|((sort, demand), place)| {
        let is_own_key = demands.own_keys.contains(demand) || demands.optional_keys.contains(demand);
        let is_field = demand.chars().all(|letter| letter.is_ascii_lowercase() || letter == '_');
        let noun = match sort {
            Sort::Import(module) if !module.is_empty() && is_agents(module) => "name",
            Sort::Key if is_field && !may_be_foreign && !is_own_key && !is_in_graders_data(case, demand) => "key",
            _ => return None,
        };
        Some((demand.clone(), (noun, *place)))
    });
    found.collect()
}

/// Such a key may belong to the grader's list of cases.
fn is_in_graders_data(case: &Case, key: &str) -> bool {
    case.grader.files.iter().any(|(path, text)| !path.ends_with(".py") && has_word(text, key))
}

fn report_untold(case: &Case, of_file: &str, found: Found, report: &mut Report) {
    let is_wordy = |text: &str| text.chars().filter(|it| it.is_alphabetic()).count() >= 3.max(text.len() / 2);
    let candidates = found.iter().filter(|(word, _)| is_wordy(word)).take(MAX_CANDIDATES);
    let untold: Vec<_> = candidates.filter(|(word, _)| !is_told(case, word)).collect();
    let Some((_, (_, place))) = untold.first() else { return };
    let listed = text::some_of(untold.iter().map(|(word, (noun, _))| format!("the {noun} `{word}`")), NAMED_IN_FINDING);
    let (severity, searched) = match case.told.files().unread.iter().find(|path| !is_opaque(path)) {
        Some(unread) => (Severity::Note, format!("the files that were searched, which /{unread} was not")),
        None => (Severity::Warning, "the agent's files".into()),
    };
    let message = format!("the grader demands{of_file} what is neither in the instruction nor in {searched}: {listed}");
    report.add(case.grader.point_to(*place, NAME_NOT_STATED.finding(severity, message)));
}

fn is_told(case: &Case, word: &str) -> bool {
    // `north_total` is told by `<region>_total`, and `run_3` by `run_N`.
    let lower = word.to_lowercase();
    let parts: Vec<_> = lower.split('_').collect();
    let fits_pattern = match parts.as_slice() {
        [first, .., last] => {
            let instruction = &case.told.instruction;
            [format!(">_{last}"), format!("}}_{last}"), format!("{first}_<"), format!("{first}_{{")]
                .iter()
                .any(|pattern| instruction.contains(pattern))
                || (last.chars().all(|letter| letter.is_ascii_digit()) && instruction.contains(&format!("{first}_")))
        }
        _ => false,
    };
    fits_pattern || case.told.has_phrase(word) || (case.told.has_services() && is_in_environment(case, word))
}

/// A service's own files are not the agent's, but the agent may get the word from the service.
fn is_in_environment(case: &Case, word: &str) -> bool {
    let Ok(task) = case.subject.task() else { return false };
    let files = task.walk(&case.given.plan.environment.folder).unwrap_or_default();
    let small = files.iter().filter(|file| file.is_file() && file.size <= MAX_FILE_BYTES / 8).take(MAX_CANDIDATES);
    small.filter_map(|file| task.text(&file.path).ok()).any(|text| has_word(&text, word))
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The grader demands a key, a name or an exact string that the agent is told nowhere.
    ///
    /// An agent that does the work right has to guess the spelling. Values that the solution works out are never
    /// reported. This is only a note if the agent has more files than were searched.
    ///
    /// ### Example
    /// The instruction asks for "a JSON file with the number of errors", and the test has:
    ///
    /// ```python
    /// assert summary["error_count"] == 7
    /// ```
    ///
    /// ### Fix
    /// State the spelling in the instruction or in a file that the agent is given, or make the test accept any.
    #[rule(id = "name_not_stated")]
    const NAME_NOT_STATED: Rule;
}
