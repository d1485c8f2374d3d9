//! Compiles the library that moves a program's date.

use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=clock");
    println!("cargo::rerun-if-env-changed=PROGRAMGEN_CLOCK");
    let clock = PathBuf::from(var("OUT_DIR")?).join("clock.so");
    if let Some(prebuilt) = var_os("PROGRAMGEN_CLOCK") {
        println!("cargo::rerun-if-changed={}", prebuilt.display());
        return Ok(std::fs::copy(prebuilt, clock).map(drop)?);
    }
    let mut rustc = Command::new(var("RUSTC")?);
    rustc
        .args(["clock/lib.rs", "--edition=2024", "--crate-type=cdylib", "--target", &var("TARGET")?, "-o"])
        .arg(&clock);
    rustc.args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
    // It names no C library and binds each function on first use, so it loads beside any glibc or musl.
    rustc.args(["-Crelro-level=off", "-Clink-arg=-nostdlib", "-Clink-arg=-Wl,-z,lazy"]);
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    if var("CARGO_CFG_TARGET_OS")? != "linux" || !rustc.status()?.success() {
        println!(
            "cargo::warning=trials can't run with a later date: that needs Linux on x86-64 or AArch64, or PROGRAMGEN_CLOCK"
        );
        std::fs::write(clock, "")?;
    }
    Ok(())
}
