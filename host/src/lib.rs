//! Verifies coding-benchmark tasks and leaves evidence that a stranger can check again.
//!
//! The host hashes a task, collects raw evidence and seals the result. Every verdict comes from a sandboxed component.
//! The supported Rust API is what this page lists; the modules serve the command line and may change.

mod audit;
mod authoring;
mod batch;
#[doc(hidden)]
pub mod cli;
mod cohort;
mod collect;
mod credentials;
mod difference;
mod evidence;
mod excerpt;
mod files;
mod folders;
mod format;
mod generation;
mod host;
mod image;
mod json;
mod judge;
mod manifest;
mod mask;
mod nl2repo;
mod output;
mod policy;
mod portable;
mod process;
mod programbench;
mod progress;
mod publish;
mod registry;
mod repair;
mod replay;
mod report;
mod result;
mod review;
mod run;
mod seal;
mod subject;
mod task;
mod verify;

pub use audit::{Audit, Auditor};
pub use difference::Difference;
pub use host::Host;
pub use policy::load_policy;
pub use programgen_model::{Finding, Kind, Level, Policy, Severity, Status};
pub use programgen_tree::Digest;
pub use result::{CertificateKind, CheckResult, TaskResult};
pub use task::TaskPath;
pub use verify::{Settings, Verified, Verifier};

/// This program's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A digest of the host's source and locked dependencies.
pub const BUILD: &str = env!("PROGRAMGEN_BUILD");
