//! What the file name of a shared library says about it.

/// The parts of glibc and musl. They belong with their loader, so they are always the image's.
const C_LIBRARY: [&str; 11] = [
    "libanl.so.1",
    "libc.so",
    "libc.so.6",
    "libdl.so.2",
    "libm.so.6",
    "libmvec.so.1",
    "libnsl.so.1",
    "libpthread.so.0",
    "libresolv.so.2",
    "librt.so.1",
    "libutil.so.1",
];
const C_LIBRARY_STARTS: [&str; 4] = ["ld-linux", "ld-musl", "ld64.so", "libc.musl"];
/// In a program's file name, these start the words that describe the build.
const BUILD_WORDS: [&str; 7] = ["aarch64", "amd64", "arm64", "bin", "linux", "static", "x86"];

pub fn is_c_library(name: &str) -> bool {
    C_LIBRARY.contains(&name) || C_LIBRARY_STARTS.iter().any(|start| name.starts_with(start))
}

/// The name that all builds of a library share: `jq` for `libjq.so.1`, `libjq-1.5.so` and `libjq.a`.
pub fn stem(file_name: &str) -> &str {
    let name = file_name.strip_prefix("lib").unwrap_or(file_name);
    let name = name.split('.').next().unwrap_or_default();
    let version = name.match_indices('-').find(|(at, _)| name[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
    version.map_or(name, |(at, _)| &name[..at])
}

/// A program's name without what describes its build: `jq` for `jq-1.6` and `jq-linux64`.
pub fn project(program: &str) -> String {
    let lower = program.to_ascii_lowercase();
    let describes_build = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit()) || BUILD_WORDS.iter().any(|start| word.starts_with(start))
    };
    let words = lower.split(['-', '_', '.']).enumerate().take_while(|(at, word)| *at == 0 || !describes_build(word));
    words.map(|(_, word)| word).collect::<Vec<_>>().join("-")
}

/// Whether a library has a program's name, as `libjq.so.1` and `libjq-core.so` have that of `jq`.
pub fn is_named_after(library: &str, program: &str) -> bool {
    let bare = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_ascii_lowercase().replace('_', "-");
    let (stem, project) = (bare(stem(library)), bare(&project(program)));
    let is_part = stem.strip_prefix(&project).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    is_part && !project.is_empty() && !is_c_library(library)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builds_of_a_library_share_a_stem() {
        for name in ["libjq.so.1", "libjq.so.1.0.4", "libjq-1.5.so", "libjq.a", "jq.so"] {
            assert_eq!(stem(name), "jq");
        }
        assert_eq!(stem("libgit-core-2.so"), "git-core");
    }

    #[test]
    fn a_library_is_named_after_a_whole_name() {
        for (library, program) in [
            ("libjq.so.1", "jq-linux64"),
            ("libjq.so.1", "JQ-1.6"),
            ("libsqlite3.so.0", "sqlite3"),
            ("librustc_driver-0a.so", "rustc"),
        ] {
            assert!(is_named_after(library, program), "{library} {program}");
        }
        for (library, program) in [
            ("libz.so.1", "zip"),
            ("libzstd.so.1", "z"),
            ("libxml2.so.2", "xml-fmt"),
            ("libm.so.6", "m"),
            ("lib7.so", "7"),
        ] {
            assert!(!is_named_after(library, program), "{library} {program}");
        }
    }
}
