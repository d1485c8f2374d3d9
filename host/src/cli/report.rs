use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use programgen_evidence::files;
use programgen_model::text::{count, some_of};

use super::Exit;
use crate::jobs::Jobs;
use crate::pipeline::host::Host;
use crate::show::{find, report, to_stdout};
use crate::system::text::one_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// The evidence of one task or of a dataset, or any folder with evidence below it
    evidence: PathBuf,

    /// The new HTML file, or `-` for stdout
    #[arg(long, value_name = "FILE", default_value = "programgen-report.html")]
    out: PathBuf,

    /// Show each task's pass rate in this job of Harbor, or this folder of jobs; may be repeated
    #[arg(long = "job", value_name = "JOB")]
    jobs: Vec<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let to_file = self.out != Path::new("-");
        if to_file {
            let out = files::resolve(&self.out)?;
            ensure!(
                self.out.symlink_metadata().is_err(),
                "{} already exists; name a new file with --out",
                self.out.display()
            );
            if let Some(sealed) = out.ancestors().find(|folder| find::is_evidence(folder)) {
                bail!("a file in {} would break its receipt; name another place with --out", sealed.display());
            }
        }
        let jobs = (!self.jobs.is_empty()).then(|| Jobs::read(&self.jobs)).transpose()?;
        let page = report::page(&*Host::new()?, &self.evidence, jobs)?;
        if let Some(left) = &page.left_over {
            left.unreadable.iter().for_each(|problem| tracing::warn!("{}", one_line(problem)));
            if !left.unmatched.is_empty() {
                let names = one_line(&some_of(&left.unmatched, 5));
                tracing::warn!(
                    "{} of the jobs matched no task of the evidence: {names}",
                    count(left.unmatched.len(), "task")
                );
            }
        }
        if to_file {
            files::write(&self.out, page.html.as_bytes(), 0o644, false)?;
            let name = one_line(&self.out.display().to_string());
            to_stdout(|out| writeln!(out, "{name}: {}", count(page.tasks, "task")))?;
        } else {
            std::io::stdout().write_all(page.html.as_bytes())?;
        }
        Ok(Exit::Passed)
    }
}
