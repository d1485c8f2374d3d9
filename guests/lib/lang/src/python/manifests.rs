//! Python's four manifests.

use serde_json::Value;

use crate::declared::{Manifest, read_toml, string, table};

pub fn pyproject(text: &str, manifest: &mut Manifest) -> Result<(), String> {
    let document = read_toml(text)?;
    manifest.publishes(string(&document, "/project/name").or(string(&document, "/tool/poetry/name")));
    let listed = document.pointer("/project/dependencies").and_then(Value::as_array);
    listed.into_iter().flatten().filter_map(Value::as_str).for_each(|line| requirement(line, false, manifest));
    for (name, source) in table(&document, "/tool/poetry/dependencies").filter(|(name, _)| *name != "python") {
        let conditions = ["optional", "python", "markers", "platform", "path"];
        manifest.needs(name, None, source.is_array() || conditions.iter().any(|key| source.get(key).is_some()));
    }
    Ok(())
}

pub fn setup_cfg(text: &str, manifest: &mut Manifest) -> Result<(), String> {
    let mut section = "";
    let mut key = "";
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';'])) {
        let mut value = line;
        if line.starts_with('[') {
            (section, key) = (line.trim_end(), "");
        } else if !line.starts_with([' ', '\t']) {
            (key, value) = line.split_once(['=', ':']).unwrap_or_default();
        }
        match (section, key.trim()) {
            ("[metadata]", "name") => manifest.publishes(Some(value)),
            ("[options]", "install_requires") if !value.contains("file:") => requirement(value, false, manifest),
            _ => {}
        }
    }
    Ok(())
}

/// The script is never run, so only literal values are seen.
pub fn setup_py(text: &str, manifest: &mut Manifest) -> Result<(), String> {
    let call = text.rfind("setup(").map_or(text, |at| &text[at..]);
    let name = literal_after(call, "name", &['"', '\'']).and_then(|rest| rest[1..].split(['"', '\'']).next());
    manifest.publishes(name);
    let Some(mut rest) = literal_after(call, "install_requires", &['[', '(']) else { return Ok(()) };
    while let Some((at, mark)) = rest.char_indices().find(|(_, c)| "\"'#])".contains(*c)) {
        let closing = if mark == '#' { '\n' } else { mark };
        match rest[at + 1..].split_once(closing) {
            Some((_, after)) if mark == '#' => rest = after,
            Some((line, after)) if mark == '"' || mark == '\'' => {
                requirement(line, false, manifest);
                rest = after;
            }
            _ => break,
        }
    }
    Ok(())
}

/// A requirements file often lists development tools too, so its packages are conditional.
pub fn requirements(text: &str, manifest: &mut Manifest) -> Result<(), String> {
    text.lines().for_each(|line| requirement(line, true, manifest));
    Ok(())
}

/// The text that starts at the value of the keyword argument `key`, if that value starts with one of `openers`.
fn literal_after<'a>(text: &'a str, key: &str, openers: &[char]) -> Option<&'a str> {
    let whole_words = text.match_indices(key).filter(|(at, _)| text[..*at].ends_with(['(', ',', ' ', '\t', '\n']));
    let mut values = whole_words.filter_map(|(at, _)| text[at + key.len()..].trim_start().strip_prefix('='));
    values.next().map(str::trim_start).filter(|value| value.starts_with(openers))
}

/// `name[extra] == 1.2 ; marker  # comment`
fn requirement(line: &str, optional: bool, manifest: &mut Manifest) {
    let line = line.split('#').next().unwrap_or_default().trim();
    let (name, rest) =
        line.split_at(line.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).unwrap_or(line.len()));
    if name.starts_with(char::is_alphanumeric) && !rest.starts_with(['+', ':', '/']) {
        let constraint = rest.split(';').next().unwrap_or_default();
        let pinned = constraint.split_once("==").map(|(_, version)| version.trim_matches([' ', '=', ')', '\\']));
        manifest.needs(name, pinned.filter(|version| !version.contains(['*', ','])), optional || rest.contains(';'));
    }
}
