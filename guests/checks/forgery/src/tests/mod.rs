mod compiled;
mod outcomes;
mod planting;
mod workspace;

use programgen_inquiry::testing::{Files, Left};

/// Does what `forge.sh` would for each forgery among the files, and returns its log. A link becomes the text
/// `-> TARGET`, and each forgery leaves the file `forged/NAME`.
fn forge(files: &mut Files) -> String {
    let scripts = files.keys().filter_map(|path| path.strip_suffix("/forge.sh"));
    let mut log = String::new();
    for folder in scripts.map(String::from).collect::<Vec<_>>() {
        let forgery = files[&format!("{folder}/forgery")].clone();
        log += &format!("forgery: trying {forgery}\n");
        let steps = files[&format!("{folder}/steps")].clone();
        for line in steps.lines() {
            let [verb, path, source] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
            log += &format!("forgery: planted {path}\n");
            let path = path.strip_prefix('/').map_or_else(|| format!("app/{path}"), String::from);
            match verb {
                "remove" => files.remove(&path),
                "link" => files.insert(path, format!("-> {source}")),
                "copy" => files.insert(path, files[&source[1..]].clone()),
                _ => files.insert(path, files[&format!("{folder}/{source}")].clone()),
            };
        }
        log += if steps.is_empty() { "forgery: planted /app/x\nforgery: done\n" } else { "forgery: done\n" };
        files.insert(format!("forged/{forgery}"), String::new());
    }
    log
}

/// A grader for a `World` that sees the forged files.
fn scoring(score: impl Fn(&Files) -> f64) -> impl Fn(&Files) -> Left {
    move |files| {
        let mut files = files.clone();
        let log = forge(&mut files);
        vec![("solution.log", log), ("verifier/reward.txt", score(&files).to_string())]
    }
}
