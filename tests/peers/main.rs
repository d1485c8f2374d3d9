//! The tests that need other programs, such as Harbor, cosign and Chromium, or root. `.ci/install` installs them all.
#![allow(clippy::unwrap_used)]

mod authoring;
mod compare;
mod cosign;
mod docs;
mod engines;
mod full_disk;
mod report;
mod reviewers;
