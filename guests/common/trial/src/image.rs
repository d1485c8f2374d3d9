//! What is kept of the agent's image.
//!
//! ```text
//! raw/image/
//!   image.json          an [`AgentImage`]
//!   index.json.gz       every path with its kind, mode, owner, and digest or link; checks see it as trees
//!   container.json.gz   the same for the started container, if starting can change it
//! ```

use programgen_model::word_enum;
use serde::{Deserialize, Serialize};

use crate::Stopped;

pub const IMAGE_FILE: &str = "raw/image/image.json";
pub const INDEX_FILE: &str = "raw/image/index.json.gz";
pub const CONTAINER_INDEX_FILE: &str = "raw/image/container.json.gz";

/// The tree of what a container sees.
pub const TREE: &str = "image";
/// The tree of files that a later layer deleted or replaced, each below the number of its layer, from 1.
pub const HIDDEN_TREE: &str = "image-hidden";
/// The tree that gives each file's format, whatever its name. It has an entry `FORMAT/HEX` for each [`Format`] and
/// digest. A check can't sniff the files itself, since every file that it reads is kept as evidence.
pub const FORMATS_TREE: &str = "image-formats";

/// The tree of the agent's container once it has started, volumes included.
pub const CONTAINER_TREE: &str = "container";
/// The tree of the image's files that the start deleted or replaced, below the folder `1`.
pub const CONTAINER_HIDDEN_TREE: &str = "container-hidden";
/// As [`FORMATS_TREE`], for the files that the start made.
pub const CONTAINER_FORMATS_TREE: &str = "container-formats";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentImage {
    /// Why there is no index.
    pub stopped: Option<Stopped>,
    /// `sha256:HEX`.
    pub id: String,
    /// Each user that the agent runs as, spelled as for `docker run --user`.
    pub users: Vec<String>,
    /// Where the agent starts.
    pub workdir: String,
    /// Whether a container was started and read. That is skipped if starting can't change any file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub started: bool,
    /// Why the container could not be started and read, though that was needed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_stopped: Option<Stopped>,
}

word_enum! {
    /// A kind of file that wraps other files, so that a search by digest misses them.
    pub enum Format {
        /// An archive of any number of files. Not every archive can be opened.
        Archive = "archive",
        /// One compressed file.
        Compressed = "compressed",
        /// Python bytecode.
        Bytecode = "bytecode",
    }
}

impl Format {
    /// How much of a file's start [`Format::of`] needs.
    pub const HEAD_BYTES: usize = 512;

    /// Recognises a format by a file's first bytes. A compressed archive is recognised only as compressed.
    pub fn of(head: &[u8]) -> Option<Self> {
        // Zip, 7z, RAR, cpio and SquashFS.
        let archives: [&[u8]; 5] = [b"PK\x03\x04", b"7z\xbc\xaf\x27\x1c", b"Rar!\x1a\x07", b"07070100", b"hsqs"];
        // gzip, xz, zstd in two forms, LZ4, lzip and compress.
        let compressed: [&[u8]; 7] = [
            b"\x1f\x8b\x08",
            b"\xfd7zXZ\0",
            b"\x28\xb5\x2f\xfd",
            b"P*M\x18",
            b"\x04\x22M\x18",
            b"LZIP\x01",
            b"\x1f\x9d\x90",
        ];
        let has = |offset: usize, magic: &[u8]| head.get(offset..).is_some_and(|rest| rest.starts_with(magic));
        if archives.iter().any(|magic| has(0, magic)) || has(257, b"ustar\0") || has(257, b"ustar  \0") {
            Some(Self::Archive)
        } else if compressed.iter().any(|magic| has(0, magic)) || (has(0, b"BZh") && has(4, b"1AY&SY")) {
            Some(Self::Compressed)
        } else {
            // The flags say whether the source is known by its time, or by a hash that is checked or not.
            [0, 1, 3].iter().any(|flags| has(2, &[b'\r', b'\n', *flags, 0, 0, 0])).then_some(Self::Bytecode)
        }
    }
}
