//! Keeps what has passed: bundles to publish, and cohorts of accepted tasks.

pub mod cohort;
pub mod publish;
pub mod select;
