use programgen_model::language::{self as table, Ecosystem};
use programgen_model::{paths, word_enum};

word_enum! {
    /// A language that can be profiled. TypeScript counts as JavaScript.
    pub enum Language {
        Python = "python",
        JavaScript = "javascript",
        Go = "go",
        Rust = "rust",
    }
}

pub(crate) fn extension(path: &str) -> &str {
    paths::file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// A file's name up to its first dot.
pub(crate) fn stem(path: &str) -> &str {
    paths::file_name(path).split('.').next().unwrap_or_default()
}

impl Language {
    pub(crate) fn of(path: &str) -> Option<Self> {
        let row = table::Language::of(path)?;
        // As in `a.d.ts`, and in `a.d.css.ts`, which declares the types of `a.css`.
        let is_declaration = paths::file_name(path).contains(".d.")
            && row.declarations.contains(&format!(".d.{}", extension(path)).as_str());
        Self::parser_for(row).filter(|_| !is_declaration)
    }

    fn parser_for(row: table::Language) -> Option<Self> {
        match row.ecosystem? {
            Ecosystem::Python => Some(Self::Python),
            Ecosystem::Node => Some(Self::JavaScript),
            Ecosystem::Go => Some(Self::Go),
            Ecosystem::Rust => Some(Self::Rust),
            Ecosystem::Java => None,
        }
    }

    /// Its row in the table of languages.
    pub(crate) fn row(self) -> table::Language {
        match self {
            Self::Python => table::Language::PYTHON,
            Self::JavaScript => table::Language::JAVASCRIPT,
            Self::Go => table::Language::GO,
            Self::Rust => table::Language::RUST,
        }
    }

    /// Whether a compiler checks every name and type before a test runs.
    pub(crate) fn is_compiled(self) -> bool {
        matches!(self, Self::Go | Self::Rust)
    }
}

/// The name of a file's programming language, if it is one that can't be profiled.
pub(crate) fn unsupported(path: &str) -> Option<&'static str> {
    table::Language::of(path).filter(|row| Language::parser_for(*row).is_none()).map(|row| row.title)
}
