//! The components of NL2Repo's and ProgramBench's checks. A published crate may have 10 MB, too little for them all.

/// The SHA-256 and the bytes of each component.
pub static BUILT_IN: &[([u8; 32], &[u8])] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));
