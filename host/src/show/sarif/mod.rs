//! SARIF 2.1.0, for code-scanning tools. A check that did not run is a result too, so that silence never means a pass.

mod selection;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use programgen_model::text::{count, some_of};
use programgen_model::{Finding, Severity, Status};
use programgen_tree::{Digest, decode_name};
use serde_json::{Value, json};

use self::selection::Selection;
use super::{Printer, declared_rule};
use crate::VERSION;
use crate::pipeline::registry::Registry;
use crate::pipeline::verify::Verified;
use crate::system::exit::Exit;
use crate::system::text::indented;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// The rule for a check that did not run, and for an error of the run itself.
const UNVERIFIED: &str = "unverified";

/// The rule of the one result that counts the results which didn't fit.
const LEFT_OUT: &str = "results_left_out";

/// GitHub's limits on a rule's name and on its description, in characters.
const MAX_NAME: usize = 255;
const MAX_DESCRIPTION: usize = 1024;
/// This limit keeps one long message from crowding out many results.
const MAX_MESSAGE: usize = 4096;

/// Nothing is written before the end, since the last task may have the gravest findings.
#[derive(Default)]
pub struct Sarif {
    selection: Selection,
    /// The first task's main file. GitHub shows a result only if it has a location.
    first_place: Option<Value>,
    worst: Option<Status>,
    is_incomplete: bool,
}

impl Printer for Sarif {
    fn print(&mut self, _out: &mut dyn Write, verified: &Verified) -> io::Result<()> {
        self.worst = self.worst.max(Some(verified.result.status));
        let gap = |text: String| Finding::warning(UNVERIFIED, text);
        self.first_place.get_or_insert_with(|| location(verified, &gap(String::new())).0);
        let mut offer = |check: &str, finding: &Finding| {
            self.selection.offer(check, finding, || result(verified, check, finding).to_string());
        };
        let mut gaps: Vec<_> = verified.result.errors.iter().map(|error| ("run", gap(error.clone()))).collect();
        for check in verified.result.requested_checks() {
            check.findings.iter().for_each(|finding| offer(&check.id, finding));
            if check.status == Status::Unverified {
                gaps.push((&check.id, gap(format!("{} is unverified: {}", check.id, check.reason))));
            }
        }
        gaps.iter().for_each(|(check, finding)| offer(check, finding));
        self.is_incomplete |= !gaps.is_empty();
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let kept = self.selection.kept();
        let mut results: Vec<_> = kept.iter().map(|kept| kept.json.as_str()).collect();
        let mut checks: BTreeMap<_, _> = kept.iter().map(|kept| (kept.rule.as_str(), kept.check.as_str())).collect();
        let exit = Exit::from(self.worst.unwrap_or(Status::Passed)) as u8;
        let mut invocation = json!({"executionSuccessful": !self.is_incomplete, "exitCode": exit});
        let last_result;
        if let Some(omission) = self.omission() {
            let message = json!({"text": plain(&omission)});
            invocation["toolExecutionNotifications"] = json!([{"level": "warning", "message": message}]);
            last_result = json!({
                "ruleId": LEFT_OUT,
                "level": "warning",
                "message": message,
                "locations": [{"physicalLocation": self.first_place}],
                "partialFingerprints": {"programgen/v1": LEFT_OUT},
            })
            .to_string();
            results.push(&last_result);
            checks.insert(LEFT_OUT, "run");
        }
        let registry = Registry::built_in().map_err(io::Error::other)?;
        let rules: Vec<_> = checks.iter().map(|(rule, check)| describe(&registry, check, rule)).collect();
        let tool = json!({"driver": {"name": "programgen", "semanticVersion": VERSION, "rules": rules}});
        writeln!(out, r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"results":["#)?;
        writeln!(out, "{}\n],\"tool\":{tool},\"invocations\":[{invocation}]}}]}}", results.join(",\n"))
    }

    fn omission(&self) -> Option<String> {
        let left_out = self.selection.left_out();
        let total: usize = left_out.values().sum();
        let parts = left_out.iter().map(|((rank, rule), number)| format!("{} of {rule}", count(*number, rank.noun())));
        (total > 0).then(|| {
            let total = count(total, "result");
            let parts = some_of(parts, 20);
            format!("to fit GitHub's limits, the SARIF leaves out {total}: {parts}; `--format json` has them all")
        })
    }
}

/// GitHub requires both descriptions and the help.
fn describe(registry: &Registry, check: &str, rule: &str) -> Value {
    let (summary, page) = match declared_rule(registry, check, rule) {
        Some(declared) => (declared.summary.as_str(), declared.page.as_str()),
        None if rule == UNVERIFIED => ("A check did not run, so the task has not passed.", ""),
        None if rule == LEFT_OUT => {
            ("There were more results than GitHub shows, and the least grave are left out.", "")
        }
        None => ("A rule of a third party's check.", ""),
    };
    let page = if page.is_empty() { summary } else { page };
    let description = json!({"text": shortened(summary, MAX_DESCRIPTION)});
    json!({
        "id": shortened(rule, MAX_NAME),
        "shortDescription": description,
        "fullDescription": description,
        "help": {"text": page, "markdown": page},
    })
}

fn shortened(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

fn result(verified: &Verified, check: &str, finding: &Finding) -> Value {
    let task = &verified.result.task.name;
    let (location, is_exact) = location(verified, finding);
    let elsewhere =
        Some(programgen_evidence::excerpt::location(finding)).filter(|place| !is_exact && !place.is_empty());
    let about = [Some(task.clone()), elsewhere, Some(finding.test.clone()).filter(|test| !test.is_empty())];
    let text = about.into_iter().flatten().chain([finding.message.clone()]).collect::<Vec<_>>().join(": ");
    let identity = [task, check, &finding.rule, &finding.path, &finding.test, &finding.message].join("\0");
    let mut result = json!({
        "ruleId": shortened(&finding.rule, MAX_NAME),
        "level": match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        },
        "message": {"text": plain(&text)},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"programgen/v1": Digest::of(identity).hex()},
        "properties": {"task": plain(task), "check": check, "diagnostic": verified.result.diagnostic},
    });
    if let Some(reason) = &finding.waived {
        result["suppressions"] = json!([{"kind": "external", "status": "accepted", "justification": plain(reason)}]);
    }
    result
}

/// Returns a location in the task, and whether it is the finding's exact location.
///
/// Viewers drop a result that has no location. So a finding in an archive is shown at the archive, and a finding in the
/// evidence or the image is shown at the task's main file.
fn location(verified: &Verified, finding: &Finding) -> (Value, bool) {
    let root = verified.root.clone().unwrap_or_else(|| decode_name(&verified.result.task.name));
    let outer = finding.path.split("!/").next().unwrap_or_default();
    let in_task = !outer.is_empty() && !outer.starts_with('/') && !outer.starts_with("raw/");
    let main_file =
        || ["task.yaml", "start.md"].into_iter().find(|name| root.join(name).is_file()).unwrap_or("task.toml");
    let file = root.join(decode_name(if in_task { outer } else { main_file() }));
    let is_exact = in_task && outer == finding.path;
    let line = finding.line.filter(|line| is_exact && *line > 0).unwrap_or(1);
    (json!({"artifactLocation": {"uri": uri(&file)}, "region": {"startLine": line}}), is_exact)
}

/// Makes a URI that is relative to the current folder if possible. CI needs that to match a result to a file of its
/// checkout.
fn uri(file: &Path) -> String {
    let absolute = programgen_evidence::files::resolve(file.parent().unwrap_or(file))
        .unwrap_or_default()
        .join(file.file_name().unwrap_or_default());
    let relative = std::env::current_dir().ok().and_then(|here| absolute.strip_prefix(here).ok());
    let encode = |byte: &u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(*byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(*byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let path: String = relative.unwrap_or(&absolute).as_os_str().as_bytes().iter().map(encode).collect();
    if path.starts_with('/') { format!("file://{path}") } else { path }
}

/// Escapes `[text](target)`, which SARIF treats as a link even in plain text.
fn plain(text: &str) -> String {
    let text = indented(&shortened(text, MAX_MESSAGE), 2);
    if text.contains("](") { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text }
}
