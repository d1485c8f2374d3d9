//! Files that are read for their meaning, where a replaced byte could change a name or a key.

use std::borrow::Cow;

use programgen_model::text::line_at;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not valid {encoding}; save the file as UTF-8")]
pub struct NotUnicode {
    line: u32,
    encoding: &'static str,
}

/// UTF-8, or UTF-16 after its byte-order mark. The mark is dropped, and nothing is replaced.
pub fn unicode(bytes: &[u8]) -> Result<Cow<'_, str>, NotUnicode> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, encoding, true) => {
            let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default());
            Err(NotUnicode { line, encoding: encoding.name() })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_selects_the_encoding_and_stray_bytes_are_refused() {
        for saved in [&b"a\xc3\xa9"[..], b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"] {
            assert_eq!(unicode(saved).unwrap(), "aé");
        }
        assert_eq!(unicode(b"a\ncaf\xe9"), Err(NotUnicode { line: 2, encoding: "UTF-8" }));
        assert_eq!(unicode(b"\xff\xfea\0b"), Err(NotUnicode { line: 1, encoding: "UTF-16LE" }));
    }
}
