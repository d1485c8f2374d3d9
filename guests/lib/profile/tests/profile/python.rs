use programgen_profile::Problem;

use crate::{Listing, compare, files, names, problems};

pub const SHOP: Listing = &[
    ("src/shop/__init__.py", "from .cart import *\nfrom . import tax\n__version__ = '1'\n"),
    ("src/shop/tax.py", "import time\nRATE = 2\ndef add(price, /, rate=RATE, *, rounded=False): ...\n"),
    (
        "src/shop/cart.py",
        "
from dataclasses import dataclass
class Empty(Exception):
    def __init__(self): self.reason = 'none'
class Store:
    def __enter__(self): return self
class Disk(Store):
    def __init__(self): self._handle = None
@dataclass
class Line:
    price: int
    count: int = 1
class Cart(Store):
    def __init__(self, store=None):
        self._store: Store = store
    def first(self) -> 'Line': ...
    @property
    def last(self): return Line(1)
    def put(self, item, **options): ...
class Proxy:
    def __getattr__(self, name): return getattr(Cart(), name)
class Prices(dict):
    def pop(self): ...
def open_cart(): return Cart()
",
    ),
];

fn used(test: &str) -> String {
    names(SHOP, &[("tests/test_it.py", test)])
}

#[test]
fn names_are_followed_into_the_solution() {
    let cases = [
        ("import shop as s\ns.tax.RATE", "RATE"),
        ("import shop.tax\nshop.tax.add(1)\nshop.__version__\nshop.__file__", "__version__ add"),
        ("from shop import *\nCart().put(1)\nlen([])", "Cart Cart.put"),
        ("from shop import open_cart\nwith open_cart() as c: c.first().price", "Cart.first Line.price open_cart"),
        ("from shop import Cart\nCart().last.count", "Cart Cart.last Line.count"),
        ("from shop import Cart\nCart()._store._handle.closed", "Cart Cart._store Disk._handle"),
        ("from shop import Proxy\nProxy().put(1)", "Cart.put Proxy"),
        ("import shop\nwith pytest.raises(shop.Empty) as e: ...\ne.value.reason", "Empty Empty.reason"),
        ("import shop\ntry: ...\nexcept shop.Empty as e: e.reason", "Empty Empty.reason"),
        ("import shop\nclass T:\n def setUp(s): s.c = shop.Cart()\n def test(s): s.c.put(1)", "Cart Cart.put"),
        ("mock.patch('shop.tax.RATE')\nimport shop\nmonkeypatch.setattr(shop.Cart, 'put', 1)", "Cart Cart.put RATE"),
        ("getattr(importlib.import_module('shop.tax'), 'RATE')", "RATE"),
        ("from shop import made_at_run_time", "made_at_run_time"),
    ];
    for (test, expected) in cases {
        assert_eq!(used(test), expected, "{test}");
    }
}

#[test]
fn names_of_doubtful_owner_are_uncertain() {
    assert_eq!(used("def test(things): things[0].price"), "Line.price?");
    assert_eq!(used("from shop import Prices\nPrices().pop()"), "Prices Prices.pop?");
    assert_eq!(used("try:\n from shop import Cart, Old\nexcept ImportError: ..."), "Cart?");
}

#[test]
fn names_that_tests_define_or_take_from_elsewhere_are_left_out() {
    assert_eq!(used("import shop\nclass Mine(shop.Cart):\n def put(self): ...\nMine().put()"), "Cart");
    assert_eq!(used("import shop\nc = shop.Cart()\nc.note = 1\nc.note\nc = {}\nc.put"), "Cart");
    assert_eq!(used("import os\nos.first\nclass Fake: price = 1\ndef f(x): x.price"), "");
    assert_eq!(used("from shop import *\ndef Cart(): ...\nCart()\ndef f(Line): Line()"), "");
}

#[test]
fn fixtures_and_helpers_carry_their_types() {
    let tests = [
        ("tests/conftest.py", "import shop\n@pytest.fixture(name='cart')\ndef make():\n yield shop.Cart()"),
        ("tests/helpers.py", "from shop import Line\ndef line(): return Line(1)"),
        ("tests/test_a.py", "from helpers import line\ndef test(cart): cart.put(line().price)"),
        ("tests/test_b.py", "@pytest.mark.parametrize('x, cart', [])\ndef test(x, cart): cart.first()"),
    ];
    assert_eq!(names(SHOP, &tests), "Cart Cart.first? Cart.put Line Line.price");
}

#[test]
fn a_component_has_its_import_path_signature_and_keywords() {
    let test = "from shop import tax, Line, Cart\ntax.add(1, rounded=True)\nCart().put(1, any_data=2)";
    let profile = programgen_profile::profile(&files(SHOP), &files(&[("test_it.py", test)]));
    let line = |it: &programgen_profile::Component| {
        format!("{} {}:{}{} {:?}", it.kind, it.module, it.name, it.signature.as_deref().unwrap_or(""), it.keywords)
    };
    let expected = [
        "module shop: {}",
        "class shop:Cart(store=...) {}",
        "class shop:Line(price, count=...) {}",
        "method shop.cart:Cart.put(item, **options) {}",
        "module shop.tax: {}",
        r#"function shop.tax:add(price, /, rate=..., *, rounded=...) {"rounded"}"#,
    ];
    assert_eq!(profile.components.iter().map(line).collect::<Vec<_>>(), expected);
}

#[test]
fn a_name_counts_only_as_a_whole_word() {
    let problems =
        |instruction| problems(&compare(SHOP, &[("test_it.py", "import shop\nshop.Cart()._store")], instruction));
    assert_eq!(problems("shop, Cart, my_store, store, _stores"), [Problem::NameMissing]);
    for instruction in [r"shop **Cart** \_store", "shop/ _Cart_ `c._store`", "shop的Cart有_store属性"] {
        assert_eq!(problems(instruction), [], "{instruction}");
    }
}

#[test]
fn documented_imports_are_compared_with_the_solution() {
    let instruction = "shop\n\n```python\n>>> from shop import (\n...     Cart,\n...     Basket)\nbroken(\n\
                       import shop.bank\nimport numpy.linalg\nfrom shop import tax\n```\nOr `from shop.tax import VAT`.";
    let comparison = compare(SHOP, &[("test_it.py", "import shop")], instruction);
    assert_eq!(problems(&comparison), [Problem::ImportNotInSolution; 3]);
    let lines: Vec<_> = comparison.differences.iter().map(|it| it.instruction_line.unwrap()).collect();
    assert_eq!(lines, [6, 8, 12]);
}
