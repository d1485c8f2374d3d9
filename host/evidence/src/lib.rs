//! A folder of evidence: how it is written, what its documents say, how it is sealed, and how it is read back.
//!
//! This crate runs nothing. [`format`] has the rules of each released format, which never change.

pub mod credentials;
pub mod difference;
pub mod excerpt;
pub mod files;
pub mod footprints;
pub mod format;
pub mod json;
pub mod manifest;
pub mod mask;
pub mod places;
pub mod plans;
pub mod portable;
pub mod result;
pub mod run;
pub mod seal;
pub mod writer;
