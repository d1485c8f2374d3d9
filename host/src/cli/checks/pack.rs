use std::path::PathBuf;

use anyhow::{Context, Result};
use programgen_evidence::files;

use crate::make::authoring::fitness::require_fit;
use crate::pipeline::registry::{Component, Registry};
use crate::show::to_stdout;
use crate::system::exit::Exit;

#[derive(clap::Args)]
pub struct Arguments {
    /// A core module with bindings for the `check` world, or a component
    wasm: PathBuf,

    /// The checks and rules that it has
    #[arg(long, value_name = "FILE", default_value = "checks.toml")]
    declaration: PathBuf,

    /// Where the check goes [default: NAME.wasm, from the declaration]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let declaration = programgen_pack::parse_declaration(&files::read_text(&self.declaration)?)
            .with_context(|| format!("can't use {}", self.declaration.display()))?;
        let unusable = || format!("can't pack {}", self.wasm.display());
        let packed = programgen_pack::pack(&files::read(&self.wasm)?, &declaration).with_context(unusable)?;
        let component = Component::new(packed)?;
        let mut registry = Registry::built_in()?;
        registry.guest(&component).with_context(unusable)?;
        registry.add(component.clone()).with_context(unusable)?;
        require_fit(&component, &registry).with_context(unusable)?;
        if let Some(folder) = local_folder_in(&component.wasm) {
            tracing::warn!(
                "the check holds paths below {folder}, which every bundle will show; have its compiler leave them out, \
                 as `.cargo/` in a project from `checks new` does"
            );
        }
        let out = self.out.unwrap_or_else(|| format!("{}.wasm", declaration.name.replace('/', "-")).into());
        files::write(&out, &component.wasm, 0o644, self.force).context("give another --out, or --force")?;
        to_stdout(|stdout| writeln!(stdout, "{}@{}", out.display(), component.digest))?;
        Ok(Exit::Passed)
    }
}

/// Finds a folder of this machine that a compiler has left in its output.
fn local_folder_in(wasm: &[u8]) -> Option<String> {
    let home = std::env::home_dir().unwrap_or_default();
    let cargo = std::env::var_os("CARGO_HOME").map_or(home.join(".cargo"), PathBuf::from);
    let folders = [cargo.join("registry"), home.join(".rustup")].into_iter().chain(std::env::current_dir());
    // A short folder such as /app is ignored, since the check may mention it on purpose.
    let folders = folders.filter(|folder| folder.components().count() > 2);
    let text = String::from_utf8_lossy(wasm);
    folders.map(|folder| folder.display().to_string()).find(|folder| text.contains(folder))
}
