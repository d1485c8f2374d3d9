//! Makes a container's programs trust the recording's certificate authority, beside those that they trusted before.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use programgen_docker::{Container, ContainerSpec, Engine, Parcel, Result};
use programgen_downloads::{SUBJECT_HASH, Session};
use programgen_tree::{Tree, paths};
use tokio::sync::OnceCell;

/// Where Debian, Alpine, Red Hat and SUSE keep the system's certificates.
const SYSTEM_BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"];
/// Installing `ca-certificates` makes the bundle anew from this folder, among others.
const DEBIAN_SOURCE: &str = "/usr/local/share/ca-certificates/programgen.crt";
const RED_HAT_SOURCE: &str = "/etc/pki/ca-trust/source/anchors/programgen.crt";
/// Each names a bundle for clients that bring their own.
const VARIABLES: [&str; 9] = [
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
];
/// Debian's signed indexes expire after a week, and a recording lasts longer.
const APT_SETTINGS: (&str, &str) = ("/etc/apt/apt.conf.d/99programgen", "Acquire::Check-Valid-Until \"false\";\n");
const APT: &str = "/usr/bin/apt-get";
const MAX_BUNDLE_BYTES: u64 = 16 << 20;
const MAX_LINKS: usize = 8;

/// The files and the variables that one image needs.
pub(crate) struct Trust {
    files: Tree,
    pub env: BTreeMap<String, String>,
}

/// An image's ID, and the bundles that its container's variables name.
type Key = (String, BTreeMap<String, String>);

/// Examines each image once. All sessions of a task have the same certificate.
#[derive(Default)]
pub(crate) struct TrustStores(Mutex<HashMap<Key, Arc<OnceCell<Arc<Trust>>>>>);

impl TrustStores {
    pub async fn of(&self, engine: &Engine, spec: &ContainerSpec, session: &Session) -> Result<Arc<Trust>> {
        let of_image = spec.image.env.iter().filter_map(|variable| variable.split_once('='));
        let all = of_image.chain(spec.env.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let named: BTreeMap<String, String> =
            all.filter(|(name, _)| VARIABLES.contains(name)).map(|(name, path)| (name.into(), path.into())).collect();
        let key = (spec.image.id.clone(), named.clone());
        let cell = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let examine = || async {
            let unstarted = engine.create(ContainerSpec::idle(&spec.image)).await?;
            Trust::examine(&unstarted, &named, &session.certificate()).await.map(Arc::new)
        };
        cell.get_or_try_init(examine).await.cloned()
    }
}

impl Trust {
    async fn examine(image: &Container, named: &BTreeMap<String, String>, certificate: &str) -> Result<Self> {
        let mut files = BTreeMap::from([(DEBIAN_SOURCE.to_owned(), certificate.as_bytes().to_vec())]);
        let mut extend = |(path, bundle): (String, Vec<u8>)| {
            files.insert(path, [&bundle, &b"\n"[..], certificate.as_bytes()].concat());
        };
        let mut system = None;
        for path in SYSTEM_BUNDLES {
            if let Some(found) = read(image, path).await? {
                extend(found);
                system = Some(path);
                break;
            }
        }
        for path in named.values().filter(|path| path.starts_with('/')).collect::<std::collections::BTreeSet<_>>() {
            read(image, path).await?.map(&mut extend);
        }
        if let Some(bundle) = system {
            files.insert(format!("{}/{SUBJECT_HASH}.0", paths::parent(bundle)), certificate.into());
            files.extend(bundle.starts_with("/etc/pki/").then(|| (RED_HAT_SOURCE.into(), certificate.into())));
        }
        if read(image, APT).await?.is_some() {
            files.insert(APT_SETTINGS.0.into(), APT_SETTINGS.1.into());
        }
        // The system's bundle also has any authority that the task adds later.
        let unset = VARIABLES.into_iter().filter(|name| !named.contains_key(*name));
        Ok(Self {
            env: unset.map(|name| (name.into(), system.unwrap_or(DEBIAN_SOURCE).into())).collect(),
            files: Tree::from_files(files.into_iter().map(|(path, bytes)| (path[1..].to_owned(), 0o644, bytes))),
        })
    }

    pub async fn plant(&self, container: &Container) -> Result<()> {
        container.deliver(Parcel::new(self.files.clone(), "/").without_folders()).await
    }
}

/// Follows links, and returns a file's real path and its bytes.
async fn read(container: &Container, path: &str) -> Result<Option<(String, Vec<u8>)>> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Some(tree) = container.download(&path, MAX_BUNDLE_BYTES).await? else { break };
        let name = paths::file_name(&path);
        let next = match tree.get(name).and_then(|entry| entry.target.as_deref()) {
            Some(target) if target.starts_with('/') => target.to_owned(),
            Some(target) => format!("{}/{target}", paths::parent(&path)),
            None if tree.is_file(name) => return Ok(Some((path.clone(), tree.read(name)?))),
            None => break,
        };
        let Some(next) = paths::normalize(next.trim_start_matches('/')) else { break };
        path = format!("/{next}");
    }
    Ok(None)
}
