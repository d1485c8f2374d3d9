//! Offline Docker containers for programgen's controls.
//!
//! [`Engine`] is the layer on Docker: images, containers, networks and volumes that clean up after themselves.
//! [`Runner`] runs a Harbor task on it. Neither judges: what goes wrong comes back as a [`Failure`] with its cause.

mod address;
mod bases;
mod build;
mod build_log;
mod capped;
mod client;
mod compose;
mod container;
mod copy_sources;
mod dockerfile;
mod dockerignore;
mod engine;
mod exec;
mod failure;
mod halted;
mod harbor;
mod health;
mod image;
mod inspect;
mod interference;
mod login;
mod machine;
mod network;
mod owner;
mod probe;
mod proxy;
mod registry;
mod resource;
mod run;
mod session;
mod transfer;

pub use address::engine_address;
pub use bases::Bases;
pub use build::{Build, CACHE_REPOSITORY};
pub use container::{Container, ContainerSpec, Membership, VolumeMount};
pub use engine::{Engine, OWNER_LABEL, RUN_LABEL, Version};
pub use exec::{Exec, Output};
pub use failure::{Failure, Result};
pub use halted::{Halted, SHARED_MEMORY};
pub use harbor::{Environment, Options, Progress, Provided, Runner, SUBMISSION_FOLDER, Submission, Work};
pub use image::{Details, Image};
pub use machine::Machine;
pub use network::{PrivateNetwork, Volume};
pub use probe::Probe;
pub use proxy::proxy_secrets;
pub use run::Run;
pub use transfer::MAX_LOG_BYTES;
