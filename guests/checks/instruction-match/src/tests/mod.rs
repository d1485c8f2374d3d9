//! Made-up tasks whose graders are closures.

mod names;
mod paths;
mod trials;

use programgen_inquiry::testing::{Files, Left, World, files, reward};
use programgen_sdk::Status::{self, Failed, Passed, Unverified};
use programgen_sdk::testing::assert_rules_listed;
use programgen_sdk::{Report, Severity};

/// A task whose solution writes one file, and whose grader wants that file to be there.
fn task(instruction: &str, path: &'static str, content: &str, test: &str) -> World<impl Fn(&Files) -> Left + use<>> {
    described(World::new(instruction, &[(path, content)], move |files: &Files| reward(files.contains_key(path))), test)
}

/// Adds the grader's Python, and a `solve.sh` that spells out what the solution writes.
fn described<G>(mut world: World<G>, test: &str) -> World<G> {
    let written = world.solution.iter().flatten();
    let script: String = written.map(|(path, content)| format!("cat >/{path} <<'END'\n{content}\nEND\n")).collect();
    world.task = world.task.file("solution/solve.sh", script).file("tests/test_it.py", test);
    world
}

fn given<G>(mut world: World<G>, image: &[(&str, &str)]) -> World<G> {
    world.image = files(image);
    world
}

#[track_caller]
fn expect<G: Fn(&Files) -> Left>(world: &World<G>, status: Status, rules: &[&str]) -> Report {
    let report = world.run(crate::inquire);
    assert_rules_listed(crate::RULES_BY_CHECK, "instruction-match", &report);
    assert_eq!((report.status(), report.rules().as_slice()), (status, rules), "{report:#?}");
    report
}
