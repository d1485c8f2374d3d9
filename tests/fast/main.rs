//! The tests that need no Docker: only Rust, git, a C compiler and the usual Unix tools.
#![allow(clippy::unwrap_used)]

mod api;
mod authoring;
mod cohort;
mod docs;
mod harbor;
mod nl2repo;
mod output;
mod pipeline;
mod programbench;
mod releases;
mod repair;
mod replay;
mod report;
mod review;
mod robust;
mod rooms;
mod stand_in_engines;
mod without_docker;
