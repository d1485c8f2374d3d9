//! Embeds the kit for check authors, and fingerprints the source that goes into the host.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use sha2::{Digest, Sha256};

/// The sources to fingerprint. A packaged crate has only `host`, and its lock file pins the shared crates instead.
const SOURCES: [&str; 4] = ["host", "guests/common", "wit", "Cargo.lock"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut kit = String::from("&[\n");
    let mut parts = fs::read_dir("host/kit")?.map(|part| Ok(part?.path())).collect::<io::Result<Vec<_>>>()?;
    parts.sort();
    for part in parts {
        println!("cargo::rerun-if-changed={}", part.display());
        for path in files(&part)? {
            let name = path.strip_prefix("host/kit")?;
            let path = Path::new("/").join(&path);
            writeln!(kit, r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), {path:?}))),"#)?;
        }
    }
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("kit.rs"), kit + "]")?;

    let mut source = Sha256::new();
    for root in SOURCES.map(Path::new).into_iter().filter(|root| root.exists()) {
        println!("cargo::rerun-if-changed={}", root.display());
        // Components are left out, since a result names each by its own hash.
        for path in files(root)?.iter().filter(|path| path.extension() != Some("wasm".as_ref())) {
            source.update(format!("{}\0{:x}\n", path.display(), Sha256::digest(fs::read(path)?)));
        }
    }
    println!("cargo::rustc-env=PROGRAMGEN_BUILD=sha256:{:x}", source.finalize());
    Ok(())
}

/// Lists the regular files below a folder, sorted. Given a file, it returns that file.
fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if folder.is_file() {
        return Ok(vec![folder.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_type()? {
            _ if entry.file_name().as_encoded_bytes().ends_with(b"_cache") || entry.file_name() == "__pycache__" => {}
            kind if kind.is_dir() => found.extend(files(&entry.path())?),
            kind if kind.is_file() => found.push(entry.path()),
            _ => {}
        }
    }
    found.sort();
    Ok(found)
}
