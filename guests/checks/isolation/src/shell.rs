//! What a task's shell scripts do with files, as far as their text shows it.

use programgen_lang::Language;
use programgen_scripts::{Command, Shell};
use programgen_sdk::paths::{self, Root};

use crate::files;

/// The programs and built-in commands that run a shell script.
const SHELLS: [&str; 5] = [".", "source", "bash", "dash", "sh"];

/// The ending of the files that a program interprets.
pub fn interpreted_ending(program: &str) -> Option<&'static str> {
    let name = paths::file_name(program);
    let unversioned = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let is_it = |known: &str| known == name || known == unversioned;
    if SHELLS.into_iter().any(is_it) {
        return Some("sh");
    }
    Language::ALL.iter().find(|language| language.interpreter.is_some_and(is_it))?.extensions.first().copied()
}

/// Resolves a shell word to a path, starting at `folder`. Neither path has a slash in front. `None` if the word depends
/// on a variable.
pub fn resolve(folder: &str, word: &str) -> Option<String> {
    let whole = if word.starts_with('/') { word.to_owned() } else { paths::join(folder, word) };
    let is_plain = !word.is_empty() && !whole.contains(['$', '~', '\n']);
    paths::resolve(&whole, Root::Inside, false, |_| None).ok().filter(|_| is_plain)
}

/// Each command with the folder that it runs in.
pub fn in_folders<'a>(shell: &'a Shell, start: &str) -> impl Iterator<Item = (String, &'a Command)> + use<'a> {
    shell.commands.iter().scan(start.to_owned(), |folder, command| {
        if let ("cd" | "pushd", Some(target)) = (command.program(), operands(&command.words).first()) {
            *folder = resolve(folder, target).unwrap_or_else(|| "$".into());
        }
        Some((folder.clone(), command))
    })
}

/// A command's arguments, without its options.
pub fn operands(words: &[String]) -> Vec<&str> {
    words.iter().skip(1).map(String::as_str).filter(|word| !word.starts_with('-')).collect()
}

/// The sources and the target of a command that copies or moves.
pub fn copied(command: &Command) -> Option<(Vec<&str>, &str)> {
    let mut sources = operands(&command.words);
    let is_copy = ["cp", "install", "ln", "mv", "rsync"].contains(&command.program()) && !command.has(&["-t"]);
    let target = sources.pop().filter(|_| is_copy)?;
    Some((sources, target))
}

/// The files that a command runs: itself, an interpreter's script, or what pytest is given.
pub fn executed(words: &[String]) -> Vec<&str> {
    let Some(program) = words.first() else { return Vec::new() };
    let is_launcher = ["uv", "uvx", "poetry"].contains(&paths::file_name(program));
    let may_run_pytest = is_launcher || program.ends_with("pytest") || interpreted_ending(program) == Some("py");
    if let Some(at) = words.iter().position(|word| paths::file_name(word) == "pytest").filter(|_| may_run_pytest) {
        let named = operands(&words[at..]).into_iter().filter_map(|word| word.split("::").next());
        return named.filter(|word| word.ends_with(".py")).collect();
    }
    if is_launcher {
        return words.iter().map(String::as_str).filter(|word| files::has_code_name(word)).take(1).collect();
    }
    if interpreted_ending(program).is_none() {
        return Some(program.as_str()).filter(|program| program.contains('/')).into_iter().collect();
    }
    let runs_no_file = |word: &String| ["-", "-c", "-m", "-n", "--check"].contains(&word.as_str());
    let script = words.iter().skip(1).take_while(|word| !runs_no_file(word)).find(|word| !word.starts_with('-'));
    script.map(String::as_str).into_iter().collect()
}

/// Each `< FILE` or `> FILE`, with its line.
pub fn redirections(script: &str, sign: char) -> impl Iterator<Item = (u32, &str)> {
    let lines = (1..).zip(script.lines()).filter(|(_, line)| !line.trim_start().starts_with('#'));
    lines.flat_map(move |(number, line)| line.split(sign).skip(1).filter_map(move |rest| Some((number, word(rest)?))))
}

pub struct HereDocument<'a> {
    /// The line on which the body starts.
    pub line: u32,
    /// If an interpreter runs the body, the file ending of that language.
    pub interpreter: Option<&'static str>,
    /// The file to which the command writes the body.
    pub target: Option<&'a str>,
    pub body: String,
}

pub fn here_documents(script: &str) -> Vec<HereDocument<'_>> {
    let mut documents = Vec::new();
    let mut lines = (1..).zip(script.lines());
    while let Some((number, line)) = lines.next() {
        let Some((command, rest)) = line.split_once("<<").filter(|_| !line.trim_start().starts_with('#')) else {
            continue;
        };
        let is_word = |end: &&str| end.starts_with(|first: char| first.is_alphabetic() || first == '_');
        let Some(end) = word(rest.trim_start_matches('-')).filter(is_word) else { continue };
        let target = line.split_once("tee ").or_else(|| line.split_once('>')).and_then(|(_, rest)| word(rest));
        let program = command.split_whitespace().rfind(|word| !word.starts_with('-'));
        let program = command
            .split_once(" - ")
            .map_or(program, |(start, _)| start.split_whitespace().rfind(|word| !word.starts_with('-')));
        let body = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != end);
        let body = body.flat_map(|line| [line, "\n"]).collect();
        documents.push(HereDocument {
            line: number + 1,
            interpreter: program.and_then(interpreted_ending),
            target,
            body,
        });
    }
    documents
}

fn word(text: &str) -> Option<&str> {
    let first = text.trim_start().split([' ', '\t', ';', ')', '|', '<', '>']).next()?;
    Some(first.trim_matches(['\'', '"', '\\'])).filter(|word| !word.is_empty())
}
