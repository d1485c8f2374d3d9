//! Stamps a WebAssembly component with its declaration, and reads it back without compiling anything.

mod rules;

use std::collections::BTreeSet;

use programgen_model::Declaration;
use wasm_encoder::{Component, CustomSection, RawSection};
use wasmparser::{BinaryReader, Parser};

/// The name of the top-level custom section that contains a component's declaration as JSON.
pub const SECTION: &str = "programgen:declaration";

const HEADER_BYTES: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum PackError {
    #[error("it is not WebAssembly")]
    NotWasm,
    #[error("it is a core WebAssembly module, not a component; make one of it with `programgen checks pack`")]
    CoreModule,
    #[error("it has no declaration; add one with `programgen checks pack`")]
    Undeclared,
    #[error("it is malformed: {0}")]
    Malformed(String),
    #[error("it can't become a component; build it with bindings for programgen's `check` world: {0}")]
    Encode(String),
    #[error("its declaration is invalid: {0}")]
    Declaration(String),
}

/// Parses the text of a `checks.toml`.
pub fn parse_declaration(text: &str) -> Result<Declaration, PackError> {
    validate(toml::from_str(text).map_err(|error| PackError::Declaration(error.to_string()))?)
}

/// Turns a core module or a component into a component that carries this declaration and no other.
///
/// The rules in its code move into the declaration, so pack the compiler's output and not a file that is packed.
pub fn pack(wasm: &[u8], declaration: &Declaration) -> Result<Vec<u8>, PackError> {
    let mut declaration = declaration.clone();
    let wasm = &rules::take(wasm, &mut declaration)?;
    let encoded;
    let wasm = if Parser::is_core_wasm(wasm) {
        encoded = (wit_component::ComponentEncoder::default().validate(true).module(wasm))
            .and_then(|encoder| encoder.encode())
            .map_err(|error| PackError::Encode(format!("{error:#}")))?;
        &encoded
    } else {
        wasm
    };
    let mut component = Component::new();
    for (id, data) in sections(wasm)? {
        if custom_section(SECTION, id, data).is_none() {
            component.section(&RawSection { id, data });
        }
    }
    let json = serde_json::to_vec(&declaration).map_err(|error| PackError::Declaration(error.to_string()))?;
    component.section(&CustomSection { name: SECTION.into(), data: json.into() });
    Ok(component.finish())
}

/// The declaration of a packed component.
pub fn declaration(wasm: &[u8]) -> Result<Declaration, PackError> {
    let json = sections(wasm)?.into_iter().find_map(|(id, data)| custom_section(SECTION, id, data));
    let parsed = serde_json::from_slice(json.ok_or(PackError::Undeclared)?);
    validate(parsed.map_err(|error| PackError::Declaration(error.to_string()))?)
}

fn validate(declaration: Declaration) -> Result<Declaration, PackError> {
    let invalid = |message: String| Err(PackError::Declaration(message));
    if declaration.checks.is_empty() {
        return invalid("it declares no check".into());
    }
    // Allow only plain ASCII, so that no id can look like a built-in id.
    let plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.' | b'/');
    for name in declaration.checks.iter().map(|check| &check.id).chain([&declaration.name]) {
        if name.is_empty() || name.len() > 64 || !name.bytes().all(plain) {
            return invalid(format!("{name:?} is no name: use up to 64 of a-z, 0-9, `-`, `_`, `.` and `/`"));
        }
    }
    let mut seen = BTreeSet::new();
    for check in &declaration.checks {
        // The id becomes the name of the folder for the check's trials.
        if check.plans && check.id.starts_with('.') {
            return invalid(format!("`{}` plans trials, so its id can't start with a dot", check.id));
        }
        if check.kinds.is_empty() {
            return invalid(format!("`{}` has no kinds; leave `kinds` out to mean all", check.id));
        }
        if let Some(kind) = check.kinds.iter().find(|kind| !seen.insert((&check.id, **kind))) {
            return invalid(format!("`{}` is declared twice for {kind} tasks", check.id));
        }
    }
    Ok(declaration)
}

/// A component's top-level sections. Nested modules are skipped, not parsed.
fn sections(wasm: &[u8]) -> Result<Vec<(u8, &[u8])>, PackError> {
    if !Parser::is_component(wasm) {
        return Err(if Parser::is_core_wasm(wasm) { PackError::CoreModule } else { PackError::NotWasm });
    }
    split(&wasm[HEADER_BYTES..])
}

/// The id and the contents of each section that follows the header of a module or a component.
fn split(body: &[u8]) -> Result<Vec<(u8, &[u8])>, PackError> {
    let mut reader = BinaryReader::new(body, 0);
    let mut sections = Vec::new();
    while !reader.eof() {
        let section = reader.read_u8().and_then(|id| {
            let size = reader.read_var_u32()?;
            Ok((id, reader.read_bytes(size as usize)?))
        });
        sections.push(section.map_err(|error| PackError::Malformed(error.message().to_owned()))?);
    }
    Ok(sections)
}

/// What a section contains, if it is the custom section with this name.
fn custom_section<'a>(name: &str, id: u8, data: &'a [u8]) -> Option<&'a [u8]> {
    let mut reader = BinaryReader::new(data, 0);
    (id == 0 && reader.read_string().ok()? == name).then(|| &data[reader.current_position()..])
}
