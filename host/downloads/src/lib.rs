//! Records what a task downloads, and replays it with no network.
//!
//! A relay on a trial's private network is the containers' name server, and answers to every outside name. It carries
//! their connections to a [`Session`], which answers from a task's [`Recorder`]. Only a recording session may make the
//! recorder fetch from the [`Origins`].
//!
//! This crate knows no engine and judges nothing.

mod address;
mod authority;
mod dns;
mod download;
mod drift;
mod git;
mod hosts;
mod http;
mod message;
mod mirror;
mod origins;
mod recorder;
mod relay;
mod secrets;
mod session;
mod shelf;
#[cfg(test)]
mod tests;
#[path = "../relay/wire.rs"]
mod wire;

pub use authority::SUBJECT_HASH;
pub use drift::{Change, Comparer, Drift};
pub use origins::Origins;
pub use recorder::{Earlier, Recorded, Recorder, Source};
pub use relay::{RELAY_PROGRAM, Relay};
pub use secrets::Secrets;
pub use session::{Mode, Session};

use std::sync::{Mutex, MutexGuard, PoisonError};

use programgen_tree::without_login;

#[allow(deprecated, reason = "it lacks post-quantum key exchange, but the other provider is a large C library")]
fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
