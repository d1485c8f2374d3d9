//! The profile of a solution: each name that hidden tests take from it, and what an instruction says of those names.
//!
//! Every language is lowered to one graph of scopes and expressions (`program`). `resolve` works out what an
//! expression may be. `usage` lists the tests' expressions that lead into the solution, and `compare` checks that list
//! against the `instruction`.

mod builder;
mod compare;
mod go;
mod instruction;
mod javascript;
mod language;
mod nesting;
mod profile;
mod program;
mod python;
mod resolve;
mod rust;
mod scored;
mod signature;
mod sources;
mod stub;
mod usage;

pub use compare::{Comparison, Difference, Problem, compare, compare_scored};
pub use language::Language;
pub use profile::{Component, ComponentKind, Place, Profile, REVISION, SCHEMA};
pub use sources::Files;
pub use stub::stub;

/// The profile of a solution under its hidden tests.
pub fn profile(solution: &Files, tests: &Files) -> Profile {
    let program = sources::load(solution, tests);
    Profile::of(&usage::Usage::of(&resolve::Resolver::new(&program)))
}
