//! The certificate authority that a task's containers trust. Its key exists only in this process's memory.

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, Mutex};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

use crate::locked;

const SUBJECT: &str = "programgen downloads";
/// The name under which OpenSSL looks for the authority in a folder of certificates. It depends on [`SUBJECT`] alone.
pub const SUBJECT_HASH: &str = "a708a786";
const MAX_REMEMBERED_HOSTS: usize = 1_000;

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    servers: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    pub fn new() -> Result<Self, rcgen::Error> {
        let mut params = named(SUBJECT, Vec::new())?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        // Python 3.13 refuses a chain that states no key usage, or no key identifiers.
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        Ok(Self { issuer: CertifiedIssuer::self_signed(params, KeyPair::generate()?)?, servers: Mutex::default() })
    }

    /// The public certificate, as PEM.
    pub fn certificate(&self) -> String {
        self.issuer.pem()
    }

    pub fn server_for(&self, host: &str) -> Result<Arc<ServerConfig>, Box<dyn Error + Send + Sync>> {
        let mut servers = locked(&self.servers);
        if let Some(known) = servers.get(host) {
            return Ok(Arc::clone(known));
        }
        let mut params = named("programgen recording", vec![host.into()])?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let chain = vec![params.signed_by(&key, &self.issuer)?.der().clone()];
        let mut config = ServerConfig::builder_with_provider(Arc::new(crate::cryptography()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        let config = Arc::new(config);
        if servers.len() < MAX_REMEMBERED_HOSTS {
            servers.insert(host.into(), Arc::clone(&config));
        }
        Ok(config)
    }
}

fn named(name: &str, hosts: Vec<String>) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    Ok(params)
}
