//! What a Dockerfile pulls, copies and runs.

mod statement;

use std::collections::BTreeMap;

use parse_dockerfile::{Command, Flag, Instruction, Source};
use programgen_model::text;

pub use self::statement::{Fault, HereDocument, Parts, Statement, statements};
use crate::variables;

/// Stands in for `<<`, so that the library looks for no here-document.
const HIDDEN_OPENER: &str = "\0\0";

/// The library refuses an empty list after these, as in `ENTRYPOINT []`. BuildKit takes any arguments.
const NEVER_MALFORMED: &[&str] = &["CMD", "ENTRYPOINT", "ONBUILD", "RUN"];

#[derive(Default)]
pub struct Dockerfile {
    /// Why the file can't be built, and on which line.
    pub fault: Option<Fault>,
    /// Whether `# syntax=` names a language other than Docker's.
    pub is_foreign: bool,
    /// Images from outside the file.
    pub images: Vec<Image>,
    /// Whether the build may fetch something that the file doesn't name outright: an image named by a variable, a
    /// download, or either of them in an `ONBUILD`.
    pub has_unknown_inputs: bool,
    pub copies: Vec<Copy>,
    pub runs: Vec<RunInstruction>,
    stages: Vec<Stage>,
}

pub struct Image {
    pub line: u32,
    /// The image's name, with the defaults of build arguments filled in.
    pub name: String,
    pub used_as: ImageUse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageUse {
    /// `FROM image`
    Base,
    /// `COPY --from=image`
    Copied,
    /// `RUN --mount=from=image`
    Mounted,
}

/// A `RUN` instruction.
pub struct RunInstruction {
    /// The line on which the program starts.
    pub line: u32,
    pub program: Program,
}

pub enum Program {
    /// `RUN ["a", "b"]`
    Words(Vec<String>),
    /// Text for a shell, with the file's line breaks and its here-documents.
    Shell(String),
    /// A here-document on its own. Its first line may name another interpreter than the shell.
    Script(String),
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
        let is_foreign =
            statement::directive(&source, "syntax").is_some_and(|name| !name.contains("docker/dockerfile"));
        let mut file = Self { is_foreign, ..Self::default() };
        file.fault =
            file.read(&source).err().map(|(line, cause)| (line, cause + &text::unseen_cause(&source, Some(line))));
        file
    }

    fn read(&mut self, source: &str) -> Result<(), Fault> {
        let mut defaults = BTreeMap::new();
        for statement in statements(source)? {
            let line = statement.line;
            let joined = statement.joined();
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
            self.note_other_inputs(line, &keyword, &joined);
            match instruction {
                Some(Instruction::Arg(arg)) if self.stages.is_empty() => {
                    let pairs = arg.arguments.value.split_whitespace().filter_map(|pair| pair.split_once('='));
                    for (name, value) in pairs {
                        let value = substitute(unquote(value), &defaults);
                        defaults.insert(name.to_owned(), value);
                    }
                }
                Some(Instruction::From(from)) => {
                    self.has_unknown_inputs |= from.image.value.contains('$');
                    let name = substitute(unquote(&from.image.value), &defaults);
                    let base = self.stage_or_image(line, &name, ImageUse::Base);
                    let name = from.as_.map(|(_, name)| name.value.to_lowercase());
                    self.stages.push(Stage { name, base, copies_from: Vec::new() });
                }
                Some(Instruction::Copy(copy)) => self.copy(line, &copy.options, &copy.src),
                Some(Instruction::Add(add)) => self.copy(line, &add.options, &add.src),
                Some(Instruction::Run(run)) => match &run.arguments {
                    Command::Exec(words) => {
                        let words = words.value.iter().map(|word| word.value.to_string()).collect();
                        self.runs.push(RunInstruction { line, program: Program::Words(words) });
                    }
                    Command::Shell(command) => {
                        let offset = command.span.start + joined.len() - joined.trim_start().len() - start.len();
                        self.runs.push(run_of(&statement, command.value, offset));
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        // A stage may copy from one that comes later, but its base must come before it.
        let names: Vec<_> = self.stages.iter().filter_map(|stage| stage.name.as_ref()).collect();
        self.images.retain(|image| image.used_as == ImageUse::Base || !names.contains(&&image.name.to_lowercase()));
        if self.stages.is_empty() { Err((1, "it has no FROM instruction".into())) } else { Ok(()) }
    }

    fn stage_named(&self, name: &str) -> Option<usize> {
        self.stages.iter().position(|stage| stage.name.as_deref().is_some_and(|own| own.eq_ignore_ascii_case(name)))
    }

    /// Notes what an instruction takes from outside by other means than `FROM` and `COPY --from`.
    fn note_other_inputs(&mut self, line: u32, keyword: &str, joined: &str) {
        let may_download = || joined.contains(['$', '@']) || joined.contains("://");
        match keyword {
            "ADD" => self.has_unknown_inputs |= may_download(),
            "ONBUILD" => self.has_unknown_inputs |= may_download() || joined.contains("from="),
            "RUN" => {
                let flags = Parts::of(joined).flags;
                let options =
                    flags.iter().filter_map(|flag| flag.strip_prefix("--mount=")).flat_map(|list| list.split(','));
                for name in options.filter_map(|option| unquote(option).strip_prefix("from=")) {
                    self.stage_or_image(line, unquote(name), ImageUse::Mounted);
                }
            }
            _ => {}
        }
    }

    /// The stage with this name or number. If there is none, the name is noted as an image's.
    fn stage_or_image(&mut self, line: u32, name: &str, used_as: ImageUse) -> Option<usize> {
        self.has_unknown_inputs |= name.contains('$');
        let stage = self.stage_named(name).or_else(|| name.parse().ok());
        if stage.is_none() {
            self.images.push(Image { line, name: name.to_owned(), used_as });
        }
        stage
    }

    fn copy(&mut self, line: u32, options: &[Flag<'_>], sources: &[Source<'_>]) {
        if let Some(from) = options.iter().find(|flag| flag.name.value == "from").and_then(|flag| flag.value.as_ref()) {
            let stage = self.stage_or_image(line, unquote(&from.value), ImageUse::Copied);
            self.stages.last_mut().into_iter().for_each(|current| current.copies_from.extend(stage));
            return;
        }
        for source in sources {
            if let Source::Path(path) = source
                && is_in_context(&path.value)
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

    /// The target's stage and the stages that it is based on. With `copied`, also the stages that those copy from.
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

/// Whether a source of `COPY` or `ADD` is a path of the build context, and not an address or a here-document.
pub fn is_in_context(source: &str) -> bool {
    !source.starts_with("<<") && !source.starts_with("git@") && !source.contains("://")
}

fn unquote(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

/// A `RUN` whose `command` starts at `offset`.
fn run_of(statement: &Statement<'_>, command: &str, offset: usize) -> RunInstruction {
    let is_alone = command.strip_prefix(HIDDEN_OPENER).is_some_and(|rest| rest.split_whitespace().count() == 1);
    match statement.here_documents.first().filter(|_| is_alone) {
        Some(document) => RunInstruction { line: document.line, program: Program::Script(document.body.join("\n")) },
        None => RunInstruction { line: statement.line, program: Program::Shell(statement.script_from(offset)) },
    }
}

fn substitute(word: &str, defaults: &BTreeMap<String, String>) -> String {
    variables::fill_known(word, &|name| {
        defaults.get(name).filter(|value| !value.is_empty() && value.len() < 1024).cloned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn images(text: &str) -> Vec<String> {
        let file = Dockerfile::parse(text.as_bytes());
        assert_eq!(file.fault, None);
        file.images.iter().map(|image| format!("{:?} {}", image.used_as, image.name)).collect()
    }

    #[test]
    fn every_outside_image_is_found_and_no_stage_is() {
        let text = "from --platform=x \\\r\n a:1 as One\n# FROM no\nFROM one\nCOPY --from=b /x /\nCOPY --from=0 /x /\n\
                    RUN --mount=type=bind,from=c,target=/c true\nCOPY --from=last /x /\nFROM scratch AS last";
        assert_eq!(images(text), ["Base a:1", "Copied b", "Mounted c", "Base scratch"]);
        assert_eq!(images("FROM node AS node\nFROM node"), ["Base node"]);
        assert_eq!(images("# escape=`\nFROM `\n a"), ["Base a"]);
    }

    #[test]
    fn a_commands_own_text_names_no_image() {
        assert_eq!(images("FROM a\nRUN python <<E\nfrom os import sep\nE\nRUN convert --from=csv"), ["Base a"]);
    }

    #[test]
    fn variables_and_downloads_are_unknown_inputs() {
        let is_unknown = |text: &str| Dockerfile::parse(text.as_bytes()).has_unknown_inputs;
        assert!(is_unknown("ARG BASE=a\nFROM $BASE"));
        for line in ["ADD https://example.invalid/x /", "COPY --from=$A /x /", "ONBUILD COPY --from=b /x /"] {
            assert!(is_unknown(&format!("FROM a\n{line}")), "{line}");
        }
        assert!(!is_unknown("FROM a\nADD x /\nCOPY $X /\nRUN echo $X"));
    }
}
