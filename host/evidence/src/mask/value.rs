//! One value of `--env` or `--build-arg`, and the forms in which programs print it.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use regex_automata::meta::Regex;

/// Shorter values, such as `1` or `true`, turn up everywhere by chance.
const SHORTEST: usize = 8;
/// The shortest value that is masked if its name contains one of [`SECRET_NAMES`].
const SHORTEST_PASSWORD: usize = 4;
const SECRET_NAMES: [&str; 7] = ["AUTH", "CREDENTIAL", "KEY", "PASS", "PWD", "SECRET", "TOKEN"];
/// A piece of a token is masked from this length, since test runners shorten long strings and encoders wrap them.
const PIECE: usize = 12;
const SHORTEST_TOKEN: usize = 16;

pub struct Value {
    /// The variable's name, made safe for a file name and for a string in JSON or XML.
    pub name: String,
    text: String,
    exact: AhoCorasick,
    escaped: Regex,
    pieces: AhoCorasick,
}

impl Value {
    /// `None` for a value that is too short to tell from other text, and for a digest, which evidence is full of.
    pub fn new(name: &str, text: &str) -> Result<Option<Self>> {
        let is_secret = SECRET_NAMES.iter().any(|word| name.to_uppercase().contains(word));
        let text = text.trim();
        if text.len() < if is_secret { SHORTEST_PASSWORD } else { SHORTEST } || text.starts_with("sha256:") {
            return Ok(None);
        }
        let lines = text.lines().map(str::trim).filter(|line| line.len() >= PIECE && *line != text);
        let password = password_in_url(text).filter(|password| password.len() >= SHORTEST);
        let patterns: Vec<String> = [text].into_iter().chain(lines).chain(password).map(escaped_pattern).collect();
        let encoded: Vec<String> = [text].into_iter().chain(password).flat_map(base64_forms).collect();
        let encoded = encoded.iter().map(String::as_str).filter(|form| form.len() >= SHORTEST);
        let pieces = tokens(text).chain(encoded).flat_map(|form| form.as_bytes().windows(PIECE.min(form.len())));
        let unlimited = Regex::config().nfa_size_limit(None);
        Ok(Some(Self {
            name: name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"),
            text: text.to_owned(),
            exact: AhoCorasick::new([text])?,
            escaped: (Regex::builder().configure(unlimited).build(&patterns.join("|")).ok())
                .with_context(|| format!("the value of {name} is too long to be kept out of the evidence"))?,
            pieces: AhoCorasick::new(pieces)?,
        }))
    }

    /// Finds every form of the value in the bytes. The spans may overlap.
    pub fn spans<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let pieces = self.pieces.find_overlapping_iter(bytes).map(|found| found.range());
        self.escaped.find_iter(bytes).map(|found| found.range()).chain(pieces)
    }

    pub fn is_spelled_out_in(&self, bytes: &[u8]) -> bool {
        self.exact.is_match(bytes)
    }

    /// Returns the byte that replaces each byte of the value. A number stays a number.
    pub fn filler(&self) -> u8 {
        if self.text.bytes().all(|byte| byte.is_ascii_digit()) { b'1' } else { b'x' }
    }
}

/// The password of `SCHEME://USER:PASSWORD@HOST`, or a token in the user's place.
fn password_in_url(text: &str) -> Option<&str> {
    let (login, _) = text.split_once("://")?.1.split('/').next()?.rsplit_once('@')?;
    Some(login.split_once(':').map_or(login, |(_, password)| password))
}

/// Returns the parts of a value that look random, and so don't occur elsewhere by chance.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter));
    words.filter(|word| word.len() >= SHORTEST_TOKEN && word.contains(|letter: char| letter.is_ascii_digit()))
}

/// Encodes the text in base64 at each of the three alignments that it can have in a longer message. Digits that also
/// depend on the neighbouring bytes are cut off.
fn base64_forms(text: &str) -> impl Iterator<Item = String> {
    let form = move |(alphabet, before): (_, usize)| {
        let encoded = Engine::encode(&alphabet, [&[0; 2][..before], text.as_bytes()].concat());
        encoded[(before * 8).div_ceil(6)..(before + text.len()) * 8 / 6].to_owned()
    };
    (0..3).flat_map(|before| [(STANDARD_NO_PAD, before), (URL_SAFE_NO_PAD, before)]).map(form)
}

/// Builds a regex for the text, both plain and escaped for a shell, JSON, XML, a URL or a string literal. Escapes may
/// nest.
fn escaped_pattern(text: &str) -> String {
    let of_letter = |letter: char| if letter.is_ascii_alphanumeric() { letter.to_string() } else { escapes(letter) };
    text.chars().map(of_letter).collect()
}

fn escapes(letter: char) -> String {
    let code = u32::from(letter);
    let per_byte = |spell: fn(u8) -> String| letter.to_string().bytes().map(spell).collect::<String>();
    let own = match letter {
        '&' => "&(?:amp;)+|",
        '<' => "&(?:amp;)*lt;|",
        '>' => "&(?:amp;)*gt;|",
        '"' => r#"&(?:amp;)*quot;|""|"#,
        '\'' => r#"&(?:amp;)*apos;|'\\+''|'\\*"'\\*"'|''|"#,
        '$' => r"\$\$|",
        ' ' => r"\+|",
        '\n' => r"\\+n|\r\n|",
        '\r' => r"\\+r|",
        '\t' => r"\\+t|",
        _ => "",
    };
    let numbered = [
        per_byte(|byte| format!("%(?:25)?{byte:02x}")),
        per_byte(|byte| format!(r"\\+x{byte:02x}")),
        per_byte(|byte| format!(r"\\+{byte:03o}")),
        letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect(),
        format!("&(?:amp;)*#(?:0*{code}|x0*{code:x});"),
    ];
    format!(r"(?:{own}(?i-u:{})|\\*\x{{{code:x}}})", numbered.join("|"))
}
