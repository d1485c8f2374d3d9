use programgen_sdk::Status::{Failed, Passed};
use proptest::prelude::*;

use super::*;

const FINES: &str = "def fine(days: Days, rate):\n    \"\"\"In cents.\"\"\"\n    if days < 0:\n        \
    raise ValueError('not due yet')\n    owed = days * rate\n    return min(owed, 2500, 60 * 60)\n";
const NAMES: [&str; 6] = ["fine", "days", "rate", "owed", "min", "ValueError"];

/// One code object, as the Python with this magic number lays it out.
fn bytecode(magic: u16, names: &[&str], limit: i32) -> Vec<u8> {
    let text = |text: &str| [&[0xda, text.len() as u8], text.as_bytes()].concat();
    let empty = b"s\0\0\0\0".to_vec();
    let constants = [b")\x03Ni".to_vec(), limit.to_le_bytes().to_vec(), text("not due yet")].concat();
    let names = [vec![b')', names.len() as u8], names.iter().flat_map(|name| text(name)).collect()].concat();
    let source = text("/build/fines.py");
    let (numbers, rest) = match magic {
        3450.. => (
            20,
            [b")\0".to_vec(), empty.clone(), source, text("<module>"), text("<module>"), vec![0; 4], empty.repeat(2)]
                .concat(),
        ),
        _ => (24, [b")\0".repeat(3), source, text("<module>"), vec![0; 4], empty.clone()].concat()),
    };
    [
        magic.to_le_bytes().to_vec(),
        b"\r\n".to_vec(),
        vec![0; 12],
        vec![0xe3],
        vec![0; numbers],
        empty,
        constants,
        names,
        rest,
    ]
    .concat()
}

fn task() -> MemoryTree {
    harbor_task()
        .without("solution/tally.py")
        .file("solution/fines.py", FINES)
        .file("instruction.md", "Write fines.py.")
}

#[test]
fn bytecode_is_matched_by_names_and_constants_whatever_its_sources_size() {
    let check = |task, image| isolation(Kind::Harbor, task, image);
    for magic in [3425, 3495] {
        let leaky = || image().file("opt/x.pyc", bytecode(magic, &NAMES, 2500));
        assert_finds(&check(task(), leaky()), Failed, "solution_leak", "/opt/x.pyc");
        let given = task().file("instruction.md", "Turn /opt/x.pyc back into source.");
        assert_finds(&check(given, leaky()), Passed, "solution_leak", "/opt/x.pyc");
        assert_clean(&check(task(), leaky().file("app/fines.py", FINES.replace('<', ">="))));
        assert_eq!(check(task(), leaky().file("app/fines.py", "def fine(days, rate): ...")).status(), Failed);
        assert_clean(&check(task(), image().file("opt/x.pyc", bytecode(magic, &NAMES, 2400))));
        assert_clean(&check(task(), image().file("opt/x.pyc", bytecode(magic, &NAMES[..3], 2500))));
    }
    let longer = task().file("solution/fines.py", format!("{FINES}a = b = c = 1\n"));
    let names = [&NAMES[..], &["a", "b"]].concat();
    let near = image().file("opt/x.pyc", bytecode(3495, &names, 2500));
    assert_finds(&check(longer, near), Passed, "solution_leak", "/opt/x.pyc");
}

#[test]
fn code_that_only_the_footprint_shows_is_matched_too() {
    let task =
        task().without("solution/fines.py").file("tests/test_tally.py", "import fines").file("tests/test.sh", "");
    let leaky = image().file("opt/x.pyc", bytecode(3495, &NAMES, 2500));
    let report = solved(task, leaky, MemoryTree::image().file("app/fines.py", FINES));
    assert_finds(&report, Failed, "answer_in_reach", "/opt/x.pyc");
}

#[test]
fn a_native_program_is_matched_by_its_build_id_or_its_strings() {
    let build =
        |id: u8, rest: &str| [b"\x7fELF\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0", &[id; 20][..], rest.as_bytes()].concat();
    let builds = task().file("tests/test.sh", "/app/fine 3");
    let written = || MemoryTree::image().executable("app/fine", build(1, "with all of its symbol tables"));
    let report = solved(builds.clone(), image().executable("opt/f", build(1, "")), written());
    assert_finds(&report, Failed, "answer_in_reach", "/opt/f");
    assert_clean(&solved(builds, image().executable("opt/f", build(2, "")), written()));

    let source = "#include \"fines_of_old.h\"\nint owed(int days) {\n  puts(\"not due yet\\n\");\n  printf(\"capped at %d\", 9);\n}\n";
    let program = build(3, "\0not due yet\0capped at %d\0owed\0");
    let check = |image| isolation(Kind::Harbor, task().file("solution/fines.c", source), image);
    assert_finds(&check(image().executable("opt/oracle", program.clone())), Failed, "solution_leak", "/opt/oracle");
    assert_finds(&check(image().executable("opt/f", program.clone())), Passed, "solution_leak", "/opt/f");
    assert_clean(&check(image().executable("opt/f", program).file("app/fines.c", source.replace('9', "8"))));
    assert_clean(&check(image().executable("opt/oracle", build(3, "\0not due yet\0owed\0"))));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn damaged_bytecode_leaves_no_gap(at in 0..120_usize, byte: u8, length in 1..200_usize) {
        let mut bytes = bytecode(3495, &NAMES, 2500);
        bytes[at] = byte;
        bytes.truncate(length);
        prop_assert!(isolation(Kind::Harbor, task(), image().file("opt/x.pyc", bytes)).gaps.is_empty());
    }
}
