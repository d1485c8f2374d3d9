//! Python that a grader runs, and that doesn't parse.

use programgen_pytest::{Module, Suite, Unparsed};
use programgen_sdk::{Report, Severity, Tree, paths};
use programgen_shell::{Call, Python, is_known};

use super::runs::{Run, Runner};
use crate::check::SYNTAX_ERROR;

pub struct Reader<'a> {
    pub task: &'a Tree,
    pub suite: &'a Suite,
    /// The Dockerfile of the grader's container.
    pub dockerfile: String,
}

impl<'a> Reader<'a> {
    /// The modules of a run that parse, with the `conftest.py` files and the neighbours that they import.
    pub fn modules(&self, run: &Run, report: &mut Report) -> Vec<&'a Module> {
        let mut queue: Vec<_> = run.files.iter().map(|path| (path.clone(), run.is_certain)).collect();
        let mut seen = std::collections::BTreeSet::new();
        let mut modules = Vec::new();
        if run.runner == Runner::Pytest && !run.call.words.iter().any(|word| word == "--noconftest") {
            let conftests = run.files.iter().map(|path| paths::join(paths::parent(path), "conftest.py"));
            queue.extend(conftests.map(|path| (path, run.is_certain)));
        }
        queue.reverse();
        while let Some((path, is_certain)) = queue.pop() {
            let parsed = self.suite.module(&path).filter(|_| seen.insert(path));
            match parsed.map(|parsed| parsed.and_then(|module| module.misplaced.as_ref().map_or(Ok(module), Err))) {
                Some(Ok(module)) => {
                    // A folder on `sys.path` may have a module of the same name.
                    let is_certain = is_certain && !module.source.contains("sys.path");
                    queue.extend(
                        self.suite.imported_beside(module).into_iter().map(|path| (path.to_owned(), is_certain)),
                    );
                    modules.push(module);
                }
                Some(Err(file)) => {
                    let source = self.task.text(&file.path).unwrap_or_default();
                    self.report(file, &source, 0, is_certain, run.call, report);
                }
                None => {}
            }
        }
        modules
    }

    /// Parses the source after `python -c`, or in a here-document, unless the shell fills in a part of it.
    pub fn inline(&self, call: &Call, report: &mut Report) -> Option<Module> {
        let Some(Python::Inline(line, source)) = call.python() else { return None };
        if !is_known(source) || call.program().starts_with("python2") {
            return None;
        }
        // Newer Pythons take the common indentation off the source after `-c`.
        let is_indented = call.input.is_none() && source.trim_start_matches('\n').starts_with([' ', '\t']);
        let parsed = Module::parse(&call.script, source.to_owned());
        let parsed = parsed.and_then(|module| module.misplaced.clone().map_or(Ok(module), Err));
        parsed.map_err(|file| self.report(&file, source, line.saturating_sub(1), !is_indented, call, report)).ok()
    }

    fn report(&self, file: &Unparsed, source: &str, offset: u32, is_certain: bool, call: &Call, report: &mut Report) {
        let Some(line) = file.line else { return report.unverified(file.to_string()) };
        let is_error = is_certain && !names_with_async(source, line) && !self.may_be_python_2(call);
        let severity = if is_error { Severity::Error } else { Severity::Warning };
        let message = format!("the grader runs this code, which is not valid Python 3: {}", file.message);
        report.add(SYNTAX_ERROR.finding(severity, message).in_file(&file.path).at_line(line.saturating_add(offset)));
    }

    fn may_be_python_2(&self, call: &Call) -> bool {
        let has_python_2 = |text: String| ["python2", "python:2", "python=2"].iter().any(|name| text.contains(name));
        !call.program().starts_with("python3") && self.task.text(&self.dockerfile).is_ok_and(has_python_2)
    }
}

/// Whether a line uses `async` or `await` as a name, as Python allowed up to 3.6.
fn names_with_async(source: &str, line: u32) -> bool {
    let text = source.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
    let mut rests = ["async", "await"].into_iter().flat_map(|word| text.split(word).skip(1));
    rests.any(|rest| rest.trim_start().starts_with(['=', '.', ',', ')', ':']))
}
