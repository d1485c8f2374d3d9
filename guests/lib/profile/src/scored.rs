//! A test that isn't scored can't fail a solution, and neither can a file that no test imports, such as sample code.
//! The names that only they use are not required.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::program::{Expression, FileId, NodeId, Program, ScopeKind, SourceRole};
use crate::resolve::Resolver;
use crate::{Language, language, sources};

/// The hidden Python code that has no part in the score.
pub struct Unscored {
    tests: Vec<Range<NodeId>>,
    files: BTreeSet<FileId>,
}

impl Unscored {
    /// `scored` has the ids of the tests that count.
    pub fn of(resolver: &Resolver, scored: &[String]) -> Self {
        let program = resolver.program;
        let ids = scored.iter().map(|id| id.split('[').next().unwrap_or_default());
        let words: BTreeSet<&str> =
            ids.flat_map(|id| id.split(|it: char| !it.is_alphanumeric() && it != '_')).collect();
        // Libraries that make several tests of one function add a number to its name.
        let is_scored = |name: &str| {
            let mut longer = words.range(name..).map_while(|word| word.strip_prefix(name));
            longer
                .any(|rest| rest.is_empty() || rest.trim_start_matches('_').starts_with(|it: char| it.is_ascii_digit()))
        };
        let (kept, unscored): (Vec<_>, Vec<_>) = program.tests.iter().partition(|test| is_scored(&test.name));
        // Ids that name no function here are in a form that says nothing of the others.
        let knows_ids = !kept.is_empty();
        let is_run = |file: &FileId| {
            let path = &program.files[*file].path;
            let stem = language::stem(path);
            if knows_ids { words.contains(stem) } else { sources::is_named_test(path) && !sources::is_data(path) }
        };
        let hidden = (0..program.files.len()).filter(|file| program.files[*file].role == SourceRole::Test);
        let mut files: BTreeSet<FileId> =
            hidden.filter(|file| program.files[*file].language == Language::Python).collect();
        let mut pending: Vec<FileId> = files.iter().copied().filter(is_run).collect();
        pending.extend(kept.iter().map(|test| test.file));
        if pending.is_empty() {
            files.clear();
        }
        pending.extend(program.scopes.iter().filter(|scope| scope.fixture.is_some()).map(|scope| scope.file));
        pending.extend(
            files.iter().filter(|it| matches!(language::stem(&program.files[**it].path), "conftest" | "__init__")),
        );
        let mut imports = imports(resolver);
        while let Some(file) = pending.pop() {
            files.remove(&file);
            pending.extend(imports.remove(&file).into_iter().flatten());
        }
        Self { tests: unscored.into_iter().filter(|_| knows_ids).map(|test| test.nodes.clone()).collect(), files }
    }

    pub fn guard(self, program: &mut Program) {
        self.tests.into_iter().flatten().for_each(|node| program.nodes[node].guarded = true);
        program.nodes.iter_mut().for_each(|node| node.guarded |= self.files.contains(&node.file));
        for file in self.files.iter().map(|file| &program.files[*file]) {
            file.problem.iter().for_each(|problem| _ = program.gaps.remove(&format!("{} {problem}", file.path)));
        }
    }
}

/// The files that each hidden file imports.
fn imports(resolver: &Resolver) -> BTreeMap<FileId, BTreeSet<FileId>> {
    let program = resolver.program;
    let mut imports: BTreeMap<FileId, BTreeSet<FileId>> = BTreeMap::new();
    for (id, node) in program.nodes_of(SourceRole::Test) {
        if matches!(node.expression, Expression::Import(_) | Expression::Member { .. }) {
            let scopes = resolver.values(id).into_iter().filter_map(|value| Some(&program.scopes[value.scope()?]));
            let modules = scopes.filter(|scope| scope.kind == ScopeKind::Module).map(|scope| scope.file);
            imports.entry(node.file).or_default().extend(modules);
        }
    }
    imports
}
