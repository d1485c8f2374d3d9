//! The ProgramBench gates and controls, through the real command line.

mod harbor_form;
mod sdk_consumer;

/// The flags that run these checks alone.
fn only<'a>(checks: &[&'a str]) -> Vec<&'a str> {
    checks.iter().flat_map(|check| ["--only", check]).collect()
}
