//! Harbor's form: a sidecar that serves queries. Its rules are observed with a probe in the reference's place.

use std::collections::BTreeMap;

use programgen_sdk::{Finding, Outcome, Report, Stop, text};

use crate::observations::{Command, Located, Observations};

/// The probe was queried with this in every variable that must not arrive.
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
/// Enough of a file that it doesn't turn up by chance.
const SAMPLE_BYTES: usize = 256;

pub fn check(seen: &Observations, located: &Located, report: &mut Report) -> Outcome {
    if seen.command("client")?.status != Some(0) {
        return Err(Stop::unverified("the agent has no command `oracle`, which is how programgen queries a sidecar"));
    }
    let compared = seen.compare_queries(report)?;
    let probe = seen.command("probe")?;
    let output = probe.text();
    let printed_itself = holds(&seen.command("self")?, &located.header);
    if printed_itself {
        let message = format!("`oracle {}` prints the reference", located.path);
        report.add(Finding::error("reference_readable", message));
    }
    if !output.starts_with("probe:started\n") {
        return Err(Stop::unverified("the service did not run the probe that was put in the reference's place"));
    }

    let mut add = |finding: Finding| report.add(finding.in_file(seen.path("probe.stdout")));
    if probe.status != Some(PROBE_STATUS) || probe.stderr != PROBE_STDERR {
        add(Finding::error(
            "oracle_query_failed",
            "the agent does not get the program's exit status and standard error",
        ));
    }
    for (input, _) in INPUTS.iter().filter(|(_, lines)| !output.contains(lines)) {
        add(Finding::error("oracle_drops_input", format!("the program does not get a query's {input}")));
    }
    let variables: BTreeMap<_, _> =
        output.lines().filter_map(|line| line.strip_prefix("environment:")?.split_once('=')).collect();
    environment_faults(&variables).into_iter().for_each(&mut add);
    match (output.ends_with("\nreference:closed\n"), located.header.starts_with(b"#!")) {
        (true, _) => {}
        (false, true) => {
            add(Finding::warning("reference_is_script", "the reference is a script, so a query can open it"))
        }
        (false, false) => {
            add(Finding::error(
                "reference_readable",
                format!("the process that serves a query can open {}", located.path),
            ));
        }
    }
    report.metric("environment", variables.keys().collect::<Vec<_>>());
    let queries = text::count(compared, "answer");
    Ok(format!("{queries} of the oracle equal the reference's; it forwards only LANG and LC_ALL, and hides the bytes"))
}

fn holds(command: &Command, header: &[u8]) -> bool {
    let sample = header.get(..SAMPLE_BYTES).unwrap_or(header);
    let within = |output: &[u8]| output.windows(sample.len()).any(|window| window == sample);
    !sample.is_empty() && (within(&command.stdout) || within(&command.stderr))
}

fn environment_faults(variables: &BTreeMap<&str, &str>) -> Vec<Finding> {
    let mut faults = Vec::new();
    let (leaked, others): (Vec<&str>, Vec<&str>) = variables.keys().partition(|name| variables[*name].contains(MARK));
    if !leaked.is_empty() {
        let message = format!("the agent's {} reach the reference", text::some_of(&leaked, 12));
        faults.push(Finding::error("oracle_leaks_environment", message));
    }
    for (name, _) in FORWARDED.iter().filter(|(name, value)| variables.get(name) != Some(value)) {
        faults.push(Finding::error("oracle_environment", format!("the agent's {name} does not reach the reference")));
    }
    for name in SET_BY_SERVICE.iter().filter(|name| variables.get(*name).is_none_or(|value| value.is_empty())) {
        faults.push(Finding::error("oracle_environment", format!("the service does not set {name}")));
    }
    let is_expected = |name: &&str| SET_BY_SERVICE.contains(name) || FORWARDED.iter().any(|(known, _)| known == name);
    let extra: Vec<_> = others.into_iter().filter(|name| !is_expected(name)).collect();
    if !extra.is_empty() {
        let message = format!("the reference also gets {}", text::some_of(extra, 12));
        faults.push(Finding::warning("oracle_environment", message));
    }
    faults
}
