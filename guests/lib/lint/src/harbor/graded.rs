//! What the tests of one command add up to.

use programgen_pytest::ast::{Expr, Stmt};
use programgen_pytest::{Code, Module, Span, Suite, Test, last_name};

use super::risk::{Risk, Scan, is_common};
use super::runs::{Run, Runner};
use super::strength::{self, Flaw, Strength};
use crate::{Analyzer, Assertion};

/// How a command can fail, from not at all to by design.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failing {
    #[default]
    Never,
    ByCrash,
    Possible,
}

#[derive(Default)]
pub struct Graded<'s> {
    pub failing: Failing,
    /// Why the command ignores its tests, if it does.
    pub cause: Option<&'static str>,
    pub tests: usize,
    /// The tests that can't fail, by name.
    pub flawed: Vec<(String, Flaw<'s>)>,
    pub assertions: Vec<Assertion<'s>>,
    /// Whether something other than `assertions` may fail the command.
    pub has_other_checks: bool,
    /// A file, if the runner finds no test in any.
    pub empty: Option<&'s Module>,
    pub first_place: Option<Span<'s>>,
}

/// `modules` are the run's own files and what they load.
pub fn of<'s>(run: &Run, modules: &[&'s Module], suite: &'s Suite, analyzer: &mut Analyzer<'s>) -> Graded<'s> {
    let own: Vec<_> = modules.iter().copied().filter(|module| run.files.contains(&module.path)).collect();
    let mut graded = Graded::default();
    let mut is_open = !run.is_exact || own.len() < run.files.len();
    // Such a grader may score what its tests record, whether or not they fail.
    let scores_itself =
        modules.iter().any(|module| module.source.contains("reward.") || module.source.contains("def pytest_"));
    for module in &own {
        let mut collected = suite.collect(module);
        let runner = if run.runner == Runner::Script {
            runner_of(module, !collected.tests.is_empty())
        } else {
            Some(run.runner)
        };
        if runner == Some(Runner::Script) {
            graded.add_script(module, modules.len() > 1);
            continue;
        } else if runner == Some(Runner::Unittest) {
            collected.tests.retain(|test| test.classes.last().is_some_and(|class| suite.is_test_case(*class)));
        }
        is_open |= collected.may_have_more;
        graded.tests += collected.tests.len();
        graded.first_place = graded.first_place.or(collected.tests.first().map(|test| test.function.name_span()));
        graded.cause = match runner {
            None => Some("the file is run as a script, and never calls its tests"),
            Some(_) if run.runner == Runner::Script && drops_status(module) => {
                Some("the script drops its tests' exit status")
            }
            Some(_) => None,
        };
        for test in collected
            .tests
            .iter()
            .filter(|_| runner.is_some() && (run.runner != Runner::Script || !drops_status(module)))
        {
            graded.add_test(test, strength::of(analyzer, test), scores_itself);
        }
    }
    if run.runner != Runner::Script && graded.tests == 0 {
        graded.empty = own.first().copied().filter(|_| !is_open && !scores_itself);
        is_open = true;
    }
    if graded.failing != Failing::Possible && graded.tests > 0 {
        let scans: Vec<_> = modules.iter().map(|module| Scan::loading(module)).collect();
        is_open |= scans.iter().any(|scan| scan.asserts)
            || run.runner != Runner::Script && modules.iter().any(|it| raises_as_it_loads(it));
        let loads_work = modules.iter().any(|module| !module.imports().all(is_common))
            || run.runner != Runner::Script && scans.iter().any(|it| it.risk == Risk::Any);
        if loads_work && graded.cause.is_none() && graded.flawed.iter().all(|(_, flaw)| flaw.is_blank) {
            graded.failing = Failing::ByCrash;
        }
    }
    if is_open || scores_itself {
        graded.failing = Failing::Possible;
        graded.has_other_checks = true;
    }
    graded
}

impl<'s> Graded<'s> {
    fn add_test(&mut self, test: &Test<'s>, strength: Strength<'s>, scores_itself: bool) {
        match strength {
            Strength::Asserts(assertions) => {
                self.failing = Failing::Possible;
                self.has_other_checks |= assertions.is_empty();
                self.assertions.extend(assertions);
            }
            Strength::Crashes => self.failing = self.failing.max(Failing::ByCrash),
            Strength::CannotFail(flaw) if scores_itself && flaw.is_blank => {}
            Strength::CannotFail(flaw) => {
                let names = test.classes.iter().map(|class| class.name()).chain([test.function.name()]);
                self.flawed.push((names.collect::<Vec<_>>().join("::"), flaw));
            }
        }
    }

    fn add_script(&mut self, module: &'s Module, has_helpers: bool) {
        let scan = Scan::whole(module);
        let delegates = ["check", "exec", "assert", "abort", "main("]
            .iter()
            .any(|word| scan.risk == Risk::Any && module.source.contains(word));
        self.has_other_checks = true;
        self.failing = if scan.asserts || scan.raises || has_helpers || delegates || !module.imports().all(is_common) {
            Failing::Possible
        } else if scan.risk > Risk::None {
            Failing::ByCrash
        } else {
            self.cause = Some("the script never asserts, raises or exits with an error");
            Failing::Never
        };
    }
}

/// What runs the tests of a file that is started as a script. `None` if nothing does.
fn runner_of(module: &Module, has_tests: bool) -> Option<Runner> {
    let has = |text| has_tests && module.source.contains(text);
    if has("unittest.main(") {
        Some(Runner::Unittest)
    } else if has("pytest.main(") && has("__file__") {
        Some(Runner::Pytest)
    } else if has_tests {
        let scan = Scan::loading(module);
        let is_decorated = module.code().iter().any(|piece| match piece {
            Code::Function(function) => function
                .decorator_list
                .iter()
                .any(|it| !["parametrize", "fixture"].contains(&last_name(&it.expression))),
            _ => false,
        });
        (scan.risk == Risk::Any || scan.asserts || scan.raises || is_decorated).then_some(Runner::Script)
    } else {
        Some(Runner::Script)
    }
}

/// Whether a script calls `pytest.main` or `unittest.main(exit=False)` as a statement, and has no other way to fail.
fn drops_status(module: &Module) -> bool {
    let is_dropped = |piece: &Code| {
        let Code::Statement(Stmt::Expr(statement)) = piece else { return false };
        let Expr::Call(call) = &*statement.value else { return false };
        let exit = call.arguments.find_keyword("exit").and_then(|it| it.value.as_boolean_literal_expr());
        module.span(statement.range).text().starts_with("pytest.main(")
            || last_name(&call.func) == "main" && exit.is_some_and(|it| !it.value)
    };
    module.code().iter().any(is_dropped) && !Scan::loading(module).raises
}

/// An `exit` at the top of a test module is under `if __name__ == "__main__"`, but a `raise` may be a check.
fn raises_as_it_loads(module: &Module) -> bool {
    module.code().iter().any(|piece| match piece {
        Code::Statement(Stmt::Raise(raise)) => {
            raise.exc.as_deref().is_none_or(|error| last_name(error) != "SystemExit")
        }
        _ => false,
    })
}
