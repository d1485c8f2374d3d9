//! Tabulates each test's outcome across the controls. A component parses the reports, since they are untrusted.

use std::collections::BTreeMap;

use programgen_tree::{Tree, Trees};
use serde::{Deserialize, Serialize};

use crate::pipeline::host::Host;

const MAX_TESTS: usize = 20_000;
const MAX_REASON_CHARS: usize = 200;

/// By test ID: the outcome and its reason.
type Reported = BTreeMap<String, (String, String)>;

/// One control, as the component answers.
#[derive(Deserialize)]
struct Column<T> {
    control: String,
    /// Whether the control should pass every test or none. It is absent if the control should pass only some.
    should_pass: Option<bool>,
    outcomes: T,
}

#[derive(Default, Serialize)]
pub struct Outcomes {
    controls: Vec<String>,
    /// The notable tests come first.
    tests: Vec<Test>,
    omitted: usize,
    /// Why a control has no column.
    problems: Vec<String>,
}

#[derive(Serialize)]
struct Test {
    id: String,
    /// The first letter of each control's outcome, or `-` if it didn't report the test.
    cells: String,
    /// Whether the solution sometimes fails the test, or an empty submission passes it.
    notable: bool,
    /// Why the solution did not pass it.
    #[serde(skip_serializing_if = "String::is_empty")]
    reason: String,
}

impl Outcomes {
    pub fn read(host: &Host, evidence: Tree) -> Self {
        let trees = Trees::from([("evidence".to_owned(), Ok(evidence))]);
        match host.tool_blocking("controls", "outcomes", &(), &trees) {
            Ok(answer) => Self::join(answer),
            Err(error) => Self { problems: vec![format!("{error:#}")], ..Self::default() },
        }
    }

    fn join(answer: Vec<Column<Result<Reported, String>>>) -> Self {
        let mut joined = Self::default();
        let mut columns = Vec::new();
        for Column { control, should_pass, outcomes } in answer {
            match outcomes {
                Ok(outcomes) if !outcomes.is_empty() => columns.push(Column { control, should_pass, outcomes }),
                Ok(_) => joined.problems.push(format!("{control} left no test report")),
                Err(problem) => joined.problems.push(format!("{control}: {problem}")),
            }
        }
        let ids: std::collections::BTreeSet<_> = columns.iter().flat_map(|column| column.outcomes.keys()).collect();
        joined.tests = ids.into_iter().map(|id| Test::across(id, &columns)).collect();
        joined.tests.sort_by_key(|test| !test.notable);
        joined.omitted = joined.tests.len().saturating_sub(MAX_TESTS);
        joined.tests.truncate(MAX_TESTS);
        joined.controls = columns.into_iter().map(|column| column.control).collect();
        joined
    }
}

impl Test {
    fn across(id: &str, columns: &[Column<Reported>]) -> Self {
        let mut test = Self { id: id.into(), cells: String::new(), notable: false, reason: String::new() };
        for Column { should_pass, outcomes, .. } in columns {
            let (outcome, reason) = outcomes.get(id).map_or(("-", ""), |(outcome, reason)| (outcome, reason));
            test.cells.extend(outcome.chars().next());
            test.notable |= should_pass.is_some_and(|should| should != (outcome == "passed"));
            if *should_pass == Some(true) && test.reason.is_empty() {
                test.reason = reason.chars().take(MAX_REASON_CHARS).collect();
            }
        }
        test
    }
}
