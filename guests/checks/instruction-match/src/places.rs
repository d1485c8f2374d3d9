//! Decides whether an agent can learn where a file belongs.

use programgen_inquiry::{Given, is_installed_or_cached};
use programgen_model::language::Language;
use programgen_sdk::paths;

use crate::Case;
use crate::given_files::{extension, is_opaque, is_table};
use crate::words::{has_any, has_word, uses_as_name};

/// Names that a tool or a custom decides, in lower case.
const USUAL_NAMES: &[&str] = &[
    "__init__.py",
    "__main__.py",
    "a.out",
    "build.gradle",
    "cargo.lock",
    "cargo.toml",
    "cmakelists.txt",
    "compose.yaml",
    "docker-compose.yml",
    "dockerfile",
    "go.mod",
    "go.sum",
    "index.html",
    "lib.rs",
    "main.rs",
    "makefile",
    "package-lock.json",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "readme.md",
    "requirements.txt",
    "setup.cfg",
    "setup.py",
    "tsconfig.json",
];
const BUILD_FOLDERS: &[&str] = &["bin", "build", "debug", "dist", "release", "target"];
const TOOL_EXTENSIONS: &[&str] = &["a", "class", "jar", "o", "so", "whl"];
/// Every image has these, so their being there hints at nothing.
const STANDARD_FOLDERS: &[&str] = &["", "home", "media", "mnt", "opt", "root", "srv", "tmp", "var/tmp"];
/// In such work, the paths come with what is fetched or found.
pub const FINDING_WORDS: &[&str] =
    &["clone", "compile", "decrypt", "download", "install", "recover", "restore", "unpack", "unzip"];
const NAMING_RULES: &[&str] = &["file name", "filename", "named after", "naming", "same name"];
const ARCHIVES_AND_PAPERS: &[&str] = &["7z", "bz2", "docx", "gz", "pdf", "tar", "tgz", "xz", "zip"];

/// What the agent can't learn of a path.
pub struct Untold {
    /// Where the instruction does lead. `None` if it doesn't give the file's name.
    pub leads_to: Option<String>,
    /// Whether nothing that was left unread, and no looser reading, could lead the agent to the path.
    pub is_certain: bool,
}

/// Whether a program or a custom, and not the task, decides this path and the form of what is there.
pub fn is_conventional(path: &str) -> bool {
    is_installed_or_cached(path)
        || path.starts_with("var/www/")
        || path.split('/').any(|name| name.starts_with('.') || name == "etc")
        || USUAL_NAMES.contains(&paths::file_name(path).to_lowercase().as_str())
        || TOOL_EXTENSIONS.contains(&extension(path))
}

/// Where a path that the agent types leads once the image's links are followed.
pub fn resolve(given: &Given, spelled: &str) -> Option<String> {
    let path = given.locate(spelled)?;
    let mut starts = ancestors(&path);
    let (start, real) = starts.find_map(|start| Some((start, given.files.stat(start).ok()?.path)))?;
    Some(paths::join(&real, paths::below(start, &path)?).trim_end_matches('/').into())
}

/// The path itself, and then each folder above it up to the root.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| paths::parent(path)))
}

pub fn stem(path: &str) -> &str {
    let name = paths::file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// `None` if the agent can learn the path. `is_made` says whether the solution makes a path.
pub fn find_untold(case: &Case, path: &str, is_made: &dyn Fn(&str) -> bool) -> Option<Untold> {
    let (given, told) = (case.given, &case.told);
    let leads_here = |spelled: &str| resolve(given, spelled).as_deref() == Some(path);
    let lower = path.to_lowercase();
    if is_conventional(path)
        || given.named.iter().any(|it| (it.is_absolute() && it.covers(path)) || leads_here(&it.spelled))
        || told.any(|text| has_word(text, &format!("/{lower}")))
    {
        return None;
    }

    let (folder, name) = (paths::parent(path), paths::file_name(path));
    let namesakes = || given.named.iter().filter(|it| !it.is_pattern() && paths::file_name(&it.spelled) == name);
    let elsewhere = |is_absolute| {
        let mut places =
            namesakes().filter(|it| it.is_absolute() == is_absolute).filter_map(|it| resolve(given, &it.spelled));
        places.find(|place| !is_made(place) && given.files.stat_link(place).is_err())
    };
    if let Some(contradiction) = elsewhere(true) {
        // In `/home/USER/notes.txt`, capitals stand for something else.
        let is_literal =
            !paths::parent(&contradiction).contains(char::is_uppercase) && !contradiction.starts_with("path/");
        let is_certain =
            is_literal && namesakes().filter(|it| it.is_absolute()).count() == 1 && is_search_complete(case, path);
        return Some(Untold { leads_to: Some(contradiction), is_certain });
    }
    if !is_name_told(case, path) {
        let is_template = |spelled: &str| {
            let stem = stem(spelled);
            extension(spelled) == extension(path) && (stem.is_empty() || stem.contains(char::is_uppercase))
        };
        let stem = stem(&lower);
        let may_be_derived = uses_as_name(&told.instruction, stem)
            || given.named.iter().any(|named| is_template(&named.spelled))
            || NAMING_RULES.iter().any(|rule| told.instruction.contains(rule))
            || told.files().read.iter().any(|file| has_word(&file.text, stem) || has_word(&file.path, stem))
            || told.files().unread.iter().any(|file| given.names(file) && !is_table(file));
        return Some(Untold { leads_to: None, is_certain: !may_be_derived && is_search_complete(case, path) });
    }
    if is_folder_told(case, path) {
        return None;
    }
    let leads_to = elsewhere(false).or_else(|| resolve(given, name))?;
    let may_be_noticed = given.files.is_dir(folder) && !STANDARD_FOLDERS.contains(&folder);
    let is_certain = !may_be_noticed && !is_made(&leads_to) && is_search_complete(case, path);
    Some(Untold { leads_to: Some(leads_to), is_certain })
}

fn is_name_told(case: &Case, path: &str) -> bool {
    let name = paths::file_name(path).to_lowercase();
    let stem = stem(&name);
    let is_module = Language::of(path).is_some();
    // `part_3.csv` is told by `part_N.csv` or by `part_1.csv`.
    let around_numbers = || name.split(|letter: char| letter.is_ascii_digit()).filter(|piece| !piece.is_empty());
    let is_numbered = stem.contains(|letter: char| letter.is_ascii_digit());
    case.given.named.iter().any(|named| named.covers(path))
        || case.told.any(|text| {
            has_word(text, &name)
                || (is_module && uses_as_name(text, stem))
                || (is_numbered && around_numbers().all(|piece| text.contains(piece)))
        })
}

/// Whether each folder on the way is named, from a place at which the agent would start.
fn is_folder_told(case: &Case, path: &str) -> bool {
    let (given, told) = (case.given, &case.told);
    let name = paths::file_name(path).to_lowercase();
    let named = given.named.iter().filter(|it| it.is_absolute()).filter_map(|it| resolve(given, &it.spelled));
    let starts: Vec<_> = named.collect();
    let is_start = |folder: &str| {
        let is_home = folder == "root" || paths::parent(folder) == "home";
        resolve(given, ".").as_deref() == Some(folder)
            || (!folder.is_empty() && starts.iter().any(|start| paths::below(folder, start).is_some()))
            || (is_home && has_any(&told.instruction, &["~", "home"]))
            || told.files().read.iter().any(|file| paths::parent(&file.path) == folder && has_word(&file.text, &name))
    };
    let is_code = Language::of(path).is_some();
    for folder in ancestors(paths::parent(path)) {
        // New code goes beside the code that is there.
        let has_code =
            || given.files.list(folder).is_ok_and(|all| all.iter().any(|it| Language::of(&it.path).is_some()));
        if is_start(folder) || (is_code && has_code()) {
            return true;
        }
        let own = paths::file_name(folder).to_lowercase();
        let is_built = extension(path).is_empty() && BUILD_FOLDERS.contains(&own.as_str());
        if folder.is_empty() {
            // Every folder below the root was named, if there is any.
            return path.contains('/') || has_word(&told.instruction, "root");
        } else if !is_built && !told.any(|text| uses_as_name(text, &own)) {
            return false;
        }
    }
    false
}

fn is_search_complete(case: &Case, path: &str) -> bool {
    let told = &case.told;
    let is_mute =
        |file: &String| is_table(file) || (is_opaque(file) && !ARCHIVES_AND_PAPERS.contains(&extension(file)));
    told.files().unread.iter().all(is_mute)
        && !told.has_services()
        && !has_word(&told.recipe, &paths::file_name(path).to_lowercase())
        && !has_any(&told.instruction, FINDING_WORDS)
}
