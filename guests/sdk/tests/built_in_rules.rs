//! Checks what the compiler can't about the built-in rules, which are spread over many crates.

use std::collections::BTreeMap;
use std::fs;
use std::io::Result;
use std::path::{Path, PathBuf};

/// Each file of the built-in checks whose name has this ending, with its text.
fn files(ending: &str) -> Result<Vec<(PathBuf, String)>> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut paths = Vec::from(["checks", "lib", "sdk/src/trials"].map(|folder| workspace.join(folder)));
    let mut files = Vec::new();
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(&path)? {
                paths.push(entry?.path());
            }
        } else if path.to_string_lossy().ends_with(ending) {
            let text = fs::read_to_string(&path)?;
            files.push((path, text));
        }
    }
    assert!(!files.is_empty());
    Ok(files)
}

#[test]
fn each_id_is_declared_once_under_its_own_name() -> Result<()> {
    let mut declared = BTreeMap::new();
    for (path, text) in files(".rs")? {
        for declaration in text.split("#[rule(id = \"").skip(1) {
            let (id, rest) = declaration.split_once('"').unwrap();
            let constant = format!("const {}: Rule;", id.to_uppercase());
            assert!(rest.lines().nth(1).unwrap().ends_with(&constant), "{path:?} should have `{constant}`");
            let other = declared.insert(id.to_owned(), path.clone());
            assert_eq!(other, None, "`{id}` is also declared in {path:?}");
        }
    }
    assert!(declared.contains_key("reward_missing"));
    for (path, text) in files("checks.toml")? {
        assert!(!text.contains("[[rule]]"), "declare the rules of {path:?} with `rules!`, beside their code");
    }
    Ok(())
}

/// `explain` puts a heading of level 2 over a page, and the tests of the docs run every `sh` block.
#[test]
fn pages_fit_into_the_generated_docs() -> Result<()> {
    for (path, text) in files(".rs")?.iter().filter(|(_, text)| text.contains("#[rule(")) {
        let mut in_block = false;
        for line in text.lines().filter_map(|line| line.trim_start().strip_prefix("/// ")) {
            in_block ^= line.starts_with("```");
            let is_high_heading = !in_block && (line.starts_with("# ") || line.starts_with("## "));
            assert!(!is_high_heading && line != "```sh", "{path:?} has `{line}`");
        }
    }
    Ok(())
}
