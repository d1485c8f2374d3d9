//! Finds a syntax error even in a grader that hides its output, or whose runner never started.

use programgen_sdk::trials::{FinishedTrial, LoadFault, Remedy};
use programgen_sdk::{Entry, Tree, text};
use ruff_python_parser::parse_module;

const SCRIPT: &str = "tests/test.sh";
const MAX_FILE_BYTES: u64 = 1 << 20;

/// If no test ran, finds the first Python file that `test.sh` runs by name and that has a syntax error.
pub fn unparsed_grader(task: &Tree, control: &FinishedTrial) -> Option<LoadFault> {
    let steps = control.finished().ok().filter(|steps| steps.len() == 1)?;
    if control.tests(steps).unwrap_or_default().iter().any(|tests| tests.ran() > 0) {
        return None;
    }
    let script = programgen_scripts::Shell::parse(&String::from_utf8_lossy(&task.read(SCRIPT).ok()?), 1);
    // A bare `python` may be Python 2, and a later operand may be data for the agent's program.
    let runs = |file: &Entry, words: &[String]| {
        let is_file = |word: &String| word.ends_with(&format!("/{}", file.path));
        match words.iter().position(|word| word.ends_with("pytest")) {
            Some(_) if words.iter().any(|word| word.starts_with("--ignore")) => false,
            Some(at) => words.iter().skip(at).any(is_file),
            None => matches!(words, [program, first, ..] if program.contains("python3") && is_file(first)),
        }
    };
    let is_run = |file: &&Entry| script.commands.iter().any(|command| runs(file, &command.words));
    let files = task.walk("tests").ok()?;
    files.iter().filter(|file| file.path.ends_with(".py") && file.size <= MAX_FILE_BYTES).filter(is_run).find_map(
        |file| {
            let source = String::from_utf8(task.read(&file.path).ok()?).ok()?;
            let error = parse_module(&source).err()?;
            let line = text::line_at(&source, error.location.start().to_usize());
            let said = format!("{} is not valid Python: {}", file.path, error.error);
            Some(LoadFault { said, path: file.path.clone(), line, remedy: Remedy::Edit, is_certain: true })
        },
    )
}
