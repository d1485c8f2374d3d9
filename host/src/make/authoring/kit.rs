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

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Template {
    /// Reads the task's files and reports what it finds
    #[default]
    Basic,
    /// Plans a wrong submission, and judges its score
    Trial,
}

/// The folders of the kit that every Rust project gets, each with its path in the project.
const RUST_SDK: [(&str, &str); 7] = [
    ("rust", ""),
    ("sdk", "vendor/sdk/src"),
    ("wit", "vendor/sdk/wit"),
    ("wit-plan", "vendor/sdk/wit-plan"),
    ("model", "vendor/model/src"),
    ("reports", "vendor/reports/src"),
    ("trial", "vendor/trial/src"),
];

pub fn project(name: &str, language: Language, template: Template) -> Tree {
    let (code, interface): (_, &[_]) = match (language, template) {
        (Language::Rust, _) => ("rust", &RUST_SDK),
        (Language::Python, Template::Basic) => ("python", &[("wit", "wit")]),
        (Language::Python, Template::Trial) => ("python", &[("wit-plan", "wit"), ("wit", "wit/deps/check")]),
    };
    let template = match template {
        Template::Basic => "templates/basic",
        Template::Trial => "templates/trial",
    };
    let own = ["shared", code].map(|part| paths::join(template, part));
    let folders = [("shared", ""), (&own[0], ""), (&own[1], "")].into_iter().chain(interface.iter().copied());
    let mut files = Vec::new();
    for (source, place) in folders {
        for (path, text) in KIT.iter().filter_map(|(path, text)| Some((paths::below(source, path)?, text))) {
            let text = text.replace(PLACEHOLDER, name).replace(&PLACEHOLDER.replace('-', "_"), &name.replace('-', "_"));
            let mode = if text.starts_with("#!/") { 0o755 } else { 0o644 };
            // Some files end in `.in`, because Cargo would take a real `Cargo.toml` here for a nested package.
            files.push((
                paths::join(place, &path.trim_end_matches(".in").replace(PLACEHOLDER, name)),
                mode,
                text.into_bytes(),
            ));
        }
    }
    Tree::from_files(files)
}
