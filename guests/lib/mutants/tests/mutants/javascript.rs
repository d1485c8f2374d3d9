use programgen_mutants::Fault::*;

use crate::{NONE, changes, small_changes, whole};

#[test]
fn no_behaviour_keeps_definitions_and_exports() {
    let source = "const fs = require('fs');\nconst rows = load();\nconst twice = (a) => a * 2;\n\
        class B extends A { constructor() { super(); this.a = 1; } size() { return 1; } }\n\
        module.exports = { twice, rows };\nmain();\n";
    let expected = source
        .replace("load()", "undefined")
        .replace("a * 2", "undefined")
        .replace("this.a = 1;", ";")
        .replace("return 1;", "return undefined;")
        .replace("main();", ";");
    assert_eq!(whole("a.js", source, NoBehaviour), Some(expected));
    assert_eq!(whole("a.js", "export const a = [1, { b: 2 }];\n", NoBehaviour), None);
}

#[test]
fn typescript_stubs_have_any_type() {
    let source = "export function a(): number { return 1; }\nexport default function (): string { return b; }\n";
    let expected = [
        "export default function (): string { return undefined as any; }",
        "export function a(): number { return undefined as any; }",
    ];
    assert_eq!(changes("a.ts", source, BodyStubbed), expected);
    assert!(whole("a.ts", source, NoBehaviour).unwrap().starts_with("// @ts-nocheck\n"));
}

#[test]
fn a_crash_loads_the_file_system_as_its_module_does() {
    let common = whole("a.js", "'use strict';\nexports.a = (b) => ({ b })", CrashPartway).unwrap();
    let counting = "'use strict';\nexports.a = (b) => { try { plannedCrash(1); return ({ b }); } finally { plannedCrash(-1); } }\n";
    assert!(common.starts_with(counting) && common.contains("require(\"fs\")"), "{common}");
    let module = whole("a.js", "export function a() { return 1 }\n", CrashPartway).unwrap();
    assert!(module.contains("import * as plannedFs") && !module.contains("require("), "{module}");
}

#[test]
fn each_small_fault_is_made() {
    let source =
        "function f(a) {\n  if (a === 'on') throw new Error('no ' + 1);\n  n += Math.min(a, b);\n  return 7;\n}\n";
    let expected = [
        "if (!(a === 'on')) throw new Error('no ' + 1);",
        "if (false) throw new Error('no ' + 1);",
        "if (true) throw new Error('no ' + 1);",
        "if (a === 'on') {}",
        "{}",
        "n += Math.max(a, b);",
        "n -= Math.min(a, b);",
        "if (a === 'Xon') throw new Error('no ' + 1);",
        "return 8;",
    ];
    assert_eq!(small_changes("a.js", source), expected);
}

#[test]
fn harmless_code_is_left_alone() {
    let source = "import a from 'a';\ntype T = 1 | true;\nconst retryDelay = 2 * 50;\nconst b: Array<1> = c<T>({ timeout: 5 });\n\
        if (b > 1) { console.error(b + 1); }\nconst p = new Promise((r) => setTimeout(r, 10));\n\
        describe('a', () => { it('b', () => { expect(1 + 1).toBe(2); }); });\n// 1 + 1\n";
    assert_eq!(small_changes("a.ts", source), NONE);
    assert_eq!(changes("a.js", "const a = /b/.test(c + 1);\n", ConstantChanged), ["const a = /b/.test(c + 2);"]);
}
