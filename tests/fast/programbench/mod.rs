//! ProgramBench tasks, as far as they go without containers.

mod bad_input;
mod export;
mod import;
mod libraries;
