#![allow(clippy::unwrap_used)]

use programgen_inventory::Inventory;
use programgen_lang::Ecosystem;
use programgen_sdk::testing::MemoryTree;

fn image() -> MemoryTree {
    let empty = [
        "usr/lib/python3.11/os.py",
        "usr/lib/python3/dist-packages/PyYAML-6.0.dist-info/RECORD",
        "opt/venv/lib/python3.11/site-packages/pyyaml-5.4-py3.11.egg-info/PKG-INFO",
        "opt/venv/lib/python3.11/site-packages/x/_vendor/hidden-1.0.dist-info/RECORD",
        "go/pkg/mod/example.com/!acme/log@v1.2.0/log.go",
        "go/pkg/mod/cache/download/example.com/listed/@v/v1.0.0.mod",
        "root/.cargo/registry/cache/index/sha-1-0.10.1.crate",
        "root/.cargo/registry/src/index/serde_json-1.0.0-rc.1/Cargo.toml",
        "root/.rustup/toolchains/1.95/bin/cargo",
        "usr/bin/cargo",
        "var/lib/dpkg/info/libstd-rust-web-1.85:amd64.list",
        "var/lib/dpkg/info/libstd-rust-web-dev:amd64.list",
        "usr/local/lib/go-vendor/example.com/kept/sub/a.go",
        "usr/local/go/src/runtime/proc.go",
        "opt/jdk/bin/java",
        "root/.m2/repository/org/acme/log/2.0/log-2.0.jar",
        "root/.m2/repository/org/acme/parent/2.0/parent-2.0.pom",
        "root/.gradle/caches/modules-2/files-2.1/org.acme/json/1.1/ab/json-1.1.jar",
    ];
    (empty.iter().fold(MemoryTree::image(), |image, path| image.file(path, "")))
        .file("usr/lib/python3/dist-packages/six.egg-info/PKG-INFO", "Name: six\r\nVersion: 1.16.0\r\n")
        .file("app/node_modules/@acme/log/package.json", "\u{feff}{\"version\": \"1.0.0\"}")
        .file("app/node_modules/@acme/log/test/package.json", r#"{"version": "9"}"#)
        .file("usr/include/node/node_version.h", "#define NODE_MAJOR_VERSION 22\n")
        .file("usr/local/go/VERSION", "go1.24\n")
        .file("usr/local/lib/go-vendor/modules.txt", "# example.com/kept v0.3.0\n## explicit\nexample.com/kept/sub\n")
        .file("app/VERSION", "go9\n")
        .file("opt/jdk/release", "JAVA_VERSION=\"21\"\n")
        .file("app/release", "JAVA_VERSION=9\n")
        .file("store/ms/package.json", r#"{"version": "2.1.3"}"#)
        .link("app/node_modules/ms", "/store/ms")
        .link("app/node_modules/dangling", "/gone")
}

#[test]
fn each_language_lists_its_own_packages() {
    for (ecosystem, expected) in [
        (Ecosystem::Python, r#"{"python": {"3.11"}} {"pyyaml": {"5.4", "6.0"}, "six": {"1.16.0"}}"#),
        (Ecosystem::Node, r#"{"node": {"22"}} {"@acme/log": {"1.0.0"}, "ms": {"2.1.3"}}"#),
        (Ecosystem::Go, r#"{"go": {"1.24"}} {"example.com/Acme/log": {"v1.2.0"}, "example.com/kept": {"v0.3.0"}}"#),
        (Ecosystem::Rust, r#"{"rust": {"1.85", "1.95"}} {"serde-json": {"1.0.0-rc.1"}, "sha-1": {"0.10.1"}}"#),
        (Ecosystem::Java, r#"{"java": {"21"}} {"org.acme:json": {"1.1"}, "org.acme:log": {"2.0"}}"#),
    ] {
        let inventory = Inventory::of(&image().into(), ecosystem).unwrap();
        assert_eq!(format!("{:?} {:?}", inventory.runtimes, inventory.packages), expected);
    }
}
