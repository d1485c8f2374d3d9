//! What programgen knows of each programming language, as one table.
//!
//! A row is enough for a language's files to be recognised. To measure NL2Repo tasks in it, its row also needs an
//! [`Ecosystem`], and the compiler then asks for that ecosystem's folder in `guests/lib/lang`.

use std::fmt;

use crate::{paths, word_enum};

word_enum! {
    /// A family of packages. JavaScript and TypeScript share one.
    pub enum Ecosystem {
        Python = "python",
        Node = "node",
        Go = "go",
        Rust = "rust",
        Java = "java",
    }
}

impl Ecosystem {
    /// Normalises a package's name, so that two spellings of the same package are equal.
    pub fn normalize(self, name: &str) -> String {
        match self {
            Self::Python | Self::Rust => {
                let words = name.trim().split(['-', '_', '.']).filter(|word| !word.is_empty());
                words.collect::<Vec<_>>().join("-").to_lowercase()
            }
            Self::Node | Self::Go | Self::Java => name.trim().to_owned(),
        }
    }
}

/// A row of the table. It prints as records spell it: its title in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language {
    pub title: &'static str,
    /// The extensions of its source files, without the dot. The usual extension comes first.
    pub extensions: &'static [&'static str],
    /// What starts a comment that runs to the end of the line, if it has such comments.
    pub line_comment: Option<&'static str>,
    /// The program that runs a source file, without a version.
    pub interpreter: Option<&'static str>,
    /// `None` if programgen can't read its packages. The fields below are filled in only where it can.
    pub ecosystem: Option<Ecosystem>,
    /// Other names by which a task may state it.
    pub aliases: &'static [&'static str],
    /// Endings of files that declare types and contain no code.
    pub declarations: &'static [&'static str],
    /// Parts of a file's name that only a test has.
    pub test_marks: &'static [&'static str],
    /// Source files at a repository's root that build or test it.
    pub build_scripts: &'static [&'static str],
    /// Folders below which its tools install packages.
    pub package_folders: &'static [&'static str],
}

const fn row(title: &'static str, extensions: &'static [&'static str], line_comment: &'static str) -> Language {
    Language {
        title,
        extensions,
        line_comment: if line_comment.is_empty() { None } else { Some(line_comment) },
        interpreter: None,
        ecosystem: None,
        aliases: &[],
        declarations: &[],
        test_marks: &[],
        build_scripts: &[],
        package_folders: &[],
    }
}

impl Language {
    pub const PYTHON: Self = Self {
        interpreter: Some("python"),
        ecosystem: Some(Ecosystem::Python),
        build_scripts: &["conftest.py", "noxfile.py", "setup.py", "versioneer.py"],
        package_folders: &["dist-packages", "ensurepip", "site-packages"],
        ..row("Python", &["py"], "#")
    };

    pub const JAVASCRIPT: Self = Self {
        interpreter: Some("node"),
        ecosystem: Some(Ecosystem::Node),
        aliases: &["js", "node", "nodejs"],
        test_marks: &[".spec.", ".test."],
        build_scripts: &["Gruntfile.js", "gulpfile.js"],
        package_folders: &["node_modules", "nodejs"],
        ..row("JavaScript", &["js", "cjs", "mjs", "jsx"], "//")
    };

    pub const TYPESCRIPT: Self = Self {
        title: "TypeScript",
        extensions: &["ts", "cts", "mts", "tsx"],
        interpreter: None,
        aliases: &["ts"],
        declarations: &[".d.ts", ".d.cts", ".d.mts"],
        ..Self::JAVASCRIPT
    };

    pub const GO: Self = Self {
        ecosystem: Some(Ecosystem::Go),
        aliases: &["golang"],
        test_marks: &["_test.go"],
        ..row("Go", &["go"], "//")
    };

    pub const RUST: Self = Self {
        ecosystem: Some(Ecosystem::Rust),
        build_scripts: &["build.rs"],
        package_folders: &[".cargo", ".rustup"],
        ..row("Rust", &["rs"], "//")
    };

    pub const JAVA: Self =
        Self { ecosystem: Some(Ecosystem::Java), package_folders: &[".gradle", ".m2"], ..row("Java", &["java"], "//") };

    /// Where two languages fit equally well, the earlier one is chosen.
    pub const ALL: &[Self] = &[
        Self::PYTHON,
        Self::JAVASCRIPT,
        Self::TYPESCRIPT,
        Self::GO,
        Self::RUST,
        Self::JAVA,
        row("C", &["c"], "//"),
        row("C#", &["cs"], "//"),
        row("C++", &["cpp", "cc", "cxx"], "//"),
        row("CoffeeScript", &["coffee"], "#"),
        row("Cython", &["pyx"], "#"),
        row("Dart", &["dart"], "//"),
        row("Elixir", &["ex", "exs"], "#"),
        row("Haskell", &["hs"], "--"),
        row("Julia", &["jl"], "#"),
        row("Kotlin", &["kt"], "//"),
        row("Lua", &["lua"], "--"),
        row("OCaml", &["ml"], ""),
        Self { interpreter: Some("perl"), ..row("Perl", &["pl", "pm"], "#") },
        Self { interpreter: Some("php"), ..row("PHP", &["php"], "//") },
        Self { interpreter: Some("Rscript"), ..row("R", &["r", "R"], "#") },
        Self { interpreter: Some("ruby"), ..row("Ruby", &["rb"], "#") },
        row("Scala", &["scala"], "//"),
        row("Swift", &["swift"], "//"),
        row("Zig", &["zig"], "//"),
    ];

    /// The languages in which an NL2Repo task can be measured: those with an ecosystem.
    pub fn measurable() -> impl DoubleEndedIterator<Item = Self> {
        Self::ALL.iter().copied().filter(|language| language.ecosystem.is_some())
    }

    /// The measurable language with this title or alias, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let is_it = |own: &&str| own.eq_ignore_ascii_case(name.trim());
        Self::measurable().find(|language| is_it(&language.title) || language.aliases.iter().any(is_it))
    }

    /// The measurable language that has the most source files among `paths`.
    pub fn most_used<'a>(paths: impl Iterator<Item = &'a str> + Clone) -> Option<Self> {
        let counted = Self::measurable().map(|language| {
            let count = paths.clone().filter(|path| language.is_source(path)).count();
            (language, count)
        });
        counted.rev().filter(|(_, count)| *count > 0).max_by_key(|(_, count)| *count).map(|(language, _)| language)
    }

    /// The language of a file, by its extension.
    pub fn of(path: &str) -> Option<Self> {
        let (_, extension) = paths::file_name(path).rsplit_once('.')?;
        Self::ALL.iter().find(|language| language.extensions.contains(&extension)).copied()
    }

    /// Whether a path is a source file with code in it. Languages of one ecosystem count each other's files.
    pub fn is_source(self, path: &str) -> bool {
        Self::of(path).is_some_and(|own| {
            let is_related = own.title == self.title || (own.ecosystem.is_some() && own.ecosystem == self.ecosystem);
            is_related && !own.declarations.iter().any(|ending| path.ends_with(ending))
        })
    }

    /// Whether a name has one of the language's test marks.
    pub fn marks_as_test(self, name: &str) -> bool {
        self.test_marks.iter().any(|mark| name.contains(mark))
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.title.to_lowercase())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_extension_or_name_belongs_to_two_rows() {
        for language in Language::ALL {
            for extension in language.extensions {
                assert_eq!(Language::of(&format!("src/a.{extension}")), Some(*language));
            }
        }
        for language in Language::measurable() {
            for name in language.aliases.iter().chain([&language.title]) {
                assert_eq!(Language::named(&format!(" {} ", name.to_uppercase())), Some(language));
            }
        }
    }

    #[test]
    fn records_name_only_measurable_languages() {
        let names: Vec<_> = Language::measurable().map(|language| language.to_string()).collect();
        assert_eq!(names.join(" "), "python javascript typescript go rust java");
        assert_eq!(Language::named("ruby"), None);
    }

    #[test]
    fn an_ecosystem_shares_its_sources_and_declarations_are_none() {
        let paths = ["a.js", "a.tsx", "a.d.ts", "a.py", "a.js/b"];
        assert_eq!(paths.map(|path| Language::JAVASCRIPT.is_source(path)), [true, true, false, false, false]);
        assert_eq!(Language::of("a.c").map(|c| [c.is_source("b.c"), c.is_source("b.rb")]), Some([true, false]));
    }

    #[test]
    fn the_most_used_language_wins_and_a_tie_goes_to_the_earlier_row() {
        let most_used = |paths: &str| Language::most_used(paths.split(' '));
        assert_eq!(most_used("a.py a.ts b.ts"), Some(Language::JAVASCRIPT));
        assert_eq!(most_used("a.go a.py a.c b.c"), Some(Language::PYTHON));
        assert_eq!(most_used("a.c"), None);
    }
}
