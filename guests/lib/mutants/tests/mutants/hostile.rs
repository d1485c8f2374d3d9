use programgen_mutants::{Code, shows_build_error};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const EXTENSIONS: &str = "py js tsx sh c cpp java cs go rs php pl R rb lua jl hs ml zig ex";

/// Uses all that the crate offers, and returns how many languages took the source for code.
fn exercise(extensions: &str, source: &str, before: Option<&str>, most: usize) -> usize {
    let paths = extensions.split(' ').map(|extension| format!("a.{extension}"));
    let codes = paths.filter_map(|path| Code::read(&path, source, before));
    codes
        .inspect(|code| {
            assert!(code.failing_at_once().len() > source.len());
            for mutant in code.mutants(0).iter().take(most) {
                assert!(source.get(mutant.span.clone()).is_some(), "{mutant:?}");
                assert_ne!(code.apply(mutant).as_deref(), Some(source));
            }
        })
        .count()
}

#[test]
fn deep_nesting_is_refused_by_parsers_and_survived_by_lexers() {
    // The stack of an unoptimised build is several times that of a component.
    let thread = std::thread::Builder::new().stack_size(64 << 20);
    let run = || {
        for piece in ["(", "{", "a+", "a.", "-", "a=>", "if(a)", "\"$(", "f(a){"] {
            assert_eq!(exercise("py js sh cpp go", &(piece.repeat(2500) + "a"), None, 2), 3, "{piece}");
        }
        assert_eq!(exercise("py js sh cpp go", &("a+".repeat(900) + "a"), None, 2), 5);
    };
    thread.spawn(run).unwrap().join().unwrap();
}

fn code_like() -> impl Strategy<Value = String> {
    let pieces = "\n|\n|\r\n| | |    |(|)|(|)|{|}|{|}|[|]|;|,|:|.|=|==|<|>|<<|<<A|A|+|-|*|/|&&|!|#|#!|//|/*|'|\"|`|\\|$|$(|((|))|\
        [[|]]|é|\u{feff}|a|a|f(a)|1|0.5|true|if |else |while |for |then|fi|do|return |throw |def f():|func |fn |function |\
        int |operator|min|->|=>|::|@|~|=~|a.c|error: |\u{1b}[";
    let pieces: Vec<_> = pieces.split('|').collect();
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_panics_on_arbitrary_text(source in any::<String>(), before in any::<Option<String>>()) {
        prop_assert!(exercise(EXTENSIONS, &source, before.as_deref(), 20) >= 17);
    }

    #[test]
    fn nothing_panics_on_text_that_looks_like_code(source in code_like(), before in prop::option::of(code_like())) {
        for source in [format!("int f() {{\n{source}\n}}"), format!("func fn f() {source} {{ a }}"), source] {
            prop_assert!(exercise(EXTENSIONS, &source, before.as_deref(), 20) >= 17);
            prop_assert!(!shows_build_error(&source, "/app/other.c"));
            shows_build_error(&source, "a.c");
        }
    }
}
