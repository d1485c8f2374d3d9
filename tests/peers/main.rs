//! The tests that need other programs, such as Harbor, cosign and Chromium, or root. `.ci/install` installs them all.
#![allow(clippy::unwrap_used)]

mod authoring;
mod clients;
mod compare;
mod cosign;
mod docs;
mod engines;
mod export;
mod full_disk;
mod jobs;
mod pull_requests;
mod report;
mod reviewers;
mod select;
mod written_environment;
