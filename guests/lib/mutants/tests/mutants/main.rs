mod build_errors;
mod hostile;
mod javascript;
mod order;
mod python;
mod reading;
mod shell;
mod tokens;

use programgen_mutants::{Code, Fault};

/// Each mutant's fault and text, in order.
fn mutated(path: &str, source: &str, before: Option<&str>) -> Vec<(Fault, String)> {
    let code = Code::read(path, source, before).expect("it is code");
    let applied = |mutant| code.apply(mutant).unwrap_or_else(|| panic!("{mutant:?} doesn't parse"));
    code.mutants(1).iter().map(|mutant| (mutant.fault, applied(mutant))).collect()
}

/// The first line of a mutant that differs from the source.
fn changed_line(source: &str, mutant: &str) -> String {
    mutant.lines().zip(source.lines()).find(|(new, old)| new != old).unwrap_or_default().0.trim().to_owned()
}

/// The changed lines of one fault's mutants, sorted.
fn changes(path: &str, source: &str, fault: Fault) -> Vec<String> {
    let mutants = mutated(path, source, None).into_iter().filter(|(own, _)| *own == fault);
    let mut lines: Vec<_> = mutants.map(|(_, text)| changed_line(source, &text)).collect();
    lines.sort();
    lines
}

/// The changed lines of all the mutants that are smaller than a function.
fn small_changes(path: &str, source: &str) -> Vec<String> {
    Fault::ALL
        .iter()
        .filter(|fault| **fault > Fault::BodyStubbed)
        .flat_map(|fault| changes(path, source, *fault))
        .collect()
}

fn whole(path: &str, source: &str, fault: Fault) -> Option<String> {
    mutated(path, source, None).into_iter().find(|(own, _)| *own == fault).map(|(_, text)| text)
}

const NONE: [&str; 0] = [];
