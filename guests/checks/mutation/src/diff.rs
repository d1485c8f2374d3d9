//! A few lines that show how a mutant differs from the solution's file.

use diffy::{DiffOptions, Line};

const MAX_COMPARED_LINES: usize = 200;
const MAX_LINES_OF_A_SIDE: usize = 4;
const MAX_LETTERS: usize = 120;
/// A long line is shown from this many letters before its first difference.
const LEAD: usize = 30;

pub struct Diff {
    /// The first line that differs, counted from 1.
    pub line: usize,
    /// Each line starts with `-` or `+`.
    pub text: String,
}

/// `None` unless the original is text.
pub fn between(original: &[u8], mutant: &[u8]) -> Option<Diff> {
    let original = str::from_utf8(original).ok().filter(|text| !text.is_empty() && !text.contains('\0'))?;
    let mutant = String::from_utf8_lossy(mutant);
    let alike = original.lines().zip(mutant.lines()).take_while(|(one, other)| one == other).count();
    let rest = |text: &str| -> String {
        text.lines().skip(alike).take(MAX_COMPARED_LINES).flat_map(|line| [line, "\n"]).collect()
    };
    let (original, mutant) = (rest(original), rest(&mutant));
    let same_letters = original.chars().zip(mutant.chars()).take_while(|(one, other)| one == other).count();
    let hidden = if same_letters > MAX_LETTERS - LEAD { same_letters - LEAD } else { 0 };

    let patch = DiffOptions::new().set_context_len(0).create_patch(&original, &mutant);
    let lines = || patch.hunks().iter().flat_map(|hunk| hunk.lines());
    let removed = lines().filter_map(|line| if let Line::Delete(text) = line { Some(*text) } else { None });
    let added = lines().filter_map(|line| if let Line::Insert(text) = line { Some(*text) } else { None });
    let shown = [side('-', removed.collect(), hidden), side('+', added.collect(), hidden)].concat();
    Some(Diff { line: alike + 1, text: shown.join("\n") })
}

fn side(sign: char, lines: Vec<&str>, hidden: usize) -> Vec<String> {
    let show = |(number, line): (usize, &&str)| {
        let hidden = if number == 0 { hidden } else { 0 };
        let mut letters = line.trim_end().chars().skip(hidden);
        let shown: String = letters.by_ref().take(MAX_LETTERS).collect();
        format!(
            "{sign} {}{shown}{}",
            if hidden > 0 { "…" } else { "" },
            if letters.next().is_some() { "…" } else { "" }
        )
    };
    let mut shown: Vec<_> = lines.iter().enumerate().take(MAX_LINES_OF_A_SIDE).map(show).collect();
    shown.extend((lines.len() > shown.len()).then(|| format!("{sign} …")));
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_is_short_and_shows_the_change() {
        let diff = between(b"a\r\nb\r\nc\r\n", b"a\r\nx\r\nc\r\n").unwrap();
        assert_eq!((diff.line, diff.text.as_str()), (2, "- b\n+ x"));
        let long = |middle: &str| format!("{0}{middle}{0}", "1,".repeat(500));
        let diff = between(long("right").as_bytes(), long("wrong").as_bytes()).unwrap().text;
        assert!(diff.contains("right") && diff.contains("wrong") && diff.len() < 300, "{diff}");
        assert_eq!(between("a\n".repeat(9999).as_bytes(), b"").unwrap().text, "- a\n- a\n- a\n- a\n- …");
        assert!(between(b"\0\xff", b"").is_none());
    }
}
