//! Finds an instruction that lists names and says nothing of them.

use std::collections::BTreeSet;

use programgen_model::text;

use super::{Difference, Problem};
use crate::ComponentKind;
use crate::instruction::Instruction;
use crate::usage::Usage;

/// One difference if most of the functions and classes that the instruction names have no signature, example or text.
pub fn compare(usage: &Usage, instruction: &Instruction) -> Option<Difference> {
    let all: BTreeSet<&str> = usage.symbols.values().flat_map(|symbol| &symbol.words).map(String::as_str).collect();
    let acts = |kind| {
        matches!(kind, ComponentKind::Function | ComponentKind::Method | ComponentKind::Class | ComponentKind::Macro)
    };
    let symbols = usage.symbols.values().filter(|symbol| symbol.certain && acts(symbol.kind));
    let named: BTreeSet<&str> =
        symbols.flat_map(|it| &it.words).map(String::as_str).filter(|it| instruction.mentions(it)).collect();
    let described = instruction.described(&all);
    let bare: Vec<String> = named.difference(&described).map(|name| format!("`{name}`")).collect();
    (2 * bare.len() > named.len()).then(|| Difference {
        problem: Problem::OnlyNames,
        test: None,
        instruction_line: None,
        message: format!(
            "the instruction gives no signature, example or description for {} of the {} functions and classes that it \
             names for the tests: {}",
            bare.len(),
            named.len(),
            text::some_of(&bare, 5)
        ),
    })
}
