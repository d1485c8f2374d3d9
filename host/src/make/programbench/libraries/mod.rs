//! Collects the shared libraries that a reference loads when it starts. The reference never runs on this machine.

mod elf;
mod ownership;
mod source;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use programgen_model::text;
use programgen_record::programbench::libraries::is_c_library;
use programgen_record::programbench::{EXECUTABLE, LIBRARY_FOLDER};
use programgen_tree::{Digest, Tree, paths};

use self::elf::Linkage;
pub use self::ownership::Program;
pub use self::source::{ImageSource, Source};
use crate::system::text::one_line;

/// Has the loader bind every symbol and stop before the program starts.
const TRY_LOADING: &str = r#"cd "$1" && timeout 60 env LD_LIBRARY_PATH="$1/$2" LD_TRACE_LOADED_OBJECTS=1 LD_WARN=1 LD_BIND_NOW=1 "./$3" 2>&1"#;
const LOADER_COMPLAINTS: [&str; 4] = ["=> not found", "' not found", "undefined symbol", "Error relocating"];

/// The reference's file.
pub struct Executable<'a> {
    pub bytes: Vec<u8>,
    pub source: Source<'a>,
    /// The path in `source`, with no link in it.
    pub path: String,
}

/// A library that becomes a part of the task.
pub struct Library {
    /// The name by which the loader asks for it.
    pub name: String,
    pub bytes: Vec<u8>,
    /// Where it was found, for the user.
    pub origin: String,
    /// Why it is the program's own, if it is.
    pub claim: Option<&'static str>,
}

#[derive(Default)]
pub struct Libraries {
    pub private: Vec<Library>,
    /// The libraries that are left to the base image, apart from the C library.
    pub general: Vec<String>,
}

pub struct Search<'a> {
    pub executable: &'a Executable<'a>,
    pub program: Program,
    /// Each companion's mode and bytes, by its path.
    pub companions: &'a BTreeMap<String, (u32, Vec<u8>)>,
    pub base_image: &'a ImageSource<'a>,
    pub reference_image: Option<&'a ImageSource<'a>>,
}

/// A library that a file needs, with the folders where that file has the loader look first.
struct Need {
    name: String,
    folders: Vec<String>,
    /// Those of the folders that are on this machine and move with the program.
    beside: Vec<String>,
}

struct Found<'a> {
    bytes: Vec<u8>,
    linkage: Linkage,
    /// A companion has no source, and its path is that among the companions.
    source: Option<Source<'a>>,
    path: String,
    package: Option<String>,
}

impl<'a> Search<'a> {
    pub fn run(mut self) -> Result<Libraries> {
        let Executable { bytes, source, path } = self.executable;
        let linkage = Linkage::of(bytes).unwrap_or_default();
        let mut waiting = VecDeque::from(needs(&linkage, Some(*source), path));
        if !waiting.is_empty() {
            self.program.package = self.package_of_program()?;
        }
        let mut seen = BTreeSet::new();
        let mut libraries = Libraries::default();
        while let Some(need) = waiting.pop_front() {
            let name = &need.name;
            if !seen.insert(name.clone()) {
                continue;
            }
            ensure!(
                !name.contains('/') && paths::normalize(name).as_deref() == Some(name.as_str()),
                "the reference loads {name:?} by its path, so no private copy can stand in; link it by its name"
            );
            let found = self.private(&need, linkage.machine);
            match found.with_context(|| format!("the reference needs the library {}", one_line(name)))? {
                None => libraries.general.push(need.name),
                Some(Found { bytes, linkage, source, path, package }) => {
                    waiting.extend(needs(&linkage, source, &path));
                    let origin = source.map_or("the companions".into(), |source| format!("{path} of {source}"));
                    let claim = self.program.claim(name, package.as_deref());
                    libraries.private.push(Library { name: need.name, bytes, origin, claim });
                }
            }
        }
        for value in self.program.own.iter().chain(&self.program.general) {
            let is_loaded = seen.iter().any(|name| ownership::means(value, name));
            let loaded = if seen.is_empty() { "nothing".into() } else { one_line(&text::some_of(&seen, 12)) };
            ensure!(is_loaded, "the reference loads no library `{value}`; besides the C library it loads {loaded}");
        }
        Ok(libraries)
    }

    /// Finds the build of a library that the task is to carry. `None` if the images' own will do.
    fn private(&self, need: &Need, machine: (u16, bool)) -> Result<Option<Found<'a>>> {
        let mut named = self.companions.iter().filter(|(path, _)| paths::file_name(path) == need.name);
        let given = named.find_map(|(path, (_, bytes))| {
            let linkage = Linkage::of(bytes).filter(|linkage| linkage.machine == machine)?;
            Some(Found { bytes: bytes.clone(), linkage, source: None, path: path.clone(), package: None })
        });
        if given.is_some() {
            return Ok(given);
        }
        if let Some(shipped) = find(Source::Machine, "beside", &need.name, &need.beside, machine)? {
            return Ok(Some(shipped));
        }
        let anywhere = |source| find(source, "anywhere", &need.name, &need.folders, machine);
        let of_base = anywhere(Source::Image(self.base_image))?;
        let of_oracle = self.reference_image.map(|image| anywhere(Source::Image(image))).transpose()?;
        let is_in_both = of_base.is_some() && !matches!(of_oracle, Some(None));
        let found = match of_oracle.flatten().or(of_base) {
            None if self.reference_image.is_none() => anywhere(Source::Machine)?,
            found => found,
        };
        let Some(found) = found else {
            let other = self.reference_image.map_or(Source::Machine, Source::Image);
            bail!(
                "neither {} nor {other} has it; give its file with --companion, or a --reference-image that has it",
                Source::Image(self.base_image)
            );
        };
        let is_own = self.program.claim(&need.name, found.package.as_deref()).is_some();
        Ok((is_own || !is_in_both).then_some(found))
    }

    fn package_of_program(&self) -> Result<Option<String>> {
        let Executable { bytes, source, path } = self.executable;
        let hash = Digest::of(bytes).hex();
        let name = self.program.names.first().map_or("", String::as_str);
        let places = [(*source, path.as_str()), (Source::Machine, name)];
        for (source, name) in places.into_iter().chain(self.reference_image.map(|image| (Source::Image(image), name))) {
            if let Some(package) = source.locate(&["program", &hash, name])?.pop().and_then(|file| file.package) {
                return Ok(Some(package));
            }
        }
        Ok(None)
    }
}

fn needs(linkage: &Linkage, source: Option<Source>, path: &str) -> Vec<Need> {
    let origin = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let expand = |folder: &String| folder.replace("${ORIGIN}", origin).replace("$ORIGIN", origin);
    let folders: Vec<_> = linkage.search_path.iter().map(expand).chain([origin.into()]).collect();
    let is_here = matches!(source, Some(Source::Machine));
    // The folder of a library that the system installed also has all of the system's other libraries.
    let is_systems = ["/lib", "/usr/lib"].iter().any(|start| origin.starts_with(start));
    let moves_with_it = |folder: &&String| is_here && !is_systems && folder.starts_with(origin);
    let beside: Vec<_> = folders.iter().filter(moves_with_it).cloned().collect();
    let needed = linkage.needed.iter().filter(|name| !is_c_library(name));
    needed.map(|name| Need { name: name.clone(), folders: folders.clone(), beside: beside.clone() }).collect()
}

fn find<'a>(
    source: Source<'a>,
    mode: &str,
    name: &str,
    folders: &[String],
    machine: (u16, bool),
) -> Result<Option<Found<'a>>> {
    let arguments: Vec<_> = [mode, name].into_iter().chain(folders.iter().map(String::as_str)).collect();
    for file in source.locate(&arguments)? {
        let bytes = source.read(&file.path)?;
        if let Some(linkage) = Linkage::of(&bytes).filter(|linkage| linkage.machine == machine) {
            return Ok(Some(Found { bytes, linkage, source: Some(source), path: file.path, package: file.package }));
        }
    }
    Ok(None)
}

impl Libraries {
    /// Tells the user what became of each library, since a flag may have to correct it.
    pub fn report(&self) {
        let private = self.private.iter().map(|Library { name, origin, claim, .. }| {
            let own = claim.map(|why| format!("; the program's own, since {why}")).unwrap_or_default();
            format!("{name}: private, from {origin}{own}")
        });
        let general = self.general.iter().map(|name| format!("{name}: the base image's"));
        private.chain(general).for_each(|line| _ = writeln!(std::io::stderr(), "{}", one_line(&line)));
    }

    /// Warns of each own library that `verify` is going to find in the base image.
    pub fn warn_if_offered(&self, base_image: &ImageSource) -> Result<()> {
        for Library { name, .. } in self.private.iter().filter(|library| library.claim.is_some()) {
            if let Some(file) = Source::Image(base_image).locate(&["anywhere", name])?.first() {
                tracing::warn!(
                    "the base image has the program's own library at {}, so `verify` will fail this task; use an image \
                     without it, and pass this one as --reference-image",
                    one_line(&file.path)
                );
            }
        }
        Ok(())
    }
}

/// Fails if the base image, in which the reference is graded, can't load this build.
pub fn require_loading(build: &Tree, base_image: &ImageSource) -> Result<()> {
    let folder = "/tmp/programgen-reference";
    base_image.upload(build, folder)?;
    let output = base_image.shell(TRY_LOADING, &[folder, LIBRARY_FOLDER, EXECUTABLE])?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let is_fatal = matches!(output.exit_code, Some(126 | 127));
    let is_complaint = |line: &&str| LOADER_COMPLAINTS.iter().any(|words| line.contains(words));
    match printed.lines().find(is_complaint).or(is_fatal.then(|| printed.lines().next().unwrap_or_default())) {
        Some(line) => bail!(
            "the reference doesn't load in {}, where it is graded: {}\nUse a base image with the C library that the \
             reference was built for, and give any other library with --companion",
            Source::Image(base_image),
            one_line(line.trim())
        ),
        None => Ok(()),
    }
}
