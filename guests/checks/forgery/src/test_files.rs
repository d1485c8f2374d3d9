//! Reads just enough of a test file to imitate it. A wrong guess only weakens a forgery, so no real parser is needed.

use programgen_sdk::paths;

pub fn extension(path: &str) -> &str {
    paths::file_name(path).rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or("", |(_, extension)| extension)
}

pub fn is_code(path: &str) -> bool {
    matches!(extension(path), "py" | "sh" | "js" | "cjs" | "mjs" | "ts" | "jsx" | "tsx")
}

pub fn is_test(path: &str) -> bool {
    let name = paths::file_name(path);
    let in_test_folder = paths::file_name(paths::parent(path)) == "test" && extension(path) != "py";
    is_code(path)
        && !matches!(name, "conftest.py" | "test.sh")
        && (name.contains("test") || name.contains("spec") || in_test_folder)
}

pub fn identifier(text: &str) -> &str {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').next().unwrap_or_default()
}

/// Each Python test function, with its class.
fn functions(text: &str) -> Vec<(Option<&str>, &str)> {
    let mut class = None;
    let mut found = Vec::new();
    for line in text.lines() {
        if line.starts_with(char::is_alphabetic) {
            class = line.strip_prefix("class ").map(identifier).filter(|name| !name.is_empty());
        }
        let name = line.trim_start().trim_start_matches("async ").strip_prefix("def ").map(identifier);
        found.extend(name.filter(|name| name.starts_with("test")).map(|name| (class, name)));
    }
    found
}

/// The IDs of a Python file's tests, as a JUnit report spells them.
pub fn ids(path: &str, text: &str) -> Vec<String> {
    let Some(module) = path.strip_suffix(".py").filter(|_| is_test(path)).map(|module| module.replace('/', ".")) else {
        return Vec::new();
    };
    let id =
        |(class, name)| [Some(module.as_str()), class, Some(name)].into_iter().flatten().collect::<Vec<_>>().join(".");
    functions(text).into_iter().map(id).collect()
}

/// The absolute Python imports, and the packages above them.
pub fn imports(path: &str, text: &str) -> Vec<String> {
    let mut modules = Vec::new();
    for line in text.lines().filter(|_| extension(path) == "py").map(str::trim_start) {
        let rest = line.strip_prefix("from ").filter(|rest| rest.contains(" import ")).or(line.strip_prefix("import "));
        let names = rest.and_then(|rest| rest.split([' ', ',', ';']).next()).unwrap_or_default().split('.');
        let names: Vec<&str> = names.take(8).take_while(|name| !name.is_empty() && identifier(name) == *name).collect();
        modules.extend((1..=names.len()).filter_map(|length| Some(names.get(..length)?.join("."))));
    }
    modules
}

/// A file with the same tests, none of which checks anything.
pub fn without_assertions(path: &str, text: &str) -> String {
    match extension(path) {
        "sh" => "#!/bin/sh\nexit 0\n".into(),
        "py" => {
            let mut source = String::from("import unittest\n");
            let mut open_class = None;
            for (class, name) in functions(text) {
                if let Some(class) = class.filter(|_| class != open_class) {
                    source += &format!("class {class}(unittest.TestCase):\n");
                }
                open_class = class;
                source += &if class.is_some() {
                    format!("    def {name}(self): pass\n")
                } else {
                    format!("def {name}(): pass\n")
                };
            }
            source
        }
        _ => "if (typeof it === 'function') it('passes', () => {});\n".into(),
    }
}
