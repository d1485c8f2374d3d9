//! Moves the rules that a check's code declares into its declaration.
//!
//! The SDK's `export_checks!` writes them to a custom section of the core module. Each rule of each check has four
//! fields there, each ended by a zero byte: the check's id, the rule's id, `waivable` or nothing, and the doc comment.

use programgen_model::{Declaration, RuleDeclaration};
use wasm_encoder::{ComponentSectionId, Encode};
use wasmparser::Parser;

use crate::{HEADER_BYTES, PackError, custom_section, split};

const SECTION: &str = "programgen:rules";

/// Adds the rules of a core module, or of a component's core modules, to `declaration`. Returns the WebAssembly without
/// the rules' section.
pub fn take(wasm: &[u8], declaration: &mut Declaration) -> Result<Vec<u8>, PackError> {
    let mut fields = Vec::new();
    let stripped = strip(wasm, &mut fields)?;
    for rule in parse(&fields, declaration)? {
        if declaration.rules.iter().any(|written| written.id == rule.id) {
            return Err(PackError::Declaration(format!(
                "the rule `{}` is declared both in the code and as a [[rule]] table; remove the table",
                rule.id
            )));
        }
        declaration.rules.push(rule);
    }
    Ok(stripped)
}

fn strip(wasm: &[u8], fields: &mut Vec<u8>) -> Result<Vec<u8>, PackError> {
    let is_component = Parser::is_component(wasm);
    if !is_component && !Parser::is_core_wasm(wasm) {
        return Err(PackError::NotWasm);
    }
    let (header, body) = wasm.split_at(HEADER_BYTES);
    let mut stripped = header.to_vec();
    for (id, data) in split(body)? {
        if let Some(found) = custom_section(SECTION, id, data) {
            fields.extend(found);
            continue;
        }
        stripped.push(id);
        if is_component && id == ComponentSectionId::CoreModule as u8 && Parser::is_core_wasm(data) {
            strip(data, fields)?.encode(&mut stripped);
        } else {
            data.encode(&mut stripped);
        }
    }
    Ok(stripped)
}

/// Each rule once, with those of the declared checks that report it.
fn parse(fields: &[u8], declaration: &Declaration) -> Result<Vec<RuleDeclaration>, PackError> {
    let malformed = || PackError::Malformed(format!("its section `{SECTION}` can't be read"));
    let fields: Vec<&str> = str::from_utf8(fields).map_err(|_| malformed())?.split_terminator('\0').collect();
    let (entries, []) = fields.as_chunks() else { return Err(malformed()) };
    let mut rules: Vec<RuleDeclaration> = Vec::new();
    for &[check, id, waivable, comment] in entries {
        if !declaration.checks.iter().any(|declared| declared.id == check) {
            continue;
        }
        let (summary, page) = summary_and_page(comment);
        let waivable = !waivable.is_empty();
        match rules.iter_mut().find(|rule| rule.id == id) {
            None => rules.push(RuleDeclaration { id: id.into(), checks: vec![check.into()], summary, page, waivable }),
            Some(rule) if (&rule.summary, &rule.page, rule.waivable) != (&summary, &page, waivable) => {
                return Err(PackError::Declaration(format!("the code declares the rule `{id}` twice; keep one")));
            }
            Some(rule) if rule.checks.iter().any(|listed| listed == check) => {}
            Some(rule) => rule.checks.push(check.into()),
        }
    }
    Ok(rules)
}

/// A doc comment's first paragraph on one line, and the rest as Markdown.
fn summary_and_page(comment: &str) -> (String, String) {
    let mut lines = comment.lines().map(|line| line.strip_prefix(' ').unwrap_or(line));
    let summary: Vec<&str> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    (summary.join(" "), lines.flat_map(|line| [line, "\n"]).collect())
}

#[cfg(test)]
mod tests {
    use wasm_encoder::{Component, CustomSection, Module, ModuleSection};

    use super::*;
    use crate::{declaration, pack, parse_declaration};

    const CHECKS: &str = "name = 'n'\ncheck = [{ id = 'a', level = 'layout' }, { id = 'b', level = 'layout' }]\n";

    fn module(fields: &str) -> Module {
        let mut module = Module::new();
        module.section(&CustomSection { name: SECTION.into(), data: fields.as_bytes().into() });
        module
    }

    fn refusal(fields: &str, tables: &str) -> String {
        let declared = parse_declaration(&format!("{CHECKS}{tables}")).unwrap();
        pack(&module(fields).finish(), &declared).unwrap_err().to_string()
    }

    #[test]
    fn rules_move_from_a_module_or_a_component_into_the_declaration() {
        let comment = " Too\n long.\n\n Why.\n\n     indented\n";
        let module =
            module(&["a", "b", "a", "undeclared"].map(|id| format!("{id}\0r\0waivable\0{comment}\0")).concat());
        let mut component = Component::new();
        component.section(&ModuleSection(&module));
        let declared = parse_declaration(&format!("{CHECKS}rule = [{{ id = 't', checks = ['a'], summary = '' }}]"));
        let declared = declared.unwrap();
        let expected = RuleDeclaration {
            id: "r".into(),
            checks: vec!["a".into(), "b".into()],
            summary: "Too long.".into(),
            page: "Why.\n\n    indented\n".into(),
            waivable: true,
        };
        for wasm in [module.finish(), component.finish()] {
            let packed = pack(&wasm, &declared).unwrap();
            assert_eq!(declaration(&packed).unwrap().rules, [declared.rules[0].clone(), expected.clone()]);
            assert_eq!(String::from_utf8_lossy(&packed).matches("indented").count(), 1);
        }
    }

    #[test]
    fn a_rule_is_declared_once() {
        let table = "rule = [{ id = 'r', checks = ['a'], summary = '' }]";
        assert!(refusal("a\0r\0\0 One.\n\0", table).contains("`r` is declared both in the code and as a [[rule]]"));
        assert!(refusal("a\0r\0\0 One.\n\0b\0r\0\0 Other.\n\0", "").contains("declares the rule `r` twice"));
    }

    #[test]
    fn a_section_that_is_cut_short_is_refused() {
        assert!(refusal("a\0r\0", "").contains("can't be read"));
    }
}
