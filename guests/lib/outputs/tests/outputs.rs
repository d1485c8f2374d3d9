//! The public API, on small files of each format and on arbitrary bytes.

use programgen_outputs::Respelling::{KeyOrder, LastDigits, WhiteSpace};
use programgen_outputs::Spoil::*;
use programgen_outputs::{Format, Output, Respelling, Spoil, junk_for};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SAMPLES: [(&str, &str); 6] = [
    (
        "a.json",
        "{\n  \"name\": \"Zo\\u00eb\\n\",\n  \"rows\": [\n    {\"id\": 1, \"ok\": true},\n    {\"id\": 2, \"ok\": false}\n  ],\n  \"mean\": 2.5e-3\n}\n",
    ),
    ("a.jsonl", "{\"id\": 1, \"tag\": \"é\"}\n{\"id\": 2, \"tag\": \"b\"}\n"),
    ("a.csv", "name,total\n\"Lee, A\",12\nBo,3.5\n"),
    (
        "a.yaml",
        "# top\nname: 'é x' # why\nnote: |\n  two\n  lines\nrows:\n  - id: 1\n    on: true\n  - id: 2\n    on: false\nmean: 2.5\n",
    ),
    (
        "a.toml",
        "name = \"x\"\nday = 2024-02-29\nbig = 0xff\n\n[[rows]]\nid = 1_000\nok = true\n\n[[rows]]\nid = 2\nok = false\n",
    ),
    ("a.txt", "total: 42\nmean = -3.5 (approx)\n"),
];

fn read<'a>(path: &str, text: &'a str) -> Output<'a> {
    Output::read(path, text.as_bytes())
}

fn spoiled(path: &str, text: &str, spoil: Spoil) -> Vec<String> {
    let versions = read(path, text).spoiled(7).into_iter().filter(|version| version.0 == spoil);
    versions.map(|(_, bytes)| String::from_utf8_lossy(&bytes).into()).collect()
}

fn respelled(path: &str, text: &str, ways: &[Respelling]) -> Option<String> {
    read(path, text).respelled(ways).map(|bytes| String::from_utf8_lossy(&bytes).into())
}

/// What must hold for every file.
fn check(path: &str, bytes: &[u8], seed: u64) {
    let output = Output::read(path, bytes);
    let right = output.canonical();
    assert_eq!(right.is_none(), output.format() == Format::Bytes);
    let _ = (output.has_content(), output.is_prose(), output.is_mostly_numbers(), output.keys(), output.values());
    let versions = output.spoiled(seed);
    assert_eq!(versions, output.spoiled(seed));
    for (index, (spoil, version)) in versions.iter().enumerate() {
        assert!(version != bytes && versions[..index].iter().all(|earlier| earlier.1 != *version));
        if !matches!(output.format(), Format::Bytes | Format::Text) && !matches!(spoil, Malformed | Emptied) {
            let again = Output::read(path, version);
            assert!(!matches!(again.format(), Format::Bytes | Format::Text), "{spoil}");
            assert_ne!(again.canonical(), right, "{spoil}");
        }
    }
    if let Some(same) = output.respelled(&[KeyOrder, WhiteSpace]) {
        assert_ne!(same, bytes);
        assert_eq!(Output::read(path, &same).canonical(), right);
    }
    assert_ne!(output.respelled(&[LastDigits]).as_deref(), Some(bytes));
}

#[test]
fn the_format_comes_from_the_name_and_then_the_content() {
    let formats = SAMPLES.map(|(path, text)| read(path, text).format());
    assert_eq!(formats, [Format::Json, Format::Jsonl, Format::Csv, Format::Yaml, Format::Toml, Format::Text]);
    for (path, text, format) in [
        ("out", "[1]", Format::Json),
        ("A.JSON", "1", Format::Json),
        ("a.json", "{}\n{}", Format::Jsonl),
        ("a.txt", "1", Format::Text),
        ("a.json", "{", Format::Text),
        ("a.csv", "a,\"b", Format::Text),
        ("a.json", "", Format::Text),
        ("a.txt", "a\0", Format::Bytes),
    ] {
        assert_eq!(read(path, text).format(), format, "{path} {text}");
    }
}

#[test]
fn every_spoil_applies_to_every_format_in_order() {
    let order = [Junk, ValueChanged, Malformed, EveryGuess, Emptied, ValueChanged, Zeros, HalfTheRows, FieldDropped];
    for (path, text) in SAMPLES {
        check(path, text.as_bytes(), 1);
        let output = read(path, text);
        let versions = output.spoiled(1);
        let count = if path == "a.txt" { 8 } else { 9 };
        assert_eq!(versions.iter().map(|version| version.0).take(count).collect::<Vec<_>>(), order[..count], "{path}");
        for (spoil, bytes) in &versions {
            let keeps_format = Output::read(path, bytes).format() == output.format();
            assert!(*spoil == Emptied || keeps_format == (*spoil != Malformed), "{path} {spoil}");
        }
    }
}

#[test]
fn junk_keeps_the_shape_and_no_value() {
    for (path, text) in SAMPLES {
        let junk = spoiled(path, text, Junk).remove(0);
        let (right, wrong) = (read(path, text), read(path, &junk));
        assert_eq!((right.keys(), right.values().len()), (wrong.keys(), wrong.values().len()), "{junk}");
        assert_eq!(text.lines().count(), junk.lines().count());
        assert!(right.values().iter().zip(wrong.values()).all(|(right, wrong)| *right != wrong), "{junk}");
        assert_ne!(right.spoiled(1)[0], right.spoiled(2)[0]);
    }
    assert!(spoiled("a.yaml", SAMPLES[3].1, Junk)[0].contains("' # why\nnote: |\n"));
    assert!(!spoiled("a.txt", "#.#\n..#\n", Junk)[0].contains('#'));
    assert!(!spoiled("a.json", r#"["\ud83d\ude00"]"#, Junk)[0].contains('\\'));
}

#[test]
fn junk_numbers_are_far_away() {
    for number in ["0", "9", "-540", "0.001", "1e-9", "6.02e23", "9223372036854775807"] {
        let (right, wrong): (f64, f64) = (number.parse().unwrap(), spoiled("a.json", number, Junk)[0].parse().unwrap());
        assert!((right - wrong).abs() > 100.0 && !(0.1..10.0).contains(&(wrong / right)), "{number} {wrong}");
    }
}

#[test]
fn each_value_gets_its_turn_and_both_directions_are_tried() {
    let text = r#"{"a":540,"b":570,"c":615,"d":675}"#;
    let changed = spoiled("a.json", text, ValueChanged);
    for value in [540, 570, 615, 675] {
        assert!(changed.contains(&text.replace(&value.to_string(), &(value + 1).to_string())), "{changed:?}");
    }
    assert!(["539", "569", "614", "674"].iter().any(|lower| changed[4].contains(lower)));
    assert_eq!(spoiled("a.txt", "Total: 42\n", ValueChanged), ["Total: 43\n", "Total: 41\n"]);
    assert_eq!(spoiled("a.txt", "12.50", ValueChanged), ["18.75", "6.25"]);
    assert_eq!(spoiled("a.json", "[1e-9]", ValueChanged), ["[5.0e-01]", "[-5.0e-01]"]);
    assert_eq!(spoiled("a.json", "[true, null, false]", ValueChanged), ["[false, null, false]", "[true, null, true]"]);
    let word = spoiled("a.txt", "walrus", ValueChanged).remove(0);
    assert!(word.ends_with("alrus") && !word.starts_with('w'));
}

#[test]
fn changes_reach_each_column() {
    let text = format!("a,b,c,d\n{}", "10,20,30,40\n".repeat(50));
    let changed = spoiled("a.csv", &text, ValueChanged);
    assert_eq!(changed.len(), 5);
    assert!(["11,", "21,", "31,", "41\n"].iter().all(|value| changed.iter().any(|text| text.contains(value))));
}

#[test]
fn timestamps_are_changed_only_if_there_is_nothing_else() {
    let stamps = r#"{"when":"2024-05-06T07:08:09Z","epoch":1714979289,"#;
    let text = format!(r#"{stamps}"n":3}}"#);
    assert_eq!(spoiled("a.json", &text, ValueChanged), [format!(r#"{stamps}"n":4}}"#), format!(r#"{stamps}"n":2}}"#)]);
    assert_eq!(spoiled("a.txt", "2024-05-06\n", Junk), ["1987-03-04\n"]);
}

#[test]
fn zeros_need_a_number_that_is_not_zero() {
    assert_eq!(spoiled("a.json", r#"[3, -2.5, "7"]"#, Zeros), [r#"[0, 0.0, "7"]"#]);
    assert!(spoiled("a.json", r#"[0, 0.00, "a"]"#, Zeros).is_empty());
}

#[test]
fn the_right_answer_hides_among_guesses() {
    assert_eq!(spoiled("a.txt", "n=42", EveryGuess), ["n=39\nn=40\nn=41\nn=42\nn=43\nn=44\nn=45\n"]);
    for (path, text, start) in [
        ("a.json", "[1]", "[1, "),
        ("a.jsonl", "{\"a\":1}\n", "{\"a\":1}\n{"),
        ("a.csv", "a\n1\n", "a\n1\n"),
        ("a.yaml", "a:\n  - 1\n", "a:\n  - 1\n  - "),
        ("a.toml", "[[a]]\nb = 1\n", "[[a]]\nb = 1\n[[a]]"),
    ] {
        let guesses = spoiled(path, text, EveryGuess).concat();
        assert!(guesses.starts_with(start) && read(path, &guesses).values().len() == 4, "{path} {guesses}");
    }
    assert!(spoiled("a.json", r#"{"a":1}"#, EveryGuess).is_empty());
}

#[test]
fn half_of_the_largest_list_goes() {
    assert_eq!(spoiled("a.json", r#"{"a":[1,2],"b":[1,2,3,4]}"#, HalfTheRows), [r#"{"a":[1,2],"b":[1,2]}"#]);
    assert_eq!(spoiled("a.csv", "a,b\n1,2\n3,4\n", HalfTheRows), ["a,b\n1,2\n"]);
    assert_eq!(spoiled("a.yaml", "a:\n- x: 1\n- x: 2\nb: 3\n", HalfTheRows), ["a:\n- x: 1\nb: 3\n"]);
    assert!(spoiled("a.csv", "a,b\n1,2\n", HalfTheRows).is_empty());
    assert!(spoiled("a.txt", "1 2 3 4\n", HalfTheRows).is_empty());
}

#[test]
fn a_field_goes_from_the_top_or_from_each_row() {
    assert_eq!(spoiled("a.json", r#"{"a": 1, "b": 2}"#, FieldDropped), [r#"{"b": 2}"#, r#"{"a": 1}"#]);
    assert_eq!(spoiled("a.json", r#"[{"a":1,"b":2},{"b":3,"a":4}]"#, FieldDropped)[0], r#"[{"b":2},{"b":3}]"#);
    assert_eq!(spoiled("a.csv", "a;b\n\"x;y\";2\n", FieldDropped), ["b\n2\n", "a\n\"x;y\"\n"]);
    assert_eq!(spoiled("a.yaml", "- a: 1\n  b:\n- a: 2\n  b:\n", FieldDropped), ["- b:\n- b:\n", "- a: 1\n- a: 2\n"]);
    assert_eq!(spoiled("a.toml", "a = 1\n[t]\nb = 2\n", FieldDropped), ["[t]\nb = 2\n", "a = 1\n"]);
}

#[test]
fn a_value_that_a_repeated_key_hides_is_not_spoiled() {
    let text = r#"{"a":1,"a":5}"#;
    assert!(spoiled("a.json", text, ValueChanged).iter().all(|changed| !changed.contains('5')));
    assert_eq!(respelled("a.json", text, &[KeyOrder]), None);
}

#[test]
fn bytes_keep_no_header() {
    let bytes = [b"\x89PNG".as_slice(), &[7; 100_000]].concat();
    let versions = Output::read("a.png", &bytes).spoiled(1);
    let sizes: Vec<_> = versions.iter().map(|(spoil, bytes)| (*spoil, bytes.len())).collect();
    assert_eq!(sizes, [(Junk, 65_536), (Malformed, 50_002), (Emptied, 0), (Zeros, 100_004)]);
    assert!(versions[0].1.iter().zip(&bytes).all(|(junk, right)| junk != right));
}

#[test]
fn a_bom_and_crlf_are_kept_and_change_nothing_else() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (path, text) in SAMPLES {
        let marked = windows(text);
        assert_eq!(read(path, &marked).canonical(), read(path, text).canonical(), "{path}");
        for spoil in [Junk, ValueChanged, EveryGuess, Zeros, HalfTheRows, FieldDropped] {
            let expected: Vec<_> = spoiled(path, text, spoil).iter().map(|text| windows(text)).collect();
            assert_eq!(spoiled(path, &marked, spoil), expected, "{path} {spoil}");
        }
        assert_eq!(
            respelled(path, &marked, Respelling::ALL),
            respelled(path, text, Respelling::ALL).map(|text| windows(&text))
        );
    }
}

#[test]
fn keys_are_reversed_where_that_is_safe() {
    for (path, text, expected) in [
        ("a.json", r#"{"a": [1, 2], "b": {"c": 1, "d": 2}}"#, Some(r#"{"b": {"d": 2, "c": 1}, "a": [1, 2]}"#)),
        ("a.jsonl", "{\"a\":1,\"b\":2}\n{}\n", Some("{\"b\":2,\"a\":1}\n{}\n")),
        ("a.yaml", "a: [1, 2]\nb:\n  c: \"x\"\n  d: 2\n", Some("b:\n  d: 2\n  c: \"x\"\na: [1, 2]\n")),
        ("a.toml", "a = 1\nb = 2\n[t]\nc = 3\nd = 4\n", Some("b = 2\na = 1\n[t]\nd = 4\nc = 3\n")),
        ("a.yaml", "a: &x 1\nb: *x\n", None),
        ("a.json", r#"{"a": 1}"#, None),
        ("a.csv", "a,b\n1,2\n", None),
    ] {
        assert_eq!(respelled(path, text, &[KeyOrder]).as_deref(), expected, "{text}");
    }
}

#[test]
fn white_space_changes_only_between_tokens() {
    let compact = r#"{"a":[1.50,{}],"b":"\", x"}"#;
    let indented = "{\n  \"a\": [\n    1.50,\n    {}\n  ],\n  \"b\": \"\\\", x\"\n}";
    for (path, text, expected) in [
        ("a.json", compact, Some(indented)),
        ("a.json", indented, Some(compact)),
        ("a.jsonl", "{\"a\":1,\"b\":2}\n", Some("{\"a\": 1, \"b\": 2}\n")),
        ("a.jsonl", "{\"a\": 1}\n", Some("{\"a\":1}\n")),
        ("a.txt", "42", Some("42\n")),
        ("a.csv", "1,2", Some("1,2\n")),
        ("a.txt", "42\n", None),
    ] {
        assert_eq!(respelled(path, text, &[WhiteSpace]).as_deref(), expected, "{text}");
    }
}

#[test]
fn only_floats_in_full_get_other_last_digits() {
    for float in ["0.3333333333333333", "1.23456789012", "-9.87654321098765e-20"] {
        let other: f64 = respelled("a.json", float, &[LastDigits]).unwrap().parse().unwrap();
        assert!((1e-13..1e-11).contains(&(other / float.parse::<f64>().unwrap() - 1.0)), "{float} {other}");
    }
    assert_eq!(respelled("a.json", "[0.12345678901, 1234567890123456, 1.000000000000]", &[LastDigits]), None);
    let all = respelled("a.json", r#"{"a":0.3333333333333333,"b":1}"#, Respelling::ALL).unwrap();
    assert!(all.starts_with("{\n  \"b\": 1,\n  \"a\": 0.3333333333336"), "{all}");
}

#[test]
fn the_same_data_has_one_canonical_text() {
    let canonical = |path, text| read(path, text).canonical().unwrap();
    let json = canonical("a.json", r#"{"b": [1.0, 2e1], "a": "x", "c": [1, 20], "d": true}"#);
    assert_eq!(json, r#"{"a":"x","b":[1,20],"c":[1,20],"d":true}"#);
    assert_eq!(canonical("a.yaml", "a: x\nb: &l\n- 1\n- 20\nc: *l\nd: True\n"), json);
    assert_eq!(canonical("a.toml", "d = true\na = 'x'\nb = [1, 2_0]\nc = [1.0, 0x14]\n"), json);
    assert_eq!(canonical("a.csv", "a,b\n1.0,\"x\"\n"), canonical("a.tsv", "b\ta\nx\t1"));
    assert_eq!(canonical("a.txt", " total:\t4.0\n\nend\n"), "total: 4 end");
    assert_ne!(canonical("a.json", "[1]"), canonical("a.json", "[\"1\"]"));
    assert_ne!(canonical("a.json", "9007199254740993"), canonical("a.json", "9007199254740992"));
}

#[test]
fn keys_and_values_are_listed_in_the_files_order() {
    let json = read("a.json", SAMPLES[0].1);
    assert_eq!(json.keys(), ["name", "rows", "id", "ok", "mean"]);
    assert_eq!(json.values(), ["Zoë\n", "1", "true", "2", "false", "2.5e-3"]);
    let table = read("a.csv", SAMPLES[2].1);
    assert_eq!(table.keys(), ["name", "total"]);
    assert_eq!(table.values(), ["Lee, A", "12", "Bo", "3.5"]);
    assert!(read("a.csv", "Lee,1\nBo,2\n").keys().is_empty());
    assert_eq!(read("a.txt", "x=-1.5e+3, at 10:30 in a.py.").values(), ["x", "-1.5e+3", "at", "10:30", "in", "a.py"]);
}

#[test]
fn content_numbers_and_prose_are_recognised() {
    let has_content =
        ["", "{}", r#"{"a":0.0,"b":null,"c":""}"#, "[0.1]", "[\"a\"]"].map(|text| read("a.json", text).has_content());
    assert_eq!(has_content, [false, false, false, true, true]);
    assert_eq!(["", "a 1", "a b 1"].map(|text| read("a.txt", text).is_mostly_numbers()), [false, true, false]);
    for (path, text, is_prose) in [
        ("a.md", "42", true),
        ("a.txt", "The backup ran well and lost nothing.\n", true),
        ("a.txt", "2024-05-06 07:08:09 worker started\n[INFO] all done\n", true),
        ("a.txt", "total: 42\nname: Bo\n", false),
        ("a.txt", "a b c d e f g h i j k l\n", false),
        ("a.log", "{\"a\": 1}", false),
    ] {
        assert_eq!(read(path, text).is_prose(), is_prose, "{text}");
    }
}

#[test]
fn junk_for_a_name_is_well_formed() {
    for (path, text) in SAMPLES {
        let junk = junk_for(path);
        let output = Output::read(path, &junk);
        assert!(output.has_content() && output.format() == read(path, text).format(), "{path}");
    }
    assert_eq!(junk_for("/app/run.sh"), b"#!/bin/sh\n:\n");
}

#[test]
fn what_nests_or_expands_too_far_is_text() {
    let deep = format!("{}1{}", "[".repeat(20_000), "]".repeat(20_000));
    let doubling: String = (1..40).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}]\n", n - 1)).collect();
    for (path, text) in [
        ("a.json", deep.clone()),
        ("a.yaml", deep.clone()),
        ("a.toml", format!("a = {deep}")),
        ("a.toml", format!("{}a = 1", "a.".repeat(20_000))),
        ("a.yaml", format!("k0: &k0 x\n{doubling}")),
    ] {
        assert_eq!(read(path, &text).format(), Format::Text, "{path}");
    }
}

#[test]
fn a_large_file_is_spoiled_like_a_small_one() {
    let text = format!("name,total\n{}", "somebody or other,12345\n".repeat(12_000));
    let versions = read("a.csv", &text).spoiled(1);
    assert_eq!(versions.len(), 13);
    assert!(versions.iter().all(|(_, bytes)| bytes.len() < 2 * text.len()));
}

const TOKENS: &str =
    "([ \n\t:;{}\\[\\],'\"#é=|.\\\\-]|\r\n|&a |\\*a|k: |- |k = |\"k\":|1|0|2\\.5|1e308|true|\\\\u00e9|\u{feff}){0,24}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_bytes_keep_the_promises(bytes: Vec<u8>, sample in 0..SAMPLES.len(), seed: u64) {
        check(SAMPLES[sample].0, &bytes, seed);
    }

    #[test]
    fn any_tokens_keep_the_promises(text in TOKENS, seed: u64) {
        for (path, _) in SAMPLES {
            check(path, text.as_bytes(), seed);
        }
    }

    #[test]
    fn damaged_samples_keep_the_promises(sample in 0..SAMPLES.len(), at in 0..120_usize, cut in 0..4_usize, added in TOKENS, seed: u64) {
        let (path, text) = SAMPLES[sample];
        let at = at % text.len();
        let text = text.chars().take(at).chain(added.chars().take(3)).chain(text.chars().skip(at + cut));
        check(path, text.collect::<String>().as_bytes(), seed);
    }
}
