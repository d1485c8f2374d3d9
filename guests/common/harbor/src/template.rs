//! `${NAME}` and `${NAME:-default}` in `env` tables.

use crate::Variables;

/// A value that is taken from the runner's environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Template<'a> {
    pub name: &'a str,
    pub default: Option<&'a str>,
}

impl<'a> Template<'a> {
    /// Only a whole value is a template: `${HOME}/bin` is plain text to Harbor.
    pub fn parse(value: &'a str) -> Option<Self> {
        let inner = value.strip_prefix("${")?.strip_suffix('}')?;
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        let valid = !name.is_empty() && !name.contains([':', '}']) && !default.is_some_and(|text| text.contains('\n'));
        valid.then_some(Self { name, default })
    }
}

/// Fills in the templates of an `env` table. The error lists the names that have neither a value nor a default.
pub fn expand(variables: &Variables, lookup: impl Fn(&str) -> Option<String>) -> Result<Variables, Vec<String>> {
    let mut expanded = Variables::new();
    let mut missing = Vec::new();
    for (key, value) in variables {
        let value = match Template::parse(value) {
            None => Ok(value.clone()),
            Some(Template { name, default }) => lookup(name).or(default.map(str::to_owned)).ok_or(name),
        };
        match value {
            Ok(value) => expanded.extend([(key.clone(), value)]),
            Err(name) if missing.iter().any(|known| known == name) => {}
            Err(name) => missing.push(name.to_owned()),
        }
    }
    if missing.is_empty() { Ok(expanded) } else { Err(missing) }
}

/// Whether Harbor takes a variable or header of this name for a credential.
pub fn is_sensitive(name: &str) -> bool {
    let name = name.to_ascii_uppercase().replace("TOKENS", "");
    ["KEY", "SECRET", "TOKEN", "PASSWORD", "CREDENTIAL", "AUTH"].iter().any(|word| name.contains(word))
}
