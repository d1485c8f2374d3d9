//! What an ELF file asks of the dynamic loader.

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, StringTable};

#[derive(Debug, Default)]
pub struct Linkage {
    /// The processor, and whether the file is for 64 bits. The loader passes over a library that differs in either.
    pub machine: (u16, bool),
    pub needed: Vec<String>,
    /// The folders of `RPATH` and `RUNPATH`, in which `$ORIGIN` stands for the file's own folder.
    pub search_path: Vec<String>,
}

impl Linkage {
    /// `None` for anything but a whole ELF file.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        read::<FileHeader64<Endianness>>(bytes).or_else(|| read::<FileHeader32<Endianness>>(bytes))
    }
}

/// Reads segments as the loader does, since a stripped file need not have sections.
fn read<Header: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Option<Linkage> {
    let header = Header::parse(bytes).ok()?;
    let endian = header.endian().ok()?;
    let mut linkage = Linkage { machine: (header.e_machine(endian), header.is_type_64()), ..Linkage::default() };
    let segments = header.program_headers(endian, bytes).ok()?;
    let Some(dynamic) = segments.iter().find(|segment| segment.p_type(endian) == elf::PT_DYNAMIC) else {
        return Some(linkage);
    };
    let entries = dynamic.dynamic(endian, bytes).ok()??;
    let entries = || entries.iter().take_while(|entry| entry.tag(endian) != elf::DT_NULL);
    let value = |tag| entries().find(|entry| entry.tag(endian) == tag).map(|entry| entry.val(endian));
    let (address, size) = (value(elf::DT_STRTAB)?, value(elf::DT_STRSZ)?);
    let mut loaded = segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
    let table = loaded.find_map(|segment| segment.data_range(endian, bytes, address, size).ok()?)?;
    for entry in entries() {
        let text = || entry.string(endian, StringTable::new(table, 0, size)).ok().map(String::from_utf8_lossy);
        match entry.tag(endian) {
            elf::DT_NEEDED => linkage.needed.push(text()?.into_owned()),
            elf::DT_RPATH | elf::DT_RUNPATH => linkage.search_path.extend(text()?.split(':').map(str::to_owned)),
            _ => {}
        }
    }
    Some(linkage)
}
