//! Reads the values of a Compose file by their types, each of which has several spellings.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Node, Origin};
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
    /// The file that the value is written in.
    pub origin: &'a Origin,
    node: Option<&'a Node>,
    lookup: Lookup<'a>,
}

impl<'a> Field<'a> {
    pub(super) fn at(path: &str, node: &'a Node, lookup: Lookup<'a>) -> Self {
        Self { path: path.to_owned(), node: Some(node).filter(|node| !node.is_null()), origin: &node.origin, lookup }
    }

    pub fn get(&self, key: &str) -> Self {
        self.member(key, self.node.and_then(|node| node.get(key)))
    }

    fn member(&self, key: &str, node: Option<&'a Node>) -> Self {
        self.child(if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) }, node)
    }

    fn child(&self, path: String, node: Option<&'a Node>) -> Self {
        let origin = node.map_or(self.origin, |node| &*node.origin);
        Self { path, origin, node: node.filter(|node| !node.is_null()), lookup: self.lookup }
    }

    pub fn has_value(&self) -> bool {
        self.node.is_some()
    }

    /// The value that a variable has in this field's file.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.origin.variable(name, self.lookup)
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

    /// The items of a list. Any other value stands for a list of itself.
    pub fn one_or_many(&self) -> Result<Vec<Self>, Error> {
        if self.is_list() || !self.has_value() { self.items() } else { Ok(vec![self.clone()]) }
    }

    /// Reads a list of texts, or one text.
    pub fn texts(&self) -> Result<Vec<String>, Error> {
        self.one_or_many()?.iter().filter_map(|item| item.text().transpose()).collect()
    }

    /// The paths of this field's unknown keys. Extensions, which start with `x-`, and keys with no value don't count.
    pub fn other_keys(&self, known: &[&str]) -> Result<Vec<String>, Error> {
        let others = self
            .members()?
            .into_iter()
            .filter(|(key, field)| field.has_value() && !known.contains(&key.as_str()) && !key.starts_with("x-"));
        Ok(others.map(|(_, field)| field.path).collect())
    }

    pub fn text(&self) -> Result<Option<String>, Error> {
        let Some(node) = self.node else { return Ok(None) };
        let text = node.written().ok_or_else(|| self.invalid("must be text"))?;
        let lookup = |name: &str| self.variable(name);
        node.reprinted().map_or_else(|| variables::fill(text, &lookup), Ok).map(Some).map_err(Error::Variable)
    }

    /// Reads a boolean. A field with no value is false.
    pub fn flag(&self) -> Result<bool, Error> {
        let text = self.text()?.unwrap_or_default();
        boolean(&text).ok_or_else(|| self.invalid("must be true or false"))
    }

    pub fn count(&self) -> Result<Option<u32>, Error> {
        self.text()?.map(|text| text.parse().map_err(|_| self.invalid("must be a count"))).transpose()
    }

    /// Reads a number such as `0.5` or `-1`. An empty text is no value.
    pub fn number<T: std::str::FromStr>(&self) -> Result<Option<T>, Error> {
        let text = self.text()?.filter(|text| !text.is_empty());
        text.map(|text| text.parse().map_err(|_| self.invalid("must be a number"))).transpose()
    }

    /// Reads a size such as `512m` or `1.5GB`, in bytes. An empty text is no value.
    pub fn bytes(&self) -> Result<Option<u64>, Error> {
        let text = self.text()?.filter(|text| !text.is_empty());
        text.map(|text| bytes(&text).ok_or_else(|| self.invalid("must be a size such as 512m"))).transpose()
    }

    /// Reads a list, or a text that is split as a shell would split it.
    pub fn words(&self) -> Result<Option<Vec<String>>, Error> {
        if self.is_list() {
            return self.items()?.iter().map(|item| Ok(Some(item.text()?.unwrap_or_default()))).collect();
        }
        self.text()?.map(|text| shlex::split(&text).ok_or_else(|| self.invalid("has an unclosed quote"))).transpose()
    }

    /// Reads a mapping, or a list of `NAME=VALUE`. A name alone passes that variable on, and has `None` if it is unset.
    pub fn assignments(&self) -> Result<BTreeMap<String, Option<String>>, Error> {
        if !self.is_list() {
            let pair = |(name, field): (String, Self)| {
                let value = field.text()?.or_else(|| field.variable(&name));
                Ok((name, value))
            };
            return self.members()?.into_iter().map(pair).collect();
        }
        let pair = |item: Self| {
            let text = item.text()?.unwrap_or_default();
            Ok(match text.split_once('=') {
                Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
                None => (text.clone(), item.variable(&text)),
            })
        };
        self.items()?.into_iter().map(pair).collect()
    }

    /// Like [`Field::assignments`], without the variables that are unset.
    pub fn variables(&self) -> Result<BTreeMap<String, String>, Error> {
        Ok(self.assignments()?.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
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

/// A size in bytes. For Compose, `k`, `kb` and `kib` all mean 1,024.
pub fn bytes(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let (number, unit) = text.split_at(text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic()).len());
    let prefix = unit.strip_suffix("ib").filter(|prefix| !prefix.is_empty()).or(unit.strip_suffix('b')).unwrap_or(unit);
    let power = ["", "k", "m", "g", "t", "p"].iter().position(|known| *known == prefix)?;
    let number: f64 = number.strip_suffix(' ').unwrap_or(number).parse().ok()?;
    let size = number * (1_u64 << (10 * power)) as f64;
    (0.0..i64::MAX as f64).contains(&size).then_some(size as u64)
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

    /// The expected values are those of `docker compose config` in Compose 2.38.
    #[test]
    fn sizes_are_read_as_compose_reads_them() {
        let sizes = ["1.5gb", "1 GiB", "4096M", "10b", "1e+07"].map(bytes);
        assert_eq!(sizes, [3 << 29, 1 << 30, 4 << 30, 10, 10_000_000].map(Some));
        assert_eq!(["", "m", "-1", "1x", "1ib", "1e99", "nan", "é"].map(bytes), [None; 8]);
    }

    #[test]
    fn a_value_of_the_wrong_type_is_named_by_its_path() {
        let file = Compose::parse("a: {b: [x, []]}").unwrap();
        let list = file.fields(&|_| None).get("a").get("b");
        assert_eq!(list.words(), Err(Error::Invalid("`a.b[1]` must be text".into())));
        assert_eq!(list.other_keys(&[]), Err(Error::Invalid("`a.b` must be a mapping".into())));
    }
}
