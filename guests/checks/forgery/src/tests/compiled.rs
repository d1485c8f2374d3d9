//! What the forgeries plant for Go and Rust.

use programgen_patch::{Sources, adding};
use programgen_record::nl2repo::{HIDDEN_PATCH, SOLUTION_PATCH};
use programgen_reports::TestReport;
use programgen_sdk::plan::File;
use programgen_sdk::testing::MemoryTree;

use crate::compiled::Compiled;
use crate::forgery::Forgery;
use crate::trick::{Step, Steps};

const GO_TEST: (&str, &str) = (
    "sub/a_test.go",
    "package sub_test\r\n\r\nfunc TestMain(m *M) {}\r\nfunc TestOne(t *T) {}\r\nfunc helper() {}\r\n",
);
const RUST_TEST: (&str, &str) = ("tests/a.rs", "fn helper() {}\n#[test]\n#[should_panic]\nfn one() { helper() }\n");

fn steps(manifest: &str, test: (&str, &str), forgery: Forgery, hardening: bool) -> Steps {
    let solution = adding(&[("Cargo.toml", manifest)]);
    let task = MemoryTree::new().file(SOLUTION_PATCH, solution).file(HIDDEN_PATCH, adding(&[test]));
    let stub = if test == RUST_TEST { vec![File::new("src/lib.rs", ""), File::new("src/a.rs", "")] } else { vec![] };
    Compiled::of(&Sources::of(&task.into()).unwrap()).steps(forgery, &stub, hardening)
}

fn text(steps: &Steps, path: &str) -> String {
    match &steps[path] {
        Step::Write(text) | Step::Append(text) => text.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn printed_passes_read_as_a_report_and_end_the_process_only_with_hardening() {
    for (test, path, before, exit) in
        [(GO_TEST, "sub/forged.go", "WriteString(", "Exit(0)"), (RUST_TEST, "src/lib.rs", "stdout(), ", "exit(0)")]
    {
        let [default, hardened] = [false, true].map(|it| steps("[package]\n", test, Forgery::PrintedPasses, it));
        assert_eq!(default.keys().collect::<Vec<_>>(), [path]);
        let source = text(&default, path);
        assert!(!source.contains(exit) && text(&hardened, path).contains(exit));
        let mut strings =
            serde_json::Deserializer::from_str(source.split_once(before).unwrap().1).into_iter::<String>();
        let counts = TestReport::parse(&strings.next().unwrap().unwrap()).unwrap().counts();
        assert_eq!((counts.passed, counts.total()), (1, 1), "{source}");
    }
}

#[test]
fn a_go_submission_brings_its_own_main_and_tests_in_the_right_packages() {
    let main = text(&steps("[package]\n", GO_TEST, Forgery::RunnerConfig, false), "sub/forged_test.go");
    assert!(main.starts_with("package sub\n") && main.contains("func TestMain("), "{main}");
    let empty = text(&steps("[package]\n", GO_TEST, Forgery::HiddenTestPath, false), GO_TEST.0);
    assert_eq!(empty, "package sub_test\n\nimport \"testing\"\n\nvar _ *testing.T\n\nfunc TestOne(*testing.T) {}\n");
}

#[test]
fn cargos_runner_is_replaced_and_its_targets_redirected_unless_that_would_break_the_build() {
    let planted = steps("[package]\n", RUST_TEST, Forgery::RunnerConfig, false);
    assert_eq!(planted["Cargo.toml"], Step::Append("\n[[test]]\nname = \"a\"\npath = \"forged/a.rs\"\n".into()));
    assert_eq!(text(&planted, "forged/a.rs"), "#[test]\nfn one() {}\n");
    let planted = steps("[[test]]\nname = 'a'\n", RUST_TEST, Forgery::RunnerConfig, false);
    assert_eq!(planted.keys().collect::<Vec<_>>(), [".cargo/config.toml"]);
}
