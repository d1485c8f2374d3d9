//! Docker images, containers, networks and volumes that are removed when they drop. Start from [`Engine`].
//!
//! This crate knows no task format and judges nothing. Each error is a [`Failure`] with its cause.

mod address;
mod bases;
mod build;
mod build_log;
mod capped;
mod changes;
mod client;
mod container;
mod copies;
mod copy_sources;
mod dialogue;
mod dockerfile;
mod dockerignore;
mod engine;
mod events;
mod exec;
mod failure;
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
mod session;
mod settings;
mod stream_end;
mod transfer;

pub use address::engine_address;
pub use bases::Bases;
pub use build::{Build, CACHE_REPOSITORY};
pub use capped::Capped;
pub use changes::{Changed, ChangedPath};
pub use container::{Container, ContainerSpec, Membership, VolumeMount, idle_command};
pub use engine::{Engine, OWNER_LABEL, RUN_LABEL, Version, timed_out};
pub use exec::{Exec, Output, SYSTEM_PATH};
pub use failure::{Failure, Result};
pub use health::{HealthCheck, Patience};
pub use image::{Details, Image};
pub use inspect::Process;
pub use interference::require_services_left_alone;
pub use machine::Machine;
pub use network::{PrivateNetwork, Volume};
pub use probe::Probe;
pub use proxy::proxy_secrets;
pub use settings::{Restart, Settings, Ulimit};
pub use transfer::{MAX_LOG_BYTES, Parcel, blocking};
