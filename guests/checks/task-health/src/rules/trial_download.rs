//! A script downloads something while the trial runs, so the task depends on a server.

use programgen_harbor::NetworkMode;
use programgen_scripts::{Phase, downloads};
use programgen_sdk::Report;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A script downloads something while the trial runs.
    ///
    /// The result then depends on a server. At level `full`, programgen records the download and replays it, but other
    /// runners fetch it in every trial. `pip install --no-index` needs no network, and is not reported.
    ///
    /// ### Example
    /// In `tests/test.sh`:
    ///
    /// ```bash
    /// pip install pytest
    /// ```
    ///
    /// ### Fix
    /// Install test tools in the image, and keep the solution's files in `solution/`.
    #[rule(id = "trial_download")]
    const TRIAL_DOWNLOAD: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    let mut total = 0;
    for script in &task.scripts {
        let Some(step) = task.plan.steps.get(script.step) else { continue };
        let (network, who, advice) = match script.phase {
            Phase::Setup => (&task.config().environment.network, "the step's setup", "put it in the image"),
            Phase::Solution => (&step.agent.network, "the solution", "put it in solution/"),
            Phase::Verifier => (&step.verifier.network, "the verifier", "put it in the image"),
        };
        let effect = if network.mode == NetworkMode::NoNetwork {
            "though task.toml gives it no network"
        } else {
            "so its score depends on a server"
        };
        for download in downloads::in_script(script) {
            let message = format!("{who} downloads at trial time (`{}`), {effect}; {advice}", download.command);
            report.add(TRIAL_DOWNLOAD.warning(message).in_file(download.path).at_line(download.line));
            total += 1;
        }
    }
    report.metric("trial_downloads", total);
}

#[test]
fn cases() {
    use crate::testing::{cases, sound};
    cases(
        "trial_download",
        &sound(),
        "tests/test.sh",
        &[
            ("apt-get update && apt-get install curl\n\nuvx \\\n pytest", "warning:1, warning:3"),
            ("pip install --no-index pytest", ""),
        ],
    );
    cases("trial_download", &sound(), "solution/solve.sh", &[("git clone https://example.org/a", "warning:1")]);
    let stepped = sound().file("task.toml", "[[steps]]\nname = 'a'");
    cases("trial_download", &stepped, "steps/a/workdir/setup.sh", &[("npm ci", "warning:1")]);
}
