//! Writes a git patch that adds files to an empty folder.

use std::fmt::Write as _;
use std::io::Write as _;

use anyhow::Result;
use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::repository::Files;

const BASE85: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BYTES_PER_LINE: usize = 52;

pub fn adding(files: &Files) -> Result<String> {
    let mut patch = String::new();
    for (path, file) in files {
        let (old, new) = (quoted(&format!("a/{path}")), quoted(&format!("b/{path}")));
        let mut blob = sha1_smol::Sha1::from(format!("blob {}\0", file.bytes.len()));
        blob.update(&file.bytes);
        writeln!(patch, "diff --git {old} {new}\nnew file mode {:o}\nindex {:040}..{}", file.mode, 0, blob.digest())?;
        match str::from_utf8(&file.bytes) {
            Ok("") => {}
            Ok(text) if !text.contains('\0') => {
                // Git ends a name that contains a space with a tab.
                let end = if new.contains(' ') && !new.starts_with('"') { "\t" } else { "" };
                writeln!(patch, "--- /dev/null\n+++ {new}{end}\n@@ -0,0 +1,{} @@", text.split_inclusive('\n').count())?;
                patch.extend(text.split_inclusive('\n').flat_map(|line| ["+", line]));
                if !text.ends_with('\n') {
                    patch += "\n\\ No newline at end of file\n";
                }
            }
            _ => write!(patch, "GIT binary patch\n{}{}", literal(&file.bytes)?, literal(&[])?)?,
        }
    }
    Ok(patch)
}

fn quoted(name: &str) -> String {
    let plain = |byte: u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
    if name.bytes().all(plain) {
        return name.to_owned();
    }
    let escape = |byte: u8| if plain(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") };
    format!("\"{}\"", name.bytes().map(escape).collect::<String>())
}

fn literal(bytes: &[u8]) -> Result<String> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    let mut block = format!("literal {}\n", bytes.len());
    for line in encoder.finish()?.chunks(BYTES_PER_LINE) {
        // A line starts with its length as a letter. In the alphabet, the letters follow the ten digits.
        block.push(char::from(BASE85[9 + line.len()]));
        for group in line.chunks(4) {
            let word = (0..4).fold(0u32, |word, at| word << 8 | u32::from(group.get(at).copied().unwrap_or(0)));
            block.extend((0..5).rev().map(|place| char::from(BASE85[(word / 85u32.pow(place) % 85) as usize])));
        }
        block.push('\n');
    }
    Ok(block + "\n")
}
