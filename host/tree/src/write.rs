//! Writes a tree as a tar file.

use std::io::{self, Read, Write};

use crate::{Entry, EntryKind, Tree, decode_name};

/// A fixed time for reproducible tar files. It is after 1980, because a program may repack the members as a zip file or
/// a wheel, which can't store an earlier date.
pub const FIXED_MTIME: u64 = 1_000_000_000;

impl Tree {
    /// Writes files, folders and links, all owned by root. `place` gives each entry's path and mode.
    pub fn write_tar<W: Write>(&self, out: W, mtime: u64, place: impl Fn(&Entry) -> (String, u32)) -> io::Result<W> {
        self.write_dated_tar(out, self.entries(), |_| mtime, place)
    }

    /// Like [`Tree::write_tar`], for some of the entries, with a separate time for each.
    pub fn write_dated_tar<'a, W: Write>(
        &self,
        out: W,
        entries: impl Iterator<Item = &'a Entry>,
        mtime: impl Fn(&Entry) -> u64,
        place: impl Fn(&Entry) -> (String, u32),
    ) -> io::Result<W> {
        let mut archive = tar::Builder::new(out);
        for entry in entries {
            let (path, mode) = place(entry);
            let path = decode_name(&path);
            let mut header = tar::Header::new_gnu();
            header.set_mode(mode);
            header.set_mtime(mtime(entry));
            header.set_uid(0);
            header.set_gid(0);
            header.set_size(0);
            match (entry.kind, &entry.target) {
                (EntryKind::File, _) => {
                    header.set_size(entry.size);
                    let bytes = self.open(&entry.path).map_err(io::Error::other)?;
                    archive.append_data(&mut header, path, bytes.take(entry.size))?;
                }
                (EntryKind::Directory, _) => {
                    header.set_entry_type(tar::EntryType::Directory);
                    archive.append_data(&mut header, path, io::empty())?;
                }
                (EntryKind::Link, Some(target)) => {
                    header.set_entry_type(tar::EntryType::Symlink);
                    archive.append_link(&mut header, path, decode_name(target))?;
                }
                _ => {}
            }
        }
        archive.into_inner()
    }
}
