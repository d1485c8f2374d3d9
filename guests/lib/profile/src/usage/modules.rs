//! The modules that tests import.

use programgen_model::paths;

use super::{Key, Usage};
use crate::program::{FileId, Node, SourceRole};
use crate::{ComponentKind, Language, go, javascript, language};

impl Usage<'_> {
    pub(super) fn import(&mut self, node: &Node, specifier: &str) {
        let program = self.resolver.program;
        match self.resolver.import(node.file, specifier) {
            Some(file) => self.module(node, file, specifier),
            None if node.guarded => {}
            None => {
                let place = self.place(node);
                let language = program.files[node.file].language;
                let unreadable = match language {
                    Language::Python | Language::Go | Language::Rust => false,
                    Language::JavaScript => {
                        let local = javascript::modules::target(program, node.file, specifier).unwrap_or_default();
                        let is_data =
                            [local.clone(), local + ".json"].iter().any(|it| program.other_files.contains(it));
                        let own = javascript::modules::package(program, specifier).is_some();
                        (own || javascript::modules::is_relative(specifier))
                            && !is_data
                            && !specifier.ends_with(".json")
                    }
                };
                if unreadable {
                    self.gaps.insert(format!("{place} imports `{specifier}`, whose source is in no readable file"));
                }
            }
        }
    }

    pub(super) fn module(&mut self, node: &Node, id: FileId, specifier: &str) {
        let program = self.resolver.program;
        let file = &program.files[id];
        self.require_readable(node, id);
        if file.role != SourceRole::Solution || self.is_test_package(id) {
            return;
        }
        let key = Key { module: self.module_name(id), owner: None, name: String::new() };
        let is_bundle = || {
            javascript::modules::target(program, node.file, specifier).is_some_and(|it| program.bundles.contains(&it))
        };
        let words: Vec<&str> = match (file.language, javascript::modules::package(program, specifier)) {
            (Language::Python, _) => key.module.split('.').collect(),
            (Language::Go, _) if specifier == go::OWN_PACKAGE => vec![&program.scopes[file.scope].name],
            (Language::Go, _) => {
                let mut modules = program.go_modules.iter().rev();
                let module = modules.find_map(|module| Some((module.as_str(), paths::below(module, specifier)?)));
                let (module, folder) = module.unwrap_or_default();
                // The grader supplies `go.mod`, so the module's path matters only where the solution must write it.
                let module = Some(module).filter(|_| program.imports_own_module);
                folder.split('/').chain(module).chain([program.scopes[file.scope].name.as_str()]).collect()
            }
            (Language::Rust, _) => vec![specifier],
            (_, Some(package)) => [package].into_iter().chain(specifier.split_at(package.len()).1.split('/')).collect(),
            _ if javascript::modules::entry(program, "") == Some(id) => Vec::new(),
            // The tests name a bundle, and the agent must make it.
            _ if !specifier.is_empty() && language::stem(specifier) != language::stem(&file.path) && is_bundle() => {
                vec![language::stem(specifier)]
            }
            _ if language::stem(&file.path) == "index" => vec![paths::file_name(paths::parent(&file.path))],
            _ => vec![language::stem(&file.path)],
        };
        let words: Vec<String> = words
            .into_iter()
            .filter(|word| !word.is_empty() && !program.given_names.contains(*word))
            .map(str::to_owned)
            .collect();
        self.add(key, ComponentKind::Module, id, node, true).words.extend(words);
    }
}
