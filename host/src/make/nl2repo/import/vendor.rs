//! The dependencies that a Go or Rust repository keeps in `vendor/`. The agent isn't to write them, so they go into
//! the environment.

use anyhow::Result;
use programgen_model::language::Ecosystem;
use programgen_tree::Tree;

use super::repository::{Files, LINK};

const GO: &str = "COPY vendor /usr/local/lib/go-vendor\n";

/// Cargo reads the configuration in `/` from every folder and for every user.
const USE_VENDORED_CRATES: &str = r#"RUN mkdir -p /.cargo && printf '%s\n' '[source.crates-io]' 'replace-with = "vendored-sources"' \
    '[source.vendored-sources]' 'directory = "/usr/local/lib/cargo-vendor"' >/.cargo/config.toml
"#;

pub struct Vendor {
    files: Files,
    /// The lines of the Dockerfile that install them.
    instructions: String,
}

impl Vendor {
    /// Takes the vendored dependencies out of a repository's files.
    pub fn take(ecosystem: Ecosystem, files: &mut Files) -> Option<Self> {
        let is_crate = |path: &String| path.starts_with("vendor/") && path.ends_with("/.cargo-checksum.json");
        let instructions = match ecosystem {
            Ecosystem::Go if files.contains_key("vendor/modules.txt") => GO.to_owned(),
            Ecosystem::Rust if files.keys().any(is_crate) => {
                format!("COPY vendor /usr/local/lib/cargo-vendor\n{USE_VENDORED_CRATES}")
            }
            _ => return None,
        };
        let (vendored, own) = std::mem::take(files).into_iter().partition(|(path, _)| path.starts_with("vendor/"));
        *files = own;
        Some(Self { files: vendored, instructions })
    }

    /// The files of `environment/`, with these.
    pub fn add_to(self, environment: &Tree) -> Result<Tree> {
        let mut dockerfile = environment.read("Dockerfile")?;
        dockerfile.extend(self.instructions.bytes());
        let mut files = vec![("Dockerfile".to_owned(), 0o644, dockerfile)];
        for entry in environment.entries().filter(|entry| entry.is_file() && entry.path != "Dockerfile") {
            files.push((entry.path.clone(), 0o644, environment.read(&entry.path)?));
        }
        let regular = self.files.into_iter().filter(|(_, file)| file.mode != LINK);
        files.extend(regular.map(|(path, file)| (path, file.mode & 0o777, file.bytes)));
        Ok(Tree::from_files(files))
    }
}
