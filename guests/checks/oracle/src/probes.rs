//! Plans two visits to the task's containers. The first finds the reference, and the second runs the probes for its
//! form.

use std::collections::BTreeSet;

use programgen_record::programbench::LIBRARY_FOLDER;
use programgen_sdk::plan::{PlannedTrial, Privilege, Probe, Vantage};
use programgen_sdk::{Entry, Outcome, Subject, paths};

use crate::builds::Sought;
use crate::observations::{LOCATING_VISIT, Located, Observations, PROBING_VISIT};

/// Nearly every program answers one of these at once, with a usage error if nothing else.
const QUERIES: [&str; 3] = ["--help", "--version", "--no-such-option"];
/// Longer than the client waits for the service to start and to answer.
const QUERY_SECONDS: u64 = 60;
const SCAN_SECONDS: u64 = 600;

const IN_EMPTY_FOLDER: &str = r#"cd "$(mktemp -d)" && exec "$@""#;
/// Runs the reference as the service does, with only the variables that the service promises.
const AS_SERVED: &str = r#"cd "$(mktemp -d)" && exec timeout 10 env -i HOME="$PWD" TMPDIR="$PWD" PATH=/usr/local/bin:/usr/bin:/bin LANG=C LC_ALL=C "$@""#;
const PLACE_PROBE: &str = r#"mv "$1" "$1.original" && cat >"$1" && chmod 755 "$1""#;

pub fn plan(subject: &Subject, round: u32) -> Outcome<Vec<PlannedTrial>> {
    let visit = |name, groups| PlannedTrial::new(name).with_privilege(Privilege::VisitReference(groups));
    if round != 1 {
        return Ok(Vec::from_iter((round == 0).then(|| visit(LOCATING_VISIT, Vec::new()))));
    }
    let seen = Observations::of(subject, LOCATING_VISIT)?;
    // Plan nothing more. The check itself says why there is nothing to probe.
    let (Ok(form), Ok(reference)) = (seen.form(), seen.located()) else { return Ok(Vec::new()) };
    let (is_served, path) = (form == "service", &reference.path);
    let mut groups = if is_served { of_service(path, crate::has_private_libraries(subject)?) } else { of_binary(path) };
    let sought = Sought::of(subject).ok().flatten();
    let searches = sought.iter().flat_map(|sought| sought.probes(is_served));
    groups.push(searches.chain([scan(subject, &reference)?]).collect());
    Ok([visit(PROBING_VISIT, groups)].into_iter().chain(sought.and_then(|sought| sought.trial(is_served))).collect())
}

/// The probes for a sidecar that serves the reference. Real queries come first, since a probe script then replaces the
/// reference.
fn of_service(path: &str, has_libraries: bool) -> Vec<Vec<Probe>> {
    // Only root can read the private libraries.
    let libraries = format!("LD_LIBRARY_PATH={}", paths::join(paths::parent(path), LIBRARY_FOLDER));
    let (vantage, command) = match has_libraries {
        true => (Vantage::Root, vec![libraries.as_str(), path]),
        false => (Vantage::Nobody, vec![path]),
    };
    let mut queries = vec![
        probe("client", Vantage::Agent, "command -v oracle", &[]),
        probe("self", Vantage::Agent, IN_EMPTY_FOLDER, &["oracle", path]),
    ];
    for query in QUERIES {
        let arguments = ["env", "LANG=C", "LC_ALL=C", "oracle", query];
        queries.push(probe(&format!("queries/{query}/agent"), Vantage::Agent, IN_EMPTY_FOLDER, &arguments));
        queries.extend(direct_runs(vantage, &command, query));
    }
    let stdin = Some(include_str!("../probes/probe.sh").into());
    let place = Probe { stdin, ..probe("place-probe", Vantage::Root, PLACE_PROBE, &[path]) };
    vec![queries, vec![place], vec![probe("probe", Vantage::Agent, include_str!("../probes/ask-probe.sh"), &[])]]
}

/// The probes for a reference that is an execute-only file in the agent's own container.
fn of_binary(path: &str) -> Vec<Vec<Probe>> {
    let mut probes =
        vec![probe("user", Vantage::Agent, "id -u", &[]), probe("open", Vantage::Agent, r#"head -c 1 "$1""#, &[path])];
    for query in QUERIES {
        probes.push(probe(&format!("queries/{query}/agent"), Vantage::Agent, AS_SERVED, &[path, query]));
        probes.extend(direct_runs(Vantage::Root, &[path], query));
    }
    vec![probes]
}

/// The reference runs twice, which shows what part of its answer varies anyway.
fn direct_runs(vantage: Vantage, command: &[&str], query: &str) -> [Probe; 2] {
    let arguments = [command, &[query]].concat();
    ["direct", "again"].map(|run| probe(&format!("queries/{query}/{run}"), vantage, AS_SERVED, &arguments))
}

/// Has the agent hash every readable file that has the same size as a file that it must not see.
fn scan(subject: &Subject, reference: &Located) -> Outcome<Probe> {
    let mut files = subject.task()?.walk("")?;
    files.extend(subject.open("blobs").and_then(|blobs| blobs.walk("")).unwrap_or_default());
    files.retain(|entry: &Entry| entry.path.ends_with(".tar.gz") || entry.name() == "tests.json");
    files.extend(subject.generation()?.stat(programgen_record::FILE));
    let sizes: BTreeSet<u64> = files.iter().map(|entry| entry.size).chain([reference.size]).collect();
    Ok(Probe {
        arguments: sizes.iter().map(u64::to_string).collect(),
        max_seconds: SCAN_SECONDS,
        ..probe("scan", Vantage::Agent, include_str!("../probes/scan.sh"), &[])
    })
}

fn probe(name: &str, vantage: Vantage, script: &str, arguments: &[&str]) -> Probe {
    let arguments = arguments.iter().map(|argument| (*argument).to_owned()).collect();
    Probe { name: name.into(), vantage, script: script.into(), arguments, stdin: None, max_seconds: QUERY_SECONDS }
}
