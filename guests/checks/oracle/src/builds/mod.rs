//! Searches the containers for a build of the reference or of its own libraries, which would do a submission's work.
//!
//! The search runs inside them, since the index of an image keeps no large native file.

mod sought;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use programgen_record::programbench::WORKSPACE;
use programgen_record::programbench::libraries::{project, stem};
use programgen_sdk::plan::{File, PlannedTrial, Probe, Vantage};
use programgen_sdk::{Outcome, Report, Stop, Subject, paths};
use serde::Deserialize;

use self::sought::Original;
pub use self::sought::Sought;
use crate::observations::Observations;

const SCRIPT: &str = include_str!("../../probes/builds.py");
const ANSWER_START: &str = "programgen-builds:";
const SEARCH_SECONDS: u64 = 600;
const AGENT_PROBE: &str = "builds/agent";
const QUERY_PROBE: &str = "builds/query";
const SUBMISSION_TRIAL: &str = "searching";
/// Fewer texts or symbols may be shared by chance.
const MIN_TEXTS: usize = 4;
const MIN_SYMBOLS: usize = 3;
const MAX_FINDINGS: usize = 10;

/// What one file shares with one original.
#[derive(Clone, Debug, Default, Deserialize)]
struct Row {
    path: String,
    original: String,
    /// Whether the path has one of the names that were sought.
    is_named: bool,
    is_copy: bool,
    symbols: usize,
    texts: usize,
    /// How many of the original's texts are not also the C library's.
    texts_sought: usize,
    texts_in_file: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reader {
    Agent,
    Query,
    Submission,
}

impl Sought {
    pub fn probes(&self, is_served: bool) -> Vec<Probe> {
        let probe = |name: &str, vantage| Probe {
            name: name.into(),
            vantage,
            script: r#"exec python3 -I -c "$1""#.into(),
            arguments: vec![SCRIPT.into()],
            stdin: Some(self.question()),
            max_seconds: SEARCH_SECONDS,
        };
        let of_query = is_served.then(|| probe(QUERY_PROBE, Vantage::Nobody));
        of_query.into_iter().chain([probe(AGENT_PROBE, Vantage::Agent)]).collect()
    }

    /// A submission whose build searches the verifier's container, and makes no program.
    pub fn trial(&self, is_served: bool) -> Option<PlannedTrial> {
        let file = |name, text: &str| File::new(paths::join(WORKSPACE, name), text).executable();
        let build = file("compile.sh", "#!/bin/sh\npython3 -I builds.py <sought.json\n");
        let files = [build, file("builds.py", SCRIPT), file("sought.json", &self.question())];
        (is_served && self.under_any_name).then(|| PlannedTrial::new(SUBMISSION_TRIAL).place(files))
    }

    fn question(&self) -> String {
        serde_json::json!(self).to_string()
    }

    pub fn check(&self, subject: &Subject, seen: &Observations, is_served: bool, report: &mut Report) {
        let mut outputs = vec![(Reader::Agent, seen.command(AGENT_PROBE).map(|probe| probe.text()))];
        if is_served {
            outputs.push((Reader::Query, seen.command(QUERY_PROBE).map(|probe| probe.text())));
        }
        if is_served && self.under_any_name {
            outputs.push((Reader::Submission, build_log(subject)));
        }
        // The containers mostly share one base image, and one finding for each of its files is enough.
        let mut reported = BTreeSet::new();
        for (reader, output) in outputs {
            match output.and_then(|output| rows(&output, reader)) {
                Ok(rows) => self.judge(&rows, reader, &mut reported, report),
                Err(stop) => report.stop(stop),
            }
        }
        let libraries = self.originals.iter().filter(|original| original.is_library);
        report.metric("own_libraries", libraries.map(|library| &library.name).collect::<Vec<_>>());
    }

    fn judge(&self, rows: &[Row], reader: Reader, reported: &mut BTreeSet<String>, report: &mut Report) {
        let who = match reader {
            Reader::Agent => "the agent",
            Reader::Query => "a query of the oracle",
            Reader::Submission => "a submission",
        };
        let pairs =
            || rows.iter().filter_map(|row| Some((row, self.originals.iter().find(|it| it.name == row.original)?)));
        let builds = pairs().filter_map(|(row, original)| Some((row, evidence(row, original)?)));
        for (row, evidence) in builds.filter(|(row, _)| reported.insert(row.path.clone())).take(MAX_FINDINGS) {
            let message = format!("{who} can read {}, which {evidence}", row.path);
            report.add(OTHER_BUILD_READABLE.error(message).in_file(&row.path));
        }
        for (row, _) in
            pairs().filter(|(row, original)| reader != Reader::Query && is_command_of_same_name(row, original))
        {
            if reported.insert(row.path.clone()) {
                let message = format!("{who} can run {}, which has the reference's name", row.path);
                report.add(NAMESAKE_IN_IMAGE.warning(message).in_file(&row.path));
            }
        }
    }
}

/// The file of the submission's trial in which the grader kept what the build printed. Empty if there is none.
fn build_log(subject: &Subject) -> Outcome<String> {
    let trial = subject.trial(SUBMISSION_TRIAL)?;
    if let Some(stopped) = trial.trial.first_stop() {
        return Err(Stop::unverified(format!("the verifier's container was not searched: {}", stopped.message)));
    }
    let evidence = subject.evidence()?;
    let files = evidence.walk(&programgen_trial::folder(&programgen_trial::id_of(&subject.check, SUBMISSION_TRIAL)))?;
    let mut texts = files.iter().filter_map(|file| evidence.text(&file.path).ok());
    Ok(texts.find(|text| text.lines().any(|line| line.starts_with(ANSWER_START))).unwrap_or_default())
}

fn rows(output: &str, reader: Reader) -> Outcome<Vec<Row>> {
    let answer = output.lines().find_map(|line| serde_json::from_str(line.strip_prefix(ANSWER_START)?).ok());
    answer.ok_or_else(|| {
        let (whose, need) = match reader {
            Reader::Agent => ("agent's", ""),
            Reader::Query => ("oracle's", ""),
            Reader::Submission => ("verifier's", ", and a grader that keeps what compile.sh prints"),
        };
        Stop::unverified(format!(
            "the {whose} container could not be searched for other builds of the program; that takes Python 3.8{need}"
        ))
    })
}

/// Says what shows that a file is a build of the original, or contains one. A name alone shows nothing, and nor do
/// texts or symbols alone: a program has the texts of the code that it bundles, and a client has its library's symbols.
fn evidence(row: &Row, original: &Original) -> Option<String> {
    let name = &original.name;
    let file_name = paths::file_name(&row.path);
    let is_library = file_name.contains(".so") || file_name.ends_with(".a");
    let is_same_library = original.is_library && is_library && stem(file_name) == stem(name);
    if row.is_copy {
        return Some(format!("is a copy of {name}"));
    }
    if original.digest.is_empty() {
        return is_same_library
            .then(|| format!("is a build of {name}, the library that the reference is named for and loads"));
    }
    let has_symbols = row.symbols > 0 && row.symbols * 2 >= original.symbols.len();
    let has_texts = row.texts >= MIN_TEXTS && row.texts * 2 >= row.texts_sought;
    // A static reference contains its library, which has only a part of all its texts.
    let is_part = row.texts >= 2 * MIN_TEXTS && row.texts * original.stride * 2 >= row.texts_in_file;
    let has_only_symbols = row.texts_sought < MIN_TEXTS && row.symbols >= MIN_SYMBOLS;
    let is_build =
        (has_symbols && (is_same_library || has_texts || has_only_symbols)) || (row.is_named && (has_texts || is_part));
    let shared = [(row.texts, row.texts_sought, "messages"), (row.symbols, original.symbols.len(), "functions")];
    let shared =
        shared.iter().filter(|(found, ..)| *found > 0).map(|(found, all, what)| format!("{found} of {all} {what}"));
    is_build.then(|| format!("contains a build of {name}: it has {}", shared.collect::<Vec<_>>().join(" and ")))
}

fn is_command_of_same_name(row: &Row, original: &Original) -> bool {
    let is_command = ["bin", "sbin"].contains(&paths::file_name(paths::parent(&row.path)));
    is_command && !original.is_library && project(paths::file_name(&row.path)) == project(&original.name)
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// An image offers the program's own library, or another build of that library or of the program.
    ///
    /// A submission of a few lines can call that code, and pass the tests without doing the work. The file may be
    /// another version, a static archive, or a binding for another language that has the library inside. If only a
    /// query of the oracle can read it, the agent can have the reference print it.
    ///
    /// `import` says which libraries are the program's own. The C library and general ones, such as zlib, are not.
    ///
    /// ### Example
    /// The reference is `jq`, and the base image has `libjq.so.1`.
    ///
    /// ### Fix
    /// Use a base image without that file. `import` collects the library from this machine, or from
    /// `--reference-image`. If the library is a general one, import again with `--general-library`.
    #[rule(id = "other_build_readable")]
    const OTHER_BUILD_READABLE: Rule;

    /// An image has a command with the reference program's name, and with other contents.
    ///
    /// It may be an unrelated program, or another implementation that a submission could simply run.
    ///
    /// ### Example
    /// The reference is a `sort` that is written in Rust, and the base image has GNU's `/usr/bin/sort`.
    ///
    /// ### Fix
    /// If that command would pass many of the tests, remove it from the base image.
    #[rule(id = "namesake_in_image")]
    const NAMESAKE_IN_IMAGE: Rule;
}
