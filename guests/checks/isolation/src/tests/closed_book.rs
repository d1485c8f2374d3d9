use programgen_sdk::Status::{Failed, Passed, Unverified};

use super::*;

const SITE: &str = "usr/lib/python3/dist-packages";
/// Its contents differ from the solution's, so only a file's name can give this release away.
const OTHER: &str = "an earlier release";
const IN_IMAGE: &str = "target_in_image";
const VENDORED: &str = "target_vendored";

fn judge(task: MemoryTree, image: MemoryTree) -> Report {
    Report::of(crate::closed_book::check, &subject_as("", Kind::Nl2repo, task, image))
}

fn run(language: &str, package: &str, image: MemoryTree) -> Report {
    judge(nl2repo_task(language, package, &[("src/core.ts", CODE)]), image)
}

/// Each case is a file, with `|` after the part that the finding names.
#[track_caller]
fn assert_copies(language: &str, package: &str, rule: &str, cases: &[&str]) {
    for case in cases.iter().map(|case| case.replace("SITE", SITE)) {
        let report = run(language, package, image().file(&case.replace('|', ""), OTHER));
        assert_finds(&report, Failed, rule, &format!("/{}", case.split('|').next().unwrap()));
    }
}

#[track_caller]
fn assert_none(language: &str, package: &str, paths: &[&str]) {
    assert_clean(&run(
        language,
        package,
        paths.iter().fold(image(), |image, path| image.file(&path.replace("SITE", SITE), OTHER)),
    ));
}

fn manifest(name: &str) -> String {
    format!(r#"{{"name": "{name}"}}"#)
}

#[test]
fn python_copies_are_found_in_every_form() {
    let copies = [
        "SITE/tally_up|/__init__.py",
        "opt/second/lib/python3.12/site-packages/tally_up.py",
        "SITE/tally_up|/__pycache__/core.cpython-311.pyc",
        "SITE/__pycache__/tally_up.cpython-311.pyc",
        "SITE/tally_up.cpython-311-x86_64-linux-gnu.so",
        "app/tally_up|/__pycache__/__init__.cpython-311.pyc",
        "opt/checkout/tally_up/src/tally_up|/__init__.py",
        "root/.cache/uv/archive-v0/x1/tally_up|/__init__.py",
        "root/.cache/pip/wheels/ab/tally_up-1.0-py3-none-any.whl",
        "tmp/Tally-Up-1.0.tar.gz",
        "var/cache/apt/archives/python3-tally-up_1.0-1_all.deb",
    ];
    assert_copies("python", "tally-up", IN_IMAGE, &copies);
    assert_copies(
        "python",
        "tally-up",
        VENDORED,
        &["SITE/pip/_vendor/tally_up|/__init__.py", "SITE/x/extern/tally_up.py"],
    );
}

#[test]
fn python_stubs_namesakes_and_the_standard_library_are_no_copies() {
    let innocent = [
        "SITE/tally/__init__.pyi",
        "SITE/tally-stubs/__init__.pyi",
        "SITE/tally_extras/__init__.py",
        "SITE/other/tally.py",
        "SITE/tally-1.0.dist-info/METADATA",
        "usr/lib/python3.11/tally/__init__.py",
        "usr/lib/python3.11/lib-dynload/tally.cpython-311.so",
        "tmp/tally_extras-1.0-py3-none-any.whl",
        "app/node_modules/tally/index.js",
    ];
    assert_none("python", "tally", &innocent);
    let linked = image().link(&format!("{SITE}/tally"), "/gone");
    assert_clean(&run("python", "tally", linked.clone()));
    assert_eq!(run("python", "tally", linked.file("gone/core.py", OTHER)).rules(), [IN_IMAGE]);
}

#[test]
fn python_metadata_gives_the_import_name_and_an_editable_install_its_folder() {
    let installed = image()
        .file(&format!("{SITE}/PyYAML-6.0.dist-info/RECORD"), "yaml/__init__.py,,\n")
        .file(&format!("{SITE}/yaml/__init__.py"), OTHER);
    assert_finds(&run("python", "pyyaml", installed), Failed, IN_IMAGE, &format!("/{SITE}/yaml"));
    for (file, text) in
        [("__editable__.tally-1.0.pth", "/src/x\n"), ("__editable___tally_1_0_finder.py", "M = {'t': '/src/x'}")]
    {
        let editable = image().file(&format!("{SITE}/{file}"), text);
        assert_clean(&run("python", "tally", editable.clone()));
        assert_eq!(run("python", "tally", editable.file("src/x/core.py", OTHER)).rules(), [IN_IMAGE]);
    }
}

#[test]
fn pips_cache_is_recognised_by_content() {
    let wheel =
        |name: &str| [b"PK\x03\x04PK\x01\x02", &[0; 42][..], name.as_bytes(), b"-1.0.dist-info/RECORD"].concat();
    let path = "root/.cache/pip/http-v2/a/b.body";
    for response in [wheel("tally"), [b"cc=4,", &gzip(b"tally-1.0/\0")[..]].concat()] {
        assert_finds(&run("python", "tally", image().file(path, response)), Failed, IN_IMAGE, &format!("/{path}"));
    }
    assert_clean(&run("python", "tally", image().file(path, wheel("tally_extras"))));
}

#[test]
fn node_copies_are_found_in_every_form() {
    let copies = [
        "app/node_modules/@acme/tally|/index.js",
        "app/node_modules/other/node_modules/@acme/tally|/dist/index.cjs",
        "usr/local/lib/node_modules/@acme/tally|/index.mjs",
        "usr/share/nodejs/@acme/tally|/index.js",
        "app/node_modules/.pnpm/@acme+tally@1.0.0/node_modules/@acme/tally|/index.js",
        "root/.cache/yarn/v6/npm-@acme-tally-1.0.0-ab/node_modules/@acme/tally|/index.js",
        "root/.yarn/berry/cache/@acme-tally-npm-1.0.0-ab-10.zip",
        "tmp/acme-tally-1.0.0.tgz",
        "app/dist/core.js",
    ];
    assert_copies("typescript", "@acme/tally", IN_IMAGE, &copies);
    assert_copies("javascript", "tally", VENDORED, &["usr/lib/node_modules/npm/node_modules/tally|/index.js"]);
    let aliased = image()
        .file("app/node_modules/alias/package.json", manifest("tally"))
        .file("app/node_modules/alias/a.js", OTHER);
    assert_finds(&run("javascript", "tally", aliased), Failed, IN_IMAGE, "/app/node_modules/alias");
    let bundled = image()
        .file("app/node_modules/a/package.json", r#"{"bundleDependencies": ["tally"]}"#)
        .file("app/node_modules/a/node_modules/tally/index.js", OTHER);
    assert_eq!(run("javascript", "tally", bundled).rules(), [VENDORED]);
}

#[test]
fn node_types_namesakes_and_dangling_links_are_no_copies() {
    let innocent = [
        "app/node_modules/tally/index.d.ts",
        "app/node_modules/tally/node_modules/other/index.js",
        "app/node_modules/@types/tally/index.d.ts",
        "app/node_modules/@other/tally/index.js",
        "app/node_modules/tally-extras/tally.js",
        "tmp/tally-extras-1.0.0.tgz",
    ];
    assert_none("javascript", "tally", &innocent);
    assert_clean(&run("javascript", "tally", image().link("app/node_modules/tally", "../gone")));
    let other =
        image().file("node_modules/tally/package.json", manifest("other")).file("node_modules/tally/a.js", OTHER);
    assert_clean(&run("javascript", "tally", other));
}

#[test]
fn content_addressed_caches_count_while_they_have_the_content() {
    let integrity = format!("sha512-{}", "A".repeat(28));
    let rest = "0".repeat(38);
    let key = "make-fetch-happen:request-cache:https://registry.invalid/tally/-/tally-1.0.0.tgz";
    let npm = image().file(
        "root/.npm/_cacache/index-v5/a/b",
        format!("\nab\t{{\"key\": \"{key}\", \"integrity\": \"{integrity}\"}}"),
    );
    let files = format!(r#"{{"name": "tally", "files": {{"index.js": {{"integrity": "{integrity}"}}}}}}"#);
    let pnpm = image().file("pnpm/store/v3/files/ab/cd-index.json", files);
    let tarball = format!("root/.npm/_cacache/content-v2/sha512/00/00/{rest}");
    for (index, content) in [(npm, tarball.clone()), (pnpm, format!("pnpm/store/v3/files/00/00{rest}"))] {
        assert_clean(&run("javascript", "tally", index.clone()));
        assert_eq!(run("javascript", "tally", index.file(&content, OTHER)).rules(), [IN_IMAGE]);
    }
    let members = MemoryTree::new().file("package/package.json", manifest("tally")).file("package/index.js", OTHER);
    assert_eq!(run("javascript", "tally", image().archive(&tarball, members)).rules(), [IN_IMAGE]);
}

#[test]
fn go_cargo_and_maven_caches_are_searched() {
    let module = "example.com/Acme/tally";
    let go = [
        "go/pkg/mod/example.com/!acme/tally/v2@v2.0.0|/a.go",
        "go/pkg/mod/cache/download/example.com/!acme/tally/@v/v1.0.0.zip",
    ];
    assert_copies("go", module, IN_IMAGE, &go);
    assert_copies("go", "gopkg.in/tally.v3", IN_IMAGE, &["go/pkg/mod/gopkg.in/tally.v2@v2.4.0|/a.go"]);
    assert_copies("go", module, IN_IMAGE, &["usr/share/gocode/src/example.com/Acme/tally|/a.go"]);
    assert_copies("go", module, VENDORED, &["src/x/vendor/example.com/Acme/tally|/a.go"]);
    assert_none(
        "go",
        module,
        &[
            "go/pkg/mod/cache/download/example.com/!acme/tally/@v/v1.0.0.mod",
            "go/pkg/mod/example.com/b/tally@v1.0.0/a.go",
        ],
    );
    let cargo = [
        ".cargo/registry/src/i/tally-up-1.0.0|/src/lib.rs",
        ".cargo/registry/cache/i/tally-up-1.0.0.crate",
        "app/target/debug/deps/libtally_up-ab.rlib",
        "app/target/debug/deps/libtally_up-ab.so",
    ];
    assert_copies("rust", "tally-up", IN_IMAGE, &cargo);
    assert_none("rust", "tally", &cargo.map(|path| path.split('|').next().unwrap()));
    let maven = [
        ".m2/repository/org/acme/tally/1.0/tally-1.0.jar",
        ".gradle/caches/modules-2/files-2.1/org.acme/tally/1.0/ab/tally-1.0.jar",
    ];
    assert_copies("java", "org.acme:tally", IN_IMAGE, &maven);
    assert_none(
        "java",
        "org.acme:tally",
        &[".m2/repository/org/other/tally/1.0/tally-1.0.jar", ".m2/repository/org/acme/tally/1.0/tally-1.0.pom"],
    );
}

#[test]
fn the_solutions_own_code_is_found_under_any_name_and_starter_files_are_not() {
    let task = nl2repo_task("python", "tally", &[("tally/core.py", CODE)])
        .file("environment/workspace/tally/__init__.py", OTHER);
    assert_clean(&judge(task.clone(), image().file("app/tally/__init__.py", OTHER)));
    assert_eq!(judge(task.clone(), image().file(&format!("{SITE}/x/_vendor/renamed.py"), CODE)).rules(), [VENDORED]);
    let subject =
        subject_as("", Kind::Nl2repo, task, image()).with(HIDDEN_TREE, MemoryTree::image().file("1/x/tally.py", TEST));
    assert_finds(&Report::of(crate::closed_book::check, &subject), Passed, "lower_layer_leak", "/x/tally.py");
}

#[test]
fn the_name_comes_from_a_manifest_or_the_flag_or_the_check_is_unverified() {
    let installed = || image().file("node_modules/tally/index.js", OTHER);
    let unrecorded = |files| nl2repo_task("", "", files).without("generation.json");
    let files = [("package.json", r#"{"name": "tally"}"#)];
    assert_eq!(judge(unrecorded(&files), installed()).rules(), [IN_IMAGE]);
    assert_eq!(judge(unrecorded(&[("a.js", CODE)]), installed()).status(), Unverified);
    assert!(run("cobol", "tally", image()).gaps[0].contains("cobol"));
    let mut subject = subject_as("", Kind::Harbor, harbor_task().file("task.toml", OFFLINE), installed());
    subject.options.target_package = Some("tally".into());
    assert_eq!(Report::of(crate::closed_book::check, &subject).rules(), [IN_IMAGE]);
}
