use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use programgen_evidence::files;
use programgen_model::text::count;

use super::Exit;
use crate::pipeline::host::Host;
use crate::show::{report, to_stdout};
use crate::system::text::one_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// The evidence of one task or of a dataset, or any folder with evidence below it
    evidence: PathBuf,

    /// The new HTML file, or `-` for stdout
    #[arg(long, value_name = "FILE", default_value = "programgen-report.html")]
    out: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        ensure!(
            self.evidence.is_dir(),
            "{} is not a folder; name the one that `verify` wrote",
            self.evidence.display()
        );
        let to_file = self.out != Path::new("-");
        if to_file {
            let out = files::resolve(&self.out)?;
            ensure!(
                self.out.symlink_metadata().is_err(),
                "{} already exists; name a new file with --out",
                self.out.display()
            );
            if let Some(sealed) = out.ancestors().find(|folder| report::is_evidence(folder)) {
                bail!("a file in {} would break its receipt; name another place with --out", sealed.display());
            }
        }
        let page = report::page(&*Host::new()?, &self.evidence)?;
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
