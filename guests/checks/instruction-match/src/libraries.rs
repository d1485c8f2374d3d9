//! Python libraries that the agent's image offers, and that a separate verifier lacks.
//!
//! The verifier's image has no index. So the solution's code is made to ask for the libraries where the grader runs it.

use std::collections::BTreeSet;

use programgen_inquiry::rounds::{Progress, await_trials};
use programgen_inquiry::{Fate, Survey, Written};
use programgen_sdk::{EntryKind, Outcome, Report, Tree, paths, text};
use ruff_python_ast::Stmt;
use ruff_text_size::Ranged;

use crate::Case;
use crate::respelling::log_of;
use crate::words::{self, has_any};

const MAX_SOURCE_BYTES: u64 = 256 << 10;
const MAX_LIBRARIES: usize = 256;
const NAMED_LIBRARIES: usize = 8;
/// What the probe prints before the libraries that it misses.
const MARK: &str = "programgen misses: ";

/// Tools for installing and testing, and what comes with them.
const TOOLS: &[&str] = &[
    "attr",
    "attrs",
    "distutils",
    "easy_install",
    "exceptiongroup",
    "iniconfig",
    "packaging",
    "pip",
    "pkg_resources",
    "pluggy",
    "py",
    "pygments",
    "pytest",
    "setuptools",
    "sitecustomize",
    "tomli",
    "uv",
    "wheel",
];
const NO_LIBRARIES: &[&str] =
    &["no dependencies", "no external", "no third-party", "standard library", "standard-library", "stdlib"];

pub fn judge(case: &Case, survey: &Survey, report: &mut Report) -> Progress<()> {
    let plan = &case.given.plan;
    let has_other_image = |file: &Written| {
        let verifier = plan.steps.get(file.step).and_then(|step| step.verifier.separate.as_ref());
        verifier.is_some_and(|it| it.image != plan.environment.image)
    };
    let mut sources = survey.graded().filter(|file| file.path.ends_with(".py") && file.size <= MAX_SOURCE_BYTES);
    let Some(file) = sources.find(|file| has_other_image(file)) else { return Ok(()) };
    let libraries = installed(&case.given.files)?;
    if libraries.is_empty() || has_any(&case.told.instruction, NO_LIBRARIES) {
        return Ok(());
    }
    let bytes = survey.read(file)?;
    let source = text::decode(&bytes);
    let Some(start) = start_of_code(&source) else { return Ok(()) };
    let fate = |name: &str, libraries: &[String]| -> Progress<Fate> {
        let probing = [&source[..start], &probe(libraries), &source[start..]].concat();
        await_trials(case.subject, [survey.replacing(name, file, probing.into_bytes())])?;
        Ok(survey.fate(name)?)
    };
    if fate("libraries", &libraries)? == Fate::FullMarks {
        return Ok(());
    }

    let log = log_of(case, "libraries");
    let mut missing = printed(&case.subject.evidence()?.text(&log).unwrap_or_default(), &libraries);
    if missing.is_empty() {
        // The grader hid the probe's words. It may also have refused the probe itself, say for the file's length.
        if fate("no-libraries", &[])? != Fate::FullMarks {
            return Ok(());
        }
        let mut suspects = libraries.as_slice();
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            let is_in_second = fate(&format!("libraries-of-{}", suspects.len()), first)? == Fate::FullMarks;
            suspects = if is_in_second { second } else { first };
        }
        missing = suspects.to_vec();
    }
    let named = text::some_of(missing.iter().map(|name| format!("`{name}`")), NAMED_LIBRARIES);
    let message = format!("the agent's image offers {named}, but /{} can't import that where it is graded", file.path);
    report.add(VERIFIER_LACKS_LIBRARY.warning(message).in_file(log));
    Ok(())
}

/// The modules that the agent's Python can import beyond the standard library, going by their paths alone.
fn installed(image: &Tree) -> Outcome<Vec<String>> {
    let mut prefixes = vec!["usr/local".to_owned(), "usr".into(), "venv".into()];
    prefixes.extend(image.list("opt")?.into_iter().filter(|it| it.kind == EntryKind::Directory).map(|it| it.path));
    let folders_named = |name: &str| -> Outcome<Vec<String>> {
        let mut folders = Vec::new();
        for lib in prefixes.iter().map(|prefix| paths::join(prefix, "lib")).filter(|lib| image.is_dir(lib)) {
            let versions = image.list(&lib)?.into_iter().filter(|entry| entry.name().starts_with("python3"));
            folders.extend(versions.map(|it| paths::join(&it.path, name)).filter(|folder| image.is_dir(folder)));
        }
        Ok(folders)
    };
    // A Python that was installed beside Debian's comes first on the path, and doesn't see Debian's packages.
    let mut folders = folders_named("site-packages")?;
    if folders.is_empty() {
        folders = folders_named("dist-packages")?;
    }
    let mut modules = BTreeSet::new();
    for folder in folders {
        for entry in image.list(&folder)? {
            let is_package = image.is_file(&paths::join(&entry.path, "__init__.py"));
            let name = if is_package { Some(entry.name()) } else { entry.name().strip_suffix(".py") };
            let is_public = |name: &&str| {
                name.starts_with(|it: char| it.is_ascii_alphabetic())
                    && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
            };
            let is_tool = |name: &str| TOOLS.contains(&name) || name.starts_with("pytest_");
            modules.extend(name.filter(is_public).filter(|name| !is_tool(name)).map(str::to_owned));
        }
    }
    Ok(modules.into_iter().take(MAX_LIBRARIES).collect())
}

/// The start of the first line that may follow an import. `None` if the file doesn't parse or has no such line.
fn start_of_code(source: &str) -> Option<usize> {
    let parsed = ruff_python_parser::parse_module(source).ok()?;
    let must_be_first = |statement: &&Stmt| match statement {
        Stmt::Expr(docstring) => docstring.value.is_string_literal_expr(),
        Stmt::ImportFrom(import) => import.module.as_ref().is_some_and(|module| module.as_str() == "__future__"),
        _ => false,
    };
    let start = parsed.syntax().body.iter().find(|statement| !must_be_first(statement))?.start().to_usize();
    Some(source.get(..start)?.rfind('\n').map_or(0, |end| end + 1))
}

/// Finds the libraries without loading them, which could be slow.
fn probe(libraries: &[String]) -> String {
    format!(
        "_missing = [_name for _name in {libraries:?} if not __import__('importlib.util').util.find_spec(_name)]\n\
         if _missing: raise ImportError('{MARK}' + ' '.join(_missing))\n"
    )
}

fn printed(log: &str, libraries: &[String]) -> Vec<String> {
    let lines = log.lines().filter_map(|line| line.split_once(MARK));
    let lists = lines.flat_map(|(_, rest)| words::split(rest.split(['\'', '"', '\\']).next().unwrap_or_default()));
    let named: BTreeSet<_> = lists.collect();
    libraries.iter().filter(|name| named.contains(name.as_str())).cloned().collect()
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The agent's image has a Python library that the separate verifier lacks.
    ///
    /// Code that uses the library works while the agent tries it, and fails when it is graded. The solution doesn't
    /// show this, since it happens not to use the library.
    ///
    /// ### Example
    /// `environment/Dockerfile` installs `numpy`, and `tests/Dockerfile` installs only `pytest`. The tests import the
    /// agent's module.
    ///
    /// ### Fix
    /// Install the same libraries in both images, or say in the instruction that only the standard library may be used.
    #[rule(id = "verifier_lacks_library")]
    const VERIFIER_LACKS_LIBRARY: Rule;
}
