//! Files with no data in them: an input without records, and the answers that such an input is likely to have.

use serde_json::Value;

use crate::test_files::extension;

/// Text with more lines has a line for each record, so it is empty when there are none.
const MAX_FIXED_LINES: usize = 12;

/// An input without records. `text` is absent if the file is large or binary.
pub fn input(path: &str, text: Option<&str>) -> String {
    let text = text.unwrap_or_default();
    match extension(path) {
        "csv" | "tsv" => header(text),
        "json" => serde_json::from_str(text).map_or("[]".into(), |value| without_records(value, false).to_string()),
        _ => String::new(),
    }
}

/// Two guesses at the answer for no data. The first keeps what is fixed in the solution's output, if there is one.
pub fn answers(path: &str, solved: Option<&str>) -> [String; 2] {
    let json = solved.and_then(|text| serde_json::from_str::<Value>(text).ok());
    match (extension(path), json, solved) {
        ("csv" | "tsv", _, text) => [header(text.unwrap_or_default()), String::new()],
        ("jsonl" | "ndjson", ..) => [String::new(), String::new()],
        (_, Some(Value::Array(_)), _) => ["[]".into(), "[]".into()],
        (_, Some(object @ Value::Object(_)), _) => [without_records(object, true).to_string(), "{}".into()],
        ("json", _, None) => ["{}".into(), "[]".into()],
        (_, _, Some(text)) if text.lines().count() <= MAX_FIXED_LINES => [with_zeros(text), String::new()],
        (_, _, Some(_)) => [String::new(), String::new()],
        (_, _, None) => ["0\n".into(), String::new()],
    }
}

/// Whether two texts differ only in white space or in the spelling of JSON.
pub fn is_same(one: &str, other: &str) -> bool {
    match [one, other].map(serde_json::from_str::<Value>) {
        [Ok(one), Ok(other)] => one == other,
        _ => one.split_whitespace().eq(other.split_whitespace()),
    }
}

/// The first line, unless it is a record.
fn header(text: &str) -> String {
    let has_number = |line: &&str| line.split([',', '\t', ';']).any(|field| field.trim().parse::<f64>().is_ok());
    text.lines().next().filter(|line| !has_number(line)).map(|line| format!("{line}\n")).unwrap_or_default()
}

fn without_records(value: Value, clears_values: bool) -> Value {
    let Value::Object(mut fields) = value else { return Value::Array(Vec::new()) };
    for field in fields.values_mut() {
        match field {
            Value::Array(items) => items.clear(),
            Value::Object(inner) => inner.clear(),
            Value::Number(number) if clears_values => *field = if number.is_f64() { 0.0.into() } else { 0.into() },
            Value::String(text) if clears_values => text.clear(),
            _ => {}
        }
    }
    Value::Object(fields)
}

/// Sets each number to zero, and keeps its count of decimals. A text without a number has nothing fixed to keep.
fn with_zeros(text: &str) -> String {
    if !text.contains(|letter: char| letter.is_ascii_digit()) {
        return String::new();
    }
    let mut zeroed = String::new();
    let mut is_in_number = false;
    let mut is_in_decimals = false;
    for letter in text.chars() {
        if letter.is_ascii_digit() {
            zeroed.extend((!is_in_number || is_in_decimals).then_some('0'));
            is_in_number = true;
        } else {
            is_in_decimals = is_in_number && letter == '.';
            is_in_number = is_in_decimals;
            zeroed.push(letter);
        }
    }
    zeroed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_keeps_its_shape_and_loses_its_data() {
        for (path, solved, expected) in [
            ("a.json", Some(r#"{"by": {"x": 1}, "mean": 2.5, "n": 3}"#), [r#"{"by":{},"mean":0.0,"n":0}"#, "{}"]),
            ("a.csv", Some("name,sum\r\nx,1\r\n"), ["name,sum\n", ""]),
            ("a.csv", Some("x,1\n"), ["", ""]),
            ("a.txt", Some("rows: 120, mean: 31.25\n"), ["rows: 0, mean: 0.00\n", ""]),
            ("a.txt", Some("42\n"), ["0\n", ""]),
            ("a.json", None, ["{}", "[]"]),
        ] {
            assert_eq!(answers(path, solved), expected, "{solved:?}");
        }
        assert_eq!(input("a.json", Some(r#"{"rows": [1], "unit": "kg"}"#)), r#"{"rows":[],"unit":"kg"}"#);
    }
}
