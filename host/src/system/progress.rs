//! Shows progress on stderr: spinners in a terminal, and plain lines elsewhere.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::system::text::one_line;

#[derive(Default)]
pub struct Progress {
    bars: MultiProgress,
    hide_steps: AtomicBool,
}

/// A long step. It ends when this is dropped.
pub struct Step(Option<ProgressBar>);

impl Progress {
    /// Shows a long step, such as `building the agent's image`, for as long as the guard lives.
    #[must_use]
    pub fn step(&self, what: impl AsRef<str>) -> Step {
        let what = one_line(what.as_ref());
        if std::io::stderr().is_terminal() {
            return Step(Some(self.bar("{spinner} {wide_msg} {elapsed}", 0).with_message(what)));
        }
        if !self.hide_steps.load(Ordering::Relaxed) {
            self.say(format!("{what} ..."));
        }
        Step(None)
    }

    /// Stops printing steps as plain lines. In a batch, they would drown the rest of the log.
    pub fn hide_steps(&self) {
        self.hide_steps.store(true, Ordering::Relaxed);
    }

    /// A bar that only a terminal shows.
    pub fn bar(&self, template: &str, length: u64) -> ProgressBar {
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = self.bars.add(ProgressBar::new(length).with_style(style));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        bar
    }

    /// Writes a line to stderr.
    pub fn say(&self, line: impl AsRef<str>) {
        // A closed stderr is no reason to lose a run.
        let _ = self.suspend(|| writeln!(std::io::stderr(), "{}", one_line(line.as_ref())));
    }

    /// Takes the bars off the screen while something else is printed.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bars.suspend(print)
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        if let Some(bar) = &self.0 {
            bar.finish_and_clear();
        }
    }
}
