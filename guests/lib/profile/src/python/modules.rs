//! Which file a Python import leads to.

use std::collections::BTreeSet;

use programgen_model::paths;

use crate::Language;
use crate::program::{Builder, FileId, Program, SourceRole};
use crate::sources::folders_above;

const INIT: &str = "__init__.py";

/// Gives each folder of Python files that has no `__init__.py` an empty module, under the folder's own path.
pub fn add_namespace_packages(program: &mut Program) {
    let sources = program.files.iter().filter(|file| file.language == Language::Python);
    let sources: Vec<(String, SourceRole)> = sources.map(|file| (file.path.clone(), file.role)).collect();
    for (path, role) in sources {
        for folder in folders_above(&path).filter(|folder| !folder.is_empty()) {
            if !program.by_path.contains_key(folder) && !program.by_path.contains_key(&paths::join(folder, INIT)) {
                Builder::new(program, folder, Language::Python, role, "");
            }
        }
    }
}

pub struct Modules<'a> {
    program: &'a Program,
    /// The folders that may be on `sys.path`, likeliest first.
    roots: Vec<&'a str>,
}

impl<'a> Modules<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut modules = Self { program, roots: vec!["", "src", "lib"] };
        let packages = program.files.iter().filter(|file| paths::file_name(&file.path) == INIT);
        let shallow = |root: &&str| root.matches('/').count() < 3;
        let others: BTreeSet<&str> = packages.map(|file| modules.root_of(&file.path)).filter(shallow).collect();
        modules.roots.extend(others);
        modules
    }

    pub fn find(&self, from: FileId, import: &str) -> Option<FileId> {
        let file = &self.program.files[from];
        let name = import.trim_start_matches('.');
        let relative = name.replace('.', "/");
        if let Some(levels) = (import.len() - name.len()).checked_sub(1) {
            return self.at(paths::join(folders_above(&file.path).nth(levels)?, &relative).trim_end_matches('/'));
        }
        // pytest puts the folder above a test's package on the path.
        let own = (file.role == SourceRole::Test).then(|| self.root_of(&file.path));
        let found = || own.iter().chain(&self.roots).filter_map(|root| self.at(&paths::join(root, &relative)));
        found().find(|file| Language::of(&self.program.files[*file].path).is_some()).or_else(|| found().next())
    }

    pub fn submodule(&self, package: FileId, name: &str) -> Option<FileId> {
        self.at(&paths::join(self.folder(package)?, name))
    }

    /// The folder of a package, as opposed to a plain module.
    pub fn folder(&self, package: FileId) -> Option<&'a str> {
        match self.program.files[package].path.as_str() {
            path if paths::file_name(path) == INIT => Some(paths::parent(path)),
            path => Language::of(path).is_none().then_some(path),
        }
    }

    /// Each `conftest.py` that applies to a file, nearest first.
    pub fn conftests(&self, file: FileId) -> impl Iterator<Item = FileId> {
        let folders = folders_above(&self.program.files[file].path);
        folders.filter_map(|folder| self.program.by_path.get(&paths::join(folder, "conftest.py")).copied())
    }

    /// The dotted name under which a file is imported.
    pub fn name(&self, file: FileId) -> String {
        let path = self.program.files[file].path.as_str();
        let module = self.folder(file).unwrap_or(path.trim_end_matches(".py"));
        let roots = self.roots.iter().filter(|root| !self.is_package(root));
        let below = roots.filter_map(|root| paths::below(root, module)).filter(|rest| !rest.is_empty());
        below.min_by_key(|rest| rest.len()).unwrap_or(module).replace('/', ".")
    }

    /// The path, without an extension, that a module of this dotted name would have.
    pub fn path_for(&self, name: &str) -> String {
        let relative = name.replace('.', "/");
        let root = self.roots.iter().find(|root| self.is_package(&paths::join(root, paths::parent(&relative))));
        paths::join(root.unwrap_or(&""), &relative)
    }

    fn at(&self, path: &str) -> Option<FileId> {
        let candidates = [paths::join(path, INIT), format!("{path}.py"), path.to_owned()];
        let mut files = candidates.iter().filter_map(|candidate| self.program.by_path.get(candidate).copied());
        files.find(|file| self.program.files[*file].language == Language::Python)
    }

    fn is_package(&self, folder: &str) -> bool {
        !folder.is_empty() && self.program.by_path.contains_key(&paths::join(folder, INIT))
    }

    fn root_of(&self, path: &'a str) -> &'a str {
        folders_above(path).find(|folder| !self.is_package(folder)).unwrap_or_default()
    }
}
