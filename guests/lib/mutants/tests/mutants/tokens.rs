use programgen_mutants::Fault::*;

use crate::{NONE, changes, small_changes, whole};

/// What `NoBehaviour` puts at the start of a function with this head.
fn stub(path: &str, head: &str) -> String {
    let mutant = whole(path, &format!("{head} {{ work(); }}\n"), NoBehaviour).unwrap_or_default();
    mutant.trim_start_matches(head).trim_start_matches(" { ").trim_end_matches(" work(); }\n").to_owned()
}

#[test]
fn a_stub_returns_a_value_of_its_type() {
    let cases = [
        ("a.c", "static void f(int a)", "return;"),
        ("a.c", "void *f(void)", "return 0;"),
        ("a.c", "struct point f(void)", "return (struct point){0};"),
        ("a.cpp", "std::vector<int> A::f() const", "return {};"),
        ("a.cpp", "A::A(int a) : b{a}", "return;"),
        ("a.cpp", "int &A::operator[](int a)", "throw 0;"),
        ("A.java", "@Override public boolean f() throws E", "if (true) return false;"),
        ("A.java", "static int[] f()", "if (true) return null;"),
        ("A.java", "public A(int a)", ""),
        ("A.java", "record A(int a)", ""),
        ("a.go", "func main()", "if true { return };"),
        ("a.go", "func (a *A) f() (map[string]int, error)", "if true { return *new(map[string]int), *new(error) };"),
        ("a.go", "func f() (a []int, err error)", "if true { return };"),
        ("a.go", "func f[T any](a T) interface{}", "if true { return *new(interface{}) };"),
        ("a.rs", "fn f<'a>(a: &'a str) -> Vec<u8>", "if true { return Default::default(); }"),
        ("a.rs", "fn f() -> io::Result<()>", "if true { return Ok(Default::default()); }"),
        ("a.rs", "fn f() -> Self", "if true { panic!(); }"),
    ];
    for (path, head, expected) in cases {
        assert_eq!(stub(path, head), expected, "{head}");
    }
}

#[test]
fn go_keeps_its_variables_and_imports_in_use() {
    let source = "func f() {\n\ta := g()\n\tif b := h(); b {\n\t\tfmt.Println(a)\n\t}\n}\n";
    let expected = [
        "if b := h(); !(b) {",
        "if b := h(); false && (b) {",
        "if b := h(); true || (b) {",
        "if false { fmt.Println(a) }",
    ];
    assert_eq!(small_changes("a.go", source), expected);
}

#[test]
fn declarations_and_assignments_that_a_compiler_needs_stay() {
    let source = "class A { int f() {\nint a;\nList<B> b = c();\na = d;\nb = e;\nb.add(a);\nreturn a;\n} }\n";
    assert_eq!(changes("A.java", source, StatementDropped), ["if (false) { b = e; }", "if (false) { b.add(a); }"]);
}

#[test]
fn only_binary_operators_change() {
    let source = "#include <map>\nint f(int *a) {\nstd::map<int, B> c;\nnode * d = &e;\nauto && g = -*a;\nreturn h * i < j;\n}\n";
    assert_eq!(
        changes("a.cpp", source, OperatorChanged),
        ["return h * i <= j;", "return h * i >= j;", "return h / i < j;"]
    );
    let source = "fn f<T: A + B>() {\nlet a: Box<dyn A + Send> = b(move || c);\nif let Some(d) = e { g }\n}\n";
    assert_eq!(small_changes("a.rs", source), NONE);
}

#[test]
fn text_comments_and_harmless_code_are_left_alone() {
    let cases = [
        (
            "a.c",
            "#define A \\\n 1 + 1\nvoid f() { /* a + 1 */\nchar *a = \"1 + 1\";\nif (b > 1) { fprintf(stderr, \"%d\", b + 1); }\nsleep(1);\nassert(b == 1);\n}",
        ),
        (
            "a.rs",
            "const TIMEOUT: u64 = 5;\nfn f() { let a = r#\"\" 1 + 1\"#; eprintln!(\"{}\", 1 + 1); }\n#[cfg(test)]\nmod tests { fn g() { h(1 + 1); } }",
        ),
        (
            "a.go",
            "import (\n\t\"a\"\n)\nfunc f() {\n\ta := `\n1 + 1`\n\tlog.Printf(\"%d\", a+1)\n\ttime.Sleep(2 * time.Second)\n}",
        ),
        ("a.pl", "my $a = <<END;\n1 + 1\nEND\nmy $b = /1 + 1/;\nprint STDERR $a + 1;\n"),
        ("a.hs", "-- 1 + 1\n{- 2 + 2 -}\n"),
    ];
    for (path, source) in cases {
        assert_eq!(small_changes(path, source), NONE, "{path}");
    }
}

#[test]
fn each_language_has_its_own_words() {
    assert_eq!(changes("a.lua", "local a = b == c\n", OperatorChanged), ["local a = b ~= c"]);
    assert_eq!(changes("a.hs", "a = b /= c\n", OperatorChanged), ["a = b == c"]);
    assert_eq!(changes("a.rb", "while a\n  b\nend\n", ConditionChanged), ["while false && (a)"]);
    assert_eq!(whole("a.R", "a(1)", NoBehaviour).unwrap(), "if (FALSE) {\na(1)\n}\n");
    assert_eq!(whole("a.hs", "main = print 1\n", NoBehaviour), None);
}

#[test]
fn a_condition_that_declares_a_name_stays() {
    assert_eq!(changes("A.java", "void f() { if (!(a instanceof B b)) return; b.c(); }", ConditionChanged), NONE);
    assert_eq!(changes("a.cpp", "void f() { if (auto a = b()) a.c(); }", ConditionChanged), NONE);
}
