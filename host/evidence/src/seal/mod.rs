//! The files that seal a folder of evidence. Each has the hashes of the files that were written before it.

pub mod attempts;
pub mod certificate;
mod network;
pub mod receipt;
mod sealed;
pub mod signature;

use anyhow::Result;
pub use certificate::Certificate;
pub use receipt::Receipt;
pub use sealed::Sealed;
pub use signature::SigningKey;

use crate::json;
use crate::manifest::Manifest;
use crate::result::TaskResult;
use crate::writer::Evidence;

pub const MANIFEST: &str = "manifest.json";
pub const RESULT: &str = "result.json";
pub const CERTIFICATE: &str = "certificate.json";
pub const SIGNATURE: &str = "certificate.dsse.json";
pub const RECEIPT: &str = "receipt.json";

pub fn seal(evidence: &Evidence, manifest: &Manifest, result: &TaskResult, key: Option<&SigningKey>) -> Result<()> {
    let manifest_digest = evidence.write(MANIFEST, json::canonical(manifest)?)?;
    let result_digest = evidence.write_json(RESULT, result)?;
    if let Some(certificate) = Certificate::issue(result, result_digest, manifest_digest, &evidence.tree()) {
        let statement = json::pretty(&certificate)?;
        evidence.write(CERTIFICATE, &statement)?;
        if let Some(key) = key {
            evidence.write_json(SIGNATURE, &signature::sign(&statement, key)?)?;
        }
    }
    evidence.write_last(RECEIPT, &Receipt::new(manifest.inventory.clone(), evidence.digests()))
}
