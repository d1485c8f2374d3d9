//! Puts a container under a trial's conditions, and measures what its programs then saw.

use std::sync::atomic::{AtomicUsize, Ordering};

use programgen_docker::{Container, Exec, Result};
use programgen_harbor::Variables;
use programgen_tree::Tree;
use programgen_trial::plan::Conditions;
use programgen_trial::{ContainerRole, Measured};

use crate::CLOCK;

const CLOCK_FILE: &str = ".programgen-clock.so";
const SECONDS_IN_A_DAY: f64 = 86_400.0;

/// Follows the solution in its shell. The signal misses what was started with `nohup` or `setsid`, or as a daemon.
pub(super) const HANG_UP: &str = "; status=$?; trap '' HUP; kill -HUP -- -$$; sleep 0.2; exit $status";

const ALLOWED_CPUS: &str =
    "while read -r key list; do [[ $key == Cpus_allowed_list: ]] && echo $list; done </proc/self/status; true";
const PEAK_MEMORY: &str = "cd /sys/fs/cgroup && { cat memory.peak || cat memory/memory.max_usage_in_bytes; }";

/// Trials take the CPUs in turn, so that those of a batch don't all share the first.
static NEXT_CPU: AtomicUsize = AtomicUsize::new(0);

pub(super) async fn impose(conditions: &Conditions, container: &Container) -> Result<()> {
    if conditions.days_ahead.is_some() && !CLOCK.is_empty() && !container.spec.settings.read_only {
        container.upload(&Tree::from_files([(CLOCK_FILE.into(), 0o755, CLOCK.to_vec())]), "/").await?;
    }
    let Some(declared) = declared_cpus(container).filter(|_| conditions.exact_cpus) else { return Ok(()) };
    let allowed = allowed_cpus(container).await.unwrap_or_default();
    if allowed.len() > declared as usize {
        let first = NEXT_CPU.fetch_add(declared as usize, Ordering::Relaxed) % allowed.len();
        let chosen: Vec<u32> = allowed.into_iter().cycle().skip(first).take(declared as usize).collect();
        container.confine_to_cpus(&chosen).await?;
    }
    Ok(())
}

/// Adds the variables that move a script's date, if the conditions ask for that.
pub(super) fn with_clock(conditions: &Conditions, container: &Container, mut env: Variables) -> Variables {
    if let Some(days) = conditions.days_ahead.filter(|_| !CLOCK.is_empty() && !container.spec.settings.read_only) {
        env.insert("LD_PRELOAD".into(), format!("/{CLOCK_FILE}"));
        env.insert("PROGRAMGEN_DAYS_AHEAD".into(), days.to_string());
    }
    env
}

/// `None` for a trial whose solution runs as usual.
pub(super) async fn measure(conditions: &Conditions, container: &Container, role: ContainerRole) -> Option<Measured> {
    if !conditions.strain_the_solution() {
        return None;
    }
    let days_ahead = async {
        let script = "date +%s; LD_PRELOAD= date +%s";
        let env = with_clock(conditions, container, Variables::new());
        let printed = print(container, Exec { env, ..Exec::bash(script) }).await?;
        let (moved, real) = printed.split_once('\n')?;
        Some(((moved.parse::<f64>().ok()? - real.parse::<f64>().ok()?) / SECONDS_IN_A_DAY).round() as i64)
    };
    let (cpus, peak, days_ahead) =
        tokio::join!(allowed_cpus(container), print(container, Exec::bash(PEAK_MEMORY)), days_ahead);
    Some(Measured {
        role,
        cpus: cpus.map(|cpus| cpus.len() as u32),
        declared_cpus: declared_cpus(container),
        peak_memory_bytes: peak.and_then(|bytes| bytes.parse().ok()),
        days_ahead,
    })
}

fn declared_cpus(container: &Container) -> Option<u32> {
    container.spec.cpus.map(|cpus| cpus.ceil().max(1.0) as u32)
}

async fn allowed_cpus(container: &Container) -> Option<Vec<u32>> {
    cpus_in(&print(container, Exec::bash(ALLOWED_CPUS)).await?)
}

/// Reads the kernel's way of listing CPUs, such as `0-2,5`.
fn cpus_in(list: &str) -> Option<Vec<u32>> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse::<u16>().ok()?..=last.parse().ok()?)
    };
    let ranges = list.split(',').take(1024).map(range).collect::<Option<Vec<_>>>()?;
    Some(ranges.into_iter().flatten().map(u32::from).take(u16::MAX.into()).collect())
}

async fn print(container: &Container, exec: Exec) -> Option<String> {
    let output = container.exec(exec.as_root()).await.ok().filter(|output| output.succeeded())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_cpus_has_ranges_and_single_numbers() {
        assert_eq!(cpus_in("0-2,5"), Some(vec![0, 1, 2, 5]));
        assert_eq!(cpus_in("all"), None);
    }
}
