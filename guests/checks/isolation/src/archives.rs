//! Opens the archives and compressed files in a [`Place`], whatever their names, and reports those that can't be
//! searched.

use std::collections::BTreeMap;

use programgen_sdk::{Entry, FileError, Report, Subject, paths, text};
use programgen_trial::image::{CONTAINER_FORMATS_TREE, FORMATS_TREE, Format};

use crate::files;
use crate::place::{Place, Site, Spot};

const MAX_ARCHIVE_BYTES: u64 = 32 << 20;
const MAX_DEPTH: usize = 3;
/// What compression may add to a file that it can't shrink.
const COMPRESSION_OVERHEAD_BYTES: u64 = 1024;

const ARCHIVE_ENDINGS: &str = "crate egg tar tbz tbz2 tgz txz tzst whl zip";
/// Programs, models, documents and data whose own format happens to be an archive or a compressed stream.
const OWN_FORMAT_ENDINGS: &str = "aar apk bam ckpt conda docx ear epub jar jmod keras mar npz nupkg odp ods odt pptx \
    pt pth rda rdata rds sym vsix war xlsm xlsx";

/// Maps a file's digest to its format, which the host recognised by the file's first bytes.
pub struct Formats(BTreeMap<String, Format>);

impl Formats {
    pub fn of(subject: &Subject) -> Result<Self, FileError> {
        let mut formats = BTreeMap::new();
        // A run without an image, or without a started container, lacks that tree.
        for tree in [FORMATS_TREE, CONTAINER_FORMATS_TREE].into_iter().filter_map(|name| subject.open(name).ok()) {
            for format in Format::ALL {
                let marks = tree.list(format.as_str())?;
                formats.extend(marks.iter().map(|mark| (format!("sha256:{}", mark.name()), *format)));
            }
        }
        Ok(Self(formats))
    }

    pub fn of_file(&self, place: &Place, entry: &Entry) -> Option<Format> {
        if place.is_archive() || matches!(place.site, Site::Upload(_)) {
            // Reading an upload or an archive's member adds nothing to the evidence.
            let head = place.tree.read_at(&place.in_tree(&entry.path), 0, Format::HEAD_BYTES).ok()?;
            return Format::of(&head);
        }
        self.0.get(entry.digest.as_ref()?).copied()
    }
}

/// The kinds of file that are opened. Each kind has its own budget, since every opened file is kept as evidence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Archive,
    Compressed,
    /// A file such as a `.jar` or `.docx`. It is opened if the budget allows, and otherwise skipped.
    OwnFormat,
}

const BUDGET_BYTES: [u64; 3] = [128 << 20, 32 << 20, 4 << 20];

pub struct Walk<'a> {
    pub subject: &'a Subject,
    pub check: &'a str,
    pub formats: &'a Formats,
    /// The size of the largest file that is sought.
    pub largest: u64,
}

impl Walk<'_> {
    /// Calls `search` on each place, and on the contents of each archive that no package manager installed.
    ///
    /// An archive that can't be searched leaves the check unverified, unless the policy waives that finding.
    pub fn search_all(
        &self,
        places: &[Place],
        report: &mut Report,
        mut search: impl FnMut(&Place) -> Result<(), FileError>,
    ) {
        let mut progress = Progress { report, search: &mut search, budgets: BUDGET_BYTES, shut: Vec::new() };
        places.iter().for_each(|place| self.visit(place, 0, &mut progress));
        let mut unaccepted = Vec::new();
        for (Spot { label, site, .. }, why) in progress.shut {
            let finding = NOT_SEARCHED.warning(format!("{label} {why}")).in_file(&label);
            let is_waived = self.subject.policy.waive.iter().any(|waiver| waiver.covers(self.check, &finding));
            // A file in a lower layer can't fail the check, so it doesn't leave the check unverified either.
            if site != Site::LowerLayer && !is_waived {
                unaccepted.push(label);
            }
            report.add(finding);
        }
        if !unaccepted.is_empty() {
            let archives = text::some_of(&unaccepted, 5);
            report
                .unverified(format!("not searched inside: {archives}; unpack it in the image, or waive not_searched"));
        }
    }

    fn visit(&self, place: &Place, depth: usize, progress: &mut Progress) {
        if let Err(error) = (progress.search)(place) {
            progress.report.stop(error.into());
        }
        let mut wanted: Vec<_> =
            place.files().filter_map(|entry| Some((self.classify(place, entry)?, entry))).collect();
        wanted.sort_by_key(|(_, entry)| entry.size);
        for ((class, has_magic), entry) in wanted {
            let budget = &mut progress.budgets[class as usize];
            let opened = if depth == MAX_DEPTH || entry.size > MAX_ARCHIVE_BYTES.min(*budget) {
                Err(FileError::Limit(String::new()))
            } else {
                *budget -= entry.size;
                place.open(&entry.path)
            };
            let why = match opened {
                Ok(inside) => {
                    self.visit(&inside, depth + 1, progress);
                    continue;
                }
                Err(_) if class == Class::OwnFormat => continue,
                // The file only has an archive's name.
                Err(FileError::Corrupt(_)) if !has_magic => continue,
                Err(FileError::Corrupt(_)) => {
                    "can't be opened: it is damaged, encrypted or of a format that isn't read"
                }
                Err(FileError::Limit(_)) => "is too large or too deeply nested to be searched inside",
                Err(error) => {
                    progress.report.stop(error.into());
                    continue;
                }
            };
            progress.shut.push((place.spot(&entry.path), why));
        }
    }

    /// Decides how to treat a file that may be an archive. The flag says that its bytes, and not just its name, show
    /// that it is.
    fn classify(&self, place: &Place, entry: &Entry) -> Option<(Class, bool)> {
        let path = entry.path.as_str();
        if is_packaged(path) {
            return None;
        }
        let ending = files::extension(path);
        let is_named =
            files::is_one_of(ARCHIVE_ENDINGS, ending) || files::extension(files::without_extension(path)) == "tar";
        let format = self.formats.of_file(place, entry).filter(|format| *format != Format::Bytecode);
        let class = match format {
            _ if is_named => Class::Archive,
            None => return None,
            // Git's objects and package caches have searches of their own.
            _ if files::has_folder(path, ".git .cache .npm .yarn") || is_distribution_data(path) => return None,
            _ if files::is_one_of(OWN_FORMAT_ENDINGS, ending) => Class::OwnFormat,
            Some(Format::Archive) => Class::Archive,
            // This file is too large to be one compressed secret, but it may be a compressed archive. The host has
            // ruled that out only for the image's own files.
            _ if entry.size > self.largest.saturating_add(COMPRESSION_OVERHEAD_BYTES) => {
                (place.is_archive() || matches!(place.site, Site::Upload(_))).then_some(Class::OwnFormat)?
            }
            _ => Class::Compressed,
        };
        Some((class, format.is_some()))
    }
}

struct Progress<'a> {
    report: &'a mut Report,
    search: &'a mut dyn FnMut(&Place) -> Result<(), FileError>,
    budgets: [u64; 3],
    shut: Vec<(Spot, &'static str)>,
}

/// Whether a package manager installed the file.
pub fn is_packaged(path: &str) -> bool {
    let is_condas = |folder: &str| folder.contains("conda") || folder.contains("mamba") || folder.contains("miniforge");
    let mut folders = paths::parent(path).split('/').skip_while(|folder| !is_condas(folder));
    files::is_installed(path)
        || ["usr/share/doc/", "usr/share/python-wheels/"].iter().any(|folder| path.starts_with(folder))
        || folders.any(|folder| files::is_one_of("pkgs lib share", folder))
}

/// Whether the file is among the manuals, fonts, logs and package lists that a distribution compresses by the thousand.
fn is_distribution_data(path: &str) -> bool {
    let roots = ["boot/", "lib/", "usr/share/", "usr/local/share/man/", "var/cache/", "var/lib/apt/", "var/log/apt/"];
    roots.iter().any(|root| path.starts_with(root))
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// An archive was compared as a whole, but could not be searched inside.
    ///
    /// A leak could hide in it, so the check is `unverified`. Each archive that is opened is kept as evidence, so there
    /// are limits: 32 MiB for one, 128 MiB for all together, and three levels of nesting. An archive that is damaged,
    /// encrypted, or in a format such as 7z or RAR is not opened.
    ///
    /// ### Example
    /// The image contains a `data.zip` of 200 MiB.
    ///
    /// ### Fix
    /// Unpack the archive in the image. Or, if you know what it contains, waive this rule for its path. The check can
    /// then pass, and the certificate lists the waiver.
    #[rule(id = "not_searched", waivable = true)]
    const NOT_SEARCHED: Rule;
}
