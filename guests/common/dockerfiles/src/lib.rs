//! Docker's own file formats: the Dockerfile, `.dockerignore`, the Compose file and `.env`.
//!
//! The host and the checks both read them with this crate, so they agree on what a file says. What follows from it,
//! such as a finding or a refusal to run, is up to the caller.

pub mod compose;
pub mod dockerfile;
pub mod dockerignore;
pub mod dotenv;
pub mod variables;
