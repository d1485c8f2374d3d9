//! What an author of a third-party check needs: a project to start from, and a way to test it.

pub mod cases;
pub mod fitness;
pub mod kit;
