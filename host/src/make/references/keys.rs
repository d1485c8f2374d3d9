//! What `tmux send-keys` types for one argument, which is how Terminus sends each of its keystrokes.

const ESCAPE: char = '\u{1b}';

/// The names of keys, and what they send on a terminal of the type `screen`.
const NAMED: &[(&[&str], &str)] = &[
    (&["enter", "kpenter"], "\r"),
    (&["escape"], "\u{1b}"),
    (&["space"], " "),
    (&["tab"], "\t"),
    (&["btab"], "\u{1b}[Z"),
    (&["bspace"], "\u{7f}"),
    (&["up"], "\u{1b}OA"),
    (&["down"], "\u{1b}OB"),
    (&["right"], "\u{1b}OC"),
    (&["left"], "\u{1b}OD"),
    (&["home"], "\u{1b}[1~"),
    (&["ic", "insert"], "\u{1b}[2~"),
    (&["dc", "delete"], "\u{1b}[3~"),
    (&["end"], "\u{1b}[4~"),
    (&["ppage", "pageup", "pgup"], "\u{1b}[5~"),
    (&["npage", "pagedown", "pgdn"], "\u{1b}[6~"),
    (&["f1"], "\u{1b}OP"),
    (&["f2"], "\u{1b}OQ"),
    (&["f3"], "\u{1b}OR"),
    (&["f4"], "\u{1b}OS"),
    (&["f5"], "\u{1b}[15~"),
    (&["f6"], "\u{1b}[17~"),
    (&["f7"], "\u{1b}[18~"),
    (&["f8"], "\u{1b}[19~"),
    (&["f9"], "\u{1b}[20~"),
    (&["f10"], "\u{1b}[21~"),
    (&["f11"], "\u{1b}[23~"),
    (&["f12"], "\u{1b}[24~"),
];

/// An argument is a key only if all of it is the key's name. `None` for a key that can't be typed here.
pub fn typed(argument: &str) -> Option<String> {
    // tmux takes a semicolon at the end of an argument for the end of its own command.
    let text = match argument.strip_suffix(';') {
        Some(rest) => rest.strip_suffix('\\').map_or_else(|| rest.to_owned(), |rest| format!("{rest};")),
        None => argument.to_owned(),
    };
    let mut modifiers = String::new();
    let mut name = text.as_str();
    if let Some(rest) = name.strip_prefix('^').filter(|rest| !rest.is_empty()) {
        modifiers.push('C');
        name = rest;
    }
    while let [modifier @ (b'C' | b'c' | b'M' | b'm' | b'S' | b's'), b'-', _, ..] = name.as_bytes() {
        modifiers.push(char::from(modifier.to_ascii_uppercase()));
        name = &name[2..];
    }
    let named = NAMED.iter().find(|(names, _)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
    let key = match (named, name.as_bytes()) {
        (None, [_, _, ..] | []) => return Some(text),
        _ if modifiers.contains('S') => return None,
        (None, [b'?']) if modifiers.contains('C') => "\u{7f}".to_owned(),
        (None, [letter @ (b'A'..=b'_' | b'a'..=b'z')]) if modifiers.contains('C') => char::from(letter & 0x1f).into(),
        _ if modifiers.contains('C') => return None,
        (Some((_, sent)), _) => (*sent).to_owned(),
        (None, _) => name.to_owned(),
    };
    Some(if modifiers.contains('M') { format!("{ESCAPE}{key}") } else { key })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_whole_name_is_a_key() {
        for (argument, sent) in [
            ("ls\n", Some("ls\n")),
            ("C-c", Some("\u{3}")),
            ("^D", Some("\u{4}")),
            ("C-c\n", Some("C-c\n")),
            ("enter", Some("\r")),
            ("Enter it", Some("Enter it")),
            ("M-x", Some("\u{1b}x")),
            ("C-\\", Some("\u{1c}")),
            ("c-é", Some("c-é")),
            ("q", Some("q")),
            ("", Some("")),
            ("SELECT 1;", Some("SELECT 1")),
            ("find -exec rm {} \\;", Some("find -exec rm {} ;")),
            ("C-Space", None),
            ("S-Up", None),
        ] {
            assert_eq!(super::typed(argument).as_deref(), sent, "{argument}");
        }
    }
}
