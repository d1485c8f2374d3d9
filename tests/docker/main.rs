//! The tests that need a Docker engine on this machine.
#![allow(clippy::unwrap_used)]

mod bundle;
mod closed_network;
mod cohort;
mod compose;
mod controls;
mod fail_fast;
mod fix;
mod forgery;
mod go_and_rust;
mod grade;
mod instruction_match;
mod isolation;
mod mutation;
mod nl2repo;
mod oracle;
mod programbench;
mod repair;
mod replay;
mod semantic;
mod stability;
