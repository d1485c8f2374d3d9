use std::path::PathBuf;

use anyhow::Result;
use programgen_evidence::files;
use programgen_evidence::seal::signature;
use programgen_harbor::CONFIG_FILE;

use super::Exit;
use crate::show::to_stdout;

#[derive(clap::Args)]
pub struct Arguments {
    /// The private key's file; the public key goes beside it, with `.pub` added [default: programgen.key]
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,

    /// The same as FILE
    #[arg(long, value_name = "FILE", conflicts_with = "file")]
    out: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let private = self.file.or(self.out).unwrap_or_else(|| "programgen.key".into());
        let public = private.with_added_extension("pub");
        files::refuse_existing(&public)?;
        let (private_pem, public_pem) = signature::generate()?;
        files::write(&private, private_pem.as_bytes(), 0o600, false)?;
        files::write(&public, public_pem.as_bytes(), 0o644, false)?;
        let real = files::resolve(&private)?;
        if let Some(task) = real.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file()) {
            tracing::warn!("the private key is inside the task {}; move it out before you verify", task.display());
        }
        let fingerprint = signature::fingerprint(&signature::read_public_key(&public)?)?;
        to_stdout(|out| {
            writeln!(out, "private key, for `verify --sign`: {}", private.display())?;
            writeln!(out, "public key, for `audit --key`: {}\nfingerprint: {fingerprint}", public.display())
        })?;
        Ok(Exit::Passed)
    }
}
