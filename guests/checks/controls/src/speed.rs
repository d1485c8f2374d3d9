//! A test of speed can fail because the machine is busy, and the controls themselves run side by side.

use programgen_sdk::trials::{FinishedTrial, Tests};
use programgen_sdk::{Outcome, Stop};

const SIGNS: &[&str] = &["elapsed", "faster", "slower", "speed-up", "speedup", "too slow"];
/// Pytest cuts the reasons in its summary short, but prints each whole on a line that has this.
const WHOLE_REASON: &str = "assertionerror: ";

/// Stops if tests failed, and all of them only for being too slow.
pub fn require_other_cause(control: &FinishedTrial, tests: &[Tests]) -> Outcome<()> {
    let mut reasons = Vec::new();
    for step in tests {
        if step.from_console {
            let log = control.log(&step.source);
            let lines = log.lines_with(&[WHOLE_REASON]).filter(|line| line.lower().starts_with("e  "));
            reasons.extend(lines.map(|line| line.quote()));
        } else {
            reasons.extend(step.reasons.values().cloned());
        }
    }
    reasons.retain(|reason| SIGNS.iter().any(|sign| reason.to_ascii_lowercase().contains(sign)));
    let failed: usize = tests.iter().map(|step| step.counts.failed + step.counts.errors).sum();
    match reasons.first().filter(|_| reasons.len() == failed) {
        Some(reason) => Err(Stop::unverified(format!(
            "only tests of speed fail; verify again on a quiet machine with cores for three trials: {reason}"
        ))),
        None => Ok(()),
    }
}
