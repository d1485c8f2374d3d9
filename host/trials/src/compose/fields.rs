//! Reads the values of a Compose file, each of which has several spellings.

use std::collections::BTreeMap;
use std::time::Duration;

use programgen_docker::{Failure, Result};
use serde_json::Value;

use super::interpolate::{Lookup, interpolate};

/// A value and its place. One that is absent is null.
pub(super) struct Field<'a> {
    pub value: &'a Value,
    /// Such as `services.db.image`.
    pub path: String,
    lookup: Lookup<'a>,
}

impl<'a> Field<'a> {
    pub fn root(value: &'a Value, lookup: Lookup<'a>) -> Self {
        Self { value, path: String::new(), lookup }
    }

    pub fn get(&self, key: &str) -> Self {
        let path = if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) };
        Self { value: self.value.get(key).unwrap_or(&Value::Null), path, lookup: self.lookup }
    }

    pub fn invalid(&self, complaint: &str) -> Failure {
        match self.path.as_str() {
            "" => Failure::invalid(format!("the file {complaint}")),
            path => Failure::invalid(format!("`{path}` {complaint}")),
        }
    }

    pub fn members(&self) -> Result<BTreeMap<String, Self>> {
        match self.value {
            Value::Null => Ok(BTreeMap::new()),
            Value::Object(members) => Ok(members.keys().map(|key| (key.clone(), self.get(key))).collect()),
            _ => Err(self.invalid("must be a mapping")),
        }
    }

    pub fn items(&self) -> Result<Vec<Self>> {
        let item = |(index, value)| Self { value, path: format!("{}[{index}]", self.path), lookup: self.lookup };
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => Ok(items.iter().enumerate().map(item).collect()),
            _ => Err(self.invalid("must be a list")),
        }
    }

    /// The paths of its keys that are neither known nor extensions.
    pub fn other_keys(&self, known: &[&str]) -> Result<Vec<String>> {
        let others =
            self.members()?.into_iter().filter(|(key, _)| !known.contains(&key.as_str()) && !key.starts_with("x-"));
        Ok(others.map(|(_, field)| field.path).collect())
    }

    pub fn only(&self, known: &[&str]) -> Result<()> {
        refuse(&self.other_keys(known)?)
    }

    pub fn text(&self) -> Result<Option<String>> {
        match self.value {
            Value::Null => Ok(None),
            Value::String(text) => interpolate(text, self.lookup).map(Some),
            Value::Bool(_) | Value::Number(_) => Ok(Some(self.value.to_string())),
            Value::Array(_) | Value::Object(_) => Err(self.invalid("must be text")),
        }
    }

    pub fn flag(&self) -> Result<bool> {
        match self.text()?.unwrap_or_default().to_lowercase().as_str() {
            "true" | "yes" | "on" | "y" => Ok(true),
            "false" | "no" | "off" | "n" | "" => Ok(false),
            _ => Err(self.invalid("must be true or false")),
        }
    }

    /// A list, or text that is split as a shell would.
    pub fn words(&self) -> Result<Option<Vec<String>>> {
        if self.value.is_array() {
            return self.items()?.iter().map(|item| Ok(Some(item.text()?.unwrap_or_default()))).collect();
        }
        self.text()?.map(|text| shlex::split(&text).ok_or_else(|| self.invalid("has an unclosed quote"))).transpose()
    }

    /// A mapping, or a list of `NAME=VALUE`. A name alone passes a variable on, if it is set.
    pub fn variables(&self) -> Result<BTreeMap<String, String>> {
        let pairs: Vec<(String, Option<String>)> = if self.value.is_array() {
            let pair = |word: String| match word.split_once('=') {
                Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
                None => (word, None),
            };
            self.words()?.into_iter().flatten().map(pair).collect()
        } else {
            self.members()?.into_iter().map(|(name, field)| Ok((name, field.text()?))).collect::<Result<_>>()?
        };
        let filled =
            |(name, value): (String, Option<String>)| value.or_else(|| (self.lookup)(&name)).map(|value| (name, value));
        Ok(pairs.into_iter().filter_map(filled).collect())
    }

    /// Such as `1m30s` or `500ms`.
    pub fn duration(&self) -> Result<Option<Duration>> {
        let complaint = || self.invalid("must be a duration such as 1m30s");
        self.text()?.map(|text| seconds(&text).map(programgen_harbor::duration).ok_or_else(complaint)).transpose()
    }
}

pub(super) fn refuse(keys: &[String]) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let named = programgen_model::text::some_of(keys.iter().map(|key| format!("`{key}`")), 10);
    Err(Failure::unsupported(format!("the Compose key{} {named}", if keys.len() == 1 { "" } else { "s" })))
}

fn seconds(text: &str) -> Option<f64> {
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let numbers: Vec<_> = text.split(|c| !numeric(c)).filter(|part| !part.is_empty()).collect();
    let units: Vec<_> = text.split(numeric).filter(|part| !part.is_empty()).collect();
    if text == "0" {
        return Some(0.0);
    } else if numbers.len() != units.len() || !text.starts_with(numeric) {
        return None;
    }
    let scales = [("h", 3600.0), ("m", 60.0), ("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9)];
    let part = |(number, unit): (&str, &str)| {
        Some(number.parse::<f64>().ok()? * scales.iter().find(|scale| scale.0 == unit)?.1)
    };
    numbers.into_iter().zip(units).map(part).sum()
}
