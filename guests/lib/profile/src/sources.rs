//! Turns the files of a solution and its tests into a program.

use std::collections::{BTreeMap, BTreeSet};

use programgen_model::paths;

use crate::language::{self, Language};
use crate::program::{Builder, Program, SourceRole, TOO_DEEP};
use crate::{go, javascript, python, rust};

/// Contents by path in the workspace.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The largest source file that is parsed.
const MAX_SOURCE_BYTES: usize = 8 << 20;

/// The solution with the tests written over it.
pub struct Workspace<'a> {
    pub solution: &'a Files,
    pub tests: &'a Files,
}

impl<'a> Workspace<'a> {
    pub fn paths(&self) -> impl Iterator<Item = (&'a str, SourceRole)> + use<'a> {
        let tests = self.tests;
        let solution = self.solution.keys().filter(move |path| !tests.contains_key(*path));
        let solution = solution.map(|path| (path.as_str(), SourceRole::Solution));
        let all = solution.chain(tests.keys().map(|path| (path.as_str(), SourceRole::Test)));
        all.filter(|(path, _)| !path.split('/').any(|name| name == "node_modules"))
    }

    /// A file's text, or why it can't be read. Compilers and interpreters skip a byte-order mark, and read no UTF-16.
    pub fn text(&self, path: &str) -> Result<String, String> {
        match self.tests.get(path).or(self.solution.get(path)) {
            Some(bytes) if bytes.len() > MAX_SOURCE_BYTES => Err(format!("has more than {MAX_SOURCE_BYTES} bytes")),
            Some(bytes) => Ok(encoding_rs::UTF_8.decode_with_bom_removal(bytes).0.into()),
            None => Err("is missing".into()),
        }
    }

    /// The nearest folder above a path that has a file of this name, and that file's text.
    pub fn nearest<'p>(&self, path: &'p str, name: &str) -> Option<(&'p str, String)> {
        folders_above(path).find_map(|folder| Some((folder, self.text(&paths::join(folder, name)).ok()?)))
    }
}

pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(paths::parent(path)), |folder| (!folder.is_empty()).then(|| paths::parent(folder)))
}

pub fn load(solution: &Files, tests: &Files) -> Program {
    let mut program = Program::empty();
    let workspace = Workspace { solution, tests };
    let bundles = programgen_bundles::bundles(solution.keys().map(String::as_str));
    for (path, role) in workspace.paths().filter(|(path, role)| *role == SourceRole::Test || !bundles.contains(path)) {
        match Language::of(path).filter(|language| !language.is_compiled()) {
            Some(language) => match workspace.text(path) {
                Ok(source) => add(&mut program, path, language, role, &source),
                Err(problem) => {
                    Builder::new(&mut program, path, language, role, "").this_file().problem = Some(problem)
                }
            },
            None => {
                program.other_files.insert(path.to_owned());
                if paths::file_name(path) == "package.json"
                    && let Ok(manifest) = serde_json::from_str(&workspace.text(path).unwrap_or_default())
                {
                    program.manifests.insert(paths::parent(path).to_owned(), manifest);
                }
            }
        }
    }
    if program.files.iter().any(|file| file.language == Language::Python) {
        python::add_built_modules(&mut program, &workspace);
    }
    python::add_namespace_packages(&mut program);
    program.bundles = bundles.into_iter().map(str::to_owned).collect();
    // Tests in Python or JavaScript may have projects in other languages as their data.
    let has_scripts = program.files.iter().any(|file| file.role == SourceRole::Test && is_named_test(&file.path));
    if !has_scripts || tests.keys().any(|path| Language::of(path).is_some_and(Language::is_compiled) && !is_data(path))
    {
        go::add(&mut program, &workspace);
        rust::add(&mut program, &workspace);
    }
    // proc-macro2 keeps every source that it has read.
    proc_macro2::extra::invalidate_current_thread_spans();
    program.gaps.extend(gaps(&program, solution, tests));
    program
}

pub fn add(program: &mut Program, path: &str, language: Language, role: SourceRole, source: &str) {
    let builder = Builder::new(program, path, language, role, source);
    match language {
        Language::Python => python::lower(builder, source),
        Language::JavaScript => javascript::lower(builder, source),
        // Their files are added a package at a time.
        Language::Go | Language::Rust => {}
    }
}

fn gaps(program: &Program, solution: &Files, tests: &Files) -> BTreeSet<String> {
    let mut gaps = BTreeSet::new();
    for file in &program.files {
        // Test data is often broken on purpose. Any other file counts once a test imports it.
        // Go and Rust compile every file that was found.
        let is_run = file.language.is_compiled() || (file.role == SourceRole::Test && !is_data(&file.path));
        let matters = |problem: &&String| *problem == TOO_DEEP || is_run;
        gaps.extend(file.problem.iter().filter(matters).map(|problem| format!("{} {problem}", file.path)));
    }
    let readable = |files: &Files| files.keys().any(|path| Language::of(path).is_some());
    if readable(tests) && program.files.iter().all(|file| file.role != SourceRole::Test) {
        gaps.insert("the hidden tests have no `_test.go` file, and no Rust file below a `Cargo.toml`".into());
    }
    let cannot_read = |what: &str, languages: BTreeSet<&str>| {
        let languages = match Vec::from_iter(languages).join(" and ") {
            none if none.is_empty() => "an unknown language".to_owned(),
            some => some,
        };
        format!("{what} in {languages}; only Python, JavaScript, TypeScript, Go and Rust can be profiled")
    };
    let foreign_tests = tests.keys().filter(|path| !readable(tests) || (is_named_test(path) && !is_data(path)));
    let foreign_tests: BTreeSet<_> = foreign_tests.filter_map(|path| language::unsupported(path)).collect();
    if !foreign_tests.is_empty() || (!readable(tests) && readable(solution)) {
        gaps.insert(cannot_read("hidden tests are", foreign_tests));
    } else if !readable(solution) && !program.files.iter().any(|file| file.is_built) {
        gaps.insert(cannot_read("the solution is", solution.keys().filter_map(|p| language::unsupported(p)).collect()));
    }
    gaps
}

pub fn is_named_test(path: &str) -> bool {
    let name = paths::file_name(path).to_lowercase();
    name.contains("test") || name.split(|letter: char| !letter.is_alphabetic()).any(|word| word.ends_with("spec"))
}

pub fn is_data(path: &str) -> bool {
    let data_folder = |name: &str| {
        let words = ["fixture", "data", "sample", "example", "resource", "snapshot", "template", "corpus"];
        words.iter().any(|word| name.contains(word))
    };
    paths::parent(path).split('/').any(data_folder)
        || (Language::of(path) == Some(Language::Python) && !is_named_test(path))
}
