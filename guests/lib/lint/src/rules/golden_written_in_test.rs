//! A test writes a golden file, and no switch such as `UPDATE_GOLDEN` guards that.

use super::{Grade, Hit, Lint};
use crate::Facts;

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test writes its own golden file, the file that contains its expected output.
    ///
    /// The program under test then supplies the expected output, and always matches it. A write that only a switch such
    /// as `UPDATE_GOLDEN` turns on is accepted.
    ///
    /// This is an error under every policy.
    ///
    /// ### Example
    /// ```python
    /// if not golden.exists():
    ///     golden.write_text(result.stdout)
    /// assert result.stdout == golden.read_text()
    /// ```
    ///
    /// ### Fix
    /// Make the file once from the reference program, put it in the branch's archive, and only read it:
    ///
    /// ```python
    /// assert result.stdout == golden.read_text()
    /// ```
    #[rule(id = "golden_written_in_test")]
    const GOLDEN_WRITTEN_IN_TEST: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: GOLDEN_WRITTEN_IN_TEST,
    grade: Grade::Vacuous,
    message: "the test writes its own golden file, so it compares the program with itself",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.effects.writes_golden.map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "r = run()\ng = HERE / 'a.golden'\nif not g.exists():\n    g.write_text(r.stdout)\nassert r.stdout == g.read_text()",
            "with open(GOLDEN / 'a', 'w') as f:\n    f.write(run().stdout)",
            "shutil.copy(out, GOLDEN / 'a')",
            "keep(GOLDEN / 'a', run().stdout)",
            "expected_file.write_text(run().stdout)",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "assert run().stdout == (GOLDEN / 'a').read_text()",
            "if os.environ.get('UPDATE_GOLDEN'):\n    (GOLDEN / 'a').write_text(run().stdout)",
            "shutil.copy(GOLDEN / 'a', out)",
            "keep(HERE / 'input', run().stdout)",
            "(HERE / 'input').write_text((GOLDEN / 'a').read_text())",
        ],
    );
}
