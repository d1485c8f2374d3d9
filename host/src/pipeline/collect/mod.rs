//! Collects the raw evidence of one task: what its checks need, each once, and then the trials that they plan.
//!
//! A collector judges nothing. When it can't collect, it writes the cause as evidence, and the check reports it.
//! It returns an error only when evidence can't be written.

pub mod bases;
mod budget;
mod candidate;
mod downloads;
pub mod external;
mod image;
mod reference;
mod review;
mod rounds;
mod runner;
pub mod submission;
mod trial;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use futures_util::FutureExt;
use futures_util::future::{join, join_all};
use programgen_evidence::run::Run;
use programgen_evidence::writer::Evidence;
use programgen_model::Policy;
use programgen_sandbox::Reads;
use programgen_tree::Trees;
use programgen_trials::{Runner, Scheduler};
use tokio::sync::OnceCell;

use self::budget::Spending;
use self::downloads::Downloads;
use self::external::External;
use crate::pipeline::host::Host;
use crate::pipeline::plan::{Need, Planner};
use crate::pipeline::registry::Check;
use crate::pipeline::settings::Settings;
use crate::pipeline::subject;
use crate::pipeline::task::Task;

/// What the collectors of one task share.
pub struct Collection<'a> {
    host: &'a Arc<Host>,
    settings: &'a Settings,
    task: &'a Task,
    run: &'a Run,
    /// The effective policy of this task.
    policy: &'a Policy,
    evidence: &'a Evidence,
    external: &'a External,
    downloads: Option<Downloads>,
    runner: OnceCell<programgen_docker::Result<Box<dyn Runner>>>,
    scheduler: Scheduler<trial::Kept>,
    references: reference::Gathered,
    spending: Spending,
    /// The files that each planner read. The evidence must keep them, since an audit plans again.
    reads: RefCell<BTreeMap<String, Reads>>,
}

impl<'a> Collection<'a> {
    pub fn new(
        host: &'a Arc<Host>,
        settings: &'a Settings,
        task: &'a Task,
        run: &'a Run,
        policy: &'a Policy,
        evidence: &'a Evidence,
        external: &'a External,
    ) -> Result<Self> {
        Ok(Self {
            host,
            settings,
            task,
            run,
            policy,
            evidence,
            external,
            downloads: Downloads::new(settings, run.task.kind, external.downloads.as_ref(), evidence)?,
            runner: OnceCell::new(),
            scheduler: Scheduler::default(),
            references: reference::Gathered::default(),
            spending: Spending::default(),
            reads: RefCell::default(),
        })
    }

    /// Waits for every collector even if one fails, so that each removes its own containers. Returns what planners read.
    pub async fn collect(self, checks: &[Check<'a>]) -> (BTreeMap<String, Reads>, Result<()>) {
        let this = &self;
        let needs_of = |check: &Check<'a>| Need::of(check.declared, &this.host.registry);
        let needs: BTreeSet<Need> = checks.iter().flat_map(needs_of).collect();
        let start = |need| (need, this.collect_one(need).map(|ended| ended.map_err(Rc::new)).boxed_local().shared());
        let collectors: BTreeMap<_, _> = needs.into_iter().map(start).collect();
        let plan = async |check: &Check<'a>| {
            join_all(needs_of(check).filter_map(|need| collectors.get(&need).cloned())).await;
            this.run_rounds(Planner::of_check(*check)).await
        };
        let planners = checks.iter().filter(|check| check.declared.plans).map(&plan);
        let (needed, planned) = join(join_all(collectors.values().cloned()), join_all(planners)).await;
        let needed = needed.into_iter().map(|ended| ended.map_err(|error| anyhow!("{error:#}")));
        let ended = match needed.chain(planned).chain([this.keep_downloads().await]).collect() {
            Ok(()) => this.keep_bases().await,
            failed => failed,
        };
        (this.reads.take(), ended)
    }

    async fn collect_one(&self, need: Need<'a>) -> Result<()> {
        match need {
            Need::Image => self.image().await,
            Need::Review => self.review().await,
            Need::Control(name) => self.run_control(name).await,
        }
    }

    /// Returns the trees with the evidence that has been written so far.
    fn trees(&self) -> Trees {
        subject::live_trees(self.task.tree(), self.evidence)
    }
}
