//! `generation/profile.json`.

use std::collections::BTreeSet;

use programgen_model::word_enum;
use serde::{Deserialize, Serialize};

use crate::Language;
use crate::usage::{Key, Symbol, Usage};

pub const SCHEMA: &str = "programgen.profile/1";
/// Rises whenever the same files may give another profile, so that an older record isn't taken for a stale one.
pub const REVISION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub schema: String,
    #[serde(default)]
    pub revision: u32,
    pub components: Vec<Component>,
    /// Why parts of the tests or the solution could not be profiled.
    #[serde(default)]
    pub gaps: Vec<String>,
}

word_enum! {
    pub enum ComponentKind {
        Module = "module",
        Class = "class",
        Function = "function",
        Method = "method",
        Constant = "constant",
        Attribute = "attribute",
        Type = "type",
        Trait = "trait",
        Variant = "variant",
        Field = "field",
        Macro = "macro",
        /// Tests take the name from a module whose source doesn't define it.
        Dynamic = "dynamic",
    }
}

/// A part of the solution that hidden tests use, such as a function or a class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Component {
    pub language: Language,
    /// The file in JavaScript, otherwise the import path.
    pub module: String,
    /// `name` or `Owner.name`. Empty for the module itself.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub kind: ComponentKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// The keywords, or keys of option objects, that tests pass.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub keywords: BTreeSet<String>,
    /// False if tests may be reaching something else of the same name.
    pub certain: bool,
    pub first_use: Place,
}

/// A line of a hidden test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

impl Profile {
    pub(crate) fn of(usage: &Usage) -> Self {
        let components = usage.symbols.iter().map(|(key, symbol)| Component::of(usage, key, symbol)).collect();
        Self { schema: SCHEMA.into(), revision: REVISION, components, gaps: usage.gaps.iter().cloned().collect() }
    }
}

impl Component {
    fn of(usage: &Usage, key: &Key, symbol: &Symbol) -> Self {
        let calls = symbol.target.and_then(|target| usage.calls.get(&target));
        Self {
            language: usage.resolver.program.files[symbol.file].language,
            module: key.module.clone(),
            name: key.owner.as_ref().map_or_else(|| key.name.clone(), |owner| format!("{owner}.{}", key.name)),
            kind: symbol.kind,
            signature: symbol.target.and_then(|target| usage.signature(target)).map(ToString::to_string),
            keywords: calls.into_iter().flatten().flat_map(|(call, _)| usage.keywords(call)).cloned().collect(),
            certain: symbol.certain,
            first_use: symbol.first_use.clone(),
        }
    }

    /// As a message names it: ``the method `Table.get` of `tinydb.table` ``.
    pub fn describe(&self) -> String {
        match self.kind {
            ComponentKind::Module => format!("the module `{}`", self.module),
            ComponentKind::Dynamic => format!("`{}` of `{}`", self.name, self.module),
            kind => format!("the {kind} `{}` of `{}`", self.name, self.module),
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
