//! Hashed, read-only file trees. A [`Tree`] is an index, and nothing outside the index can be read through it.

mod archive;
mod compression;
mod digest;
mod entry;
mod local_paths;
mod names;
mod snapshot;
mod tree;
mod write;

pub use archive::{ArchiveFormats, MAX_ARCHIVE_BYTES, MAX_ARCHIVE_ENTRIES};
pub use compression::decompressed_start;
pub use digest::{Digest, Hasher};
pub use entry::{Entry, EntryKind};
pub use local_paths::{without_local_folder, without_local_paths, without_login};
pub use names::{decode_name, encode_name};
pub use programgen_model::paths::{self, Root};
pub use programgen_model::text::unicode;
pub use snapshot::{MAX_DEPTH, MAX_ENTRIES, MAX_TOTAL_BYTES, Snapshot};
pub use tree::{Content, Reader, Tree, TreeError, Trees};
pub use write::FIXED_MTIME;
