use programgen_evidence::mask::Mask;
use programgen_trial::Stopped;
use programgen_trials::TrialEvidence;

/// Adds the end of a trial's log to the reason why it stopped, since `record` keeps no evidence to point to.
pub fn with_log(evidence: &TrialEvidence, stopped: &Stopped, secrets: &Mask) -> Stopped {
    let log = stopped.log.as_ref().and_then(|log| evidence.files.get(log)).map(|bytes| String::from_utf8_lossy(bytes));
    let mut lines: Vec<&str> = log.iter().flat_map(|log| log.lines().rev().take(15)).collect();
    lines.push(&stopped.message);
    lines[..].reverse();
    Stopped::new(stopped.cause, secrets.text(&lines.join("\n")))
}
