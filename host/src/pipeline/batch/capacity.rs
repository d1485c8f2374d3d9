//! Keeps the tasks that run at once within the engine's CPUs and memory.

use std::sync::{Condvar, Mutex, PoisonError};

use programgen_docker::Machine;
use programgen_harbor::{CONFIG_FILE, TaskConfig};
use programgen_model::Level;
use programgen_tree::Tree;
use programgen_trials::TRIALS_AT_ONCE;

use crate::pipeline::verify::Verifier;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    millicpus: u64,
    memory_mb: u64,
}

impl Demand {
    /// Reads what a task declares for its largest container. An undeclared resource counts as zero.
    ///
    /// Parallel trials can share CPUs, at a cost in time, but each needs its own memory.
    pub fn of(task: &Tree) -> Self {
        let config = task.read(CONFIG_FILE).ok().and_then(|bytes| TaskConfig::parse(&bytes).ok());
        let Some(plan) = config.map(|config| config.plan(&|path| task.stat(path, true).is_ok())) else {
            return Self::default();
        };
        plan.containers().iter().fold(Self::default(), |most, container| {
            let memory_mb = container.config.memory_mb.and_then(|mb| u64::try_from(mb).ok()).unwrap_or_default();
            Self {
                millicpus: most.millicpus.max((container.config.cpus.unwrap_or_default() * 1000.0) as u64),
                memory_mb: most.memory_mb.max(memory_mb.saturating_mul(TRIALS_AT_ONCE as u64)),
            }
        })
    }
}

pub struct Capacity {
    total: Demand,
    free: Mutex<Demand>,
    freed: Condvar,
    /// A task keeps this lock while it waits, so that small tasks can't starve a large task.
    queue: Mutex<()>,
}

/// A task's part of the capacity, which is given back when this drops.
pub struct Share<'a> {
    capacity: &'a Capacity,
    taken: Demand,
}

impl Capacity {
    /// Measures the engine's machine, where containers run. It may be a small virtual machine or a large remote one.
    pub fn for_run(verifier: &Verifier) -> Self {
        let host = &verifier.host;
        let ask = async {
            let engine = host.engine().await.ok()?;
            let machine = engine.machine().await.inspect_err(|failure| tracing::warn!("{failure}")).ok()?;
            Some((machine, engine.address().starts_with("unix://")))
        };
        let memory_mb = programgen_platform::memory_bytes().unwrap_or(u64::MAX) >> 20;
        let own = Demand { millicpus: crate::system::cores() as u64 * 1000, memory_mb };
        let engine = (verifier.settings.level == Level::Full).then(|| host.block_on(ask)).flatten();
        Self::new(engine.map_or(own, |(machine, is_local)| room(own, &machine, is_local)))
    }

    fn new(total: Demand) -> Self {
        Self { total, free: Mutex::new(total), freed: Condvar::new(), queue: Mutex::new(()) }
    }

    /// Waits until there is room. A task that asks for more than there is runs alone.
    pub fn take(&self, demand: Demand) -> Share<'_> {
        let taken = Demand {
            millicpus: demand.millicpus.min(self.total.millicpus),
            memory_mb: demand.memory_mb.min(self.total.memory_mb),
        };
        let _turn = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let full = |free: &mut Demand| free.millicpus < taken.millicpus || free.memory_mb < taken.memory_mb;
        let mut free = self.freed.wait_while(free, full).unwrap_or_else(PoisonError::into_inner);
        free.millicpus -= taken.millicpus;
        free.memory_mb -= taken.memory_mb;
        Share { capacity: self, taken }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut free = self.capacity.free.lock().unwrap_or_else(PoisonError::into_inner);
        free.millicpus += self.taken.millicpus;
        free.memory_mb += self.taken.memory_mb;
        self.capacity.freed.notify_all();
    }
}

/// If the engine is on this machine, the limits of this process apply to its containers too.
fn room(own: Demand, engine: &Machine, is_local: bool) -> Demand {
    let choose =
        |own: u64, engines: Option<u64>| engines.map_or(own, |most| if is_local { most.min(own) } else { most });
    Demand {
        millicpus: choose(own.millicpus, engine.cpus.map(|cpus| cpus.saturating_mul(1000))),
        memory_mb: choose(own.memory_mb, engine.memory_bytes.map(|bytes| bytes >> 20)),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;
    use std::sync::atomic::Ordering::SeqCst;

    use super::*;

    #[test]
    fn memory_counts_once_for_each_control() {
        let task = Tree::from_files([("task.toml".into(), 0o644, "[environment]\ncpus = 2\nmemory = '1G'".into())]);
        assert_eq!(Demand::of(&task), Demand { millicpus: 2000, memory_mb: 3072 });
    }

    #[test]
    fn the_engines_machine_sets_the_room() {
        let own = Demand { millicpus: 8000, memory_mb: 4096 };
        let engine = Machine { cpus: Some(64), memory_bytes: Some(2 << 30), warnings: Vec::new() };
        assert_eq!(room(own, &engine, true), Demand { millicpus: 8000, memory_mb: 2048 });
        assert_eq!(room(own, &engine, false), Demand { millicpus: 64_000, memory_mb: 2048 });
    }

    #[test]
    fn tasks_that_do_not_fit_together_never_overlap() {
        let capacity = Capacity::new(Demand { millicpus: 4000, memory_mb: 100 });
        let running = AtomicU64::new(0);
        let most = AtomicU64::new(0);
        std::thread::scope(|scope| {
            for (millicpus, memory_mb) in [(0, 60), (1000, 51), (9000, 60), (0, 9000)] {
                let (capacity, running, most) = (&capacity, &running, &most);
                scope.spawn(move || {
                    let _share = capacity.take(Demand { millicpus, memory_mb });
                    most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
                    std::thread::sleep(std::time::Duration::from_millis(20));
                    running.fetch_sub(1, SeqCst);
                });
            }
        });
        assert_eq!(most.into_inner(), 1);
    }
}
