//! Works on many tasks at once, and shows the progress.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::HumanDuration;

use crate::pipeline::host::Host;
use crate::pipeline::task::TaskPath;

/// How often to print a line of progress when stderr is not a terminal.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// Works on up to `jobs` tasks at a time, and hands over the results in the tasks' order.
pub fn in_order<T: Send>(
    host: &Host,
    jobs: usize,
    tasks: &[TaskPath],
    work: impl Fn(&TaskPath) -> T + Sync,
    mut each: impl FnMut(&TaskPath, T) -> Result<()>,
) -> Result<()> {
    let bar =
        host.progress.bar("{bar:30} {pos} of {len} tasks, {elapsed} so far, about {eta} left", tasks.len() as u64);
    let next = AtomicUsize::new(0);
    // The channel is bounded, so that a slow reader of the results slows the work instead of filling memory.
    let (sender, finished) = mpsc::sync_channel(jobs * 4);
    let printed = std::thread::scope(|scope| {
        for _ in 0..jobs.min(tasks.len()) {
            let (sender, next, work) = (sender.clone(), &next, &work);
            scope.spawn(move || {
                while let Some((index, task)) = tasks.iter().enumerate().nth(next.fetch_add(1, Ordering::Relaxed)) {
                    if sender.send((index, work(task))).is_err() {
                        return;
                    }
                }
            });
        }
        drop(sender);
        let mut waiting = BTreeMap::new();
        let mut handed_over = 0;
        let mut logged = Instant::now();
        for (index, result) in finished {
            bar.inc(1);
            if bar.is_hidden() && logged.elapsed() > LOG_EVERY {
                let done = bar.position();
                let left = tasks.len() as u64 - bar.position();
                let estimate = HumanDuration(bar.elapsed().mul_f64(left as f64 / done as f64));
                host.progress.say(format!("{done} of {} tasks, about {estimate} left", tasks.len()));
                logged = Instant::now();
            }
            waiting.insert(index, result);
            while let Some((result, task)) = waiting.remove(&handed_over).zip(tasks.get(handed_over)) {
                handed_over += 1;
                host.progress.suspend(|| each(task, result)).inspect_err(|_| host.cancel())?;
            }
        }
        Ok(())
    });
    bar.finish_and_clear();
    printed
}
