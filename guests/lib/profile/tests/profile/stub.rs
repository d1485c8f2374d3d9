use std::collections::BTreeSet;

use programgen_profile::{ComponentKind, Files, profile, stub};

use crate::{Listing, files, javascript, python};

fn stubbed(solution: Listing, tests: Listing) -> Files {
    stub(&files(solution), &files(tests))
}

#[test]
fn a_python_stub_has_each_name_and_no_behaviour() {
    let tests = [("test_it.py", "import shop\nshop.tax.RATE\nshop.Cart().put(1)\nshop.Cart().first().price")];
    let stub = stubbed(python::SHOP, &tests);
    let expected = [
        (
            "src/shop/__init__.py",
            "from . import cart\nfrom . import tax\nclass Cart:\n    def __init__(*args, **kwargs): pass\n    \
             def first(*args, **kwargs): pass\n    def put(*args, **kwargs): pass\n",
        ),
        ("src/shop/cart.py", "class Line:\n    def __init__(*args, **kwargs): pass\n    price = None\n"),
        ("src/shop/tax.py", "RATE = None\n"),
    ];
    assert_eq!(stub, files(&expected));
}

#[test]
fn a_javascript_stub_exports_what_tests_import_in_the_solutions_module_format() {
    let tests = [("test/it.ts", "import { Point, far, Axis } from '@me/geo'; new Point(1).move(Axis.X)")];
    let stub = stubbed(javascript::TYPED, &tests);
    let profile = profile(&stub, &files(&tests));
    assert_eq!(profile.gaps, [""; 0]);
    let defined = profile.components.iter().filter(|component| component.kind != ComponentKind::Dynamic);
    let defined: BTreeSet<&str> = defined.map(|component| component.name.as_str()).collect();
    assert!(defined.is_superset(&["Axis", "Point", "far"].into()), "{defined:?}");

    let stub = stubbed(javascript::COMMON, &[("test/it.js", "const q = require('..'); q(); q.tools.merge()")]);
    let main = String::from_utf8_lossy(&stub["lib/main.js"]);
    assert!(
        main.contains("module.exports = stub({})") && main.contains(r#"["tools"] = {"merge": stub({})}"#),
        "{main}"
    );
}
