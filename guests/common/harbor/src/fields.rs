//! Reads a table's fields with the conversions that pydantic allows, and keeps every complaint.

use std::collections::BTreeMap;

use crate::document::{Lines, Table, Value, member};
use crate::{Problem, Reading};

/// What is wrong with a value, worded to follow the field's name.
pub type Checked<T> = Result<T, String>;

/// One table while it is being read.
pub struct Fields<'a> {
    name: String,
    table: &'a Table,
    asked: Vec<&'static str>,
    lines: &'a Lines,
    reading: &'a mut Reading,
}

impl<'a> Fields<'a> {
    /// Runs `read` on a table, then reports the keys that `read` never asked for.
    pub fn read<T>(
        name: String,
        table: &'a Table,
        lines: &'a Lines,
        reading: &'a mut Reading,
        read: fn(&mut Fields) -> T,
    ) -> T {
        let mut fields = Self { name, table, asked: Vec::new(), lines, reading };
        let value = read(&mut fields);
        fields.report_unknown();
        value
    }

    fn report_unknown(&mut self) {
        for key in self.table.keys().filter(|key| !self.asked.contains(&key.as_str())) {
            let hint = closest(key, &self.asked).map(|known| format!("; did you mean `{known}`?")).unwrap_or_default();
            let problem = self.problem(key, &format!("is not a key that Harbor knows, so it is ignored{hint}"));
            self.reading.unknown.push(problem);
        }
    }

    fn problem(&self, key: &str, complaint: &str) -> Problem {
        let field = if key.is_empty() { self.name.clone() } else { member(&self.name, key) };
        Problem { message: format!("`{field}` {complaint}"), line: self.lines.of(&field), field }
    }

    /// Records why Harbor would refuse a key. The key `""` stands for the table itself.
    pub fn refuse(&mut self, key: &str, complaint: &str) {
        let problem = self.problem(key, complaint);
        self.reading.errors.push(problem);
    }

    pub fn outdated(&mut self, key: &str, advice: &str) {
        let problem = self.problem(key, advice);
        self.reading.outdated.push(problem);
    }

    pub fn ignored(&mut self, key: &str, why: &str) {
        let problem = self.problem(key, why);
        self.reading.unknown.push(problem);
    }

    pub fn has(&self, key: &str) -> bool {
        self.table.contains_key(key)
    }

    pub fn raw(&mut self, key: &'static str) -> Option<&'a Value> {
        self.asked.push(key);
        self.table.get(key)
    }

    fn checked<T>(&mut self, key: &str, result: Checked<T>) -> Option<T> {
        result.map_err(|complaint| self.refuse(key, &complaint)).ok()
    }

    pub fn get<T>(&mut self, key: &'static str, convert: fn(&Value) -> Checked<T>) -> Option<T> {
        let value = self.raw(key)?;
        self.checked(key, convert(value))
    }

    pub fn require<T: Default>(&mut self, key: &'static str, convert: fn(&Value) -> Checked<T>) -> T {
        if !self.has(key) {
            self.refuse(key, "is required");
        }
        self.get(key, convert).unwrap_or_default()
    }

    pub fn table<T>(&mut self, key: &'static str, read: fn(&mut Fields) -> T) -> Option<T> {
        let value = self.raw(key)?;
        self.nested(key, value, read)
    }

    pub fn nested<T>(&mut self, key: &str, value: &Value, read: fn(&mut Fields) -> T) -> Option<T> {
        let table = self.checked(key, table(value))?;
        Some(Fields::read(member(&self.name, key), table, self.lines, self.reading, read))
    }

    /// A list's items, each with its key.
    pub fn items(&mut self, key: &'static str) -> Option<Vec<(String, &'a Value)>> {
        match self.raw(key)? {
            Value::Array(items) => {
                Some(items.iter().enumerate().map(|(at, item)| (format!("{key}[{at}]"), item)).collect())
            }
            other => self.checked(key, expected("a list", other)),
        }
    }

    pub fn list<T>(&mut self, key: &'static str, convert: fn(&Value) -> Checked<T>) -> Option<Vec<T>> {
        Some(self.items(key)?.into_iter().filter_map(|(key, item)| self.checked(&key, convert(item))).collect())
    }

    pub fn tables<T>(&mut self, key: &'static str, read: fn(&mut Fields) -> T) -> Vec<T> {
        let items = self.items(key).unwrap_or_default();
        items.into_iter().filter_map(|(key, item)| self.nested(&key, item, read)).collect()
    }

    pub fn map<T>(&mut self, key: &'static str, convert: fn(&Value) -> Checked<T>) -> BTreeMap<String, T> {
        let members = self.raw(key).and_then(|value| self.checked(key, table(value)));
        let mut map = BTreeMap::new();
        for (name, value) in members.into_iter().flatten() {
            if let Some(value) = self.checked(&member(key, name), convert(value)) {
                map.insert(name.clone(), value);
            }
        }
        map
    }
}

fn expected<T>(what: &str, found: &Value) -> Checked<T> {
    Err(format!("must be {what}, not {}", found.describe()))
}

fn table(value: &Value) -> Checked<&Table> {
    match value {
        Value::Table(table) => Ok(table),
        other => expected("a table", other),
    }
}

pub fn string(value: &Value) -> Checked<String> {
    value.as_str().map_or_else(|| expected("text in quotes", value), |text| Ok(text.to_owned()))
}

pub fn filled_string(value: &Value) -> Checked<String> {
    Some(string(value)?).filter(|text| !text.is_empty()).ok_or_else(|| "must not be empty".into())
}

/// A number in Python's spelling, in which single underscores may separate digits.
pub fn without_separators(text: &str) -> Option<String> {
    let text = text.trim();
    (!text.starts_with('_') && !text.ends_with('_') && !text.contains("__")).then(|| text.replace('_', ""))
}

pub fn float(value: &Value) -> Checked<f64> {
    let number = match value {
        Value::Float(number) => Some(*number),
        Value::Integer(number) => Some(*number as f64),
        Value::Boolean(flag) => Some(f64::from(*flag)),
        Value::String(text) if text.contains('_') && text.trim() != text => None,
        Value::String(text) => without_separators(text).and_then(|text| text.parse().ok()),
        _ => None,
    };
    number.map_or_else(|| expected("a number", value), Ok)
}

pub fn integer(value: &Value) -> Checked<i64> {
    let number = match value {
        Value::Integer(number) => Some(*number),
        Value::Boolean(flag) => Some(i64::from(*flag)),
        Value::Float(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => Some(*number as i64),
        Value::String(text) => without_separators(text).and_then(|text| match text.split_once('.') {
            Some((whole, zeros)) if !zeros.is_empty() && zeros.bytes().all(|digit| digit == b'0') => whole.parse().ok(),
            _ => text.parse().ok(),
        }),
        _ => None,
    };
    number.map_or_else(|| expected("a whole number", value), Ok)
}

pub fn boolean(value: &Value) -> Checked<bool> {
    let word = match value {
        Value::String(text) => text.to_ascii_lowercase(),
        other => integer(other).map(|number| number.to_string()).unwrap_or_default(),
    };
    match word.as_str() {
        "1" | "on" | "t" | "true" | "y" | "yes" => Ok(true),
        "0" | "off" | "f" | "false" | "n" | "no" => Ok(false),
        _ => expected("true or false", value),
    }
}

/// A user's name or number, as `docker exec --user` takes it.
pub fn user(value: &Value) -> Checked<String> {
    string(value).or_else(|_| integer(value).map(|id| id.to_string())).or_else(|_| expected("a name or an ID", value))
}

pub fn one_of<T: Copy>(value: &Value, words: &[(&str, T)]) -> Checked<T> {
    words.iter().find(|(word, _)| value.as_str() == Some(word)).map(|(_, choice)| Ok(*choice)).unwrap_or_else(|| {
        let words: Vec<_> = words.iter().map(|(word, _)| format!("{word:?}")).collect();
        expected(&format!("one of {}", words.join(", ")), value)
    })
}

/// The known key that a typing slip or a forgotten suffix would explain.
fn closest<'k>(key: &str, known: &[&'k str]) -> Option<&'k str> {
    let key = key.to_ascii_lowercase().replace('-', "_");
    let ranked = known.iter().map(|candidate| match edit_distance(key.as_bytes(), candidate.as_bytes()) {
        edits if edits <= candidate.len() / 3 => Some((edits, *candidate)),
        edits if key.len() > 2 && (candidate.starts_with(&key) || candidate.ends_with(&key)) => {
            Some((edits, *candidate))
        }
        _ => None,
    });
    ranked.flatten().min().map(|(_, candidate)| candidate)
}

fn edit_distance(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<usize> = (1..=to.len()).collect();
    let mut distance = to.len();
    for (done, left) in from.iter().enumerate() {
        let mut diagonal = done;
        distance = done + 1;
        for (above, right) in row.iter_mut().zip(to) {
            distance = (diagonal + usize::from(left != right)).min(*above + 1).min(distance + 1);
            diagonal = std::mem::replace(above, distance);
        }
    }
    distance
}
