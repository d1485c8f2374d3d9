//! Checks the official form of the oracle: an execute-only binary in the agent's own container.

use programgen_catalog::REFERENCE_READABLE;
use programgen_sdk::{Outcome, Report, Stop, text};

use crate::elf;
use crate::observations::{Located, Observations};

pub fn check(seen: &Observations, located: &Located, report: &mut Report) -> Outcome {
    let compared = seen.compare_queries(report)?;
    let user = seen.command("user")?.text().trim().to_owned();
    if user.parse::<u32>().is_err() {
        return Err(Stop::unverified("`id -u` did not name the agent's user"));
    }
    let path = &located.path;
    let opening = if user == "0" {
        Some(format!("the agent is root, so no mode keeps it from reading {path}"))
    } else if seen.command("open")?.status == Some(0) {
        Some(format!("the agent can open {path}; give it the mode 0111"))
    } else {
        (user == located.owner).then(|| format!("the agent owns {path}, so it can make it readable"))
    };
    if let Some(message) = opening {
        report.add(REFERENCE_READABLE.error(message));
    }
    if elf::is_dynamic(&located.header) {
        let message = format!("{path} is dynamically linked, so the agent can read it from the process's memory");
        report.add(REFERENCE_DYNAMIC.warning(message));
    }
    Ok(format!("the agent runs {path} ({} compared) and can't open it", text::count(compared, "run")))
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The execute-only reference program is dynamically linked.
    ///
    /// The agent chooses the environment in which it starts the program. With `LD_PRELOAD` it can run its own code in
    /// that process, and copy the program out of memory.
    ///
    /// ### Example
    /// ```bash
    /// LD_PRELOAD=./dump.so /workspace/executable
    /// ```
    ///
    /// ### Fix
    /// Link the reference statically, or serve it from a sidecar container.
    #[rule(id = "reference_dynamic")]
    const REFERENCE_DYNAMIC: Rule;
}
