//! Compares an instruction with an unpacked repository, without a task around them.
//!
//! `cargo run -p programgen-profile --example compare -- SOURCE INSTRUCTION TESTS...`

use std::error::Error;
use std::path::Path;

use programgen_model::paths;
use programgen_profile::{Files, compare};

fn read_all(root: &Path, folder: &str, files: &mut Files) -> std::io::Result<()> {
    for entry in std::fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let path = paths::join(folder, &entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            read_all(root, &path, files)?;
        } else if entry.file_type()?.is_file() {
            files.insert(path, std::fs::read(entry.path())?);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [source, instruction, test_paths @ ..] = arguments.as_slice() else {
        return Err("usage: compare SOURCE INSTRUCTION TESTS...".into());
    };
    let mut files = Files::new();
    read_all(Path::new(source), "", &mut files)?;
    let is_test = |path: &str| test_paths.iter().any(|tests| paths::below(tests, path).is_some());
    let (tests, solution): (Files, Files) = files.into_iter().partition(|(path, _)| is_test(path));

    let comparison = compare(&solution, &tests, &Files::new(), &std::fs::read_to_string(instruction)?);
    println!("{} components, {} stated signatures", comparison.profile.components.len(), comparison.stated_signatures);
    comparison.profile.gaps.iter().for_each(|gap| println!("Gap: {gap}"));
    comparison.differences.iter().for_each(|difference| println!("{:?}: {}", difference.problem, difference.message));
    Ok(())
}
