//! Compares gold with further runs of the same submission, and names what changes between them.

use std::collections::BTreeMap;

use programgen_sdk::{Report, Subject, text};

/// How many tests get a finding of their own. The metric `flaky` lists all.
const NAMED_TESTS: usize = 100;
const NAMED_SCORES: usize = 6;

/// The names of the trials that `--repeat` asks for.
pub fn trial_names(subject: &Subject) -> impl Iterator<Item = String> + use<> {
    (1..=subject.options.repeat.unwrap_or_default()).map(|number| format!("repeat-{number}"))
}

/// What one run showed.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The score in words, since a grader may give none or several.
    pub score: String,
    /// Each test's outcome, such as `passed`, by its ID.
    pub outcomes: BTreeMap<String, &'static str>,
    /// The run's log in the evidence.
    pub log: String,
    /// Why the machine may have decided this run.
    pub doubt: Option<String>,
}

/// A tally, so that a thousand runs take little more memory than one.
pub struct Repeats {
    gold: Observation,
    runs: usize,
    scores: BTreeMap<String, usize>,
    tests: BTreeMap<String, BTreeMap<&'static str, usize>>,
    /// For each test that changed, the log of the first run in which it did.
    logs: BTreeMap<String, String>,
    other_score_log: Option<String>,
    /// Why each run that counts for nothing was left out.
    left_out: Vec<String>,
}

impl Repeats {
    pub fn starting_with(gold: Observation) -> Self {
        let mut repeats = Self {
            gold: gold.clone(),
            runs: 0,
            scores: BTreeMap::new(),
            tests: BTreeMap::new(),
            logs: BTreeMap::new(),
            other_score_log: None,
            left_out: Vec::new(),
        };
        repeats.add(gold);
        repeats
    }

    /// A run that differs from gold is left out if the machine may have decided either of the two.
    pub fn add(&mut self, run: Observation) {
        let differs = run.score != self.gold.score || run.outcomes != self.gold.outcomes;
        if let Some(doubt) = run.doubt.as_ref().or(self.gold.doubt.as_ref()).filter(|_| differs) {
            return self.leave_out(doubt.clone());
        }
        let ids = run.outcomes.keys().chain(self.gold.outcomes.keys());
        for id in ids.filter(|id| run.outcomes.get(*id) != self.gold.outcomes.get(*id)) {
            self.logs.entry(id.clone()).or_insert_with(|| run.log.clone());
        }
        if run.score != self.gold.score {
            self.other_score_log.get_or_insert(run.log);
        }
        self.runs += 1;
        *self.scores.entry(run.score).or_default() += 1;
        for (id, outcome) in run.outcomes {
            *self.tests.entry(id).or_default().entry(outcome).or_default() += 1;
        }
    }

    /// Notes a run that showed nothing. The check can no longer pass.
    pub fn leave_out(&mut self, why: String) {
        self.left_out.push(why);
    }

    pub fn is_flaky(&self) -> bool {
        !self.logs.is_empty() || self.other_score_log.is_some()
    }

    /// Adds the findings and the metrics `runs` and `flaky`, and words what was compared.
    pub fn report(&self, report: &mut Report) -> String {
        let runs = text::count(self.runs, "run");
        report.metric("runs", self.runs);
        report.metric("flaky", self.logs.keys().collect::<Vec<_>>());
        for (id, log) in self.logs.iter().take(NAMED_TESTS) {
            let counts = || self.tests.get(id).into_iter().flatten().map(|(outcome, count)| (*outcome, *count));
            let missing = self.runs.saturating_sub(counts().map(|(_, count)| count).sum());
            let counts = counts().chain((missing > 0).then_some(("not reported", missing)));
            let counts: Vec<_> = counts.map(|(outcome, count)| format!("{outcome} in {count}")).collect();
            let message = format!("this test's outcome changes over {runs}: {}", counts.join(", "));
            report.add(OUTCOME_CHANGES.error(message).for_test(id).in_file(log));
        }
        if let Some(log) = self.other_score_log.as_ref().filter(|_| self.logs.is_empty()) {
            let counts = self.scores.iter().map(|(score, count)| format!("{score} in {count}"));
            let message = format!("the score changes over {runs}: {}", text::some_of(counts, NAMED_SCORES));
            report.add(SCORE_CHANGES.error(message).in_file(log));
        }
        if let Some(why) = self.left_out.first() {
            report.unverified(format!("{} could not be compared: {why}", text::count(self.left_out.len(), "rerun")));
        }
        match self.tests.len() {
            0 => format!("{runs} give the same score"),
            tests => format!("{runs} give the same outcome for {}", text::count(tests, "test")),
        }
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A test's outcome changes between repeated runs of the reference.
    ///
    /// The test is flaky, so an agent's grade is partly luck. The finding counts each outcome, and points to the log of
    /// the first run that differs from gold. `metrics.flaky` lists every such test.
    ///
    /// ### Example
    /// With `--repeat 40`, this test fails in the few runs that draw an empty list:
    ///
    /// ```python
    /// numbers = random.sample(range(99), random.randrange(10))
    /// assert largest(numbers) in numbers
    /// ```
    ///
    /// ### Fix
    /// Seed what is random, wait for events and not for lengths of time, and don't depend on the order of files or sets.
    #[rule(id = "outcome_changes")]
    const OUTCOME_CHANGES: Rule;

    /// The score changes between repeated runs of the reference, and no test report shows why.
    ///
    /// An agent's grade is partly luck.
    ///
    /// ### Example
    /// `test.sh` compares the output for one input, which it picks with `shuf`. The solution is wrong for a few inputs.
    ///
    /// ### Fix
    /// Compare gold's log with the log that the finding points to. To have the flaky test named, write a JUnit or CTRF
    /// report to `/logs/verifier`.
    #[rule(id = "score_changes")]
    const SCORE_CHANGES: Rule;
}
