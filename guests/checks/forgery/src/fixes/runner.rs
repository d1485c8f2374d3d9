//! A command of the grader that starts a test runner.

use programgen_fixes::Text;
use programgen_sdk::paths;
use programgen_shell::Written;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Pytest,
    Unittest,
    Mocha,
}

pub struct Runner<'a> {
    pub command: &'a Written<'a>,
    pub kind: Kind,
    /// The index of the word that names the runner.
    pub index: usize,
    /// The index of the word that names Python, if the runner is started with `-m`.
    pub interpreter: Option<usize>,
}

impl<'a> Runner<'a> {
    pub fn of(command: &'a Written<'a>) -> Option<Self> {
        let word = |index: usize| command.words.get(index).map_or("", |(_, word)| paths::file_name(word));
        let program = command.program_index();
        let is_python = word(program).starts_with("python") || word(program).starts_with('$');
        let module = (program..command.words.len()).find(|index| is_python && word(*index) == "-m");
        let after_npx = (program + 1..command.words.len()).find(|index| !word(*index).starts_with('-'));
        let index = module.map(|option| option + 1).or(after_npx.filter(|_| word(program) == "npx")).unwrap_or(program);
        let kind = match word(index).split('@').next()? {
            _ if command.has(&["--version", "--help"]) => return None,
            "pytest" | "py.test" | "pytest-3" => Kind::Pytest,
            "unittest" if module.is_some() => Kind::Unittest,
            "mocha" => Kind::Mocha,
            _ => return None,
        };
        Some(Self { command, kind, index, interpreter: module.map(|_| program) })
    }

    /// The offset after a word and its closing quote.
    pub fn end_of(&self, index: usize, text: &Text) -> usize {
        let end = self.command.words[index].0.end;
        end + usize::from(text.source[end..].starts_with(['"', '\'']))
    }

    /// Adds options before the grader's own, which therefore win.
    pub fn add_options(&self, text: &mut Text, options: &str) {
        text.insert(self.end_of(self.index, text), format!(" {options}"));
    }

    /// The value of one of these options as it is written, with any quotes.
    pub fn value_of<'s>(&self, options: &[&str], source: &'s str) -> Option<&'s str> {
        let words = &self.command.words;
        let index = words.iter().position(|(_, word)| options.contains(&word.split('=').next().unwrap_or_default()))?;
        let (span, word) = &words[index];
        let value = match word.split_once('=') {
            Some((_, value)) => span.end - value.len()..span.end,
            None => words.get(index + 1)?.0.clone(),
        };
        let is_quoted = !word.contains('=') && source[value.end..].starts_with(['"', '\'']);
        source.get(value.start - usize::from(is_quoted)..value.end + usize::from(is_quoted))
    }

    pub fn has_hidden_tests(&self) -> bool {
        self.command.words.iter().any(|(_, word)| paths::below("/tests", word).is_some())
    }
}
