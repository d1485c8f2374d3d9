use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use programgen_model::text::{count, some_of};
use programgen_tree::Digest;

use super::audit::Trust;
use super::{Exit, PlainFormat};
use crate::keep::cohort;
use crate::keep::cohort::{Appended, Kept, LOG, Offer, Refusal, Standing};
use crate::show::to_stdout;
use crate::system::text::{BOLD, indented, one_line, status_style};

#[derive(clap::Subcommand)]
pub enum Cohort {
    /// Accept a task that has a production certificate
    Add {
        #[command(flatten)]
        new: New,
        #[command(flatten)]
        common: Common,
    },
    /// Accept a task in the place of one that failed a quality check
    Replace {
        /// The task that is replaced
        #[arg(long, value_name = "TASK")]
        original: PathBuf,
        /// The evidence of its failed quality check
        #[arg(long, value_name = "DIR")]
        original_evidence: PathBuf,
        /// Its repository; required if it doesn't state one
        #[arg(long, value_name = "NAME")]
        original_repository: Option<String>,
        /// Its commit; required if it doesn't state one
        #[arg(long, value_name = "HASH")]
        original_commit: Option<String>,
        /// Why it is replaced
        #[arg(long, value_name = "TEXT")]
        reason: String,
        #[command(flatten)]
        new: New,
        #[command(flatten)]
        common: Common,
    },
    /// List the accepted tasks, and check the whole history again
    Status {
        /// Require this earlier head to be a part of the history
        #[arg(long, value_name = "DIGEST")]
        head: Option<Digest>,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub struct Common {
    /// The cohort's folder; the first task makes it
    cohort: PathBuf,
    #[command(flatten)]
    trust: Trust,
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

#[derive(clap::Args)]
pub struct New {
    /// The task to accept
    #[arg(long)]
    task: PathBuf,
    /// The evidence that holds its production certificate
    #[arg(long, value_name = "DIR")]
    evidence: PathBuf,
    /// Its repository, if it doesn't state one; `replace` requires it
    #[arg(long, value_name = "NAME")]
    repository: Option<String>,
    /// Its commit, if it doesn't state one; `replace` requires it
    #[arg(long, value_name = "HASH")]
    commit: Option<String>,
}

impl From<New> for Offer {
    fn from(New { task, evidence, repository, commit }: New) -> Self {
        Self { task, evidence, repository, commit }
    }
}

impl Cohort {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Add { new, common } => {
                common.announce(cohort::add(&common.cohort, &common.trust.auditor()?, &new.into()))
            }
            Self::Replace {
                original,
                original_evidence,
                original_repository,
                original_commit,
                reason,
                new,
                common,
            } => {
                let original = Offer {
                    task: original,
                    evidence: original_evidence,
                    repository: original_repository,
                    commit: original_commit,
                };
                common.announce(cohort::replace(
                    &common.cohort,
                    &common.trust.auditor()?,
                    &original,
                    &reason,
                    &new.into(),
                ))
            }
            Self::Status { head, common } => {
                let standing = cohort::status(&common.cohort, &common.trust.auditor()?, head)?;
                to_stdout(|out| match common.format {
                    PlainFormat::Json => writeln!(out, "{}", serde_json::to_string(&standing)?),
                    PlainFormat::Human => describe(out, &standing),
                })?;
                Ok(standing.status.into())
            }
        }
    }
}

impl Common {
    fn announce(&self, appended: Result<Appended>) -> Result<Exit> {
        let Appended { event, head } = match appended {
            Err(error) if error.is::<Refusal>() => {
                writeln!(io::stderr(), "refused: {}", indented(&error.to_string(), 2))?;
                return Ok(Exit::Failed);
            }
            other => other?,
        };
        for kept in event.tasks().filter(|kept| kept.repository.is_none() || kept.commit.is_none()) {
            tracing::warn!(
                "{} is kept with no repository or no commit, since neither it nor a flag states one",
                one_line(&kept.name)
            );
        }
        let replaced = event.original().map(|original| format!(" in the place of {}", label(original)));
        to_stdout(|out| match self.format {
            PlainFormat::Json => writeln!(out, "{}", serde_json::json!({"head": head, "event": event})),
            PlainFormat::Human => {
                writeln!(out, "Accepted {}{}.\nHead: {head}", label(event.accepted()), replaced.unwrap_or_default())
            }
        })?;
        Ok(Exit::Passed)
    }
}

fn label(kept: &Kept) -> String {
    let commit = kept.commit.as_ref().map(|commit| commit.chars().take(12).collect());
    let facts: Vec<String> = [Some(kept.kind.clone()), kept.repository.clone(), commit].into_iter().flatten().collect();
    one_line(&format!("{} ({})", kept.name, facts.join(", ")))
}

fn describe(out: &mut dyn Write, standing: &Standing) -> io::Result<()> {
    for member in &standing.members {
        writeln!(out, "{BOLD}accepted{BOLD:#}  {}", label(member))?;
    }
    for replacement in &standing.replacements {
        let by = one_line(&replacement.accepted.name);
        let failed = one_line(&some_of(&replacement.failed_checks, 5));
        writeln!(out, "{BOLD}replaced{BOLD:#}  {} by {by}; it failed {failed}", label(&replacement.original))?;
        writeln!(out, "          {}", indented(&replacement.reason, 10))?;
    }
    for problem in &standing.problems {
        let style = status_style(problem.status);
        let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
        writeln!(out, "{style}{}{style:#}  {LOG}{line}: {}", problem.status, indented(&problem.message, 4))?;
    }
    let style = status_style(standing.status);
    let tasks = count(standing.members.len(), "accepted task");
    writeln!(
        out,
        "{style}cohort {}{style:#}: {tasks}, {}",
        standing.status,
        count(standing.replacements.len(), "replacement")
    )?;
    standing.head.map_or(Ok(()), |head| writeln!(out, "Head: {head}"))
}
