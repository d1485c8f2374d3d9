use programgen_pytest::Suite;
use programgen_sdk::testing::MemoryTree;

use super::Lint;
use crate::Analyzer;

const HELPERS: &str = "
import contextlib, filecmp, json, os, pytest, re, shutil, subprocess
HERE = Path(__file__).parent
GOLDEN = HERE / 'golden'
FLAGS = ['-a', '-b']

def run(*arguments, check=False):
    return subprocess.run(['./executable', *arguments], capture_output=True, check=check)

def both():
    result = run()
    return result.returncode, result.stdout

def expect(result, stdout=None):
    if stdout is not None:
        assert result.stdout == stdout

def contains(result, text):
    assert text in result.stdout

def keep(path, text):
    path.write_text(text)

@pytest.mark.parametrize('case', ['a', 'b'])
def test_it(case, out):
";

/// Lints each text as the body of a test, and asserts that the lint fires on all of them or on none.
#[track_caller]
pub fn expect(lint: &Lint, fires: bool, bodies: &[&str]) {
    let wrong = bodies.iter().filter(|body| {
        let source = format!("{HELPERS}    {}\n", body.replace('\n', "\n    "));
        let suite = Suite::open(&MemoryTree::new().file("test_x.py", source).into()).unwrap();
        let facts = Analyzer::new(&suite).facts(&suite.find("test_x.test_it[a]").unwrap());
        (lint.find)(&facts).is_some() != fires
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [&""; 0], "{}", lint.rule.id());
}
