//! The project that `checks new` writes. It carries its own copy of the SDK and the WIT, so it builds anywhere.

use programgen_tree::{Tree, paths};

/// The files of `host/kit`, by their path in it.
const KIT: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/kit.rs"));

/// Stands for the check's name in the kit's files.
const PLACEHOLDER: &str = "my-check";

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Language {
    #[default]
    Rust,
    Python,
}

pub fn project(name: &str, language: Language) -> Tree {
    let folders: &[(&str, &str)] = match language {
        Language::Rust => &[
            ("shared", ""),
            ("rust", ""),
            ("sdk", "vendor/sdk/src"),
            ("wit", "vendor/sdk/wit"),
            ("model", "vendor/model/src"),
        ],
        Language::Python => &[("shared", ""), ("python", ""), ("wit", "wit")],
    };
    let mut files = Vec::new();
    for (source, place) in folders {
        for (path, text) in KIT.iter().filter_map(|(path, text)| Some((paths::below(source, path)?, text))) {
            let text = text.replace(PLACEHOLDER, name).replace(&PLACEHOLDER.replace('-', "_"), &name.replace('-', "_"));
            let mode = if text.starts_with("#!/") { 0o755 } else { 0o644 };
            // Under their real names, Cargo would take these for packages of this one.
            files.push((paths::join(place, path.trim_end_matches(".in")), mode, text.into_bytes()));
        }
    }
    Tree::from_files(files)
}
