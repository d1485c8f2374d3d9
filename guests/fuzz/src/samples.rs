//! The inputs that fuzzing starts from.

use std::fs;
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use crate::Format;

pub enum Samples {
    /// The files below these folders of the repository whose names have one of these endings.
    Files(&'static [&'static str], &'static [&'static str]),
    Texts(&'static [&'static str]),
    Made(fn() -> Vec<Vec<u8>>),
}

impl Samples {
    pub fn load(&self) -> Vec<Vec<u8>> {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        match self {
            Self::Files(folders, endings) => {
                folders.iter().flat_map(|name| below(&repository.join(name), endings)).collect()
            }
            Self::Texts(texts) => texts.iter().map(|text| text.as_bytes().to_vec()).collect(),
            Self::Made(make) => make(),
        }
    }
}

fn below(path: &Path, endings: &[&str]) -> Vec<Vec<u8>> {
    let Ok(entries) = fs::read_dir(path) else {
        let is_wanted = endings.iter().any(|ending| path.to_string_lossy().ends_with(ending));
        return is_wanted.then(|| fs::read(path).expect("a sample is readable")).into_iter().collect();
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| !path.ends_with(".programgen-verification"));
    paths.sort();
    paths.iter().flat_map(|path| below(path, endings)).collect()
}

pub const PATCHES: &[&str] = &[
    "diff --git a/a b/a\nindex 814f4a4..f04eb26 100644\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n\\ No newline at end of file\n",
    "diff --git a/a \"b/d/\\303\\251\"\nold mode 100644\nnew mode 100755\nsimilarity index 100%\nrename from a\nrename to \"d/\\303\\251\"\n",
    "diff --git a/a b/a\ndeleted file mode 100644\n--- a/a\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-one\n-two\n",
    "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+a\n",
    "diff --git a/b b/b\nnew file mode 100644\nindex 0000000000000000000000000000000000000000..f76dd238ade08917e6712764a16a22005a50573d\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\nliteral 0\nHcmV?d00001\n\n",
];

pub const MANIFESTS: &[&str] = &[
    "[project]\nname = 'a'\ndependencies = ['b[c]==1.0; os_name == \"nt\"']\n[tool.poetry.dependencies]\nd = '^1'\n",
    "[metadata]\nname = a\n[options]\ninstall_requires =\n    b>=1\n    c==2\n",
    "setup(name='a', install_requires=['b==1', \"c\"])\n",
    "# pins\n-r more.txt\nb==1 \\\n  --hash=sha256:0\nc @ file:///c\n",
    r#"{"name": "@a/b", "dependencies": {"c": "1.0.0", "d": "npm:e@^2"}, "optionalDependencies": {"f": "*"}}"#,
    "module a/b\nrequire (\n\tc/d v1.0.0 // indirect\n)\nrequire e/f v2.0.0\nreplace c/d => ../d\n",
    "[package]\nname = 'a'\n[dependencies]\nb = '=1.0.0'\nc = { package = 'd', optional = true }\n",
    "<project><groupId>a</groupId><artifactId>b</artifactId><dependencies><dependency><groupId>c</groupId>\
     <artifactId>d</artifactId><version>${v}</version></dependency></dependencies></project>",
    "dependencies {\n  implementation 'a:b:1'\n  api(\"c:d:$v\")\n}\n",
];

/// The fixtures' `task.toml` files, and the cases that are compared with Harbor.
pub fn configs() -> Vec<Vec<u8>> {
    let cases =
        include_str!("../../common/harbor/tests/configs.txt").lines().filter_map(|line| line.strip_prefix("loads "));
    let mut samples = Samples::Files(&["fixtures"], &["task.toml"]).load();
    samples.extend(cases.map(|case| case.replace(" ;; ", "\n").into_bytes()));
    samples
}

/// A loose object, a pack with both kinds of delta, and a bundle.
pub fn git_objects() -> Vec<Vec<u8>> {
    let stored = |bytes: &[u8]| {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory is writable")
    };
    let blob = [vec![0x33], stored(b"abc")].concat();
    let delta = stored(b"\x03\x03\x91\x01\x02\x01d");
    let id = Format::Sha1.id("blob", b"abc");
    let id: Vec<u8> = (0..id.len()).step_by(2).flat_map(|at| u8::from_str_radix(&id[at..at + 2], 16)).collect();
    let by_offset = [vec![0x67, blob.len() as u8], delta.clone()].concat();
    let pack = [b"PACK\0\0\0\x02\0\0\0\x03".to_vec(), blob, by_offset, vec![0x77], id, delta].concat();
    vec![stored(b"blob 3\0abc"), [b"# v2 git bundle\n\n".to_vec(), pack.clone()].concat(), pack]
}
