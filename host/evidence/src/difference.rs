use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

/// One difference between what was recorded and what was found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// What sort of thing differs, such as `task file`, `task mode`, `evidence file` or `check`.
    pub what: String,
    /// Its path or id.
    pub name: String,
    pub how: String,
}

impl Difference {
    #[doc(hidden)]
    pub fn new(what: &str, name: &str, how: impl Into<String>) -> Self {
        Self { what: what.into(), name: name.into(), how: how.into() }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.what, self.name, self.how)
    }
}

/// Each key that is missing, extra or changed.
pub fn compare<T: PartialEq + Serialize>(
    what: &str,
    recorded: &BTreeMap<String, T>,
    found: &BTreeMap<String, T>,
) -> Vec<Difference> {
    let names: BTreeSet<&String> = recorded.keys().chain(found.keys()).collect();
    let how = |name| match (recorded.get(name), found.get(name)) {
        (Some(recorded), Some(found)) if recorded == found => None,
        (Some(recorded), Some(found)) => {
            Some(format!("changed: recorded {}, found {}", brief(&json!(recorded)), brief(&json!(found))))
        }
        (Some(_), None) => Some("is missing".to_owned()),
        _ => Some("is extra".to_owned()),
    };
    names.into_iter().filter_map(|name| Some(Difference::new(what, name, how(name)?))).collect()
}

/// Each place in which two JSON documents differ, by its path of keys.
pub fn compare_json(what: &str, recorded: &Value, found: &Value) -> Vec<Difference> {
    fn flatten(path: String, value: &Value, into: &mut BTreeMap<String, Value>) {
        match value.as_object().filter(|fields| !fields.is_empty()) {
            Some(fields) => {
                let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
                fields.iter().for_each(|(key, value)| flatten(below(key), value, into));
            }
            None => drop(into.insert(path, value.clone())),
        }
    }
    if recorded == found {
        return Vec::new();
    }
    let [recorded, found] = [recorded, found].map(|value| {
        let mut flat = BTreeMap::new();
        flatten(String::new(), value, &mut flat);
        flat
    });
    let differences = compare(what, &recorded, &found);
    // Two different documents can flatten to the same paths if their keys contain dots.
    if differences.is_empty() { vec![Difference::new(what, "as a whole", "changed")] } else { differences }
}

fn brief(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    text.char_indices().nth(160).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}
