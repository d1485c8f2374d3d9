//! What a file is, by its name and its text.

use programgen_lang::Language;
use programgen_sdk::paths::{file_name, parent};

/// Code that is shorter than this, without its comments and imports, is too common to count as a copy.
const MIN_CODE_BYTES: usize = 20;

/// The extensions of headers, notebooks, patches, and languages that the table of languages lacks.
const OTHER_CODE_EXTENSIONS: &str = "awk bash bat bats cbl clj cob cu diff el erl f f90 groovy h hpp ipynb lean lisp m \
    nim patch ps1 rkt s scm sh sol sql sv tcl v vhd vim vue zsh";

/// Files that projects copy from one another, or that the agent is meant to get.
const BOILERPLATE_STEMS: &str = "authors changelog code_of_conduct contributing copying dockerfile license licence \
    notice readme requirements";
const BOILERPLATE_NAMES: &str = "_version.py cargo.lock docker-compose.yaml ez_setup.py go.sum gradlew gradlew.bat \
    mvnw package-lock.json pnpm-lock.yaml poetry.lock pytest.ini uv.lock versioneer.py yarn.lock";

const DATA_FOLDERS: &str =
    "assets data examples fixtures input inputs resources samples test_data test_resources testdata";
const EXAMPLE_FOLDERS: &str = "docs example examples fixtures sample samples testdata";
const VENDOR_FOLDERS: &str = "_vendor _vendored bundled compiled deps extern external externals packages third_party \
    thirdparty vendor vendored";

pub fn is_one_of(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn without_extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or(file_name(path), |(rest, _)| rest)
}

/// Whether a name, split at punctuation and capitals, has one of these words.
pub fn has_word(name: &str, words: &str) -> bool {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced.split(|letter: char| !letter.is_ascii_alphabetic()).any(|word| is_one_of(words, word))
}

/// Whether a text mentions a name or a path as a whole, and not as part of a longer name.
pub fn mentions(text: &str, name: &str) -> bool {
    mentions_at(text, name).next().is_some()
}

/// The offset of each mention that [`mentions`] accepts.
pub fn mentions_at(text: &str, name: &str) -> impl Iterator<Item = usize> {
    let is_name_letter = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    let is_whole = move |&at: &usize| {
        let after = &text[at + name.len()..];
        !text[..at].ends_with(is_name_letter) && !after.strip_prefix('.').unwrap_or(after).starts_with(is_name_letter)
    };
    text.match_indices(name).map(|(at, _)| at).filter(|_| !name.is_empty()).filter(is_whole)
}

/// Whether a text mentions a folder by itself. Mentioning `/opt/input.csv` doesn't name the folder `/opt`.
pub fn mentions_folder(text: &str, folder: &str) -> bool {
    let mut after = mentions_at(text, folder).map(|at| &text[at + folder.len()..]);
    after.any(|rest| !rest.trim_start_matches('/').starts_with(char::is_alphanumeric))
}

/// The name up to its first dot.
pub fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}

pub fn has_folder(path: &str, names: &str) -> bool {
    parent(path).split('/').any(|folder| names.split(' ').any(|name| name == folder))
}

pub fn has_code_name(path: &str) -> bool {
    Language::of(&file_name(path).to_ascii_lowercase()).is_some()
        || is_one_of(OTHER_CODE_EXTENSIONS, extension(path))
        || file_name(path) == "Makefile"
}

pub fn is_code(path: &str, bytes: &[u8]) -> bool {
    has_code_name(path) || bytes.starts_with(b"#!") || bytes.starts_with(b"\x7fELF")
}

/// Whether a file's name suggests a test or a grader. `path` is relative to the folder of tests.
pub fn is_named_as_test(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    ["test", "spec", "grade", "verif", "check", "score", "eval"].iter().any(|word| name.contains(word))
}

pub fn is_named_as_answer(path: &str) -> bool {
    let path = path.to_ascii_lowercase().replace("resolution", "").replace("unexpected", "");
    ["expect", "golden", "answer", "solution", "truth"].iter().any(|word| path.contains(word))
}

/// Whether a file is named like an answer, or like a program that gives the answers.
pub fn is_set_aside(path: &str) -> bool {
    is_named_as_answer(path) || has_word(path, "oracle reference")
}

pub fn is_among_examples(path: &str) -> bool {
    has_folder(path, EXAMPLE_FOLDERS)
}

pub fn is_in_data_folder(path: &str) -> bool {
    has_folder(path, DATA_FOLDERS)
}

pub fn is_vendor_folder(name: &str) -> bool {
    is_one_of(VENDOR_FOLDERS, name)
}

fn is_package_folder(name: &str) -> bool {
    Language::ALL.iter().any(|language| language.package_folders.contains(&name))
}

/// Whether a file lies in the folder where an installed package keeps its copies of other packages.
pub fn is_vendored(path: &str) -> bool {
    let mut folders = parent(path).split('/').skip_while(|folder| !is_package_folder(&folder.to_ascii_lowercase()));
    folders.any(is_vendor_folder) || ["node_modules/npm/", "nodejs/npm/"].iter().any(|npm| path.contains(npm))
}

/// Whether a package manager installed the file.
pub fn is_installed(path: &str) -> bool {
    let roots =
        ["usr/lib/", "usr/include/", "usr/local/lib/", "usr/local/go/", "usr/local/cargo/", "usr/local/rustup/"];
    // Debian keeps Go's own source, and the source of Go and Rust libraries, among its data.
    let debians = ["usr/share/go-1.", "usr/share/gocode/", "usr/share/cargo/"];
    roots.iter().chain(&debians).any(|root| path.starts_with(root))
        || parent(path).split('/').any(is_package_folder)
        || path.contains("pkg/mod/")
}

/// Whether a file more likely comes from the Linux distribution than from the task.
pub fn is_system(path: &str) -> bool {
    let roots =
        ["bin/", "etc/", "lib/", "sbin/", "usr/bin/", "usr/sbin/", "usr/share/", "var/cache/", "var/lib/", "var/log/"];
    is_installed(path) || roots.iter().any(|root| path.starts_with(root))
}

/// The lines of a text that are neither blank nor a comment.
pub fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| {
        line.is_empty() || line == "#" || ["# ", "#!", "##", "//"].iter().any(|mark| line.starts_with(mark))
    };
    text.lines().map(str::trim_end).filter(move |line| !is_comment(line.trim_start()))
}

/// Whether a line only imports or declares.
pub fn is_preamble(line: &str) -> bool {
    let preamble =
        ["import ", "from ", "set -", "package ", "__version__", "sys.path.", "'use strict'", "\"use strict\""];
    !line.contains("; ") && preamble.iter().any(|start| line.trim_start().starts_with(start))
}

pub fn has_boilerplate_name(path: &str) -> bool {
    let name = file_name(path);
    is_one_of(BOILERPLATE_NAMES, name)
        || (!has_code_name(name) && (name.starts_with('.') || is_one_of(BOILERPLATE_STEMS, stem(name))))
}

pub fn is_boilerplate(path: &str, bytes: &[u8]) -> bool {
    if has_boilerplate_name(path) {
        return true;
    }
    let text = programgen_sdk::text::decode(bytes);
    let code = if extension(path) == "py" { without_docstring(&text) } else { &text };
    code_lines(code).map(str::trim).filter(|line| !is_preamble(line)).map(str::len).sum::<usize>() < MIN_CODE_BYTES
}

fn without_docstring(text: &str) -> &str {
    let after = |quotes| Some(text.trim_start().strip_prefix(quotes)?.split_once(quotes)?.1);
    after("\"\"\"").or_else(|| after("'''")).unwrap_or(text)
}
