//! The sets of components that `audit` trusts.

use programgen_test_support::{Folder, Scratch, Value, repository, run};

#[test]
fn these_components_are_listed_as_a_release() {
    let lock: Value =
        programgen_test_support::serde_json::from_str(&run(&Scratch::new(), "checks lock").stdout).unwrap();
    let releases = Folder(repository()).read("host/components/releases.jsonl");
    let listed = |line: &str| line.parse::<Value>().unwrap()["components"] == lock["components"];
    assert!(
        releases.lines().any(listed),
        "later builds would not trust these components; add this line to releases.jsonl:\n{lock}"
    );
}
