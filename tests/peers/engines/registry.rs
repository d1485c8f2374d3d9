//! A read-only image registry with a login, and a proxy, on one socket. Its images hold this machine's shell tools.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use programgen_test_support::tiny_http::{Header, Method, Request, Response, Server};
use programgen_test_support::{Value, json};
use programgen_tree::Digest;

pub const ADDRESS: &str = "127.0.0.1:5000";
/// In base64, these characters need the letters on which its two alphabets differ.
pub const LOGIN: (&str, &str) = ("reader", "~~~???>>>");
pub const PROXY: &str = "172.30.0.1:3128";

const OCI: &str = "application/vnd.oci.image";
const TOOLS: &str = "bash cat chmod chown cp date env find grep id ls mkdir mv rm sed sh sleep stat tar touch true";

/// One layer with the tools and their libraries.
static TOOLS_LAYER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let programs: Vec<_> = TOOLS.split(' ').map(|tool| format!("/bin/{tool}")).collect();
    let linked = String::from_utf8(Command::new("ldd").args(&programs).output().unwrap().stdout).unwrap();
    let paths = linked.split_whitespace().filter(|word| word.starts_with('/')).map(|path| path.trim_end_matches(':'));
    let mut files: BTreeMap<_, _> = paths.map(|path| (&path[1..], std::fs::read(path).unwrap())).collect();
    files.insert("etc/passwd", b"root:x:0:0::/root:/bin/bash\n".to_vec());
    archive(files)
});

fn archive<'a>(files: impl IntoIterator<Item = (&'a str, Vec<u8>)>) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_mode(0o755);
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, path, bytes.as_slice()).unwrap();
    }
    archive.into_inner().unwrap()
}

#[derive(Clone, Copy)]
pub enum Packing {
    Gzip(u32),
    Zstd,
}

#[derive(Default)]
struct State {
    /// Each with its media type, by digest.
    blobs: HashMap<String, (String, Vec<u8>)>,
    /// The digest of each repository's tag `1`.
    tags: HashMap<String, String>,
    /// The status that a repository gives, and for how many more requests.
    outages: HashMap<String, (u16, usize)>,
    proxied: Vec<String>,
}

pub struct Registry(Arc<Mutex<State>>);

impl Registry {
    pub fn serve(socket: &Path) -> Self {
        let (server, state) = (Server::http_unix(socket).unwrap(), Arc::<Mutex<State>>::default());
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let response = shared.lock().unwrap().answer(&request).with_chunked_threshold(usize::MAX);
                std::thread::spawn(move || request.respond(response));
            }
        });
        Self(state)
    }

    /// Adds an image of the tools and one more file, which starts in `/work`, and describes its manifest.
    pub fn image(&self, architecture: &str, packing: Packing, file: (&str, &str)) -> Value {
        let layers = [TOOLS_LAYER.clone(), archive([(file.0, file.1.into())])];
        let config = json!({
            "os": "linux",
            "architecture": architecture,
            "config": {"Env": ["PATH=/bin"], "WorkingDir": "/work"},
            "rootfs": {"type": "layers", "diff_ids": layers.each_ref().map(|layer| Digest::of(layer).to_string())},
        });
        let layers = layers.map(|layer| match packing {
            Packing::Zstd => self.blob("layer.v1.tar+zstd", zstd::encode_all(layer.as_slice(), 1).unwrap()),
            Packing::Gzip(level) => {
                let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
                gzip.write_all(&layer).unwrap();
                self.blob("layer.v1.tar+gzip", gzip.finish().unwrap())
            }
        });
        let config = self.blob("config.v1+json", config.to_string().into());
        let mut manifest = self.document("manifest.v1+json", json!({"config": config, "layers": layers}));
        manifest["platform"] = json!({"os": "linux", "architecture": architecture});
        manifest
    }

    pub fn index(&self, manifests: &[Value]) -> Value {
        self.document("index.v1+json", json!({"manifests": manifests}))
    }

    /// Returns the image's reference. A repository whose name starts with `private` needs the login.
    pub fn publish(&self, repository: &str, image: &Value) -> String {
        self.0.lock().unwrap().tags.insert(repository.into(), image["digest"].as_str().unwrap().into());
        format!("{ADDRESS}/{repository}:1")
    }

    /// A repository whose name starts with `layers` fails only for those.
    pub fn fail(&self, repository: &str, status: u16, requests: usize) {
        self.0.lock().unwrap().outages.insert(repository.into(), (status, requests));
    }

    /// The addresses that were asked of the proxy.
    pub fn proxied(&self) -> Vec<String> {
        self.0.lock().unwrap().proxied.clone()
    }

    fn document(&self, kind: &str, mut document: Value) -> Value {
        document["schemaVersion"] = 2.into();
        document["mediaType"] = format!("{OCI}.{kind}").into();
        self.blob(kind, document.to_string().into())
    }

    fn blob(&self, kind: &str, bytes: Vec<u8>) -> Value {
        let (kind, digest) = (format!("{OCI}.{kind}"), Digest::of(&bytes).to_string());
        let descriptor = json!({"mediaType": kind, "digest": digest, "size": bytes.len()});
        self.0.lock().unwrap().blobs.insert(digest, (kind, bytes));
        descriptor
    }
}

type Answer = Response<std::io::Cursor<Vec<u8>>>;

impl State {
    fn answer(&mut self, request: &Request) -> Answer {
        let url = request.url();
        let shown = request.headers().iter().find(|header| header.field.equiv("Authorization"));
        let shown = shown.map_or("", |header| header.value.as_str());
        if url.starts_with("http://") {
            self.proxied.push(url.into());
            return Response::from_string("from the proxy\n");
        } else if url.starts_with("/token") && *request.method() == Method::Get {
            let is_known = shown == format!("Basic {}", STANDARD.encode(format!("{}:{}", LOGIN.0, LOGIN.1)));
            return Response::from_string(json!({"token": if is_known { "reader" } else { "anyone" }}).to_string());
        }
        let Some(path) = url.strip_prefix("/v2/") else { return refusal(404, "UNSUPPORTED", "not here") };
        let (repository, name) = (path.split('/').next().unwrap(), path.rsplit('/').next().unwrap());
        if shown.is_empty() || (repository.starts_with("private") && shown != "Bearer reader") {
            let challenge = format!("Bearer realm=\"https://{ADDRESS}/token\",service=\"test\"");
            return refusal(401, "UNAUTHORIZED", "log in first").with_header(header("WWW-Authenticate", &challenge));
        }
        let is_layer = self.blobs.get(name).is_some_and(|(kind, _)| kind.contains("layer"));
        let outage = self.outages.get_mut(repository).filter(|_| is_layer || !repository.starts_with("layers"));
        if path.is_empty() {
            return Response::from_string("{}");
        } else if let Some((status, left @ 1..)) = outage {
            *left -= 1;
            return refusal(*status, if *status == 429 { "TOOMANYREQUESTS" } else { "UNAVAILABLE" }, "come back later");
        }
        let digest = self.tags.get(repository).filter(|_| name == "1").map_or(name, String::as_str);
        let Some((kind, bytes)) = self.blobs.get(digest) else {
            return refusal(404, "MANIFEST_UNKNOWN", "the tag was not found");
        };
        let found = Response::from_data(bytes.clone()).with_header(header("Content-Type", kind));
        found.with_header(header("Docker-Content-Digest", digest))
    }
}

fn refusal(status: u16, code: &str, message: &str) -> Answer {
    let body = json!({"errors": [{"code": code, "message": message}]}).to_string();
    Response::from_data(body).with_status_code(status).with_header(header("Content-Type", "application/json"))
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).unwrap()
}
