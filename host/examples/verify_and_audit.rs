//! Verifies a task at the level `quality`, which needs no Docker, and then audits the evidence.
//!
//! ```console
//! $ cargo run --example verify_and_audit -- fixtures/harbor/sound NEW_FOLDER
//! ```

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use programgen::{Auditor, Host, Level, Policy, Settings, Severity, Status, TaskPath, Verifier};

fn main() -> Result<ExitCode> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [task, evidence] = arguments.as_slice() else { bail!("usage: verify_and_audit TASK NEW_FOLDER") };

    // One host serves every task of a process, so that each check is loaded once.
    let host = Host::new()?;
    let verifier = Verifier::new(host.clone(), Settings::new(Level::Quality, Policy::default()));

    // A faulty task still gives a result. An error means that there is no result, as when the folder already exists.
    let result = verifier.verify(&TaskPath::new(task)?, Some(evidence))?.result;
    println!("{}: {}", result.task.name, result.status);
    for check in &result.checks {
        for finding in check.findings.iter().filter(|finding| finding.severity == Severity::Error) {
            println!("  {} found {}: {}", check.id, finding.rule, finding.message);
        }
    }

    // An audit passes if the verdicts follow from the evidence, even for a task that failed.
    let audit = Auditor::new(host, Policy::default()).audit(evidence, task)?;
    println!("audit: {}, after repeating {}", audit.status, audit.repeated.join(", "));

    let is_sound = result.status == Status::Passed && audit.status == Status::Passed;
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
