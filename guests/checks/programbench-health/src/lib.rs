//! `sdk-health`: the catalog, the archives, their `eval/run.sh` and `task.yaml` are whole and agree.
//!
//! It is apart from the other ProgramBench checks so that they need not load a Python parser.

mod archives;
mod descriptor;
#[cfg(test)]
mod tests;

use programgen_catalog::Suite;
use programgen_sdk::{Outcome, Report, Subject, text};

fn sdk_health(subject: &Subject, report: &mut Report) -> Outcome {
    let suite = Suite::open(subject)?;
    if let Err(stop) = descriptor::check(subject, &suite, report) {
        report.stop(stop);
    }
    let defined = archives::check(&suite, report)?;
    let tests = text::count(defined, "active test");
    Ok(format!("the archives define {tests}, and the guard lists the reference's hash"))
}

programgen_sdk::export_checks! {
    "sdk-health" => sdk_health { rules: [programgen_catalog::ARCHIVE_RULES, archives::RULES, descriptor::RULES] },
}
