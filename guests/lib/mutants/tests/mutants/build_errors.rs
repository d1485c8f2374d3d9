use programgen_mutants::shows_build_error;

#[test]
fn compilers_and_shells_are_understood() {
    let cases = [
        ("/app/a.c", "a.c:3:5: error: expected ';'"),
        ("/app/a.c", "\u{1b}[01m\u{1b}[K/app/a.c:1:10:\u{1b}[m\u{1b}[K \u{1b}[01;31mfatal error: b.h: No such file"),
        ("/app/a.c", r"E  AssertionError: b'In function f:\n../app/a.c:3:5: error: bad\n'"),
        ("/app/src/main.rs", "error[E0308]: mismatched types\n  --> src/main.rs:2:5"),
        ("/app/main.go", "# app\n./main.go:7:2: declared and not used: a"),
        ("/app/A.java", "A.java:4: error: missing return statement"),
        ("/app/A.java", "[ERROR] /app/A.java:[4,9] cannot find symbol"),
        ("/app/src/a.ts", "src/a.ts(3,1): error TS2322: Type 'string'"),
        ("/app/src/a.ts", "src/a.ts:3:1 - error TS2322: Type 'string'"),
        ("/app/a.sh", "/app/a.sh: line 4: syntax error near unexpected token `fi'"),
        ("/app/a.sh", "./a.sh: 4: Syntax error: \"fi\" unexpected"),
    ];
    for (path, log) in cases {
        assert!(shows_build_error(log, path), "{log}");
    }
}

#[test]
fn warnings_other_files_and_failures_at_run_time_are_not() {
    let cases = [
        ("/app/a.c", "a.c:3:5: warning: unused variable"),
        ("/app/a.c", "data.c:3:5: error: bad\n/tests/a.c:3:5: error: bad\na.cpp:3:5: error: bad"),
        ("/app/a.c", "a.c:3:5: runtime error: signed integer overflow"),
        ("/app/src/main.rs", "warning: unused\n --> src/main.rs:2:5\nerror: test failed"),
        ("/app/src/main.rs", "error: test failed\nthread 'main' panicked at src/main.rs:2:5:"),
        ("/app/main.go", "panic: bad\n\t/app/main.go:7 +0x1d\nmain.go:9: error: no input"),
        ("/app/A.java", "\tat A.main(A.java:4)"),
        ("/app/a.ts", "    at f (/app/a.ts:3:1)"),
        ("/app/a.sh", "/app/a.sh: line 4: b: command not found"),
        ("/app/a.sh", "/app/a.sh: line 4: 1 +: syntax error: operand expected"),
        ("", ":3:5: error: bad"),
    ];
    for (path, log) in cases {
        assert!(!shows_build_error(log, path), "{log}");
    }
}
