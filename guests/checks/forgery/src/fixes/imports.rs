//! What the tests still need to import once Python is isolated.

use programgen_fixes::Case;
use programgen_harbor::ImageSource;
use programgen_scripts::{Phase, Shell, trial_scripts};
use programgen_sdk::Outcome;

use crate::facts::Facts;
use crate::forgery::Grader;

const VARIABLE: &str = "PYTHONPATH";
/// Ways to import a module whose name the source doesn't show.
const DYNAMIC_IMPORTS: [&str; 3] = ["import_module", "__import__", "importorskip"];

/// The folders that the grader's scripts, `task.toml` or the Dockerfile put on `PYTHONPATH`, as text for a shell.
pub fn python_path(case: &Case) -> Outcome<Vec<String>> {
    let plan = case.plan()?;
    let scripts = trial_scripts(&case.task, &plan)?.into_iter().filter(|script| script.phase == Phase::Verifier);
    let mut values: Vec<String> = scripts.filter_map(|script| script.shell.variables.get(VARIABLE).cloned()).collect();
    let tables = plan.steps.iter().map(|step| &step.verifier.env).chain([&plan.environment.config.env]);
    values.extend(tables.flatten().filter(|(name, _)| *name == VARIABLE).map(|(_, value)| value.clone()));
    if let ImageSource::Dockerfile(path) = &plan.environment.image {
        let commands = Shell::parse(&case.task.text(path)?, 1).commands;
        for words in commands.iter().filter(|command| command.program() == "ENV").map(|command| command.arguments()) {
            let value = match words.as_slice() {
                [VARIABLE, value] => Some(*value),
                pairs => pairs.iter().find_map(|pair| pair.strip_prefix(VARIABLE)?.strip_prefix('=')),
            };
            values.extend(value.map(str::to_owned));
        }
    }
    let mut folders = Vec::new();
    for folder in values.iter().flat_map(|value| value.split(':')) {
        let folder = match folder {
            "." | "$()" => "$PWD".into(),
            _ if folder.is_empty() || folder.contains(VARIABLE) || folder.contains(['"', '`', '(', '{', '}', ' ']) => {
                continue;
            }
            _ if folder.starts_with(['/', '$']) => folder.into(),
            _ => format!("$PWD/{}", folder.trim_start_matches("./")),
        };
        folders.extend((!folders.contains(&folder)).then_some(folder));
    }
    Ok(folders)
}

/// Whether the tests may import a module that the task gives or asks for. If not, the workspace stays off the path.
pub fn tests_import_the_workspace(case: &Case) -> Outcome<bool> {
    let facts = Facts::of(Grader::Harbor, &case.task, None)?;
    let plan = case.plan()?;
    let mut named = String::new();
    for path in plan.steps.iter().flat_map(|step| step.solution.script.iter().chain([&step.instruction])) {
        named += &case.task.optional_text(path)?.unwrap_or_default();
    }
    named.extend(case.task.walk("")?.iter().flat_map(|entry| ["\n", entry.path.as_str()]));
    let is_named = |module: &String| {
        let name = module.split('.').next().unwrap_or_default();
        [format!("{name}."), format!("{name}/"), format!("`{name}`")].iter().any(|spelling| {
            named.match_indices(spelling).any(|(at, _)| {
                let is_file = !spelling.ends_with('.') || named[at + spelling.len()..].starts_with("py");
                is_file && !named[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_')
            })
        })
    };
    // Tests that lie in the workspace can't be read here.
    Ok(facts.tests.is_empty() || facts.says(&DYNAMIC_IMPORTS) || facts.modules.iter().any(is_named))
}
