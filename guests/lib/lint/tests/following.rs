//! Assertions that lie outside a test's own body.
#![allow(clippy::unwrap_used)]

use programgen_lint::{Analyzer, violations};
use programgen_pytest::Suite;
use programgen_sdk::testing::MemoryTree;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CONFTEST: &str = "
import functools, pytest, subprocess
EXE = Path('executable')

def launch(*arguments, **options):
    assert EXE.exists()
    try:
        return subprocess.run([EXE, *arguments], **options)
    except subprocess.TimeoutExpired:
        pytest.fail('hung')

class Cli:
    def prints(self, text):
        assert launch().stdout == text
    def start(self):
        return launch()

@pytest.fixture(autouse=True)
def ready():
    assert launch('--version').stdout == 'tool'

@pytest.fixture
def cli():
    return Cli()

@pytest.fixture
def run(cli):
    def inner(expected=None):
        result = cli.start()
        if expected:
            assert result.stdout == expected
        return result
    return inner

@pytest.fixture
def bound():
    return functools.partial(launch, '-q')

@pytest.fixture
def stays_clean():
    yield
    assert launch('status').stdout == 'clean'
";

const OTHER: &str = "
def same(result, text):
    assert result.stdout == text
def forever(n):
    return forever(n - 1)
def printing(text):
    def decorate(test):
        def wrapper():
            assert test().stdout == text
        return wrapper
    return decorate
def make(text):
    def test():
        assert launch().stdout == text
    return test
class Base(unittest.TestCase):
    def confirm(self, text):
        self.assertEqual(launch().stdout, text)
    def test_it(self):
        self.confirm('a')
";

fn suite(source: &str) -> Suite {
    let source = format!("from conftest import launch\nfrom . import test_other\nfrom test_other import *\n{source}");
    let tree = MemoryTree::new().file("eval/conftest.py", CONFTEST).file("eval/tests/test_other.py", OTHER);
    Suite::open(&tree.file("eval/tests/test_x.py", source).into()).unwrap()
}

fn rules(source: &str) -> Vec<&'static str> {
    let suite = suite(source);
    let test = suite.find("tests.test_x.test_it").or_else(|_| suite.find("tests.test_x.TestIt.test_it")).unwrap();
    violations(&Analyzer::new(&suite).facts(&test))
        .map(|(lint, _)| lint.rule.id())
        .filter(|id| *id != "catches")
        .collect()
}

#[test]
fn assertions_elsewhere_count() {
    for source in [
        "def test_it(): same(launch(), 'a')",
        "def test_it(): test_other.same(launch(), 'a')",
        "def test_it():\n  from test_other import same as s\n  s(launch(), 'a')",
        "def test_it(cli): cli.prints('a')",
        "def test_it(unknown): unknown.tool.prints('a')",
        "def test_it(run): run(expected='a')",
        "def test_it(stays_clean): launch('undo')",
        "@pytest.mark.usefixtures('stays_clean')\ndef test_it(): launch('undo')",
        "@pytest.fixture\ndef run(run): return lambda: run('a')\ndef test_it(run): run()",
        "@printing('a')\ndef test_it(): return launch()",
        "test_it = make('a')",
        "def test_it(): Thread(target=lambda: same(launch(), 'a')).start()",
        "class TestIt(Base): pass",
        "class TestIt(Base):\n  def test_it(self): super().test_it()",
        "class TestIt(Base):\n  def test_it(self): self.assertRaises(OSError, launch)",
    ] {
        assert_eq!(rules(source), [""; 0], "{source}");
    }
}

#[test]
fn set_up_preconditions_and_unused_assertions_do_not() {
    for source in [
        "def test_it(): launch()",
        "def test_it(): forever(3)",
        "def test_it(cli): cli.start()",
        "def test_it(run): run()",
        "def test_it(bound): bound('a')",
        "class TestIt(Base):\n  def confirm(self, text): launch()",
    ] {
        assert_eq!(rules(source), ["no_assertions"], "{source}");
    }
    assert_eq!(rules("def test_it(): launch(check=True)"), ["sole_returncode"]);
}

#[test]
fn a_test_reaches_only_what_it_uses() {
    let suite = suite("ROWS = 'a'\n@pytest.mark.parametrize('a', ROWS)\ndef test_it(a): same(launch(), a)");
    let mut analyzer = Analyzer::new(&suite);
    let test = suite.find("test_x.test_it").unwrap();
    let facts = analyzer.facts(&test);
    let reached: Vec<_> =
        analyzer.reach(&test, &facts).iter().map(|span| span.text().lines().next().unwrap()).collect();
    let launch = "def launch(*arguments, **options):";
    assert_eq!(
        reached,
        ["EXE = Path('executable')", launch, "@pytest.fixture(autouse=True)", "def same(result, text):", "ROWS = 'a'"]
    );
}

#[test]
fn layers_of_helpers_neither_multiply_nor_overflow() {
    let layers = |count: usize| {
        let helpers: String = (0..count).map(|n| format!("def h{n}(r):\n  h{0}(r)\n  h{0}(r)\n", n + 1)).collect();
        rules(&format!("{helpers}def h{count}(r): assert r.returncode == 0\ndef test_it(): h0(launch())"))
    };
    assert_eq!(layers(60), ["sole_returncode"]);
    assert_eq!(layers(2000), [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_assertion_is_found_inside_any_blocks(blocks in prop::collection::vec(prop::sample::select(&[
        "if r.stdout:", "for r in r:", "while r.poll():", "with r as r:", "async with r:", "if not r.returncode:",
    ][..]), 0..30)) {
        let heads: String = blocks.iter().enumerate().map(|(depth, head)| format!("{} {head}\n", " ".repeat(depth))).collect();
        let source = format!("async def test_it(r):\n{heads}{} assert r.stderr == 'a'", " ".repeat(blocks.len()));
        let found = rules(&source);
        prop_assert!(!found.contains(&"no_assertions"));
        prop_assert_eq!(found.contains(&"if_no_else"), blocks.iter().any(|head| head.starts_with("if")));
    }
}
