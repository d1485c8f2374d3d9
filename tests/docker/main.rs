//! The tests that need a Docker engine on this machine.
#![allow(clippy::unwrap_used)]

mod bundle;
mod cohort;
mod controls;
mod forgery;
mod isolation;
mod nl2repo;
mod oracle;
mod programbench;
mod repair;
mod replay;
mod semantic;
