//! Tells how a file is to be read.

use oxc_span::SourceType;
use programgen_model::language::Language;
use programgen_model::paths;

use crate::sites::Sites;
use crate::tokens::Dialect;
use crate::{javascript, python, shell, tokens};

#[derive(Clone, Copy)]
pub enum Syntax {
    Python,
    JavaScript(SourceType),
    Shell,
    Tokens(&'static Dialect),
}

impl Syntax {
    pub fn of(path: &str, source: &str) -> Option<Self> {
        let extension = paths::file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension);
        match (Language::of(path), extension) {
            (Some(language), _) => Self::of_language(language, extension).filter(|_| language.is_source(path)),
            (None, "sh" | "bash") => Some(Self::Shell),
            (None, "h") => Dialect::titled("C").map(Self::Tokens),
            (None, "hpp" | "hh" | "hxx") => Dialect::titled("C++").map(Self::Tokens),
            (None, _) => Self::of_shebang(source),
        }
    }

    fn of_language(language: Language, extension: &str) -> Option<Self> {
        match language.title {
            "Python" => Some(Self::Python),
            "JavaScript" | "TypeScript" => Some(Self::JavaScript(javascript::source_type(extension))),
            title => Dialect::titled(title).map(Self::Tokens),
        }
    }

    fn of_shebang(source: &str) -> Option<Self> {
        let words = source.lines().next()?.strip_prefix("#!")?.split_whitespace();
        let mut programs = words.filter(|word| !word.starts_with('-') && !word.contains('=')).map(paths::file_name);
        let program = programs.find(|program| *program != "env")?;
        match program.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') {
            "sh" | "bash" | "dash" | "ash" | "ksh" | "zsh" => Some(Self::Shell),
            "uv" | "pypy" => Some(Self::Python),
            program => {
                let runs = |language: &&Language| {
                    language.interpreter == Some(program) || language.title.eq_ignore_ascii_case(program)
                };
                Self::of_language(*Language::ALL.iter().find(runs)?, "")
            }
        }
    }

    /// `None` if the source doesn't parse.
    pub fn read(self, sites: &mut Sites) -> Option<()> {
        match self {
            Self::Python => python::read(sites)?,
            Self::JavaScript(source_type) => javascript::read(sites, source_type)?,
            Self::Shell => shell::read(sites),
            Self::Tokens(dialect) => tokens::read(sites, dialect),
        }
        Some(())
    }

    /// Whether a source parses, as far as can be told without its compiler.
    pub fn accepts(self, source: &str) -> bool {
        match self {
            Self::Python => python::parses(source),
            Self::JavaScript(source_type) => javascript::parses(source, source_type),
            Self::Shell | Self::Tokens(_) => true,
        }
    }

    /// A line that fails at the top of a file.
    pub fn failure(self) -> &'static str {
        match self {
            Self::Python => "raise RuntimeError(\"programgen: planned failure\")",
            Self::JavaScript(_) => "throw new Error(\"programgen: planned failure\");",
            Self::Shell => "exit 97",
            Self::Tokens(dialect) => dialect.failure,
        }
    }
}
