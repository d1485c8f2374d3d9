use std::fs;
use std::io::Write;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use programgen_test_support::proptest::prelude::*;
use programgen_test_support::proptest::test_runner::{Config, RngSeed, TestRunner};
use programgen_trial::image::{HIDDEN_TREE, INDEX_FILE, TREE};
use tar::EntryType::{self, Directory, Link, Regular, Symlink};

use super::*;

/// Each member is a path, a type, and a file's bytes or a link's target.
fn tar(members: &[(&str, EntryType, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, kind, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(*kind);
        header.set_mode(0o4750);
        header.set_uid(1000);
        header.set_gid(50);
        header.set_size(if *kind == Regular { bytes.len() as u64 } else { 0 });
        match kind {
            Link | Symlink => builder.append_link(&mut header, path, str::from_utf8(bytes).unwrap()),
            _ => builder.append_data(&mut header, path, *bytes),
        }
        .unwrap();
    }
    builder.into_inner().unwrap()
}

fn layers() -> [Vec<u8>; 2] {
    let lower = tar(&[
        ("app/kept", Regular, b"kept"),
        ("app/deleted", Regular, b"deleted"),
        ("app/replaced", Regular, b"old"),
        ("opaque/old", Regular, b"gone"),
        ("folder/inner", Regular, b"inner"),
    ]);
    let upper = tar(&[
        ("app/.wh.deleted", Regular, b""),
        ("app/kept", Regular, b"kept"),
        ("app/replaced", Regular, b"new"),
        ("app/twin", Link, b"app/replaced"),
        ("folder", Symlink, b"/app"),
        ("opaque", Directory, b""),
        ("opaque/-new", Regular, b"fresh"),
        ("opaque/.wh..wh..opq", Regular, b""),
    ]);
    [lower, upper]
}

/// Builds the classic layout. The upper layer comes first, and the lower layer is reached through a link.
fn classic([lower, upper]: &[Vec<u8>; 2]) -> Vec<u8> {
    tar(&[
        ("a/layer.tar", Regular, upper),
        ("b/layer.tar", Symlink, b"../c/layer.tar"),
        ("c/layer.tar", Regular, lower),
        ("manifest.json", Regular, br#"[{"Layers": ["b/layer.tar", "a/layer.tar"]}]"#),
    ])
}

fn oci([lower, upper]: &[Vec<u8>; 2]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(upper).unwrap();
    tar(&[
        ("blobs/sha256/a", Regular, &gzip.finish().unwrap()),
        ("blobs/sha256/b", Regular, &zstd::encode_all(lower.as_slice(), 1).unwrap()),
        ("blobs/sha256/m", Regular, br#"{"layers": [{"digest": "sha256:b"}, {"digest": "sha256:a"}]}"#),
        ("index.json", Regular, br#"{"manifests": [{"digest": "sha256:absent"}, {"digest": "sha256:m"}]}"#),
    ])
}

fn id(name: &str) -> Digest {
    Digest::of(name)
}

fn fill(store: &Store, name: &str, saved: &[u8]) -> Result<Stored> {
    store.try_claim(id(name)).unwrap().fill(saved)
}

fn trees((contents, encoded): Stored) -> [Tree; 2] {
    let trees = Index::decode(encoded.as_slice()).unwrap().into_trees(super::index::IMAGE, contents);
    [TREE, HIDDEN_TREE].map(|name| trees[name].clone().unwrap())
}

fn files(tree: &Tree) -> Vec<String> {
    let files = tree.entries().filter(|entry| entry.is_file());
    files.map(|entry| format!("{}={}", entry.path, tree.text(&entry.path).unwrap())).collect()
}

fn store_in(folder: &Path, capacity: u64) -> Store {
    Store::new(Some(folder.join("images")), capacity)
}

fn stored_file(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("images/{}.image2", id(name).hex()))
}

#[test]
fn both_layouts_give_what_a_container_sees_and_what_is_hidden() {
    for saved in [classic(&layers()), oci(&layers())] {
        let [visible, hidden] = trees(fill(&Store::new(None, 1 << 20), "a", &saved).unwrap());
        assert_eq!(files(&visible), ["app/kept=kept", "app/replaced=new", "app/twin=new", "opaque/-new=fresh"]);
        let expected = ["1/app/deleted=deleted", "1/app/replaced=old", "1/folder/inner=inner", "1/opaque/old=gone"];
        assert_eq!(files(&hidden), expected);
        let entry = visible.stat("folder/twin", true).unwrap();
        assert_eq!((entry.mode, entry.uid, entry.gid, entry.digest), (0o4750, 1000, 50, Some(Digest::of("new"))));
    }
}

#[test]
fn a_large_program_is_hashed_but_not_kept() {
    let program = vec![0; (1 << 20) + 1];
    let text = vec![b'a'; (2 << 20) + 1];
    let layer = tar(&[("program", Regular, &program), ("text", Regular, &text)]);
    let [image, _] = trees(fill(&Store::new(None, 1 << 30), "a", &classic(&[layer, tar(&[])])).unwrap());
    assert_eq!(image.get("program").unwrap().digest, Some(Digest::of(&program)));
    assert!(matches!(image.read("program"), Err(TreeError::Unavailable(_))));
    assert!(image.read("text").unwrap() == text);
}

#[test]
fn damage_is_unavailable_or_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let store = store_in(folder.path(), 1 << 20);
    let damage = |offset: fn(u64) -> u64| {
        fill(&store, "a", &classic(&layers())).unwrap();
        let file = fs::File::options().write(true).open(stored_file(folder.path(), "a")).unwrap();
        file.write_all_at(b"X", offset(file.metadata().unwrap().len())).unwrap();
    };
    damage(|_| 0);
    assert!(matches!(trees(store.get(id("a")).unwrap())[0].read("app/kept"), Err(TreeError::Unavailable(_))));
    assert!(store.get(id("a")).is_none());
    damage(|size| size / 3);
    assert!(store.get(id("a")).is_none());
    fill(&store, "a", &classic(&layers())).unwrap();
    fs::rename(stored_file(folder.path(), "a"), stored_file(folder.path(), "b")).unwrap();
    assert!(store.get(id("b")).is_none());
}

#[test]
fn the_oldest_image_is_evicted_and_stays_readable_while_open() {
    let folder = tempfile::tempdir().unwrap();
    let [first, _] = trees(fill(&store_in(folder.path(), 1 << 20), "a", &classic(&layers())).unwrap());
    let file = fs::File::open(stored_file(folder.path(), "a")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    let store = store_in(folder.path(), file.metadata().unwrap().len() * 3 / 2);
    fill(&store, "b", &classic(&layers())).unwrap();
    assert!(store.get(id("a")).is_none() && store.get(id("b")).is_some());
    assert_eq!(first.text("app/kept").unwrap(), "kept");
}

#[test]
fn one_run_at_a_time_fills_an_image_and_only_in_a_private_folder() {
    let folder = tempfile::tempdir().unwrap();
    let store = store_in(folder.path(), 1 << 20);
    let claim = store.try_claim(id("a")).unwrap();
    assert!(store.try_claim(id("a")).is_none());
    claim.fill(classic(&layers()).as_slice()).unwrap();
    fs::set_permissions(folder.path().join("images"), fs::Permissions::from_mode(0o777)).unwrap();
    assert!(store.get(id("a")).is_some() && store_in(folder.path(), 1 << 20).get(id("a")).is_none());
}

#[test]
fn a_stream_that_is_cut_off_or_garbled_never_gives_part_of_an_image() {
    let saved = classic(&layers());
    let store = Store::new(None, 1 << 20);
    let manifest_end = saved.iter().rposition(|byte| *byte != 0).unwrap();
    let config = Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&(0..manifest_end, any::<u8>()), |(at, byte)| {
        prop_assert!(fill(&store, "a", &saved[..at]).is_err());
        let mut garbled = saved.clone();
        garbled[at] = byte;
        let _ = fill(&store, "a", &garbled);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn evidence_gives_the_whole_index_and_only_the_contents_that_were_kept() {
    let (_, encoded) = fill(&Store::new(None, 1 << 20), "a", &classic(&layers())).unwrap();
    let kept = |of: &str, bytes: &str| {
        (programgen_tree::paths::join(places::RETAINED, &Digest::of(of).hex()), 0o644, bytes.into())
    };
    let evidence = Tree::from_files([(INDEX_FILE.into(), 0o644, encoded), kept("kept", "kept"), kept("new", "bad")]);
    let image = retained(&evidence)[TREE].clone().unwrap();
    assert_eq!(image.text("app/kept").unwrap(), "kept");
    for path in ["app/replaced", "opaque/-new"] {
        assert!(matches!(image.read(path), Err(TreeError::Unavailable(_))));
    }
}
