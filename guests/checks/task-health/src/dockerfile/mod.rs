//! What a Dockerfile pulls, copies and runs.

mod statement;

use std::collections::BTreeMap;

use parse_dockerfile::{Command, Flag, Instruction, Source};
use programgen_scripts::{Shebang, Shell};
use programgen_sdk::text;

use self::statement::{Fault, Statement};

/// Stands in for `<<`, so that the library looks for no here-document.
const HIDDEN_OPENER: &str = "\0\0";

/// The library refuses an empty list after these, as in `ENTRYPOINT []`. BuildKit takes any arguments.
const NEVER_MALFORMED: &[&str] = &["CMD", "ENTRYPOINT", "ONBUILD", "RUN"];

#[derive(Default)]
pub struct Dockerfile {
    /// Why it can't be built, and on which line.
    pub fault: Option<Fault>,
    /// Whether `# syntax=` names a language other than Docker's.
    pub is_foreign: bool,
    /// Images from outside the file, with build arguments' defaults filled in.
    pub images: Vec<(u32, String)>,
    pub copies: Vec<Copy>,
    pub runs: Vec<Shell>,
    stages: Vec<Stage>,
}

/// One source of a `COPY` or `ADD` from the build context.
pub struct Copy {
    pub line: u32,
    pub source: String,
    pub stage: usize,
}

#[derive(Default)]
struct Stage {
    name: Option<String>,
    base: Option<usize>,
    copies_from: Vec<usize>,
}

impl Dockerfile {
    /// BuildKit skips a byte-order mark and takes the other bytes as they are.
    pub fn parse(bytes: &[u8]) -> Self {
        if text::utf8(bytes).is_err_and(|cause| cause.is_utf16) {
            let cause = "it is UTF-16, which Docker doesn't read; save it as UTF-8";
            return Self { fault: Some((1, cause.into())), ..Self::default() };
        }
        let source = text::decode(bytes);
        let lines: Vec<_> = source.split('\n').map(|line| line.trim_end_matches('\r')).collect();
        let is_foreign = statement::directive(&lines, "syntax").is_some_and(|name| !name.contains("docker/dockerfile"));
        let mut file = Self { is_foreign, ..Self::default() };
        file.fault =
            file.read(&lines).err().map(|(line, cause)| (line, cause + &text::unseen_cause(&source, Some(line))));
        file
    }

    fn read(&mut self, lines: &[&str]) -> Result<(), Fault> {
        let mut defaults = BTreeMap::new();
        for statement in statement::statements(lines)? {
            let (line, joined) = (statement.line, statement.joined());
            let start = if self.stages.is_empty() { "" } else { "FROM earlier\n" };
            let alone = format!("{start}{}\n", joined.trim_start().replace("<<", HIDDEN_OPENER));
            let parsed = parse_dockerfile::parse_iter(&alone)
                .and_then(|mut instructions| instructions.nth(start.lines().count()).transpose());
            let keyword = joined.split([' ', '\t']).find(|word| !word.is_empty()).unwrap_or_default().to_uppercase();
            let instruction = match parsed {
                Ok(instruction) => instruction,
                Err(_) if !self.stages.is_empty() && NEVER_MALFORMED.contains(&keyword.as_str()) => None,
                Err(error) => return Err((line, format!("{error:#}").replace(HIDDEN_OPENER, "<<"))),
            };
            match instruction {
                Some(Instruction::Arg(arg)) if self.stages.is_empty() => {
                    let pairs = arg.arguments.value.split_whitespace().filter_map(|pair| pair.split_once('='));
                    for (name, value) in pairs {
                        let value = substitute(unquote(value), &defaults);
                        defaults.insert(name.to_owned(), value);
                    }
                }
                Some(Instruction::From(from)) => {
                    let base = self.stage_or_image(line, &substitute(unquote(&from.image.value), &defaults));
                    let name = from.as_.map(|(_, name)| name.value.to_lowercase());
                    self.stages.push(Stage { name, base, copies_from: Vec::new() });
                }
                Some(Instruction::Copy(copy)) => self.copy(line, &copy.options, &copy.src),
                Some(Instruction::Add(add)) => self.copy(line, &add.options, &add.src),
                Some(Instruction::Run(run)) => self.runs.push(match &run.arguments {
                    Command::Exec(words) => {
                        Shell::of_words(words.value.iter().map(|word| word.value.to_string()).collect(), line)
                    }
                    Command::Shell(command) => {
                        let offset = command.span.start + joined.len() - joined.trim_start().len() - start.len();
                        shell_of(&statement, command.value, offset)
                    }
                    _ => Shell::default(),
                }),
                _ => {}
            }
        }
        // A stage may copy from one that comes later.
        let names: Vec<_> = self.stages.iter().filter_map(|stage| stage.name.as_ref()).collect();
        self.images.retain(|(_, image)| {
            image.contains([':', '/']) || !names.contains(&&image.to_lowercase()) || self.stages.len() == 1
        });
        if self.stages.is_empty() { Err((1, "it has no FROM instruction".into())) } else { Ok(()) }
    }

    fn stage_named(&self, name: &str) -> Option<usize> {
        self.stages.iter().position(|stage| stage.name.as_deref().is_some_and(|own| own.eq_ignore_ascii_case(name)))
    }

    fn stage_or_image(&mut self, line: u32, name: &str) -> Option<usize> {
        let stage = self.stage_named(name).or_else(|| name.parse().ok());
        if stage.is_none() {
            self.images.push((line, name.to_owned()));
        }
        stage
    }

    fn copy(&mut self, line: u32, options: &[Flag<'_>], sources: &[Source<'_>]) {
        if let Some(from) = options.iter().find(|flag| flag.name.value == "from").and_then(|flag| flag.value.as_ref()) {
            let stage = self.stage_or_image(line, unquote(&from.value));
            self.stages.last_mut().into_iter().for_each(|current| current.copies_from.extend(stage));
            return;
        }
        for source in sources {
            if let Source::Path(path) = source
                && !path.value.contains("://")
                && !path.value.starts_with("git@")
                && !path.value.contains(HIDDEN_OPENER)
            {
                self.copies.push(Copy {
                    line,
                    source: unquote(&path.value).to_owned(),
                    stage: self.stages.len().saturating_sub(1),
                });
            }
        }
    }

    /// The target's stage and those on which it is based. With `copied`, also those that they copy from.
    pub fn stages_of(&self, target: Option<&str>, copied: bool) -> Vec<usize> {
        let mut found: Vec<_> =
            target.map_or(self.stages.len().checked_sub(1), |name| self.stage_named(name)).into_iter().collect();
        let mut done = 0;
        while let Some(at) = found.get(done) {
            let sources = self
                .stages
                .get(*at)
                .into_iter()
                .flat_map(|stage| stage.base.iter().chain(stage.copies_from.iter().filter(|_| copied)));
            for source in sources {
                if !found.contains(source) {
                    found.push(*source);
                }
            }
            done += 1;
        }
        found
    }
}

fn unquote(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

/// What a `RUN` runs, whose `command` starts at `offset`. A here-document on its own is the script.
fn shell_of(statement: &Statement<'_>, command: &str, offset: usize) -> Shell {
    let is_alone = command.strip_prefix(HIDDEN_OPENER).is_some_and(|rest| rest.split_whitespace().count() == 1);
    match statement.here_documents.first().filter(|_| is_alone) {
        Some(document) => {
            let script = document.body.join("\n");
            let is_shell = Shebang::parse(&script).is_none_or(Shebang::is_shell);
            if is_shell { Shell::parse(&script, document.line) } else { Shell::default() }
        }
        None => Shell::parse(&statement.script_from(offset), statement.line),
    }
}

fn substitute(word: &str, defaults: &BTreeMap<String, String>) -> String {
    crate::compose::interpolate(word, &|name| {
        defaults.get(name).filter(|value| !value.is_empty() && value.len() < 1024).cloned()
    })
}
