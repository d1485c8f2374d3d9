//! Reads ELF files.

use std::collections::BTreeSet;

use object::Endianness;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};

/// Whether the first bytes of a file name a dynamic loader.
pub fn is_dynamic(start: &[u8]) -> bool {
    let found = has_loader::<FileHeader64<Endianness>>(start).or_else(|| has_loader::<FileHeader32<Endianness>>(start));
    found.unwrap_or(false)
}

fn has_loader<Header: FileHeader>(start: &[u8]) -> Option<bool> {
    let header = Header::parse(start).ok()?;
    let endian = header.endian().ok()?;
    Some(header.program_headers(endian, start).ok()?.iter().any(|segment| segment.p_type(endian) == elf::PT_INTERP))
}

/// The parts of a file that another build of it shares.
#[derive(Default)]
pub struct Contents {
    /// The libraries that it loads.
    pub needed: Vec<String>,
    /// The symbols that it gives to other files, and those that it takes from them.
    pub defined: BTreeSet<String>,
    pub undefined: BTreeSet<String>,
    /// The read-only data, which has its messages.
    pub constants: Vec<u8>,
}

impl Contents {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        Self::read::<FileHeader64<Endianness>>(bytes).or_else(|| Self::read::<FileHeader32<Endianness>>(bytes))
    }

    fn read<Header: FileHeader>(bytes: &[u8]) -> Option<Self> {
        let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
        let header = Header::parse(bytes).ok()?;
        let endian = header.endian().ok()?;
        let sections = header.sections(endian, bytes).ok()?;
        let dynamic = sections.dynamic_table(endian, bytes).ok()?;
        let needed = dynamic.iter().filter(|entry| entry.tag == elf::DT_NEEDED);
        let constants = sections.section_by_name(endian, b".rodata").and_then(|(_, it)| it.data(endian, bytes).ok());
        let mut contents = Self {
            needed: needed.filter_map(|entry| dynamic.string(entry).ok()).map(text).collect(),
            constants: constants.unwrap_or_default().to_vec(),
            ..Self::default()
        };
        let symbols = sections.symbols(endian, bytes, elf::SHT_DYNSYM).ok()?;
        // Weak symbols are templates and inline functions, and those with no type are the linker's. Any file has them.
        for symbol in symbols.iter().filter(|symbol| symbol.st_bind() == elf::STB_GLOBAL) {
            let name = text(symbols.symbol_name(endian, symbol).ok()?);
            if symbol.is_undefined(endian) {
                contents.undefined.insert(name);
            } else if symbol.st_type() != elf::STT_NOTYPE && !["_init", "_fini"].contains(&name.as_str()) {
                contents.defined.insert(name);
            }
        }
        Some(contents)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn more_bytes_never_take_a_loader_away(rest in prop::collection::vec(0..4u8, 0..200), cut in 0..200usize) {
            let header = [b"\x7fELF".as_slice(), &rest].concat();
            prop_assert!(!is_dynamic(&header[..cut.min(header.len())]) || is_dynamic(&header));
        }
    }

    #[test]
    fn a_big_endian_32_bit_header_is_read_too() {
        let mut header = [0; 120];
        header[..7].copy_from_slice(b"\x7fELF\x01\x02\x01");
        (header[31], header[43], header[45], header[55]) = (52, 32, 2, 1);
        assert!(!is_dynamic(&header));
        header[87] = 3;
        assert!(is_dynamic(&header));
    }
}
