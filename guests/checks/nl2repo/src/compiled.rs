//! What is different about the source of Go and Rust: tests lie among it, and coverage lists only files with code.

use programgen_model::language::{Ecosystem, Language};
use programgen_sdk::paths;

/// Whether the language's own tools treat a file as something other than a part of the package.
pub fn is_aside(language: Language, path: &str, text: &str) -> bool {
    let mut folders = paths::parent(path).split('/');
    match language.ecosystem {
        Some(Ecosystem::Go) => {
            folders.any(|name| matches!(name, "testdata" | "vendor") || name.starts_with('_'))
                || text.lines().any(|line| matches!(line.trim_end(), "//go:build ignore" | "// +build ignore"))
        }
        Some(Ecosystem::Rust) => {
            let is_test_module =
                paths::file_name(path).contains("test") && text.lines().any(|it| it.trim() == "#[test]");
            folders.any(|name| matches!(name, "benches" | "examples" | "fuzz" | "tests" | "vendor"))
                || (is_test_module && !text.contains("#[cfg(test)]"))
        }
        _ => false,
    }
}

/// The lines of a file, without Rust's inline tests. An item ends at the next line that is indented as it is and
/// closes it, as rustfmt lays it out.
pub fn product_lines(language: Language, text: &str) -> impl Iterator<Item = &str> {
    let mut test_indent = None;
    text.lines().map(str::trim_end).filter(move |line| {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        match test_indent {
            Some(own) if own == indent && code.ends_with(['}', ';']) && !code.starts_with("//") => test_indent = None,
            Some(_) => {}
            None if language == Language::RUST && matches!(code, "#[cfg(test)]" | "#[test]") => {
                test_indent = Some(indent)
            }
            None => return !code.is_empty(),
        }
        false
    })
}

/// Whether a file has no function. Go and Rust then leave it out of a coverage report, though it was compiled.
pub fn only_declares(language: Language, text: &str) -> bool {
    let keyword = match language.ecosystem {
        Some(Ecosystem::Go) => "func",
        Some(Ecosystem::Rust) => "fn",
        _ => return false,
    };
    let mut code = product_lines(language, text).filter(|line| !line.trim_start().starts_with("//"));
    !code.any(|line| line.split_whitespace().any(|word| word == keyword) && !line.ends_with(';'))
}

pub fn go_module(go_mod: &str) -> Option<String> {
    let rest = go_mod.lines().find_map(|line| line.trim_start().strip_prefix("module"))?;
    Some(rest.split_whitespace().next()?.trim_matches('"').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_tests_are_no_product() {
        let text = "#[cfg(test)]\nmod more;\npub fn a() {}\r\n\n#[cfg(test)]\nmod tests {\n    fn t() {\n    }\n}\nstruct B;\n";
        assert_eq!(product_lines(Language::RUST, text).collect::<Vec<_>>(), ["pub fn a() {}", "struct B;"]);
        assert!(is_aside(Language::RUST, "src/tests.rs", "#[test]\nfn a() {}\n"));
        assert!(!is_aside(Language::RUST, "src/attest.rs", "fn a() {}\n#[cfg(test)]\nmod t {\n#[test]\nfn b() {}\n}"));
    }

    #[test]
    fn a_file_without_a_body_has_nothing_to_cover() {
        assert!(only_declares(Language::RUST, "//! fn main() {}\npub mod a;\ntrait T {\n    fn f();\n}\n"));
        assert!(only_declares(Language::GO, "// Package a has a func in it.\npackage a\n\nconst B = 1\n"));
        assert!(
            !only_declares(Language::GO, "package a\n\nfunc B() {}\n") && !only_declares(Language::PYTHON, "a = 1")
        );
    }
}
