//! From a task to sealed evidence, and back: hash, plan, run, judge, seal and audit.

pub mod audit;
pub mod batch;
pub mod collect;
pub mod docker;
pub mod duplicates;
pub mod grade;
pub mod host;
pub mod judge;
pub mod plan;
pub mod policy;
pub mod recordings;
pub mod registry;
pub mod settings;
pub mod subject;
pub mod task;
pub mod verify;
