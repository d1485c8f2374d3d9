//! What the tiers of tests share: scratch folders, copies of fixtures to break, and the real command line.
#![allow(clippy::unwrap_used)]

mod command;
pub mod compose;
pub mod dataset;
mod docker;
mod folder;
pub mod jobs;
pub mod manual;
pub mod needs;
pub mod nl2repo;
pub mod official;
pub mod origin;
pub mod planning;
pub mod programbench;
pub mod repair;
pub mod replay;
pub mod report;
pub mod review;
mod sharing;

pub use command::{Output, Programgen, Verification, run};
pub use docker::{docker, made_by};
pub use folder::{Folder, Scratch, repository, sound_task};
pub use serde_json::{Value, json};
pub use sharing::{made_once, two_at_a_time};
pub use {jsonschema, proptest, roxmltree, serde_json, tempfile, tiny_http, wat};
