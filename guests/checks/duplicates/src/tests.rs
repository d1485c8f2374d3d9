use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Status, Subject};

use crate::fingerprint::Fingerprint;
use crate::{groups, words};

/// Made-up words, which differ for each seed.
fn prose(seed: &str, length: usize) -> String {
    (0..length).map(|place| format!("w{:x} ", words::hash(&format!("{seed} {place}")) % 50_000)).collect()
}

/// Replaces every `step`th word.
fn reworded(text: &str, step: usize, mark: &str) -> String {
    let word =
        |(place, word): (usize, &str)| if place % step == step / 2 { format!("{mark}{place}") } else { word.into() };
    text.split(' ').enumerate().map(word).collect::<Vec<_>>().join(" ")
}

fn task([instruction, tests, solution]: [&str; 3]) -> MemoryTree {
    MemoryTree::new()
        .file("instruction.md", instruction)
        .file("tests/test.sh", tests)
        .file("solution/solve.sh", solution)
}

fn texts(seed: &str) -> [String; 3] {
    [("instruction", 150), ("tests", 300), ("solution", 80)]
        .map(|(part, length)| prose(&format!("{seed} {part}"), length))
}

fn original(seed: &str) -> MemoryTree {
    task(texts(seed).each_ref().map(String::as_str))
}

/// Nine tenths of each part are the template.
fn filled_in(seed: &str) -> [String; 3] {
    [("instruction", 40), ("tests", 30), ("solution", 12)]
        .map(|(part, length)| prose(part, 9 * length) + &prose(&format!("{seed} {part}"), length))
}

fn templated(tasks: usize) -> Vec<MemoryTree> {
    (0..tasks).map(|seed| task(filled_in(&seed.to_string()).each_ref().map(String::as_str))).collect()
}

fn unrelated(tasks: usize) -> Vec<MemoryTree> {
    (0..tasks).map(|seed| original(&format!("unrelated {seed}"))).collect()
}

fn fingerprint(task: &MemoryTree, kind: Kind) -> Fingerprint {
    Fingerprint::decode(&Fingerprint::of(&task.clone().into(), kind).unwrap().encode()).unwrap()
}

fn groups_of_kind(tasks: &[MemoryTree], kind: Kind) -> Vec<(Vec<usize>, String)> {
    let fingerprints: Vec<_> = tasks.iter().map(|task| fingerprint(task, kind)).collect();
    let mut groups: Vec<_> = groups::find(&fingerprints).into_iter().map(|group| (group.tasks, group.reason)).collect();
    groups.iter_mut().for_each(|(tasks, _)| tasks.sort_unstable());
    groups.sort();
    groups
}

fn members(tasks: &[MemoryTree]) -> Vec<Vec<usize>> {
    groups_of_kind(tasks, Kind::Harbor).into_iter().map(|(tasks, _)| tasks).collect()
}

/// Why two tasks are duplicates in a dataset with this many others.
fn reason(a: &MemoryTree, b: &MemoryTree, others: usize) -> Option<String> {
    let mut groups = groups_of_kind(&[vec![a.clone(), b.clone()], unrelated(others)].concat(), Kind::Harbor);
    assert!(groups.iter().all(|(tasks, _)| tasks == &[0, 1]), "{groups:?}");
    groups.pop().map(|(_, reason)| reason)
}

#[test]
fn how_a_file_is_saved_or_named_makes_no_difference() {
    let [instruction, tests, solution] = texts("a");
    let utf16: Vec<u8> = format!("\u{feff}{solution}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = MemoryTree::new()
        .file("instruction.md", format!("\u{feff}{}\r\n", instruction.replace(' ', "\r\n")))
        .file("tests/renamed.sh", tests.replace(' ', " \t "))
        .file("tests/__pycache__/test.pyc", "\0stale")
        .file("shared/solve.sh", utf16)
        .link("solution", "shared");
    assert_eq!(fingerprint(&saved, Kind::Harbor), fingerprint(&original("a"), Kind::Harbor));
    assert_eq!(reason(&saved, &original("a"), 0).unwrap(), "same instruction, tests and solution");
}

#[test]
fn a_changed_operator_or_space_between_digits_is_not_identical() {
    let digest = |text| words::phrases(text, drop);
    assert_eq!(digest("a + b"), digest("a+b\n"));
    assert_ne!(digest("a + b"), digest("a - b"));
    assert_ne!(digest("1 23"), digest("12 3"));
}

#[test]
fn any_two_parts_make_a_duplicate() {
    let [instruction, tests, solution] = texts("a");
    let [other_instruction, other_tests, other_solution] = texts("b");
    let edited = [&instruction, &tests, &solution].map(|text| reworded(text, 20, "new"));
    for (copy, expected) in [
        (edited.each_ref(), Some("similar instruction, tests and solution")),
        ([&other_instruction, &tests, &solution], Some("same tests and solution")),
        ([&edited[0], &tests, &other_solution], Some("same tests; similar instruction")),
        ([&edited[0], &other_tests, &solution], Some("same solution; similar instruction")),
        ([&instruction, &other_tests, &other_solution], Some("same instruction")),
        ([&other_instruction, &tests, &other_solution], None),
        ([&other_instruction, &other_tests, &solution], None),
    ] {
        for others in [0, 1, 20] {
            let found = reason(&original("a"), &task(copy.map(String::as_str)), others);
            assert_eq!(found.as_deref(), expected, "among {others}");
        }
    }
}

#[test]
fn without_solutions_the_tests_decide_once_the_template_is_known() {
    let [a, b] = ["a", "b"].map(|seed| task([&prose(seed, 100), &prose("tests", 200), ""]));
    assert_eq!(reason(&a, &b, 0), None);
    assert_eq!(reason(&a, &b, 20).unwrap(), "same tests");
}

#[test]
fn a_template_makes_no_duplicates_and_hides_none() {
    for tasks in [3, 4, 9, 40, 300] {
        let mut dataset = templated(tasks);
        assert_eq!(members(&dataset), [[0; 0]; 0], "{tasks} tasks");
        let [instruction, tests, solution] = filled_in("1");
        dataset.push(task([&(prose("preface", 20) + &instruction), &tests, &solution]));
        assert_eq!(members(&dataset), [[1, tasks]], "{tasks} tasks");
    }
}

#[test]
fn a_template_that_few_tasks_use_is_discounted_too() {
    assert_eq!(members(&[templated(12), unrelated(200)].concat()), [[0; 0]; 0]);
}

#[test]
fn questions_with_one_grader_are_told_apart_by_the_question() {
    let ask = |question: &str| task([&(prose("rules", 300) + question), &prose("judge", 200), ""]);
    let mut dataset: Vec<_> = (0..100).map(|seed| ask(&prose(&seed.to_string(), 60))).collect();
    dataset.push(ask(&reworded(&prose("7", 60), 15, "new")));
    assert_eq!(members(&dataset), [[7, 100]]);
}

#[test]
fn many_copies_are_no_template() {
    let [instruction, tests, solution] = texts("a");
    let variant = |number| task([&format!("{instruction}\nThis is variant {number}."), &tests, &solution]);
    for (copies, others) in [(3, 0), (200, 0), (200, 50)] {
        for family in [vec![original("a"); copies], (0..copies).map(variant).collect()] {
            assert_eq!(members(&[family, unrelated(others)].concat()), [Vec::from_iter(0..copies)]);
        }
    }
}

#[test]
fn one_problem_in_six_languages_is_six_tasks() {
    let [instruction, tests, solution] = texts("a");
    let written_in = |extension: &str| {
        let instruction = format!("{instruction} Write solution.{extension}");
        task([&instruction, &tests, "run it"]).file(&format!("solution/solution.{extension}"), solution.as_str())
    };
    assert_eq!(members(&["py", "js", "go", "rs", "java", "cpp", "cc"].map(written_in)), [[5, 6]]);
}

#[test]
fn text_without_spaces_is_compared_by_its_letters() {
    let letter = |place: u64| char::from_u32(0x4e00 + (words::mix(place) % 5000) as u32).unwrap();
    let instruction: String = (0..200).map(letter).collect();
    let edited = instruction.replacen(letter(100), "改", 1);
    let [a, b] = [("a", instruction), ("b", edited)].map(|(seed, text)| task([&text, &prose(seed, 50), ""]));
    assert_eq!(reason(&a, &b, 0).unwrap(), "similar instruction");
}

#[test]
fn what_is_not_read_still_tells_tasks_apart() {
    let long = prose("long", 20_000);
    for [ours, theirs] in
        [[b"\0one".to_vec(), b"\0two".to_vec()], ["one", "two"].map(|end| format!("{long}{end}").into())]
    {
        let [a, b] = [ours, theirs].map(|bytes| fingerprint(&original("a").file("tests/data", bytes), Kind::Harbor));
        assert_ne!(a.digests(), b.digests());
    }
}

#[test]
fn each_layout_has_its_parts() {
    let present = |task: MemoryTree, kind| fingerprint(&task, kind).digests().map(|digest| digest != 0);
    let steps = MemoryTree::new().file("steps/a/instruction.md", "Do.").file("steps/a/solution/solve.sh", "true");
    assert_eq!(present(steps, Kind::Harbor), [true, false, true]);
    let nl2repo = MemoryTree::new().file("start.md", "Do.").file("test_commands.json", "[]");
    assert_eq!(present(nl2repo, Kind::Nl2repo), [true, true, false]);
    let official = MemoryTree::new().file("instruction.md", "Rebuild it.").file("tests.json", "{}");
    assert_eq!(present(official, Kind::Programbench), [false, true, false]);
}

#[test]
fn tasks_with_no_text_are_no_duplicates() {
    assert_eq!(members(&[MemoryTree::new(), MemoryTree::new().link("tests", "../tests")]), [[0; 0]; 0]);
}

#[test]
fn a_file_that_cannot_be_read_leaves_no_fingerprint() {
    let report = |task| Report::of(crate::check, &Subject::new(Kind::Harbor, task));
    assert!(report(original("a")).metrics["fingerprint"].is_string());
    let closed = report(original("a").edit("tests/test.sh", |entry| entry.digest = None));
    assert_eq!((closed.status(), closed.gaps.join("")), (Status::Unverified, "tests/test.sh can't be read".into()));
    assert!(closed.metrics.is_empty());
}

#[test]
fn lines_are_read_across_pieces_and_a_bad_one_is_refused() {
    let line = fingerprint(&original("a"), Kind::Harbor).encode() + "\n";
    let read = |text: String| crate::read_lines(&MemoryTree::new().file("lines", text).into());
    assert_eq!(read(line.repeat(1000)).unwrap().len(), 1000);
    for bad in [&line[..100], "Ag", "\n"] {
        assert!(read(format!("{line}{bad}")).is_err(), "{bad}");
    }
}

/// Stored evidence is compared with new evidence.
#[test]
fn the_encoding_is_frozen() {
    assert_eq!(
        fingerprint(&task(["Sort it.", "", "sort"]), Kind::Harbor).encode(),
        "AQAAAAAAAAAAgMG+Vl6JMhMCABp5ZEeLJVO7AAAAAAAAAAAAAIl7CM+shG0nAQAaeWRH"
    );
}
