//! The command that runs `test.sh`. Starting a command costs about a tenth of a short trial, so this one also does the
//! housekeeping before and after the grader where it can.

use programgen_docker::{Container, Failure, Result, SYSTEM_PATH};
use programgen_trial::Cause;

use crate::{gateway, placing};

pub(super) const TEST_SCRIPT: &str = "/tests/test.sh";
pub(super) const VERIFIER_LOGS: &str = "/logs/verifier";
pub(super) const TEST_OUTPUT: &str = "test-stdout.txt";
pub(super) const PREPARING: &str = "removing stale rewards";

/// The grader prints to a file, so the command's own output has little but these marks. A NUL surrounds each.
const NOT_PREPARED: &str = "not prepared";
const COUNTERS: &str = "counters";

/// A command for root, to be run before the grader.
pub(super) fn preparation() -> String {
    let stale = format!("rm -f -- {VERIFIER_LOGS}/reward.{{txt,json}} && rm -rf {}", placing::stage_folder());
    format!("{stale} && {{ chmod +x {TEST_SCRIPT} || true; }}")
}

/// Whether a command of this user, where `None` is the container's, certainly runs as root.
pub(super) fn is_root(user: Option<&str>, container: &Container) -> bool {
    let user = user.or(container.spec.user.as_deref()).filter(|user| !user.is_empty());
    matches!(user.unwrap_or(&container.image().user), "" | "0" | "root")
}

pub(super) fn command(prepares: bool, counts: bool) -> String {
    let mut command = format!("({TEST_SCRIPT}) > {VERIFIER_LOGS}/{TEST_OUTPUT} 2>&1");
    if prepares {
        let refusal = format!(r"printf '\0{NOT_PREPARED}\0'; exit 1");
        command = format!("(PATH={SYSTEM_PATH}:$PATH; {}) || {{ {refusal}; }}\n{command}", preparation());
    }
    if counts {
        command += &format!("\nset -- $?; printf '\\0{COUNTERS}\\0%s\\0' \"{}\"; exit $1", gateway::READ_COUNTERS);
    }
    command
}

/// Takes the marks out of what the command printed. Returns whether the container sought the network, if it got as far
/// as saying so.
pub(super) fn take_report(printed: &mut Vec<u8>) -> Result<Option<bool>> {
    let parts: Vec<&[u8]> = printed.split(|byte| *byte == 0).collect();
    match parts[..] {
        [before, mark, after] if mark == NOT_PREPARED.as_bytes() => {
            let failure = Failure::new(Cause::ContainerFailed, format!("{PREPARING} failed"));
            Err(failure.with_output([before, after].concat()))
        }
        [before, mark, table, after] if mark == COUNTERS.as_bytes() => {
            let sought = gateway::shows_attempt(&String::from_utf8_lossy(table));
            *printed = [before, after].concat();
            Ok(Some(sought))
        }
        _ => Ok(None),
    }
}
