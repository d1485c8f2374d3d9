//! Lists the components in this folder, each with its hash.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use sha2::{Digest, Sha256};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=.");
    let mut names = fs::read_dir(".")?.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<Vec<_>>>()?;
    names.sort();
    let mut table = String::from("&[\n");
    for name in names.iter().filter_map(|name| name.to_str()).filter(|name| name.ends_with(".wasm")) {
        let digest: [u8; 32] = Sha256::digest(fs::read(name)?).into();
        writeln!(table, r#"({digest:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/{name}"))),"#)?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("built_in.rs"), table + "]")?)
}
