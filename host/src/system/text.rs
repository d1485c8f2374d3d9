//! Makes text from a task safe to print, so that it can't move the cursor, change a colour or reorder a line.

use std::path::Path;

use anstyle::{AnsiColor, Style};
use programgen_model::{Severity, Status};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Passed => AnsiColor::Green.on_default(),
        Status::Unverified => AnsiColor::Yellow.on_default().bold(),
        Status::Failed => AnsiColor::Red.on_default().bold(),
    }
}

pub fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Error => AnsiColor::Red.on_default().bold(),
        Severity::Warning => AnsiColor::Yellow.on_default(),
        Severity::Note => AnsiColor::Cyan.on_default(),
    }
}

/// Whether a character can control a terminal, reorder a line or hide text. ASCII's C0 controls are handled separately.
///
/// Joiners are allowed, since several scripts need them. The report's `dom.js` has the same list.
fn is_deceptive(character: char) -> bool {
    matches!(character,
        '\u{7f}'..='\u{9f}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

/// A path as one word of a command that the user can paste into a shell. No program takes it for a flag.
pub fn shell_word(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = if path.starts_with('-') { format!("./{path}") } else { path.into_owned() };
    one_line(&shlex::try_quote(&path).unwrap_or_default())
}

/// Spells out control, direction and invisible characters, line breaks included.
pub fn one_line(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => safe.push_str("    "),
            _ if character.is_control() || is_deceptive(character) => safe.extend(character.escape_default()),
            _ => safe.push(character),
        }
    }
    safe
}

/// Writes deceptive characters as `\uXXXX`. That doesn't change the value of a JSON document.
pub fn with_json_escapes(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_deceptive(character) {
            safe.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Like [`one_line`], but keeps line breaks and indents what follows each, so that it can't pass for our own output.
pub fn indented(text: &str, indent: usize) -> String {
    text.lines().map(one_line).collect::<Vec<_>>().join(&format!("\n{:indent$}", ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_spelled_out() {
        assert_eq!(one_line("a\x1b[2J\r\n\u{202e}é"), "a\\u{1b}[2J\\r\\n\\u{202e}é");
        assert_eq!(indented("a\npassed", 2), "a\n  passed");
    }

    #[test]
    fn escaped_json_is_plain_and_keeps_its_value() {
        let text = "\\\u{7f}\u{9b}\u{61c}\u{200f}\u{202e}\u{2066}\u{feff}\u{e0041}";
        let escaped = with_json_escapes(&serde_json::json!(text).to_string());
        assert!(escaped.bytes().all(|byte| byte.is_ascii_graphic()), "{escaped}");
        assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), text);
        assert_eq!(with_json_escapes("é\u{200d}שׁ"), "é\u{200d}שׁ");
    }
}
