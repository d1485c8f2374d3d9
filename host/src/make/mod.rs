//! Makes things: tasks, their records, repaired copies, and the projects of check authors.

pub mod authoring;
pub mod generation;
pub mod nl2repo;
pub mod programbench;
pub mod repair;
pub mod replay;
