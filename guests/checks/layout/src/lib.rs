//! `layout`: the task has the files that its runner needs.

mod nl2repobench;
#[cfg(test)]
mod tests;

use programgen_layout::{harbor, require_file};
use programgen_sdk::{Kind, Outcome, Report, Subject, text};

fn layout(subject: &Subject, report: &mut Report) -> Outcome {
    let task = subject.task()?;
    if subject.kind == Kind::Nl2repo && programgen_layout::is_nl2repobench(&task) {
        return nl2repobench::check(&task, report);
    }
    let loaded = harbor(&task, report)?;
    if subject.kind == Kind::Nl2repo {
        require_file(&task, "solution/solution.patch", "it holds an NL2Repo task's reference solution", report);
        require_file(&task, "tests/hidden.patch", "it holds an NL2Repo task's hidden tests", report);
    }
    Ok(match loaded.map_or(1, |task| task.plan.steps.len()) {
        1 => "task.toml is valid and the required files are present".into(),
        steps => format!("task.toml is valid and the required files of {} are present", text::count(steps, "step")),
    })
}

programgen_sdk::export_checks! {
    "layout" => layout { rules: [programgen_layout::RULES, nl2repobench::RULES] },
}
