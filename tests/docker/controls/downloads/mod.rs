//! Recorded downloads, with real containers. Every origin is a server of the test's own on loopback.

mod findings;
mod replay;
mod safety;

use std::path::Path;

use programgen_test_support::origin::{HOST, Origin};
use programgen_test_support::{Programgen, Value, Verification};
use programgen_tree::Snapshot;

use super::Tiny;

/// Defines `get URL [BODY]`, which prints the response. The fixtures' image has no curl.
const GET: &str = r#"get() { python3 -c '
import os, sys, urllib.request as web
headers = {"Authorization": os.environ["LOGIN"]} if "LOGIN" in os.environ else {}
request = web.Request(sys.argv[1], sys.argv[2].encode() if sys.argv[2:] else None, headers)
sys.stdout.buffer.write(web.urlopen(request).read())' "$@"; }"#;

/// A task whose grader is itself a download.
struct Online {
    tiny: Tiny,
    origin: Origin,
}

impl Online {
    fn new() -> Self {
        let origin = Origin::default();
        origin.serve("/1.0/grade.sh", Tiny::PAYS_FOR_WORK);
        Self { tiny: Tiny::new(), origin }.grader("").policy("")
    }

    /// `first` runs before the download. Without the download, the grader gives 0.
    fn grader(self, first: &str) -> Self {
        let script =
            format!("{GET}\n{first}\necho 0 >/logs/verifier/reward.txt\nget https://{HOST}/1.0/grade.sh | bash");
        Self { tiny: self.tiny.tests(&script), ..self }
    }

    fn solution(self, script: &str) -> Self {
        Self { tiny: self.tiny.solution(&format!("{GET}\n{script}")), ..self }
    }

    fn config(self, more: &str) -> Self {
        Self { tiny: self.tiny.config(more), ..self }
    }

    fn policy(self, more: &str) -> Self {
        self.tiny.scratch.write("policy.toml", self.origin.policy(more));
        self
    }

    fn whole(&self) -> Programgen {
        Programgen::new(["verify", "--config"]).arg(self.tiny.scratch.join("policy.toml")).arg(&self.tiny.task)
    }

    fn only(&self, checks: &str) -> Programgen {
        self.whole().args(["--only", checks])
    }
}

fn recording(verification: &Verification) -> Value {
    verification.evidence.json("raw/downloads/recording.json")
}

/// The files below a folder that contain a text.
fn files_with(folder: &Path, text: &str) -> Vec<String> {
    let tree = Snapshot::take(folder, &[]).unwrap().tree().clone();
    let has = |path: &&str| tree.is_file(path) && String::from_utf8_lossy(&tree.read(path).unwrap()).contains(text);
    tree.entries().map(|entry| entry.path.as_str()).filter(has).map(String::from).collect()
}
