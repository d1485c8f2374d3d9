//! Signed certificates, checked by cosign.

use std::process::Command;

use programgen_test_support::{Output, Scratch, needs, run, sound_task};

#[test]
fn cosign_accepts_a_signed_certificate_and_rejects_an_altered_one() {
    needs::program("cosign");
    let scratch = Scratch::new();
    sound_task(&scratch, "task");
    sound_task(&scratch, "other");
    run(&scratch, "keygen key").exits(0);
    run(&scratch, "verify task --level quality --evidence e --sign key").exits(0);
    run(&scratch, "verify other --level quality --evidence f --sign key").exits(0);
    let cosign = || -> Output {
        let arguments = "verify-blob-attestation --key key.pub --signature e/certificate.dsse.json \
            --type urn:programgen:certificate:1 --insecure-ignore-tlog e/manifest.json";
        Command::new("cosign").args(arguments.split_whitespace()).current_dir(&**scratch).output().unwrap().into()
    };
    cosign().exits(0).says("Verified OK");

    let manifest = scratch.read("e/manifest.json");
    scratch.append("e/manifest.json", " ");
    assert_ne!(cosign().code, 0, "another manifest");
    scratch.write("e/manifest.json", manifest);
    // The same files under another name: the subject still matches, so only the signature can object.
    let other = scratch.json("f/certificate.dsse.json")["payload"].clone();
    scratch.edit_json("e/certificate.dsse.json", |envelope| envelope["payload"] = other);
    assert_ne!(cosign().code, 0, "another statement");
}
