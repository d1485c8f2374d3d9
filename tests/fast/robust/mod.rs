//! Files as people save them, and files past a limit.

mod as_saved;
mod past_limits;

use programgen_test_support::{Folder, Scratch, repository};

const OFFICIAL: &str = "example__shout.0a1b2c3";

/// A copy of the small official ProgramBench folder, under a path with an accent and a space.
fn official(scratch: &Scratch) -> Folder {
    let source = repository().join("tests/programbench/official").join(OFFICIAL);
    scratch.copy(source, &format!("mes tâches/{OFFICIAL}"))
}
