//! The programs that a script would start, seen through keywords, wrappers such as `sudo`, and nested shells.

use std::collections::BTreeMap;

use programgen_sdk::paths;

use crate::lexer::{Lexer, RawCommand};

/// How many `sh -c` may be inside each other.
const MAX_NESTING: u32 = 4;

/// A longer value is not substituted, so that `A=$A$A` can't grow for ever.
const MAX_VALUE_BYTES: usize = 1024;

const KEYWORDS: &[&str] = &["!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac"];

pub(crate) const SHELLS: &[&str] = &["sh", "bash", "dash", "ash", "zsh", "ksh"];

/// Programs that run another command. Each has the options that take a value, and the number of operands before that
/// command.
const WRAPPERS: &[(&str, &[&str], usize)] = &[
    ("env", &["-u", "-C"], 0),
    ("exec", &["-a"], 0),
    ("gosu", &[], 1),
    ("nice", &["-n"], 0),
    ("nohup", &[], 0),
    ("retry", &[], 0),
    ("runuser", &["-u", "-g"], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "-g"], 0),
    ("time", &[], 0),
    ("timeout", &["-k", "-s"], 1),
    ("xargs", &["-I", "-n", "-P", "-a", "-d"], 0),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// The line on which the command starts.
    pub line: u32,
    /// The program as written, then its arguments. Variables that the script set to plain text are filled in.
    pub words: Vec<String>,
}

impl Command {
    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| paths::file_name(word))
    }

    pub fn arguments(&self) -> Vec<&str> {
        self.words.iter().skip(1).map(String::as_str).collect()
    }

    /// Whether any of these options is given, with or without `=VALUE`.
    pub fn has(&self, options: &[&str]) -> bool {
        self.words.iter().any(|word| options.contains(&word.split('=').next().unwrap_or_default()))
    }

    /// The start of the command, for a message.
    pub fn quote(&self) -> String {
        let text = self.words.join(" ");
        let text = text.lines().next().unwrap_or_default();
        text.char_indices().nth(100).and_then(|(at, _)| text.get(..at)).map_or(text.into(), |start| format!("{start}…"))
    }
}

/// The commands and variables in a piece of shell source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shell {
    pub commands: Vec<Command>,
    /// The last value given to each variable.
    pub variables: BTreeMap<String, String>,
    /// The first line on which a shell would take a carriage return for part of a word.
    pub carriage_return: Option<u32>,
    /// The commands that the script's own shell runs, without those of nested shells.
    pub own_commands: Vec<Command>,
}

impl Shell {
    pub fn parse(text: &str, first_line: u32) -> Self {
        let mut shell = Self::default();
        shell.carriage_return = shell.read(text, first_line, 0);
        shell
    }

    /// A command that no shell reads first, as in a Dockerfile's `RUN ["sh", "-c", "…"]`.
    pub fn of_words(words: Vec<String>, line: u32) -> Self {
        let mut shell = Self::default();
        shell.add(RawCommand { line, words, input: Vec::new() }, 0);
        shell
    }

    fn read(&mut self, text: &str, first_line: u32, nesting: u32) -> Option<u32> {
        let lexer = Lexer::run(text, first_line.max(1));
        for raw in lexer.commands {
            self.add(raw, nesting);
        }
        lexer.carriage_return
    }

    fn add(&mut self, raw: RawCommand, nesting: u32) {
        let mut words: Vec<_> = raw.words.iter().map(|word| self.expand(word)).collect();
        // `PIP="python -m pip"; $PIP install …`
        if let (Some(written), Some(first)) = (raw.words.first(), words.first().cloned())
            && written.starts_with('$')
        {
            words.splice(..1, first.split_whitespace().map(str::to_owned));
        }
        let command = Command { line: raw.line, words: self.unwrap(&words).to_vec() };
        if command.words.is_empty() {
            return;
        }
        if nesting < MAX_NESTING {
            let arguments = command.arguments();
            if SHELLS.contains(&command.program()) || ["su", "runuser"].contains(&command.program()) {
                let mut after_option = arguments.iter().skip_while(|word| !is_command_option(word)).skip(1);
                let sources =
                    after_option.next().map(|source| (raw.line, (*source).to_owned())).into_iter().chain(raw.input);
                sources.for_each(|(line, source)| _ = self.read(&source, line, nesting + 1));
            } else if command.program() == "eval" {
                self.read(&arguments.join(" "), raw.line, nesting + 1);
            }
        }
        self.own_commands.extend((nesting == 0).then(|| command.clone()));
        self.commands.push(command);
    }

    /// Drops keywords, assignments and wrappers from the front.
    fn unwrap<'w>(&mut self, mut words: &'w [String]) -> &'w [String] {
        while let Some((first, rest)) = words.split_first() {
            let name = paths::file_name(first);
            let wrapper = WRAPPERS.iter().find(|(wrapper, ..)| *wrapper == name);
            if KEYWORDS.contains(&first.as_str()) || self.assign(first) {
                words = rest;
            } else if ["export", "local", "readonly", "declare"].contains(&name) {
                rest.iter().for_each(|word| _ = self.assign(word));
                return &[];
            } else if first == "function" {
                words = rest.get(1..).unwrap_or_default();
            } else if let Some((_, valued, operands)) = wrapper
                && (name != "runuser" || rest.iter().any(|word| word == "-u"))
            {
                words = rest;
                while let Some((option, rest)) = words.split_first().filter(|(word, _)| word.starts_with('-')) {
                    words = rest.get(usize::from(valued.contains(&option.as_str()))..).unwrap_or_default();
                }
                words = words.get(*operands..).unwrap_or_default();
            } else {
                break;
            }
        }
        words
    }

    fn assign(&mut self, word: &str) -> bool {
        let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_name(name)) else { return false };
        self.variables.insert(name.to_owned(), if value.len() > MAX_VALUE_BYTES { "$()".into() } else { value.into() });
        true
    }

    fn expand(&self, word: &str) -> String {
        let mut pieces = word.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (inner, after) = piece
                .strip_prefix('{')
                .and_then(|rest| rest.split_once('}'))
                .unwrap_or_else(|| piece.split_at(piece.find(|letter| !is_name_letter(letter)).unwrap_or(piece.len())));
            let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
            match self.variables.get(name).map(String::as_str).or(default) {
                Some(value) => expanded.extend([value, after]),
                None => expanded.extend(["$", piece]),
            }
        }
        expanded
    }
}

/// `-c`, alone or last in a group such as `-lc`.
fn is_command_option(word: &str) -> bool {
    word == "--command" || (word.starts_with('-') && !word.starts_with("--") && word.contains('c'))
}

fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_name_letter)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn commands(text: &str) -> Vec<String> {
        Shell::parse(text, 1)
            .commands
            .iter()
            .map(|command| format!("{}:{}", command.line, command.words.join("|")))
            .collect()
    }

    #[test]
    fn commands_are_found_wherever_a_shell_would_run_them() {
        let cases: &[(&str, &[&str])] = &[
            ("a 'b c' \"d\\\"\" # e\nf \\\n g", &["1:a|b c|d\"", "2:f|g"]),
            ("if ! a >x 2>&1; then b &>y || c <z; fi", &["1:a", "1:b", "1:c"]),
            ("x=\"$(a \"b\")\" c `d`", &["1:a|b", "1:d", "1:c|$()"]),
            ("cat <<-'E' | a\n\tb's\n\tE\nc", &["1:cat", "1:a", "4:c"]),
            ("bash <<E\n\na\nE", &["3:a", "1:bash"]),
            ("U=u; export P='a -m'; $P ${U}/x ${V:-v} $W", &["1:a|-m|u/x|v|$W"]),
            ("sudo -u me env A=1 timeout -k 1 5 a b", &["1:a|b"]),
            ("runuser -u me -- sh -ec 'a && b'", &["1:a", "1:b", "1:sh|-ec|a && b"]),
            ("n=$((1 << 2)); ((n << 1)); l=(a b)\nf() { c ${#l} $'\\''; }", &["2:f", "2:c|${#l}|'"]),
            ("a <<< b\nc <(d)", &["1:a", "2:c", "2:d"]),
        ];
        for (text, expected) in cases {
            assert_eq!(commands(text), *expected, "{text}");
        }
    }

    #[test]
    fn a_carriage_return_counts_only_where_the_shell_would_trip() {
        assert_eq!(Shell::parse("# a\r\necho '\r'\ncat <<E\nb\r\nE\n", 1).carriage_return, None);
        assert_eq!(Shell::parse("a\nb \\\r\n c\r\n", 1).carriage_return, Some(2));
    }

    #[test]
    fn growth_and_depth_are_bounded() {
        assert!(Shell::parse(&format!("A=xx\n{}", "A=$A$A\n".repeat(200)), 1).variables["A"].len() <= MAX_VALUE_BYTES);
        assert_eq!(commands(&format!("{}a", "$(".repeat(100_000))).iter().filter(|found| *found == "1:a").count(), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_gives_commands_on_its_own_lines(text in "([ \n\r'\"`$(){}<>|&;#=\\\\é-]|sh -c|eval|A|env){0,60}") {
            let lines = text.matches('\n').count() as u32 + 1;
            prop_assert!(Shell::parse(&text, 1).commands.iter().all(|command| (1..=lines).contains(&command.line)));
        }

        #[test]
        fn quoted_words_come_back_unchanged(words in prop::collection::vec("[^$]{0,8}", 0..6)) {
            let quoted: Vec<_> = words.iter().map(|word| format!("'{}'", word.replace('\'', "'\\''"))).collect();
            let shell = Shell::parse(&format!("run {}", quoted.join(" ")), 1);
            prop_assert_eq!(shell.commands.len(), 1);
            prop_assert_eq!(shell.commands[0].arguments(), words);
        }
    }
}
