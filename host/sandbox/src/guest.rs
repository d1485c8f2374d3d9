//! One call into a component, in a fresh instance.

use programgen_model::{Finding, Severity};
use programgen_tree::{ArchiveFormats, Trees};
use programgen_trial::plan::PlannedTrial;
use wasmtime::component::ResourceTable;
use wasmtime::{Store, Trap};

use crate::bindings::CheckPre;
use crate::bindings::programgen::check::types;
use crate::files::Files;
use crate::inert::{self, Tail};
use crate::limits::Budget;
use crate::state::State;
use crate::{Limits, Reads, plan};

/// A component's answer contains this text if it was asked for an id that it doesn't export.
pub const NOT_EXPORTED: &str = "but does not export it";

/// How much fuel a guest may use between two checks of the time limit.
const FUEL_BETWEEN_YIELDS: u64 = 50_000_000;

/// Why a call gave no answer. No message includes a measurement, so the same fault reads the same on every machine.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it ran out of fuel")]
    Fuel,
    #[error("it asked for more than {0} MiB of memory")]
    Memory(usize),
    #[error("it ran for more than {0} s")]
    Time(u64),
    #[error("it crashed: {0}")]
    Crash(String),
}

/// The input of one call. The guest gets every field but `archives`, as `wit/check` describes.
#[derive(Clone, Debug)]
pub struct Request {
    pub check: String,
    pub task_name: String,
    pub task_kind: String,
    pub policy: String,
    pub options: String,
    pub settings: String,
    /// The formats that `open-archive` accepts. An audit must offer the same formats as the run did.
    pub archives: ArchiveFormats,
}

pub struct Execution<T> {
    pub answer: Result<T, Fault>,
    pub reads: Reads,
}

pub struct Verdict {
    /// A summary if the check ran to its end, else the reason why it didn't.
    pub progress: Result<String, String>,
    pub findings: Vec<Finding>,
    /// JSON, as the guest wrote it.
    pub metrics: String,
}

/// A compiled and linked component. Its calls block, so make them outside an async task.
#[derive(Clone)]
pub struct Guest {
    linked: CheckPre<State>,
    limits: Limits,
}

impl Guest {
    pub(crate) fn new(linked: CheckPre<State>, limits: Limits) -> Self {
        Self { linked, limits }
    }

    pub fn run(&self, request: &Request, trees: &Trees) -> Execution<Verdict> {
        self.call(trees, request.archives, async |store| {
            let instance = self.linked.instantiate_async(&mut *store).await?;
            Ok(instance.call_run(store, &request.into()).await?.into())
        })
    }

    /// Asks for one round of trials. The inner error is the reason why there is no plan.
    pub fn plan(&self, request: &Request, round: u32, trees: &Trees) -> Execution<Result<Vec<PlannedTrial>, String>> {
        self.call(trees, request.archives, async |store| {
            let Ok(linked) = plan::PlanPre::new(self.linked.instance_pre().clone()) else {
                return Ok(Err(format!(
                    "the component plans for `{}` {NOT_EXPORTED} from {}",
                    request.check,
                    plan::INTERFACE
                )));
            };
            let instance = linked.instantiate_async(&mut *store).await?;
            let trials = instance.programgen_plan_planner().call_plan(store, &request.into(), round).await?;
            Ok(trials.and_then(|trials| trials.into_iter().map(plan::trial).collect()))
        })
    }

    /// Calls the private `tools` world, which only built-in components have.
    pub fn call_tool(&self, operation: &str, arguments: &str, trees: &Trees) -> Execution<Result<String, String>> {
        self.call(trees, ArchiveFormats::All, async |store| {
            let instance = self.linked.instance_pre().instantiate_async(&mut *store).await?;
            let tool = instance.get_typed_func::<(&str, &str), (Result<String, String>,)>(&mut *store, "call-tool")?;
            Ok(tool.call_async(store, (operation, arguments)).await?.0)
        })
    }

    fn call<T>(
        &self,
        trees: &Trees,
        archives: ArchiveFormats,
        call: impl AsyncFnOnce(&mut Store<State>) -> wasmtime::Result<T>,
    ) -> Execution<T> {
        let limits = self.limits;
        let stderr = Tail::default();
        let mut wasi_handles = ResourceTable::new();
        wasi_handles.set_max_capacity(limits.handles);
        let files = Files::new(trees.clone(), limits, archives);
        let memory = Budget::new(limits.memory_bytes);
        let state = State { files, wasi: inert::context(stderr.clone()), wasi_handles, memory };
        let mut store = Store::new(self.linked.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(limits.output_bytes);

        let bounded = async {
            store.set_fuel(self.fuel(trees))?;
            store.fuel_async_yield_interval(Some(FUEL_BETWEEN_YIELDS))?;
            let timed = tokio::time::timeout(limits.wall_clock, call(&mut store)).await;
            timed.map_err(|_| Fault::Time(limits.wall_clock.as_secs()))?
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
        let answer = runtime.map_err(wasmtime::Error::from).and_then(|runtime| runtime.block_on(bounded));
        Execution {
            answer: answer.map_err(|error| fault(&error, &stderr.text())),
            reads: store.into_data().files.reads,
        }
    }

    fn fuel(&self, trees: &Trees) -> u64 {
        let sizes = trees.values().flatten().flat_map(|tree| tree.entries()).map(|entry| entry.size);
        let earned = sizes.fold(0, u64::saturating_add).saturating_mul(self.limits.fuel_per_byte);
        self.limits.fuel.saturating_add(earned).min(self.limits.max_fuel)
    }
}

fn fault(error: &wasmtime::Error, stderr: &str) -> Fault {
    match (error.downcast_ref::<Fault>(), error.downcast_ref::<Trap>()) {
        (Some(fault), _) => fault.clone(),
        (_, Some(Trap::OutOfFuel)) => Fault::Fuel,
        _ if stderr.is_empty() => Fault::Crash(error.root_cause().to_string()),
        _ => Fault::Crash(format!("{}; it wrote: {stderr}", error.root_cause())),
    }
}

impl From<&Request> for types::Request {
    fn from(request: &Request) -> Self {
        let Request { check, task_name, task_kind, policy, options, settings, archives: _ } = request.clone();
        Self { check, task_name, task_kind, policy, options, settings }
    }
}

impl From<types::Verdict> for Verdict {
    fn from(verdict: types::Verdict) -> Self {
        let finding = |finding: types::Finding| {
            let severity = match finding.severity {
                types::Severity::Error => Severity::Error,
                types::Severity::Warning => Severity::Warning,
                types::Severity::Note => Severity::Note,
            };
            Finding {
                path: finding.path.unwrap_or_default(),
                line: finding.line.filter(|line| *line > 0),
                test: finding.test.unwrap_or_default(),
                ..Finding::new(severity, finding.rule, finding.message)
            }
        };
        let progress = match verdict.progress {
            types::Progress::Complete(summary) => Ok(summary),
            types::Progress::Incomplete(reason) => Err(reason),
        };
        Self { progress, findings: verdict.findings.into_iter().map(finding).collect(), metrics: verdict.metrics }
    }
}
