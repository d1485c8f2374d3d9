use std::path::PathBuf;

use anyhow::{Result, ensure};
use programgen_evidence::files;
use programgen_model::Status;

use super::audit::Trust;
use super::{Exit, PlainFormat};
use crate::keep::publish;
use crate::pipeline::task::discover;
use crate::show::to_stdout;
use crate::system::text::{indented, one_line};

#[derive(clap::Args)]
pub struct Arguments {
    task: PathBuf,

    /// The task's evidence, with a production certificate
    #[arg(long, value_name = "DIR")]
    evidence: PathBuf,

    /// A new folder for the bundle
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Publish this file or folder of the task, though it looks like a credential
    #[arg(long, value_name = "PATH")]
    allow: Vec<String>,

    #[command(flatten)]
    trust: Trust,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        files::refuse_existing(&self.out)?;
        let task = discover::single(&self.task)?;
        for source in [&self.task, &self.evidence] {
            let inside = files::resolve(&self.out)?.starts_with(files::resolve(source)?);
            ensure!(!inside, "--out is inside {}, which the bundle would change", source.display());
        }
        let auditor = self.trust.auditor()?;
        let audit = auditor.audit(&self.evidence, &self.task)?;
        if let Some(refusal) = publish::refusal(&auditor, &audit) {
            eprintln!("not published: {}", indented(&refusal, 2));
            return Ok(if audit.status == Status::Unverified { Exit::Unverified } else { Exit::Failed });
        }
        let bundle = match publish::publish(&auditor, &audit, &task, &self.out, &self.allow) {
            Err(error) if error.is::<publish::CredentialsFound>() => {
                eprintln!("not published: {error}");
                return Ok(Exit::Failed);
            }
            other => other?,
        };
        to_stdout(|out| {
            if self.format == PlainFormat::Json {
                return writeln!(out, "{}", serde_json::to_string(&bundle)?);
            }
            writeln!(out, "published {} to {}", one_line(&bundle.task.name), self.out.display())?;
            writeln!(out, "Keep the bundle from anything that is to solve the task. It reveals:")?;
            let reveals = &bundle.reveals;
            let image_files: Vec<String> = reveals.image_files.values().cloned().collect();
            for (what, paths) in [
                ("solution", &reveals.solution),
                ("reference", &reveals.reference),
                ("tests", &reveals.tests),
                ("retained image files", &image_files),
                ("allowed credentials", &reveals.credentials),
            ] {
                let listed = if paths.is_empty() { "none".into() } else { programgen_model::text::some_of(paths, 8) };
                writeln!(out, "  {what}: {}", one_line(&listed))?;
            }
            writeln!(out, "{} lists them all.", publish::INDEX)
        })?;
        Ok(Exit::Passed)
    }
}
