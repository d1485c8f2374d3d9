//! Reads the values of a Compose file by their types, each of which has several spellings.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Node;
use crate::variables::{self, Lookup};

/// Longer durations are cut to this, so that adding one to a time can't overflow.
const YEAR_SECONDS: f64 = 365.0 * 86_400.0;

/// Why a value can't be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// A sentence that names the field, such as "`services.db.init` must be true or false".
    Invalid(String),
    Variable(variables::Error),
}

/// A place in the file, and its value if it has one.
#[derive(Clone)]
pub struct Field<'a> {
    /// Such as `services.db.image`.
    pub path: String,
    node: Option<&'a Node>,
    lookup: Lookup<'a>,
}

impl<'a> Field<'a> {
    pub(super) fn root(node: &'a Node, lookup: Lookup<'a>) -> Self {
        Self { path: String::new(), node: Some(node).filter(|node| !node.is_null()), lookup }
    }

    pub fn get(&self, key: &str) -> Self {
        self.member(key, self.node.and_then(|node| node.get(key)))
    }

    fn member(&self, key: &str, node: Option<&'a Node>) -> Self {
        self.child(if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) }, node)
    }

    fn child(&self, path: String, node: Option<&'a Node>) -> Self {
        Self { path, node: node.filter(|node| !node.is_null()), lookup: self.lookup }
    }

    pub fn is_map(&self) -> bool {
        self.node.is_some_and(Node::is_map)
    }

    pub fn is_list(&self) -> bool {
        self.node.is_some_and(Node::is_list)
    }

    /// An error about this field. `complaint` is the rest of the sentence after the field's name.
    pub fn invalid(&self, complaint: &str) -> Error {
        Error::Invalid(match self.path.as_str() {
            "" => format!("the file {complaint}"),
            path => format!("`{path}` {complaint}"),
        })
    }

    pub fn members(&self) -> Result<BTreeMap<String, Self>, Error> {
        if self.node.is_some() && !self.is_map() {
            return Err(self.invalid("must be a mapping"));
        }
        let members = self.node.into_iter().flat_map(Node::members);
        Ok(members.map(|(key, node)| (key.to_owned(), self.member(key, Some(node)))).collect())
    }

    pub fn items(&self) -> Result<Vec<Self>, Error> {
        if self.node.is_some() && !self.is_list() {
            return Err(self.invalid("must be a list"));
        }
        let items = self.node.into_iter().flat_map(Node::items).enumerate();
        Ok(items.map(|(index, node)| self.child(format!("{}[{index}]", self.path), Some(node))).collect())
    }

    /// The paths of this field's unknown keys. Extensions, which start with `x-`, don't count.
    pub fn other_keys(&self, known: &[&str]) -> Result<Vec<String>, Error> {
        let others =
            self.members()?.into_iter().filter(|(key, _)| !known.contains(&key.as_str()) && !key.starts_with("x-"));
        Ok(others.map(|(_, field)| field.path).collect())
    }

    pub fn text(&self) -> Result<Option<String>, Error> {
        let Some(node) = self.node else { return Ok(None) };
        let text = node.text().ok_or_else(|| self.invalid("must be text"))?;
        node.reprinted().map_or_else(|| variables::fill(text, self.lookup), Ok).map(Some).map_err(Error::Variable)
    }

    /// Reads a boolean. A field with no value is false.
    pub fn flag(&self) -> Result<bool, Error> {
        let text = self.text()?.unwrap_or_default();
        boolean(&text).ok_or_else(|| self.invalid("must be true or false"))
    }

    pub fn count(&self) -> Result<Option<u32>, Error> {
        self.text()?.map(|text| text.parse().map_err(|_| self.invalid("must be a count"))).transpose()
    }

    /// Reads a list, or a text that is split as a shell would split it.
    pub fn words(&self) -> Result<Option<Vec<String>>, Error> {
        if self.is_list() {
            return self.items()?.iter().map(|item| Ok(Some(item.text()?.unwrap_or_default()))).collect();
        }
        self.text()?.map(|text| shlex::split(&text).ok_or_else(|| self.invalid("has an unclosed quote"))).transpose()
    }

    /// Reads a mapping, or a list of `NAME=VALUE`. A name alone passes that variable on, if it is set.
    pub fn variables(&self) -> Result<BTreeMap<String, String>, Error> {
        let pairs: Vec<(String, Option<String>)> = if self.is_list() {
            let pair = |word: String| match word.split_once('=') {
                Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
                None => (word, None),
            };
            self.words()?.into_iter().flatten().map(pair).collect()
        } else {
            self.members()?.into_iter().map(|(name, field)| Ok((name, field.text()?))).collect::<Result<_, Error>>()?
        };
        let filled =
            |(name, value): (String, Option<String>)| value.or_else(|| (self.lookup)(&name)).map(|value| (name, value));
        Ok(pairs.into_iter().filter_map(filled).collect())
    }

    /// Reads a duration such as `1m30s` or `500ms`.
    pub fn duration(&self) -> Result<Option<Duration>, Error> {
        let Some(text) = self.text()? else { return Ok(None) };
        let duration = seconds(&text).and_then(|seconds| Duration::try_from_secs_f64(seconds.min(YEAR_SECONDS)).ok());
        duration.map(Some).ok_or_else(|| self.invalid("must be a duration such as 1m30s"))
    }
}

/// Any spelling of true or false that Compose accepts.
pub(super) fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "y" => Some(true),
        "false" | "no" | "off" | "n" | "" => Some(false),
        _ => None,
    }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compose::Compose;

    #[test]
    fn only_values_without_quotes_are_numbers_and_only_values_have_variables() {
        let file = Compose::parse("{A: 1.10, B: '1.10', C: !!str 1.10, D: !!str null, E: $V, $V: k, V: , UNSET: }");
        let file = file.unwrap();
        let variables = file.fields(&|name| (name == "V").then(|| "1.10".into())).variables().unwrap();
        let pairs: Vec<_> = variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(pairs.join(" "), "$V=k A=1.1 B=1.10 C=1.10 D=null E=1.10 V=1.10");
    }

    #[test]
    fn a_value_of_the_wrong_type_is_named_by_its_path() {
        let file = Compose::parse("a: {b: [x, []]}").unwrap();
        let list = file.fields(&|_| None).get("a").get("b");
        assert_eq!(list.words(), Err(Error::Invalid("`a.b[1]` must be text".into())));
        assert_eq!(list.other_keys(&[]), Err(Error::Invalid("`a.b` must be a mapping".into())));
    }
}
