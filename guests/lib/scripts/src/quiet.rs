//! Whether a command's failure would show in its script's output.

use crate::{Command, Script};

/// Ways to ask whether something is installed.
const PROBES: &[&str] = &["command -v", "which ", "type ", "hash ", "import ", "pip show", "dpkg -", "--version"];

/// A script's source, for questions about the text around a command.
pub(crate) struct Source<'a> {
    lines: Vec<&'a str>,
    is_entry: bool,
    /// Whether some line discards errors, perhaps for a whole block or function.
    discards: bool,
    /// Whether `exec` sends all errors elsewhere.
    diverts: bool,
}

impl<'a> Source<'a> {
    pub fn new(script: &Script, text: &'a str) -> Self {
        let lines: Vec<_> = text.lines().collect();
        let discarding = || lines.iter().filter(|line| discards_errors(line) && !is_probe(line));
        let diverts = discarding().any(|line| line.trim_start().starts_with("exec "));
        Self { discards: discarding().next().is_some(), diverts, is_entry: script.is_entry, lines }
    }

    pub fn hides_errors_of(&self, command: &Command) -> bool {
        let line = self.whole_line(command.line);
        let own = line.split_once("||").filter(|(first, _)| is_probe(first)).map_or(line.as_str(), |(_, rest)| rest);
        let is_nested = line.starts_with([' ', '\t']);
        discards_errors(own) || self.diverts || !self.is_entry || (is_nested && self.discards)
    }

    /// The test that guards a command, such as `command -v jq`, if the command runs only when that test fails.
    pub fn probe_before(&self, command: &Command) -> Option<String> {
        /// How far above a command its `if` is looked for.
        const BLOCK_LINES: usize = 5;
        let line = self.whole_line(command.line);
        let own = line.split_once("||").or_else(|| line.split_once("then ")).map(|(first, _)| first);
        let above = self.lines.get(..(command.line as usize).saturating_sub(1))?.iter().rev().take(BLOCK_LINES);
        let opening =
            above.map(|line| line.trim()).take_while(|line| !line.ends_with("fi")).find(|line| line.starts_with("if "));
        own.into_iter().chain(opening).find(|test| is_probe(test)).map(str::to_owned)
    }

    /// A line with those that continue it.
    fn whole_line(&self, number: u32) -> String {
        const MAX_LINES: usize = 50;
        let rest = self.lines.get((number as usize).saturating_sub(1)..).unwrap_or_default();
        let continued = rest.iter().take(MAX_LINES).take_while(|line| line.ends_with(['\\', '|', '&'])).count();
        rest.iter().take(continued + 1).copied().collect::<Vec<_>>().join(" ")
    }
}

fn is_probe(text: &str) -> bool {
    PROBES.iter().any(|probe| text.contains(probe))
}

fn discards_errors(text: &str) -> bool {
    text.contains("2>") || text.contains("&>") || text.contains("|&")
}

/// Whether a command has an option that silences even errors. A single `-q` doesn't do that to pip, apt or git.
pub(crate) fn is_quiet(command: &Command) -> bool {
    let has_letter = |letter| {
        command.words.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter))
    };
    match command.program() {
        "curl" => {
            (has_letter('s') || command.has(&["--silent"])) && !has_letter('S') && !command.has(&["--show-error"])
        }
        "wget" | "aria2c" => has_letter('q') || command.has(&["--quiet", "-o"]),
        "apt" | "apt-get" => false,
        _ => command.has(&["--silent", "-s", "-qq", "-qqq"]),
    }
}
