//! Real package managers and fetchers record and replay through the proxy, from a registry of the test's own.

use std::io::Write;
use std::process::{Command, Stdio};

use programgen_test_support::origin::{HOST, Origin, Reply};
use programgen_test_support::{Folder, Output, Programgen, Scratch, json, needs};
use programgen_tree::Digest;

const IMAGE: &str = "programgen-fixtures-clients:1";
const MAKE_PACKAGES: &str = r#"set -e
mkdir -p deb/DEBIAN deb/usr/bin wheel/hello-1.0.dist-info package hello-1.0.0/src repository
printf 'Package: hello\nVersion: 1.0\nArchitecture: all\nMaintainer: none\nDescription: none\n' >deb/DEBIAN/control
printf '#!/bin/sh\necho apt\n' >deb/usr/bin/hello-apt && chmod +x deb/usr/bin/hello-apt
dpkg-deb --root-owner-group --build deb hello.deb
{ cat deb/DEBIAN/control; printf 'Filename: hello.deb\nSize: %s\nSHA256: %.64s\n' "$(wc -c <hello.deb)" "$(sha256sum hello.deb)"; } >Packages
printf 'Date: Sat, 01 Jan 2000 00:00:00 UTC\nValid-Until: Sun, 02 Jan 2000 00:00:00 UTC\nSHA256:\n %.64s %s Packages\n' "$(sha256sum Packages)" "$(wc -c <Packages)" >Release
(cd wheel && echo 'def main(): print("wheel")' >hello.py && cd hello-1.0.dist-info &&
  printf 'Metadata-Version: 2.1\nName: hello\nVersion: 1.0\n' >METADATA && touch RECORD &&
  printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >WHEEL &&
  printf '[console_scripts]\nhello = hello:main\n' >entry_points.txt && cd .. && python3 -m zipfile -c ../hello.whl *)
echo '{"name": "hello", "version": "1.0.0"}' >package/package.json && tar -czf hello.tgz package
printf '[package]\nname = "hello"\nversion = "1.0.0"\n' >hello-1.0.0/Cargo.toml && touch hello-1.0.0/src/lib.rs
tar -czf hello.crate hello-1.0.0
cd repository && git init -q && echo git >file && git add file && git -c user.name=a -c user.email=a@a.test commit -qm a
"#;

/// Serves one package in the layout of each registry, and a git repository.
fn registry(scratch: &Folder) -> Origin {
    let files = scratch.write("packages/make", MAKE_PACKAGES).folder("packages");
    Output::from(Command::new("bash").arg("make").current_dir(&files).output().unwrap()).exits(0);
    let read = |name: &str| std::fs::read(files.join(name)).unwrap();
    let origin = Origin::default();
    origin.serve("/text", "text\n");
    for name in ["Release", "Packages", "hello.deb"] {
        origin.serve(&format!("/debian/{name}"), read(name)).serve(&format!("/debian/./{name}"), read(name));
    }
    let wheel = "hello-1.0-py3-none-any.whl";
    origin.reply(
        "/simple/hello/",
        Reply::ok(format!("<a href='/{wheel}'>{wheel}</a>")).with("Content-Type", "text/html"),
    );
    origin.serve(&format!("/{wheel}"), read("hello.whl"));
    let release = json!({"name": "hello", "version": "1.0.0", "dist": {"tarball": format!("https://{HOST}/npm/hello/-/hello-1.0.0.tgz")}});
    origin.serve(
        "/npm/hello",
        json!({"name": "hello", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}).to_string(),
    );
    origin.serve("/npm/hello/-/hello-1.0.0.tgz", read("hello.tgz"));
    origin.serve("/cargo/config.json", json!({"dl": format!("https://{HOST}/api/v1/crates")}).to_string());
    let line = json!({"name": "hello", "vers": "1.0.0", "deps": [], "features": {}, "cksum": Digest::of(read("hello.crate")).hex()});
    origin
        .serve("/cargo/he/ll/hello", line.to_string())
        .serve("/api/v1/crates/hello/1.0.0/download", read("hello.crate"));
    for (path, kind) in [("info/refs", "advertisement"), ("git-upload-pack", "result")] {
        let repository = files.join("repository");
        origin.route(&format!("/hello.git/{path}"), move |seen| {
            let mut git = Command::new("git");
            git.args(["upload-pack", "--stateless-rpc"]).args((kind == "advertisement").then_some("--advertise-refs"));
            git.arg(&repository).env("GIT_PROTOCOL", &seen.headers["git-protocol"]);
            let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            git.stdin.take().unwrap().write_all(&seen.body).unwrap();
            Reply::ok(git.wait_with_output().unwrap().stdout)
                .with("Content-Type", format!("application/x-git-upload-pack-{kind}"))
        });
    }
    // The image has neither uv nor cargo, so the scripts download this machine's.
    origin.serve("/1.0/uv", std::fs::read(needs::program("uv")).unwrap());
    origin.serve("/1.0/cargo", std::fs::read(env!("CARGO")).unwrap());
    origin.serve("/1.0/rustc-version", Command::new("rustc").arg("-vV").output().unwrap().stdout);
    let installer = format!(
        "mkdir -p ~/.local/bin && cd ~/.local/bin && curl -fsSO https://{HOST}/1.0/uv\n\
         printf '#!/bin/sh\\nexec uv tool run \"$@\"\\n' >uvx && chmod +x uv uvx && echo 'PATH=$HOME/.local/bin:$PATH' >env\n"
    );
    origin.serve("/1.0/install.sh", installer);
    origin
}

/// Each client runs as an ordinary user over HTTPS. Those that need no certificate of their own also run through sudo,
/// which drops every variable.
const SOLUTION: &str = r#"#!/bin/bash
set -ex
cd
for scheme in http https; do
  for as in env sudo; do
    [[ $($as curl -fsS $scheme://HOST/text) == text && $($as wget -qO- $scheme://HOST/text) == text ]]
    $as git clone -q $scheme://HOST/hello.git $as-$scheme && grep -x git $as-$scheme/file
  done
  pip install -q --target pip-$scheme --index-url $scheme://HOST/simple $([[ $scheme == http ]] && echo --trusted-host HOST) hello
  echo "deb [trusted=yes] $scheme://HOST/debian ./" | sudo tee /etc/apt/sources.list
  sudo apt-get update && sudo apt-get install --reinstall -y hello
done
npm install --registry https://HOST/npm hello@1.0.0 && test -e node_modules/hello/package.json
mkdir -p crate/src && cd crate && touch src/lib.rs
curl -fsSO https://HOST/1.0/cargo -O https://HOST/1.0/rustc-version
printf '#!/bin/sh\ncat %s/rustc-version\n' "$PWD" >rustc && chmod +x cargo rustc
printf '[package]\nname = "a"\n[dependencies]\nhello = { version = "1", registry = "own" }\n' >Cargo.toml
RUSTC=$PWD/rustc CARGO_REGISTRIES_OWN_INDEX=sparse+https://HOST/cargo/ ./cargo vendor && test -e vendor/hello
touch /tmp/done
"#;

/// This has the shape of Terminal-Bench's usual grader, and runs as root.
const GRADER: &str = r#"#!/bin/bash
echo "deb [trusted=yes] http://HOST/debian ./" >/etc/apt/sources.list
apt-get update
apt-get install -y hello
curl -LsSf https://HOST/1.0/install.sh | sh
source $HOME/.local/bin/env
export UV_DEFAULT_INDEX=https://HOST/simple
uv venv /tmp/venv && uv pip install --python /tmp/venv hello==1.0
[[ $(hello-apt) == apt && $(uvx --no-cache hello@1.0) == wheel && -e /tmp/venv/bin/hello && -e /tmp/done ]]
echo $((!$?)) >/logs/verifier/reward.txt
"#;

#[test]
fn every_client_records_and_then_replays_with_the_registry_gone() {
    needs::docker_with_clients();
    let scratch = Scratch::new();
    let origin = registry(&scratch);
    let task = scratch.write("policy.toml", origin.policy(&format!("allow_hosts = ['{HOST}']"))).folder("task");
    let user = "RUN useradd -m agent && echo 'agent ALL=NOPASSWD: ALL' >/etc/sudoers.d/agent";
    task.write("instruction.md", "Fetch one of everything, and make /tmp/done.\n")
        .write("task.toml", "[agent]\nuser = 'agent'\n")
        .write("environment/Dockerfile", format!("FROM {IMAGE}\n{user}\nWORKDIR /app\n"))
        .script("solution/solve.sh", &SOLUTION.replace("HOST", HOST))
        .script("tests/test.sh", &GRADER.replace("HOST", HOST));
    let verify = |checks: &str| Programgen::new(["verify", "--only", checks]).arg(&task);
    let first = verify("gold,dummy,downloads").arg("--config").arg(scratch.join("policy.toml")).verified();
    let logs = ["solution.log", "tests.log"].map(|log| first.evidence.read(&format!("raw/controls/gold/{log}")));
    assert_eq!(first.check("gold")["status"], "passed", "{}\n{}\n{}", first.check("gold"), logs[0], logs[1]);
    first.passed("dummy").passed("downloads").finding("downloads", "failed_download_scores");
    assert!(first.check("downloads")["metrics"]["unpinned"].as_array().unwrap().contains(&json!("hello")));
    assert!(origin.seen().iter().all(|seen| seen.method != "POST" || seen.path.ends_with("/git-upload-pack")));
    Programgen::new(["downloads", "drift"]).arg(&first.evidence).run().exits(0);

    drop(origin);
    verify("gold").arg("--downloads").arg(&first.evidence).verified().passed("gold");
}
