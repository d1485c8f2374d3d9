//! `checks new`, as far as it goes without building a check.

use programgen_test_support::{Programgen, Scratch};

#[test]
fn a_new_project_overwrites_nothing_and_takes_no_built_in_name() {
    let scratch = Scratch::new();
    scratch.write("taken/file", "kept");
    for (name, cause) in [("taken", "already exists"), ("gold", "built in"), ("My Check", "can't be a check's id")] {
        Programgen::new(["checks", "new", name]).current_dir(&scratch).run().exits(2).says(cause);
    }
    assert_eq!(std::fs::read_dir(&**scratch).unwrap().count(), 1);
}
