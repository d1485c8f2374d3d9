//! A script that asks for `sh` and uses what only bash has. On Debian and Ubuntu, `sh` is dash.

use programgen_scripts::Shebang;
use programgen_sdk::Report;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A script asks for `sh`, but uses a feature of bash.
    ///
    /// On Debian and Ubuntu `sh` is dash, which has no `[[`, no `source` and, until recently, no `pipefail`.
    ///
    /// ### Example
    /// ```bash
    /// #!/bin/sh
    /// source /app/venv/bin/activate
    /// ```
    ///
    /// ### Fix
    /// Start the script with `#!/bin/bash`.
    #[rule(id = "bashism")]
    const BASHISM: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for script in
        task.scripts.iter().filter(|script| script.is_entry && script.phase != programgen_scripts::Phase::Setup)
    {
        if !Shebang::parse(&String::from_utf8_lossy(&script.bytes))
            .is_some_and(|shebang| ["sh", "dash"].contains(&shebang.program()))
        {
            continue;
        }
        let found = script.shell.own_commands.iter().find(|command| match command.program() {
            "set" => command.has(&["pipefail"]),
            program => ["[[", "source", "pushd", "shopt", "mapfile"].contains(&program),
        });
        if let Some(command) = found {
            let message =
                format!("`{}` needs bash, but the script asks for sh; start it with `#!/bin/bash`", command.quote());
            report.add(BASHISM.warning(message).in_file(&script.path).at_line(command.line));
        }
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "bashism",
        &crate::testing::sound(),
        "tests/test.sh",
        &[
            ("#!/bin/sh\nset -euo pipefail", "warning:2"),
            ("#!/bin/sh\nbash -c 'source x'", ""),
            ("#!/bin/bash\nsource x", ""),
        ],
    );
}
