//! Names that a value can have without the solution's help.

use crate::Language;

/// Every JavaScript object, function or error has these.
const OF_EVERY_OBJECT: &str = "__esModule apply bind call constructor hasOwnProperty length message stack toString";
const OF_SCRIPTS: &str = "add append args clear close copy count delete discard emit extend flush get has index insert \
    items keys name on pop popitem read remove reverse set setdefault size sort update value values write";
const OF_GO: &str = "Add Bytes Close Done Equal Err Flush Get Kind Len Lock Name Next Read Reset Run Scan Set Size \
    String Text Type Unlock Unwrap Value Wait Write WriteString";
const OF_RUST: &str = "as_bytes as_mut as_ref as_slice as_str capacity chars clear clone cmp collect contains count \
    default eq expect extend filter find first flush fmt from from_str get get_mut insert into into_inner into_iter \
    is_empty is_err is_none is_ok is_some iter iter_mut join keys kind last len lines map max min new next parse pop push \
    push_str read remove rev skip sort split take to_owned to_string to_vec trim unwrap values with_capacity write zip";

/// Python's functions that a package may define again, and that a test has anyway.
const FUNCTIONS: &str = "abs all any bool bytes callable compile dict dir enumerate eval filter float format hash id input \
    int isinstance iter len list map max min next object open pow print range repr reversed round set slice sorted str \
    sum tuple type zip";
/// A line for each class of the standard library that packages often extend: its names, a colon and its members.
const PYTHON_BASES: &str = include_str!("python_bases.txt");
const JAVASCRIPT_BASES: &str = include_str!("javascript_bases.txt");

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|word| word == name)
}

/// Whether the language itself gives a name its meaning.
pub fn is_special(language: Language, name: &str) -> bool {
    match language {
        Language::Python => name.starts_with("__") && name.ends_with("__"),
        Language::JavaScript => is_listed(OF_EVERY_OBJECT, name),
        Language::Go => name == "Error",
        Language::Rust => false,
    }
}

pub fn is_function(language: Language, name: &str) -> bool {
    language == Language::Python && is_listed(FUNCTIONS, name)
}

/// Whether a class of the standard library has a member.
pub fn base_has(language: Language, base: &str, member: &str) -> bool {
    let bases = match language {
        Language::Python => PYTHON_BASES,
        Language::JavaScript => JAVASCRIPT_BASES,
        Language::Go | Language::Rust => "",
    };
    let mut rows = bases.lines().filter_map(|line| line.split_once(':'));
    rows.any(|(names, members)| is_listed(names, base) && is_listed(members, member))
}

/// Whether many types of the standard library have a member of this name.
pub fn is_common(language: Language, name: &str) -> bool {
    match language {
        Language::Python | Language::JavaScript => is_listed(OF_SCRIPTS, name),
        Language::Go => is_listed(OF_GO, name),
        Language::Rust => is_listed(OF_RUST, name),
    }
}
