//! Compares an instruction with an unpacked repository, without a task around them.
//!
//! `cargo run -p programgen-profile --example compare -- SOURCE INSTRUCTION TESTS...`
//!
//! Each of `TESTS` is a file, a folder, or an ending such as `_test.go`. If `STUB` names a folder, the stub and the tests
//! are written there.

use std::error::Error;
use std::path::Path;

use programgen_model::paths;
use programgen_profile::{Files, compare, stub};

fn read_all(root: &Path, folder: &str, files: &mut Files) -> std::io::Result<()> {
    for entry in std::fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let path = paths::join(folder, &entry.file_name().to_string_lossy());
        if entry.file_name() == ".git" {
            continue;
        } else if entry.file_type()?.is_dir() {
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
    let is_test = |path: &str| {
        test_paths
            .iter()
            .any(|tests| paths::below(tests, path).is_some() || (tests.starts_with('_') && path.ends_with(tests)))
    };
    let (tests, solution): (Files, Files) = files.into_iter().partition(|(path, _)| is_test(path));

    let comparison = compare(&solution, &tests, &Files::new(), &std::fs::read_to_string(instruction)?);
    println!("{} components, {} stated signatures", comparison.profile.components.len(), comparison.stated_signatures);
    comparison.profile.gaps.iter().for_each(|gap| println!("Gap: {gap}"));
    comparison.differences.iter().for_each(|difference| println!("{:?}: {}", difference.problem, difference.message));
    if let Some(folder) = std::env::var_os("STUB") {
        for (path, bytes) in stub(&solution, &tests).iter().chain(&tests) {
            std::fs::create_dir_all(Path::new(&folder).join(paths::parent(path)))?;
            std::fs::write(Path::new(&folder).join(path), bytes)?;
        }
    }
    Ok(())
}
