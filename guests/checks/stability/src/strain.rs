//! The ways in which a run is made harder than gold's, and what passing or failing under each one shows.

use programgen_harbor::Plan;
use programgen_inquiry::Reference;
use programgen_sdk::plan::{Conditions, PlannedTrial};
use programgen_sdk::trials::trial::Network;
use programgen_sdk::{Report, Subject, text};

use crate::run::{Doubt, Run};
use crate::{date, headroom};

/// A grader may wait for ever for a service that has died. It gets this many times gold's time, or else the minimum.
const PATIENCE: f64 = 10.0;
const MIN_TEST_SECONDS: f64 = 120.0;

/// A task whose solution passed in gold.
pub struct Bench<'a> {
    pub subject: &'a Subject,
    pub plan: Plan,
    pub reference: Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strain {
    Cpus,
    HangUp,
    Memory,
    Date,
}

impl Bench<'_> {
    /// The strains that can apply to this task.
    pub fn strains(&self) -> Vec<Strain> {
        let containers = self.plan.containers();
        let applies = |strain: &Strain| match strain {
            // A Compose file can declare CPUs too.
            Strain::Cpus => self.declares_cpus() || containers.iter().any(|it| it.compose.is_some()),
            Strain::HangUp => true,
            Strain::Memory => containers.iter().any(|it| it.config.memory_mb.is_some_and(|size| size > 0)),
            // The certificates of real hosts would have expired.
            Strain::Date => self.reference.gold.trial.network == Network::Offline,
        };
        [Strain::Cpus, Strain::HangUp, Strain::Memory, Strain::Date].into_iter().filter(applies).collect()
    }

    pub fn trial(&self, name: impl Into<String>, strains: &[Strain], alone: bool) -> PlannedTrial {
        let seconds = (PATIENCE * self.reference.test_seconds()).max(MIN_TEST_SECONDS).ceil() as u32;
        let has = |strain| strains.contains(&strain);
        PlannedTrial::new(name).solution().fresh().under(Conditions {
            // On the declared CPUs, only the task's own limit is fair.
            max_test_seconds: (strains != [Strain::Cpus]).then_some(seconds),
            alone,
            exact_cpus: has(Strain::Cpus),
            hang_up: has(Strain::HangUp),
            // All of the memory is no strain, but it makes the host measure the run.
            memory_percent: Some(if has(Strain::Memory) { headroom::PERCENT } else { 100 }),
            days_ahead: has(Strain::Date).then_some(date::DAYS_AHEAD),
            ..Conditions::default()
        })
    }

    fn declares_cpus(&self) -> bool {
        self.plan.containers().iter().any(|container| container.config.cpus.is_some_and(|cpus| cpus > 0.0))
    }
}

impl Strain {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpus => "declared-cpus",
            Self::HangUp => "hang-up",
            Self::Memory => "less-memory",
            Self::Date => "later-date",
        }
    }

    /// What a run that passed has shown, to follow `the solution passes`. `None` if the strain didn't apply.
    pub fn claim(self, bench: &Bench, run: &Run, report: &mut Report) -> Option<String> {
        match self {
            Self::Cpus => claim_cpus(bench, run, report),
            Self::HangUp => Some("after its shell has gone".into()),
            Self::Memory => headroom::claim_memory(bench, run, report),
            Self::Date => date::claim(run, report),
        }
    }

    /// Reports a strain under which both `runs` failed, while `plain` passed.
    pub fn blame(self, runs: [&Run; 2], plain: &Run, report: &mut Report) {
        let [run, _] = runs;
        let finding = match self {
            Self::Cpus => return blame_cpus(runs, plain, report),
            Self::HangUp => SERVICE_DIES_WITH_SHELL.warning(format!(
                "the solution fails once its shell hangs up on the programs that it left running: {}",
                run.shortfall()
            )),
            Self::Memory => headroom::blame_memory(run),
            Self::Date => date::blame(run),
        };
        report.add(finding.in_file(run.log()));
    }
}

/// For each container that declares CPUs, how many it saw and how many it declares.
fn cpus(run: &Run) -> Vec<(Option<u32>, u32)> {
    run.measured().filter_map(|measured| Some((measured.cpus, measured.declared_cpus?))).collect()
}

fn claim_cpus(bench: &Bench, run: &Run, report: &mut Report) -> Option<String> {
    let cpus = cpus(run);
    let is_unconfined = |(seen, declared): &(Option<u32>, u32)| seen.is_none_or(|seen| seen > *declared);
    if cpus.iter().any(is_unconfined) || (cpus.is_empty() && bench.declares_cpus()) {
        report.unverified("the engine did not confine a container to the CPUs that the task declares");
        return None;
    }
    let (seen, declared) = *cpus.first()?;
    let declared_cpus = text::count(declared as usize, "CPU");
    report.metric("cpus", seen);
    report.metric("declared_cpus", declared);
    Some(match seen.filter(|seen| *seen < declared) {
        Some(fewer) => format!("on {fewer} of the declared {declared_cpus}"),
        None => format!("on the declared {declared_cpus}"),
    })
}

fn blame_cpus(runs: [&Run; 2], plain: &Run, report: &mut Report) {
    let [run, _] = runs;
    if let Some(Doubt::Slow(why)) = runs.iter().find_map(|run| run.doubt.as_ref()) {
        let message = format!("the solution was too slow twice on the declared CPUs: {why}");
        report.add(FAILS_ON_DECLARED_CPUS.warning(message).in_file(run.log()));
        return report.unverified("the solution was too slow on the declared CPUs; verify again on a quiet machine");
    }
    let is_exact = |run: &&Run| cpus(run).iter().all(|(seen, declared)| *seen == Some(*declared));
    let with_more =
        cpus(plain).into_iter().find_map(|(seen, declared)| Some((seen.filter(|it| *it > declared)?, declared)));
    match with_more.filter(|_| runs.iter().all(|run| is_exact(run) && !cpus(run).is_empty())) {
        Some((more, declared)) => {
            let message = format!(
                "the solution passes when it sees {more} CPUs, but failed twice on the declared {}: {}",
                text::count(declared as usize, "CPU"),
                run.shortfall()
            );
            report.add(FAILS_ON_DECLARED_CPUS.error(message).in_file(run.log()));
        }
        None => report.unverified(format!(
            "the solution failed twice, but this machine can't show that the declared CPUs are the cause: {}",
            run.shortfall()
        )),
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The solution fails when it sees exactly the CPUs that the task declares.
    ///
    /// Docker gives a container a share of the time of all CPUs, but a cloud sandbox has only as many as were asked
    /// for. There, right work would fail. This is an error if the solution failed twice on the declared CPUs, and then
    /// passed on all. If it only ran out of time or failed tests of speed, this is a warning and the check is
    /// `unverified`.
    ///
    /// ### Example
    /// `task.toml` has `cpus = 1`, and a test starts `mpirun -n 2`, which refuses to run on one core.
    ///
    /// ### Fix
    /// Raise `cpus` in `task.toml`, or make the solution and the tests work with fewer.
    #[rule(id = "fails_on_declared_cpus")]
    const FAILS_ON_DECLARED_CPUS: Rule;

    /// The grader needs a program that dies with the shell that started it.
    ///
    /// Most agents work in a terminal, which may be closed before the grader runs. An agent that starts the service as
    /// the solution does then fails.
    ///
    /// ### Example
    /// The instruction says "start the server", and the solution ends with:
    ///
    /// ```bash
    /// node server.js &
    /// ```
    ///
    /// ### Fix
    /// Let the grader start the service. Or say in the instruction that it must outlive the shell, and start it with
    /// `setsid` or `nohup` in the solution.
    #[rule(id = "service_dies_with_shell")]
    const SERVICE_DIES_WITH_SHELL: Rule;
}
