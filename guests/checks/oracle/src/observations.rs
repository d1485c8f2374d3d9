//! Reads what the host kept of a visit, which is a trial that runs commands beside the reference and grades nothing.
//! Each command leaves `NAME.status`, `.stdout` and `.stderr`.

use programgen_sdk::trials::{Log, full_disk};
use programgen_sdk::{Outcome, Report, Stop, Subject, Tree, paths, text};
use programgen_trial::{TRIAL_FILE, Trial};

use crate::service::ORACLE_QUERY_FAILED;

pub const LOCATING_VISIT: &str = "located";
pub const PROBING_VISIT: &str = "probed";

/// The status of `timeout`, and of the oracle's client when a limit stopped the program.
const TIMED_OUT: i64 = 124;
/// The shell's statuses for a file that can't be run and for one that isn't there.
pub const NOT_STARTED: [Option<i64>; 2] = [Some(126), Some(127)];

pub struct Observations {
    evidence: Tree,
    folder: String,
}

#[derive(PartialEq)]
pub struct Command {
    /// Absent if the host stopped waiting.
    pub status: Option<i64>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// The file that the oracle runs, as root saw it.
pub struct Located {
    pub size: u64,
    pub owner: String,
    pub digest: String,
    pub path: String,
    /// The file's first bytes.
    pub header: Vec<u8>,
}

impl Observations {
    pub fn of(subject: &Subject, visit: &str) -> Outcome<Self> {
        let folder = programgen_trial::folder(&programgen_trial::id_of(&subject.check, visit));
        Ok(Self { evidence: subject.evidence()?, folder })
    }

    /// Loads the last visit. It is an error if that visit didn't run to its end.
    pub fn load(subject: &Subject, report: &mut Report) -> Outcome<Self> {
        let probed = Self::of(subject, PROBING_VISIT)?;
        let seen = if probed.evidence.is_dir(&probed.folder) { probed } else { Self::of(subject, LOCATING_VISIT)? };
        let trial: Trial = seen.evidence.json(&seen.path(TRIAL_FILE))?;
        let Some(stopped) = trial.first_stop() else { return seen.unless_disk_was_full() };
        if let Some(log) = &stopped.log {
            let message = "this is the last output before the oracle could be queried";
            report.add(ORACLE_QUERY_FAILED.note(message).in_file(seen.path(log)));
        }
        Err(Stop::unverified(&stopped.message))
    }

    pub fn path(&self, name: &str) -> String {
        paths::join(&self.folder, name)
    }

    /// Stops as unverified if the disk was full, since each query needs room for a new folder.
    fn unless_disk_was_full(self) -> Outcome<Self> {
        for file in self.evidence.walk(&self.folder)?.iter().filter(|file| file.path.ends_with(".stderr")) {
            if let Some(line) = full_disk(&Log::new(String::from_utf8_lossy(&self.evidence.read(&file.path)?))) {
                return Err(Stop::unverified(format!("the engine's disk was full: {}", line.quote())));
            }
        }
        Ok(self)
    }

    /// How the task offers its reference: `service`, `binary` or `none`.
    pub fn form(&self) -> Outcome<String> {
        Ok(self.evidence.text(&self.path("form"))?.trim().to_owned())
    }

    pub fn command(&self, name: &str) -> Outcome<Command> {
        let read = |ending: &str| self.evidence.read(&self.path(&format!("{name}.{ending}")));
        let status = text::decode(&read("status")?).trim().parse().ok();
        Ok(Command { status, stdout: read("stdout")?, stderr: read("stderr")? })
    }

    pub fn located(&self) -> Outcome<Located> {
        let line = self.command("located")?.text();
        let words: Vec<_> = line.trim_end().splitn(4, ' ').collect();
        let [size, owner, hex, path] = words[..] else {
            return Err(Stop::unverified("no sidecar holds the recorded reference, so its service can't be observed"));
        };
        let header = self.command("header")?.stdout;
        Ok(Located {
            size: size.parse().unwrap_or_default(),
            owner: owner.into(),
            digest: format!("sha256:{hex}"),
            path: path.into(),
            header,
        })
    }

    /// Compares each query with two direct runs on the same argument. Returns how many queries could be compared.
    pub fn compare_queries(&self, report: &mut Report) -> Outcome<usize> {
        let mut compared = 0;
        for folder in self.evidence.list(&self.path("queries"))? {
            let argument = folder.name();
            let [query, direct, again] =
                ["agent", "direct", "again"].map(|run| self.command(&format!("queries/{argument}/{run}")));
            let (query, direct, again) = (query?, direct?, again?);
            if direct.status != again.status || matches!(direct.status, None | Some(TIMED_OUT)) {
                continue;
            }
            let Some(fault) = fault(&query, &direct, &again) else {
                compared += 1;
                continue;
            };
            let finding = ORACLE_QUERY_FAILED.error(format!("for `{argument}`, {fault}"));
            report.add(finding.in_file(format!("{}/agent.stderr", folder.path)));
            return Ok(compared);
        }
        if compared == 0 {
            report.unverified("the reference gave no repeatable answer to compare a query with");
        }
        report.metric("queries", compared);
        Ok(compared)
    }
}

fn fault(query: &Command, direct: &Command, again: &Command) -> Option<String> {
    let said = |command: &Command| {
        let stderr = text::decode(&command.stderr).lines().next().map(|line| format!(" ({})", excerpt(line)));
        let status = command.status.map_or("no answer".into(), |status| format!("the exit status {status}"));
        status + &stderr.unwrap_or_default()
    };
    if NOT_STARTED.contains(&direct.status) {
        Some(format!("the reference itself does not start: it gives {}", said(direct)))
    } else if query.status != direct.status {
        Some(format!("the agent gets {}, but the reference gives {}", said(query), said(direct)))
    } else if direct.stdout == again.stdout && query.stdout != direct.stdout {
        Some("the agent gets other standard output than the reference gives".into())
    } else if direct.stderr == again.stderr && query.stderr != direct.stderr {
        Some("the agent gets other standard error than the reference gives".into())
    } else {
        None
    }
}

fn excerpt(line: &str) -> String {
    line.chars().take(160).collect()
}

impl Command {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}
