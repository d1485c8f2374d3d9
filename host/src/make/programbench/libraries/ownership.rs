//! Tells a program's own libraries, which do its work, from those that any program may use.

use programgen_record::programbench::libraries::{is_named_after, project, stem};

/// What compilers link in. These are never a program's own, even if both come from one package.
const RUNTIMES: &str = "asan atomic c++ c++abi crypt gcc_s gfortran gomp omp quadmath std stdc++ ubsan unwind";
/// Libraries that programs often bring along in a folder of their own, where no package says whose they are.
const GENERAL: &str = "acl attr brotlicommon brotlidec brotlienc bz2 cap crypto curl edit event expat ffi gmp iconv \
    icudata icui18n icuuc intl jemalloc jpeg lz4 lzma mpfr ncurses ncursesw onig pcre pcre2 perl png png16 python3 \
    readline ruby selinux sqlite3 ssl tinfo tinfow uuid uv xml2 yaml z zstd";

#[derive(Default)]
pub struct Program {
    /// The names of the program's file and of its repository.
    pub names: Vec<String>,
    /// The source package that has this very build.
    pub package: Option<String>,
    /// The libraries that `--own-library` and `--general-library` name.
    pub own: Vec<String>,
    pub general: Vec<String>,
}

/// Whether a flag's value, such as `jq`, `libjq` or `libjq.so.1`, means this library.
pub fn means(value: &str, library: &str) -> bool {
    stem(value) == stem(library)
}

impl Program {
    /// Says why a library is the program's own, if it is. `package` is the library's source package.
    pub fn claim(&self, library: &str, package: Option<&str>) -> Option<&'static str> {
        let family = stem(library).split('-').next().unwrap_or_default();
        let is_among = |list: &str| list.split_whitespace().any(|known| known == family);
        let is_programs = |package: &str| {
            package != "?"
                && (self.package.as_deref() == Some(package) || self.names.iter().any(|name| project(name) == package))
        };
        if self.own.iter().any(|value| means(value, library)) {
            Some("--own-library names it")
        } else if is_among(RUNTIMES) || self.general.iter().any(|value| means(value, library)) {
            None
        } else if self.names.iter().any(|name| is_named_after(library, name)) {
            Some("it has the program's name")
        } else if package.is_some_and(is_programs) {
            Some("it comes from the program's package")
        } else {
            (package.is_none() && !is_among(GENERAL)).then_some("it comes from no package of the system")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_a_package_or_the_lack_of_one_makes_a_library_the_programs_own() {
        for (program, its_package, library, package, is_own) in [
            ("jq", Some("jq"), "libjq.so.1", Some("jq"), true),
            ("jq", Some("jq"), "libonig.so.5", Some("libonig"), false),
            ("jq", None, "libonig.so.5", None, false),
            ("xz", Some("xz-utils"), "liblzma.so.5", Some("xz-utils"), true),
            ("file", None, "libmagic.so.1", Some("file"), true),
            ("file", None, "liblzma.so.5", Some("xz-utils"), false),
            ("tool", None, "libengine.so", None, true),
            ("tool", Some("?"), "libengine.so", Some("?"), false),
            ("tool", None, "libz.so.1", None, false),
            ("tool", None, "libpcre2-8.so.0", None, false),
            ("gcov", Some("gcc-12"), "libstdc++.so.6", Some("gcc-12"), false),
        ] {
            let program =
                Program { names: vec![program.into()], package: its_package.map(Into::into), ..Program::default() };
            assert_eq!(program.claim(library, package).is_some(), is_own, "{library} of {:?}", program.names);
        }
    }

    #[test]
    fn the_flags_come_first() {
        let program = Program { own: vec!["libz".into()], general: vec!["engine".into()], ..Program::default() };
        assert!(program.claim("libz.so.1", Some("zlib")).is_some());
        assert!(program.claim("libengine.so", None).is_none());
    }
}
