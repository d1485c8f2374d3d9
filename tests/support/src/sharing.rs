//! Ways for slow tests to take less time.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use crate::{Folder, Programgen, repository};

/// A folder that `make` fills once, however many tests and test programs ask for it. Copy it before you edit it.
///
/// It is made again when programgen changes, or one of `sources`, which are paths in the repository.
pub fn made_once(name: &str, sources: &[&str], make: impl FnOnce(&Folder)) -> Folder {
    let home = Folder(Programgen::home().join("made"));
    fs::create_dir_all(&home).unwrap();
    let lock = fs::File::create(home.join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();
    let folder = home.folder(name);
    let stamp = format!("{name}.stamp");
    let version = version(sources);
    if fs::read_to_string(home.join(&stamp)).ok().as_ref() != Some(&version) {
        let _ = fs::remove_file(home.join(&stamp));
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        make(&folder);
        home.write(&stamp, version);
    }
    folder
}

fn version(sources: &[&str]) -> String {
    let mut hasher = DefaultHasher::new();
    let mut pending: Vec<_> = sources.iter().map(|source| repository().join(source)).collect();
    pending.push(Programgen::binary());
    while let Some(path) = pending.pop() {
        (&path, path.metadata().unwrap().modified().unwrap()).hash(&mut hasher);
        pending.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
    }
    hasher.finish().to_string()
}

/// Runs the cases of one long test on two threads, so that it doesn't run on alone at the end of its tier.
pub fn two_at_a_time<T: Send>(cases: impl IntoIterator<Item = T>, test: impl Fn(T) + Sync) {
    let waiting = Mutex::new(Vec::from_iter(cases).into_iter());
    let next = || waiting.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| std::iter::from_fn(next).for_each(&test));
        }
    });
}
