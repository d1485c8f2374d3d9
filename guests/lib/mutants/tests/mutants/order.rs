use std::collections::BTreeSet;

use programgen_mutants::Fault::*;
use programgen_mutants::{Code, Fault};

use crate::{changed_line, mutated};

const FARE: &str = "def fare(riders, zone):
    total = 0
    for age in riders:
        if age < 0:
            raise ValueError('no such age')
        if age < 5:
            continue
        if zone > 2 and age < 65:
            total += max(zone, 4)
        else:
            total += 2
    return total
";

fn many_functions(count: usize) -> String {
    (0..count).map(|index| FARE.replace("fare", &format!("fare{index}"))).collect()
}

#[test]
fn every_branch_of_a_short_function_is_disabled_early() {
    let code = Code::read("a.py", FARE, None).unwrap();
    for seed in 0..20 {
        let mutants = code.mutants(seed);
        assert_eq!([mutants[0].fault, mutants[1].fault], [NoBehaviour, CrashPartway]);
        assert_eq!(mutants[0].span, 0..FARE.len());
        let first: Vec<_> = mutants[..12].iter().map(|mutant| code.apply(mutant).unwrap()).collect();
        let never = ["age < 0", "age < 5", "zone > 2 and age < 65"].map(|test| FARE.replace(test, "False"));
        for expected in never.iter().chain([&FARE.replace("zone > 2 and age < 65", "True")]) {
            assert!(first.contains(expected), "{expected}");
        }
        assert!(mutants[..12].iter().any(|mutant| mutant.fault == OperatorChanged));
        assert!(mutants.iter().all(|mutant| mutant.fault != BodyStubbed));
    }
}

#[test]
fn the_first_mutants_of_a_long_file_are_spread() {
    let source = many_functions(20);
    let mutants = Code::read("a.py", &source, None).unwrap().mutants(3);
    let faults: BTreeSet<Fault> = mutants[2..12].iter().map(|mutant| mutant.fault).collect();
    let functions: BTreeSet<_> =
        mutants[2..12].iter().map(|own| source[..own.span.end].matches("def ").count()).collect();
    assert!(faults.len() >= 4 && functions.len() >= 8, "{faults:?} {functions:?}");
}

#[test]
fn larger_functions_are_stubbed_first() {
    let source = format!("def small():\n    return 1\n{FARE}");
    let mutants = Code::read("a.py", &source, None).unwrap().mutants(0);
    let stubs = mutants.iter().filter(|mutant| mutant.fault == BodyStubbed).map(|mutant| &source[mutant.span.clone()]);
    assert_eq!(stubs.collect::<Vec<_>>(), [FARE.trim_end(), "def small():\n    return 1"]);
}

#[test]
fn the_seed_decides_the_order_and_the_list_is_bounded() {
    let source = many_functions(300);
    let code = Code::read("a.py", &source, None).unwrap();
    assert_eq!(code.mutants(1), code.mutants(1));
    assert_ne!(code.mutants(1), code.mutants(2));
    assert_eq!(code.mutants(1).len(), 302);
}

#[test]
fn only_written_lines_change() {
    let source = format!("def other():\n    return 1\n{FARE}start()\n");
    let before = source.replace("total += 2", "pass").replace("def fare", "gone = 1\ndef fare");
    let mutants = mutated("a.py", &source, Some(&before));
    assert_eq!(mutants[0].1, "def other():\n    return 1\ndef fare(riders, zone):\n    return None\nstart()\n");
    let lines: Vec<_> = mutants[2..].iter().map(|(_, text)| changed_line(&source, text)).collect();
    assert_eq!(lines, ["pass", "total -= 2", "total += 3"]);
    assert_eq!(mutated("a.py", &source, Some(&source.replace('\n', "\r\n"))), []);
}

#[test]
fn written_lines_are_found_in_a_file_too_large_to_diff() {
    let before: String = (0..5000).map(|index| format!("a{index} = b\n")).collect();
    let source = format!("first = 1\n{before}last = 2\n");
    let code = Code::read("a.py", &source, Some(&before)).unwrap();
    let spans: BTreeSet<_> = code.mutants(0).into_iter().map(|mutant| &source[mutant.span]).collect();
    assert_eq!(Vec::from_iter(spans), ["1", "2", "first = 1", "last = 2"]);
}
