//! Checks Harbor's form of the oracle: a sidecar that serves queries. A probe script replaces the reference, and shows
//! what the service passes on.

use std::collections::BTreeMap;

use programgen_catalog::REFERENCE_READABLE;
use programgen_sdk::{Finding, Outcome, Report, Stop, paths, text};

use crate::observations::{Command, Located, Observations};

/// The query sets every variable that must not reach the reference to this value.
const MARK: &str = "programgen-canary";
const FORWARDED: [(&str, &str); 2] = [("LANG", "C.UTF-8"), ("LC_ALL", "POSIX")];
const SET_BY_SERVICE: [&str; 3] = ["HOME", "TMPDIR", "PATH"];
const INPUTS: [(&str, &str); 3] = [
    ("arguments", "\nargument:first\nargument:two words\nargument:\nstdin:"),
    ("standard input", "\nstdin:from standard input\n"),
    ("working files", "\nfile:from a file\n"),
];
const PROBE_STATUS: i64 = 42;
const PROBE_STDERR: &[u8] = b"probe:standard error\n";
/// A sample of this length doesn't turn up by chance.
const SAMPLE_BYTES: usize = 256;

pub fn check(seen: &Observations, located: &Located, has_libraries: bool, report: &mut Report) -> Outcome {
    if seen.command("client")?.status != Some(0) {
        return Err(Stop::unverified("the agent has no command `oracle`, which is how programgen queries a sidecar"));
    }
    let compared = seen.compare_queries(report)?;
    let probe = seen.command("probe")?;
    let output = probe.text();
    let printed_itself = output_contains(&seen.command("self")?, &located.header);
    if printed_itself {
        let message = format!("`oracle {}` prints the reference", located.path);
        report.add(REFERENCE_READABLE.error(message));
    }
    if !output.starts_with("probe:started\n") {
        return Err(Stop::unverified("the service did not run the probe that was put in the reference's place"));
    }

    let mut add = |finding: Finding| report.add(finding.in_file(seen.path("probe.stdout")));
    if probe.status != Some(PROBE_STATUS) || probe.stderr != PROBE_STDERR {
        add(ORACLE_QUERY_FAILED.error("the agent does not get the program's exit status and standard error"));
    }
    for (input, _) in INPUTS.iter().filter(|(_, lines)| !output.contains(lines)) {
        add(ORACLE_DROPS_INPUT.error(format!("the program does not get a query's {input}")));
    }
    for path in output.lines().filter_map(|line| line.strip_prefix("library:readable:")) {
        let name = paths::file_name(path);
        add(REFERENCE_READABLE.error(format!("the process that serves a query can open {name} again after the loader")));
    }
    let mut variables: BTreeMap<_, _> =
        output.lines().filter_map(|line| line.strip_prefix("environment:")?.split_once('=')).collect();
    // The service sets this variable to lend the reference its private libraries.
    variables.retain(|name, value| !has_libraries || *name != "LD_LIBRARY_PATH" || value.contains(MARK));
    environment_faults(&variables).into_iter().for_each(&mut add);
    match (output.ends_with("\nreference:closed\n"), located.header.starts_with(b"#!")) {
        (true, _) => {}
        (false, true) => add(REFERENCE_IS_SCRIPT.warning("the reference is a script, so a query can open it")),
        (false, false) => {
            add(REFERENCE_READABLE.error(format!("the process that serves a query can open {}", located.path)));
        }
    }
    report.metric("environment", variables.keys().collect::<Vec<_>>());
    let queries = text::count(compared, "answer");
    Ok(format!("{queries} of the oracle equal the reference's; it forwards only LANG and LC_ALL, and hides the bytes"))
}

fn output_contains(command: &Command, header: &[u8]) -> bool {
    let sample = header.get(..SAMPLE_BYTES).unwrap_or(header);
    let within = |output: &[u8]| output.windows(sample.len()).any(|window| window == sample);
    !sample.is_empty() && (within(&command.stdout) || within(&command.stderr))
}

fn environment_faults(variables: &BTreeMap<&str, &str>) -> Vec<Finding> {
    let mut faults = Vec::new();
    let (leaked, others): (Vec<&str>, Vec<&str>) = variables.keys().partition(|name| variables[*name].contains(MARK));
    if !leaked.is_empty() {
        let message = format!("the agent's {} reach the reference", text::some_of(&leaked, 12));
        faults.push(ORACLE_LEAKS_ENVIRONMENT.error(message));
    }
    for (name, _) in FORWARDED.iter().filter(|(name, value)| variables.get(name) != Some(value)) {
        faults.push(ORACLE_ENVIRONMENT.error(format!("the agent's {name} does not reach the reference")));
    }
    for name in SET_BY_SERVICE.iter().filter(|name| variables.get(*name).is_none_or(|value| value.is_empty())) {
        faults.push(ORACLE_ENVIRONMENT.error(format!("the service does not set {name}")));
    }
    let is_expected = |name: &&str| SET_BY_SERVICE.contains(name) || FORWARDED.iter().any(|(known, _)| known == name);
    let extra: Vec<_> = others.into_iter().filter(|name| !is_expected(name)).collect();
    if !extra.is_empty() {
        let message = format!("the reference also gets {}", text::some_of(extra, 12));
        faults.push(ORACLE_ENVIRONMENT.warning(message));
    }
    faults
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A query of the oracle does not give what the reference program gives.
    ///
    /// The oracle is the agent's way to run the reference, so a wrong answer misleads the agent. programgen gave the
    /// same arguments to the oracle, as the agent's user, and to the reference itself. The standard output, the
    /// standard error or the exit status differed. A part that also differs between two direct runs is not compared.
    ///
    /// If the trial stopped before any query, a note under this rule points to its last output.
    ///
    /// ### Example
    /// The reference prints its usage for `--help`, and `oracle --help` prints `connection refused`.
    ///
    /// ### Fix
    /// Check that the service starts, that the agent can reach its socket, and that the files which the reference needs
    /// are beside it.
    #[rule(id = "oracle_query_failed")]
    pub const ORACLE_QUERY_FAILED: Rule;

    /// The oracle loses a query's arguments, standard input or working files.
    ///
    /// The agent can't explore behaviour that depends on the missing part. To find this, programgen puts a probe
    /// program in the reference's place behind the task's own service, and sees what arrives.
    ///
    /// ### Example
    /// `echo hello | oracle` starts the reference with an empty standard input.
    ///
    /// ### Fix
    /// Make the client and the service pass on every argument, the standard input and the working files. The ones that
    /// `programgen import programbench` writes do so.
    #[rule(id = "oracle_drops_input")]
    const ORACLE_DROPS_INPUT: Rule;

    /// The oracle passes on a variable of the agent's other than `LANG` and `LC_ALL`.
    ///
    /// With a variable such as `LD_PRELOAD`, an agent can run its own code inside the reference's process and read the
    /// program from memory.
    ///
    /// ### Example
    /// The service starts the reference with the client's whole environment.
    ///
    /// ### Fix
    /// Forward only `LANG` and `LC_ALL`, and set `HOME`, `TMPDIR` and `PATH` in the service.
    #[rule(id = "oracle_leaks_environment")]
    const ORACLE_LEAKS_ENVIRONMENT: Rule;

    /// The oracle runs the reference program with a variable missing, or with an extra one.
    ///
    /// A missing variable is an error, because the program may then behave differently than it does under the tests. A
    /// variable that the service adds is a warning, since the agent can't choose its value.
    ///
    /// ### Example
    /// The service starts the reference with `env -i`, so it has no `HOME`.
    ///
    /// ### Fix
    /// Give the reference exactly five variables: `LANG` and `LC_ALL` from the agent, and `HOME`, `TMPDIR` and `PATH`
    /// from the service. A reference with private libraries also gets `LD_LIBRARY_PATH` from the service.
    #[rule(id = "oracle_environment")]
    const ORACLE_ENVIRONMENT: Rule;

    /// The reference program is a script, so the process that serves a query can read it.
    ///
    /// An interpreter can't run a file that it can't open. If the script can print or copy a file that a query names,
    /// it can be made to print itself.
    ///
    /// ### Example
    /// The reference is a Python script that numbers the lines of a file, and the agent passes it the script's own
    /// path.
    ///
    /// ### Fix
    /// Use a compiled reference. Only that closes this route for certain.
    #[rule(id = "reference_is_script")]
    const REFERENCE_IS_SCRIPT: Rule;
}
