use programgen_profile::{Problem, stub};

use crate::{Listing, compare, files, names, problems};

pub const SPANS: Listing = &[
    ("go.mod", "module example.com/acme/spans // the library\n"),
    (
        "span.go",
        r#"package spans

import "fmt"

// Größe comes before every position below.
type Span struct { Start, End int; label string; Base }
type Base struct { ID int }
type List []Span
type Reader interface { Next() (*Span, bool) }
type Set[T any] struct { items map[string]T }

const ( Open Kind = iota; Closed )
type Kind int
var Default = New(1)

func New(start int, labels ...string) *Span { return &Span{} }
func Parse(text string, strict bool) (Span, error) { return Span{}, fmt.Errorf("x") }
func Scan(text string) Reader { return nil }
func NewSet[T any]() *Set[T] { return nil }
func clamp(value int) int { return value }
"#,
    ),
    (
        "methods.go",
        "package spans\nfunc (s *Span) Split(at int) List { return nil }\nfunc (s Span) Width() int { return 0 }\n\
         func (k Kind) Flip() Kind { return k }\nfunc (s *Set[T]) Put(item T) {}\nfunc (b Base) Error() string { return \"\" }\n",
    ),
    ("format/format.go", "package spanfmt\nfunc Print(width int) {}\n"),
];

fn inside(body: &str) -> String {
    format!("package spans\nimport (\"testing\"; \"strings\")\nfunc TestIt(t *testing.T) {{\n{body}\n}}\n")
}

#[test]
fn names_are_traced_through_declared_types() {
    let cases = [
        ("clamp(1); t.Run(\"a\", nil); strings.Split(\"\", \"\")", "clamp"),
        ("s, err := Parse(\"\", true); s.Width(); err.Error()", "Parse Span.Width"),
        ("for _, part := range New(1).Split(2) { _ = part.label }", "New Span.Split Span.label"),
        ("_ = []Span{{Start: 1}}; _ = map[Kind]int{Open: 1}", "Kind Open Span Span.Start"),
        ("all := []struct{ want Span; End int }{{End: 1}}; _ = all[0].want.ID", "Base.ID Span"),
        ("if s, ok := Scan(\"\").Next(); ok { s.End++ }", "Reader.Next Scan Span.End"),
        ("NewSet[int]().Put(1); Closed.Flip(); Default.Error()", "Closed Default Kind.Flip NewSet Set.Put"),
        ("switch v := any(nil).(type) { case *Span: v.Width() }", "Span Span.Width"),
        ("{ clamp := 1; _ = clamp }; Parse := func(New int) int { return New }; Parse(1)", ""),
        ("clamp := clamp(1); _ = clamp", "clamp"),
        ("other().Width(); other().Len()", "Span.Width?"),
    ];
    for (body, expected) in cases {
        assert_eq!(names(SPANS, &[("span_test.go", &inside(body))]), expected, "{body}");
    }
}

#[test]
fn a_test_outside_the_package_needs_its_name_and_folder() {
    let tests = [
        ("export_test.go", "package spans\nvar Clamp = clamp\n"),
        (
            "span_test.go",
            "package spans_test\nimport (\n\"example.com/acme/spans\"\n\"example.com/acme/spans/format\"\n)\n\
             func f() { spanfmt.Print(spans.Clamp(1)) }",
        ),
    ];
    assert_eq!(names(SPANS, &tests), "Print clamp");
    let instruction = "`spans` has `clamp`, and `spanfmt` in `format` has `Print`";
    assert_eq!(problems(&compare(SPANS, &tests, instruction)), []);
    assert_eq!(problems(&compare(SPANS, &tests, &instruction.replace("format", "a folder"))), [Problem::NameMissing]);
    let solution = [SPANS, &[("format/more.go", "package spanfmt\nimport \"example.com/acme/spans\"\n")]].concat();
    let differences = compare(&solution, &tests, instruction).differences;
    assert!(differences[0].message.contains("never names `example.com/acme/spans`"), "{differences:?}");
}

#[test]
fn a_test_for_another_platform_is_uncertain_and_a_broken_file_is_a_gap() {
    let tagged = format!("//go:build windows\n\n{}", inside("clamp(1)"));
    assert_eq!(names(SPANS, &[("a_test.go", &tagged), ("testdata/broken_test.go", "func (")]), "clamp?");
    let gaps = compare(SPANS, &[("a_test.go", "package spans\nfunc (")], "").profile.gaps;
    assert!(gaps[0].starts_with("a_test.go doesn't parse"), "{gaps:?}");
}

#[test]
fn a_stated_signature_must_take_as_many_arguments_as_tests_pass() {
    let test = inside("Parse(\"1\", true); New(1, \"a\", \"b\").Split(2)");
    let cases = [
        ("```go\nfunc Parse(text string, strict bool) (Span, error)\nfunc New(a int, b ...string) *Span\n```", false),
        ("`Parse(string, bool)`, `New(start, ...)` and `func (s *Span) Split(at int) List`", false),
        ("```go\nfunc (r *Rope) Split() List\n```", false),
        ("```go\nfunc Parse(text string) (Span, error)\n```", true),
        ("`Parse(text, unit string, strict bool)`", true),
        ("`Parse(text)`", true),
        ("```go\nfunc New(start int) *Span\n```", true),
        ("```go\nfunc (s *Span) Split() List\n```", true),
    ];
    for (stated, mismatches) in cases {
        let found = problems(&compare(SPANS, &[("a_test.go", &test)], &format!("spans Parse New Split\n\n{stated}")));
        assert_eq!(found.contains(&Problem::SignatureMismatch), mismatches, "{stated}");
    }
}

#[test]
fn the_stub_returns_zero_values_before_any_statement() {
    let source = "package p // é\n//go:embed words\nvar f = func() int { return 1 }\n\
                  func a(url string) (*url.URL, func(a, b int),\n) { panic(url) }\nfunc b() (n int) { return 2 }\n";
    let solution = [("go.mod", "module p"), ("p.go", source), ("words/en.txt", "a"), ("README.md", "")];
    let stubbed = "package p // é\n//go:embed words\nvar f = func() (_  int ) { if true { return }; return 1 }\n\
                   func a(url string) (_ *url.URL, _ func(a, b int),\n) { if true { return }; panic(url) }\n\
                   func b() (n int) { if true { return }; return 2 }\n";
    let expected = [("go.mod", "module p"), ("p.go", stubbed), ("words/en.txt", "a")];
    assert_eq!(stub(&files(&solution), &files(&[("p_test.go", "package p")])), files(&expected));
}
