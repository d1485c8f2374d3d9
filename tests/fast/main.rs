//! The tests that need no Docker: only Rust, git, a C compiler and the usual Unix tools.
#![allow(clippy::unwrap_used)]

mod agent_network;
mod api;
mod authoring;
mod changed;
mod cohort;
mod diff;
mod docs;
mod duplicates;
mod fix;
mod go_and_rust;
mod grade;
mod graders;
mod harbor;
mod jobs;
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
mod select;
mod stand_in_engines;
mod without_docker;
