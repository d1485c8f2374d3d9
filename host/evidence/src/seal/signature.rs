//! Ed25519 keys in PEM, and the DSSE envelope around a certificate.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
pub use ed25519_dalek::SigningKey;
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes};
use ed25519_dalek::{Signer, VerifyingKey};
use programgen_tree::Digest;
use serde::{Deserialize, Serialize};

use crate::files;

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    /// This stays empty, because verifiers that see an id each insist on their own way to derive it.
    #[serde(default)]
    keyid: String,
    sig: String,
}

/// A new private key and its public key, as PEM.
pub fn generate() -> Result<(String, String)> {
    let mut secret_key = [0; 32];
    getrandom::fill(&mut secret_key).map_err(|error| anyhow!("no randomness: {error}"))?;
    let public = SigningKey::from_bytes(&secret_key).verifying_key().to_public_key_pem(LineEnding::LF)?;
    // The public half is left out, since OpenSSL reads only that form.
    let private = KeypairBytes { secret_key, public_key: None }.to_pkcs8_pem(LineEnding::LF)?;
    Ok((private.to_string(), public))
}

pub fn read_signing_key(path: &Path) -> Result<SigningKey> {
    SigningKey::from_pkcs8_pem(files::read_text(path)?.trim()).map_err(|error| {
        anyhow!("{} is not an Ed25519 private key in PEM ({error}); `programgen keygen` makes one", path.display())
    })
}

pub fn read_public_key(path: &Path) -> Result<VerifyingKey> {
    VerifyingKey::from_public_key_pem(files::read_text(path)?.trim())
        .map_err(|error| anyhow!("{} is not an Ed25519 public key in PEM ({error})", path.display()))
}

/// The digest of a public key's DER form.
pub fn fingerprint(key: &VerifyingKey) -> Result<Digest> {
    Ok(Digest::of(key.to_public_key_der()?))
}

pub fn sign(statement: &[u8], key: &SigningKey) -> Result<Envelope> {
    let sig = BASE64_STANDARD.encode(key.try_sign(&pre_authentication_encoding(statement))?.to_bytes());
    Ok(Envelope {
        payload_type: PAYLOAD_TYPE.into(),
        payload: BASE64_STANDARD.encode(statement),
        signatures: vec![Signature { keyid: String::new(), sig }],
    })
}

impl Envelope {
    /// Returns the statement inside, without checking the signature.
    pub fn statement(&self) -> Result<Vec<u8>> {
        ensure!(self.payload_type == PAYLOAD_TYPE, "its payload type is not {PAYLOAD_TYPE}");
        BASE64_STANDARD.decode(&self.payload).context("its payload is not base64")
    }

    pub fn is_signed_by(&self, key: &VerifyingKey) -> bool {
        let Ok(message) = self.statement().map(|statement| pre_authentication_encoding(&statement)) else {
            return false;
        };
        let decoded = self.signatures.iter().filter_map(|signature| BASE64_STANDARD.decode(&signature.sig).ok());
        decoded
            .filter_map(|bytes| bytes.as_slice().try_into().ok())
            .any(|sig| key.verify_strict(&message, &sig).is_ok())
    }
}

/// What DSSE signs.
fn pre_authentication_encoding(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}
