//! The built-in components, and the hashes of each release's components.
//!
//! They are a crate of their own, so that a change to the host doesn't embed them again.

static OWN: &[([u8; 32], &[u8])] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// The SHA-256 and the bytes of each component. `guests/build` makes them.
pub fn built_in() -> impl Iterator<Item = &'static ([u8; 32], &'static [u8])> {
    OWN.iter().chain(programgen_components_kinds::BUILT_IN).chain(programgen_components_thorough::BUILT_IN)
}

/// One lock a line, oldest first. An audit trusts exactly these sets, so a line is never changed or removed.
pub static RELEASES: &str = include_str!("releases.jsonl");
