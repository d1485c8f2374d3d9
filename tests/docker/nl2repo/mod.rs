//! `record` and the NL2Repo checks, through the real command line and real containers.

mod grader;
mod image;
mod install;
mod profile;
mod record;
mod verify;
