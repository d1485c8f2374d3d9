//! Names of packages, services and steps.

use crate::Value;
use crate::fields::{Checked, string};

fn is_slug(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

pub fn package(value: &Value) -> Checked<String> {
    let name = string(value)?;
    match name.strip_suffix('\n').unwrap_or(&name).split_once('/') {
        Some((org, short)) if is_slug(org) && is_slug(short) && !name.contains("..") => Ok(name),
        _ => Err(format!("must be ORG/NAME, in letters, digits, `.`, `_` and `-`, not {name:?}")),
    }
}

pub fn service(value: &Value) -> Checked<String> {
    let name = string(value)?.trim().to_owned();
    if is_slug(&name) { Ok(name) } else { Err(format!("must be the name of a Compose service, not {name:?}")) }
}

/// A step's name is also a folder's name, so it must be valid on Windows too.
pub fn step(value: &Value) -> Checked<String> {
    let name = string(value)?;
    let fault = if name.trim().is_empty() {
        "is empty"
    } else if name.len() > 255 {
        "is longer than 255 bytes"
    } else if name.ends_with(['.', ' ']) {
        "ends with a dot or a space"
    } else if name.contains(|letter: char| letter.is_ascii_control() || "<>:\"/\\|?*".contains(letter)) {
        "holds a control character or one of < > : \" / \\ | ? *"
    } else if is_windows_device(&name) {
        "is a device's name on Windows"
    } else {
        return Ok(name);
    };
    Err(format!("must be usable as a folder's name everywhere, and {fault}"))
}

fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_suffix(|last: char| "123456789¹²³".contains(last));
    matches!(stem.as_str(), "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$") || matches!(port, Some("COM" | "LPT"))
}
