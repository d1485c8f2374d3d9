//! Each language's manifests and installed packages, a folder for each ecosystem. Nothing is run: all of it is read
//! from files.
//!
//! Plain facts about a language, such as its extensions, are in the table in [`programgen_model::language`].

mod declared;
pub mod go;
mod installed;
pub mod java;
pub mod node;
pub mod python;
mod rust;

pub use declared::{Declared, Dependency};
pub use installed::{Release, package_at, runtime_at, split_version};
pub use programgen_model::language::{Ecosystem, Language};
use programgen_sdk::{Entry, FileError, Outcome, Stop, Tree};

/// What an ecosystem's folder provides.
struct Readers {
    /// The manifests at a repository's root, each with its reader.
    manifests: &'static [(&'static str, declared::Reader)],
    /// Finds the installed package that an entry of an image stands for.
    package: fn(&Tree, &Entry) -> Result<Option<Release>, FileError>,
    /// The version of the interpreter or toolchain that a file of an image shows.
    runtime: fn(&Tree, &Entry) -> Result<Option<String>, FileError>,
}

fn readers(ecosystem: Ecosystem) -> &'static Readers {
    match ecosystem {
        Ecosystem::Python => &python::READERS,
        Ecosystem::Node => &node::READERS,
        Ecosystem::Go => &go::READERS,
        Ecosystem::Rust => &rust::READERS,
        Ecosystem::Java => &java::READERS,
    }
}

/// The ecosystem of the language that a task states. An unknown language is unverified, with a reason that names it.
pub fn ecosystem_of(language: &str) -> Outcome<Ecosystem> {
    Language::named(language).and_then(|language| language.ecosystem).ok_or_else(|| {
        Stop::unverified(format!(
            "the packages of the language `{}` can't be read; only Python, Node, Go, Rust and Java are known",
            language.trim()
        ))
    })
}
