//! Makes things: tasks, their records, references, repaired copies, and the projects of check authors.

pub mod authoring;
pub mod fix;
pub mod generation;
pub mod nl2repo;
pub mod programbench;
pub mod references;
pub mod repair;
pub mod replay;
