//! Finds a secret that was compiled.

mod marshal;
pub mod native;
mod outline;
pub mod python;
