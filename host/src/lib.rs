//! Verifies coding-benchmark tasks and leaves evidence that a stranger can check again.
//!
//! The host hashes a task, runs the trials that components plan, and seals the result. Every verdict comes from a
//! sandboxed component. The supported Rust API is what this page lists; the modules serve the command line and may change.

#[doc(hidden)]
pub mod cli;
mod image;
mod jobs;
mod keep;
mod make;
mod pipeline;
mod review;
mod show;
mod system;

pub use pipeline::audit::{Audit, Auditor};
pub use pipeline::host::Host;
pub use pipeline::policy::load_policy;
pub use pipeline::settings::Settings;
pub use pipeline::task::TaskPath;
pub use pipeline::verify::{Verified, Verifier};
pub use programgen_evidence::difference::Difference;
pub use programgen_evidence::result::{CertificateKind, CheckResult, TaskResult};
pub use programgen_model::{Finding, Kind, Level, Policy, Severity, Status};
pub use programgen_tree::Digest;

/// This program's version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A digest of the host's source, the crates that it shares with the components, and its locked dependencies.
pub const BUILD: &str = env!("PROGRAMGEN_BUILD");
