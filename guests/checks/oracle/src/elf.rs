//! Tells whether an ELF file is dynamically linked.

const PT_INTERP: u64 = 3;

/// Whether the first bytes of a file name a dynamic loader.
pub fn is_dynamic(header: &[u8]) -> bool {
    let [0x7f, b'E', b'L', b'F', class, byte_order, ..] = *header else { return false };
    let number = |offset: u64, size: usize| {
        let bytes = header.get(usize::try_from(offset).ok()?..)?.get(..size)?.iter();
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        Some(if byte_order == 2 { bytes.fold(0, append) } else { bytes.rev().fold(0, append) })
    };
    let table = if class == 2 { [(32, 8), (54, 2), (56, 2)] } else { [(28, 4), (42, 2), (44, 2)] };
    let [Some(start), Some(entry_size), Some(count)] = table.map(|(offset, size)| number(offset, size)) else {
        return false;
    };
    (0..count).map_while(|index| number(start.checked_add(index * entry_size)?, 4)).any(|kind| kind == PT_INTERP)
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
        header[..6].copy_from_slice(b"\x7fELF\x01\x02");
        (header[31], header[43], header[45], header[55]) = (52, 32, 2, 1);
        assert!(!is_dynamic(&header));
        header[87] = 3;
        assert!(is_dynamic(&header));
    }
}
