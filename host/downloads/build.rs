//! Compiles the relay as a static program, so that it runs in any Linux image.

use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=relay");
    println!("cargo::rerun-if-env-changed=PROGRAMGEN_RELAY");
    let relay = PathBuf::from(var("OUT_DIR")?).join("relay");
    if let Some(prebuilt) = var_os("PROGRAMGEN_RELAY") {
        println!("cargo::rerun-if-changed={}", prebuilt.display());
        return Ok(std::fs::copy(prebuilt, relay).map(drop)?);
    }
    let mut rustc = Command::new(var("RUSTC")?);
    rustc.args(["relay/main.rs", "--edition=2024", "--target", &var("TARGET")?, "-o"]).arg(&relay);
    rustc.args(["-Copt-level=1", "-Cpanic=abort", "-Cstrip=symbols", "-Ctarget-feature=+crt-static"]);
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    if var("CARGO_CFG_TARGET_OS")? != "linux" || !rustc.status()?.success() {
        // All else still works, and a task that downloads is unverified with this cause.
        println!(
            "cargo::warning=downloads can't be recorded: the relay needs Linux and a static C library, or PROGRAMGEN_RELAY"
        );
        std::fs::write(relay, "")?;
    }
    Ok(())
}
