//! Reads the names and constants of a `.pyc` file of Python 3.7 or later. Its instructions are skipped.

use std::collections::BTreeSet;

const HEADER_BYTES: usize = 16;
const MAX_DEPTH: usize = 200;
/// The magic numbers with which the header or the layout of a code object changed.
const PYTHON_3_7: u16 = 3392;
const PYTHON_3_8: u16 = 3410;
const PYTHON_3_11: u16 = 3450;

#[derive(Default)]
pub struct Bytecode {
    /// Every name, string and number.
    pub atoms: BTreeSet<String>,
    /// Those of them that first appear as names.
    pub names: BTreeSet<String>,
    /// The path from which it was compiled.
    pub source: String,
}

/// How a number is spelled among atoms. The compiler may fold its sign into it.
pub fn number_atom(number: f64) -> String {
    format!("#{}", number.abs())
}

#[derive(Clone, Copy)]
enum Field {
    Names,
    Source,
    Other,
}

struct Reader<'a> {
    rest: &'a [u8],
    magic: u16,
    read: Bytecode,
}

impl Bytecode {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let magic = Some(u16::from_le_bytes(*bytes.first_chunk()?)).filter(|magic| *magic >= PYTHON_3_7)?;
        let mut reader = Reader { rest: bytes.get(HEADER_BYTES..)?, magic, read: Self::default() };
        reader.object(Field::Other, 0)?;
        Some(reader.read)
    }
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn length(&mut self, is_short: bool) -> Option<usize> {
        Some(if is_short {
            self.array::<1>()?[0].into()
        } else {
            i32::from_le_bytes(self.array()?).unsigned_abs() as usize
        })
    }

    fn object(&mut self, field: Field, depth: usize) -> Option<()> {
        // The high bit only marks an object to which a later one refers.
        let kind = self.array::<1>().filter(|_| depth < MAX_DEPTH)?[0] & 0x7f;
        match kind {
            b'N' | b'F' | b'T' | b'.' | b'S' => {}
            b'r' => _ = self.take(4)?,
            b'y' => _ = self.take(16)?,
            b's' | b'l' => {
                let length = self.length(false)?;
                self.take(length.checked_mul(if kind == b'l' { 2 } else { 1 })?)?;
            }
            b'i' | b'g' => {
                let number = if kind == b'i' {
                    i32::from_le_bytes(self.array()?).into()
                } else {
                    f64::from_le_bytes(self.array()?)
                };
                self.read.atoms.insert(number_atom(number));
            }
            b'u' | b't' | b'a' | b'A' | b'z' | b'Z' => {
                let length = self.length(matches!(kind, b'z' | b'Z'))?;
                let text = String::from_utf8_lossy(self.take(length)?).into_owned();
                match field {
                    Field::Names => _ = self.read.names.insert(text.clone()),
                    Field::Source => self.read.source.clone_from(&text),
                    Field::Other => {}
                }
                self.read.atoms.insert(text);
            }
            b'(' | b')' | b'[' | b'<' | b'>' | b':' => {
                let items = if kind == b':' { 3 } else { self.length(kind == b')')? };
                (0..items).try_for_each(|_| self.object(field, depth + 1))?;
            }
            b'c' => self.code(depth + 1)?,
            _ => return None,
        }
        Some(())
    }

    fn code(&mut self, depth: usize) -> Option<()> {
        use Field::{Names, Other, Source};
        let (numbers, fields, tables) = match self.magic {
            PYTHON_3_11.. => (5, [Other, Other, Names, Names, Other, Source, Names, Other], 2),
            magic => {
                (if magic < PYTHON_3_8 { 5 } else { 6 }, [Other, Other, Names, Names, Names, Names, Source, Names], 1)
            }
        };
        self.take(4 * numbers)?;
        fields.into_iter().try_for_each(|field| self.object(field, depth))?;
        // The number of the first line.
        self.take(4)?;
        (0..tables).try_for_each(|_| self.object(Other, depth))
    }
}
