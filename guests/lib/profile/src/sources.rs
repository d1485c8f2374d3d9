//! Turns the files of a solution and its tests into a program.

use std::collections::{BTreeMap, BTreeSet};

use programgen_model::paths;

use crate::language::{self, Language};
use crate::program::{Builder, Program, SourceRole, TOO_DEEP};
use crate::{javascript, python};

/// Contents by path in the workspace.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The largest source file that is parsed.
const MAX_SOURCE_BYTES: usize = 8 << 20;

pub fn load(solution: &Files, tests: &Files) -> Program {
    let mut program = Program::default();
    let solution_files = solution.iter().filter(|(path, _)| !tests.contains_key(*path));
    let files = solution_files
        .map(|file| (file, SourceRole::Solution))
        .chain(tests.iter().map(|file| (file, SourceRole::Test)));
    for ((path, bytes), role) in files.filter(|((path, _), _)| !path.split('/').any(|name| name == "node_modules")) {
        match Language::of(path) {
            Some(language) if bytes.len() > MAX_SOURCE_BYTES => {
                let problem = format!("has more than {MAX_SOURCE_BYTES} bytes");
                Builder::new(&mut program, path, language, role, "").this_file().problem = Some(problem);
            }
            Some(language) => add(&mut program, path, language, role, &source_text(bytes)),
            None => {
                program.other_files.insert(path.clone());
                if paths::file_name(path) == "package.json"
                    && let Ok(manifest) = serde_json::from_str(&source_text(bytes))
                {
                    program.manifests.insert(paths::parent(path).to_owned(), manifest);
                }
            }
        }
    }
    python::add_namespace_packages(&mut program);
    program.gaps = gaps(&program, solution, tests);
    program
}

pub fn add(program: &mut Program, path: &str, language: Language, role: SourceRole, source: &str) {
    let builder = Builder::new(program, path, language, role, source);
    match language {
        Language::Python => python::lower(builder, source),
        Language::JavaScript => javascript::lower(builder, source),
    }
}

fn gaps(program: &Program, solution: &Files, tests: &Files) -> BTreeSet<String> {
    let mut gaps = BTreeSet::new();
    for file in &program.files {
        // Test data is often broken on purpose. Any other file counts once a test imports it.
        let matters =
            |problem: &&String| *problem == TOO_DEEP || (file.role == SourceRole::Test && !is_data(&file.path));
        gaps.extend(file.problem.iter().filter(matters).map(|problem| format!("{} {problem}", file.path)));
    }
    let readable = |files: &Files| files.keys().any(|path| Language::of(path).is_some());
    let cannot_read = |what: &str, languages: BTreeSet<&str>| {
        let languages = match Vec::from_iter(languages).join(" and ") {
            none if none.is_empty() => "an unknown language".to_owned(),
            some => some,
        };
        format!("{what} in {languages}; only Python, JavaScript and TypeScript can be profiled")
    };
    let foreign_tests = tests.keys().filter(|path| !readable(tests) || (is_named_test(path) && !is_data(path)));
    let foreign_tests: BTreeSet<_> = foreign_tests.filter_map(|path| language::unsupported(path)).collect();
    if !foreign_tests.is_empty() || (!readable(tests) && readable(solution)) {
        gaps.insert(cannot_read("hidden tests are", foreign_tests));
    } else if !readable(solution) {
        gaps.insert(cannot_read("the solution is", solution.keys().filter_map(|p| language::unsupported(p)).collect()));
    }
    gaps
}

fn is_named_test(path: &str) -> bool {
    let name = paths::file_name(path).to_lowercase();
    name.contains("test") || name.contains("spec")
}

fn is_data(path: &str) -> bool {
    let data_folder = |name: &str| {
        let words = ["fixture", "data", "sample", "example", "resource", "snapshot", "template", "corpus"];
        words.iter().any(|word| name.contains(word))
    };
    paths::parent(path).split('/').any(data_folder)
        || (Language::of(path) == Some(Language::Python) && !is_named_test(path))
}

/// Python and Node skip a byte-order mark, and read no UTF-16.
fn source_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode_with_bom_removal(bytes).0
}
