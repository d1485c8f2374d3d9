//! Line coverage, recomputed from the lines: a report's own percentage may blend in branches, or be `Unknown`.

use std::collections::BTreeMap;

use programgen_model::{paths, word_enum};
use serde::{Deserialize, Serialize};

use crate::{ParseError, json, without_mark, xml};

word_enum! {
    pub enum CoverageFormat {
        CoveragePy = "coverage.py",
        Cobertura = "cobertura",
        Lcov = "lcov",
        Istanbul = "istanbul",
        Go = "go",
    }
}

/// Executable lines, and how many of them ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lines {
    pub covered: u64,
    pub total: u64,
}

impl Lines {
    /// From 0 to 1. `None` where there is no line to cover.
    pub fn rate(&self) -> Option<f64> {
        (self.total > 0).then(|| self.covered as f64 / self.total as f64)
    }
}

impl std::iter::Sum for Lines {
    fn sum<I: Iterator<Item = Self>>(files: I) -> Self {
        files.fold(Self::default(), |sum, file| Self {
            covered: sum.covered.saturating_add(file.covered),
            total: sum.total.saturating_add(file.total),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub format: CoverageFormat,
    /// By path, as the report spells it. Istanbul and V8 list only the files that were loaded.
    pub files: BTreeMap<String, Lines>,
}

impl CoverageFormat {
    pub fn detect(text: &str) -> Option<Self> {
        let text = without_mark(text).trim();
        if text.starts_with('<') {
            text.contains("<coverage").then_some(Self::Cobertura)
        } else if text.starts_with("mode: ") {
            Some(Self::Go)
        } else if !text.starts_with('{') {
            text.lines().any(|line| line.starts_with("SF:")).then_some(Self::Lcov)
        } else if text.contains("\"meta\"") && text.contains("\"files\"") {
            Some(Self::CoveragePy)
        } else {
            (text == "{}" || text.contains("\"statementMap\"") || text.contains("\"pct\"")).then_some(Self::Istanbul)
        }
    }
}

impl Coverage {
    /// Reads a report in any known format.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let unknown = || ParseError::at_line(0, "this is no coverage.py JSON, Cobertura, lcov, istanbul or Go report");
        Self::parse_as(CoverageFormat::detect(text).ok_or_else(unknown)?, text)
    }

    pub fn parse_as(format: CoverageFormat, text: &str) -> Result<Self, ParseError> {
        let text = without_mark(text);
        let files = match format {
            CoverageFormat::CoveragePy => coverage_py(text),
            CoverageFormat::Cobertura => cobertura(text),
            CoverageFormat::Lcov => lcov(text),
            CoverageFormat::Istanbul => istanbul(text),
            CoverageFormat::Go => go_profile(text),
        }?;
        Ok(Self { format, files })
    }

    pub fn total(&self) -> Lines {
        self.files.values().copied().sum()
    }

    /// Takes a folder, or `./`, off the front of paths.
    #[must_use]
    pub fn relative_to(mut self, folder: &str) -> Self {
        let relative = |path: &str| paths::below(folder, path).unwrap_or(path).trim_start_matches("./").to_owned();
        self.files = self.files.iter().map(|(path, lines)| (relative(path), *lines)).collect();
        self
    }
}

type Files = BTreeMap<String, Lines>;

/// Whether each line of each file ran. A line that is listed twice ran if either entry says so.
#[derive(Default)]
struct Hits(BTreeMap<String, BTreeMap<u64, bool>>);

impl Hits {
    fn add(&mut self, path: &str, lines: impl IntoIterator<Item = (u64, bool)>) {
        let file = self.0.entry(path.to_owned()).or_default();
        lines.into_iter().for_each(|(line, ran)| *file.entry(line).or_default() |= ran);
    }

    fn count(self) -> Files {
        let count = |lines: BTreeMap<u64, bool>| lines.into_values().map(|ran| Lines { covered: ran.into(), total: 1 });
        self.0.into_iter().map(|(path, lines)| (path, count(lines).sum())).collect()
    }
}

fn coverage_py(text: &str) -> Result<Files, ParseError> {
    #[derive(Deserialize)]
    struct Document {
        files: BTreeMap<String, File>,
    }
    #[derive(Deserialize)]
    struct File {
        executed_lines: Vec<u64>,
        missing_lines: Vec<u64>,
        #[serde(default)]
        excluded_lines: std::collections::BTreeSet<u64>,
        summary: Option<Summary>,
    }
    #[derive(Deserialize)]
    struct Summary {
        num_statements: u64,
    }
    let count = |file: File| {
        let missing = file.missing_lines.len() as u64;
        let executed = file.executed_lines.iter().filter(|line| !file.excluded_lines.contains(line)).count() as u64;
        // Older versions of coverage.py list docstrings as executed, though they aren't statements.
        let covered = file.summary.map_or(executed, |all| executed.min(all.num_statements.saturating_sub(missing)));
        Lines { covered, total: covered + missing }
    };
    Ok(json::read::<Document>(text, 0)?.files.into_iter().map(|(path, file)| (path, count(file))).collect())
}

fn cobertura(text: &str) -> Result<Files, ParseError> {
    let root = xml::read(text)?;
    if root.name != "coverage" || root.named("packages").next().is_none() {
        return Err(ParseError::at_offset(text, root.offset, "a Cobertura report has <packages> in <coverage>"));
    }
    let packages = root.named("packages").flat_map(|list| list.named("package"));
    let classes = packages.flat_map(|package| package.named("classes")).flat_map(|list| list.named("class"));
    let mut hits = Hits::default();
    for class in classes {
        let lacks = |element: &xml::Element, what: &str| {
            ParseError::at_offset(text, element.offset, format!("<{}> lacks {what}", element.name))
        };
        let lines = class.named("lines").flat_map(|list| list.named("line")).map(|line| {
            let hit = line.attribute("number").zip(line.attribute("hits")).and_then(hit);
            hit.ok_or_else(|| lacks(line, "a numeric `number` or `hits`"))
        });
        let path = class.attribute("filename").ok_or_else(|| lacks(class, "a `filename`"))?;
        hits.add(path, lines.collect::<Result<Vec<_>, _>>()?);
    }
    Ok(hits.count())
}

fn lcov(text: &str) -> Result<Files, ParseError> {
    let mut hits = Hits::default();
    let mut file = None;
    for (index, line) in text.lines().map(str::trim).enumerate() {
        if let Some(path) = line.strip_prefix("SF:") {
            hits.add(path, None);
            file = Some(path);
        } else if let Some(fields) = line.strip_prefix("DA:") {
            let mut fields = fields.split(',');
            let hit = fields.next().zip(fields.next()).and_then(hit);
            let hit = hit.ok_or_else(|| ParseError::at_line(index, format!("`{line}` is not DA:LINE,HITS")))?;
            hits.add(file.ok_or_else(|| ParseError::at_line(index, "DA: comes before its SF: line"))?, Some(hit));
        } else if line == "end_of_record" {
            file = None;
        }
    }
    match file {
        Some(path) => Err(ParseError::at_end(text, format!("the record of {path} is cut off"))),
        None => Ok(hits.count()),
    }
}

/// What `go test -coverprofile` writes. Go counts statements, so each stands for a line. Files are named by the import
/// path of their package. A block is listed once for each test binary, and ran if any entry says so.
fn go_profile(text: &str) -> Result<Files, ParseError> {
    let mut blocks = BTreeMap::<(&str, &str), (u64, bool)>::new();
    let lines = text.lines().map(str::trim).enumerate();
    for (index, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with("mode: ")) {
        let block = line.rsplit_once(':').and_then(|(path, rest)| {
            let (span, counts) = rest.split_once(' ')?;
            Some(((path, span), hit(counts.split_once(' ')?)?))
        });
        let malformed = || ParseError::at_line(index, format!("`{line}` is not FILE:SPAN STATEMENTS HITS"));
        let (place, (statements, ran)) = block.ok_or_else(malformed)?;
        blocks.entry(place).or_insert((statements, false)).1 |= ran;
    }
    let mut files = Files::new();
    for ((path, _), (total, ran)) in blocks {
        let file = files.entry(path.to_owned()).or_default();
        *file = [*file, Lines { covered: if ran { total } else { 0 }, total }].into_iter().sum();
    }
    Ok(files)
}

fn hit((line, hits): (&str, &str)) -> Option<(u64, bool)> {
    Some((line.trim().parse().ok()?, hits.trim().parse::<f64>().ok()? > 0.0))
}

/// coverage-final.json, the `coverageMap` in jest's report, or coverage-summary.json.
fn istanbul(text: &str) -> Result<Files, ParseError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Jest {
        coverage_map: BTreeMap<String, File>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct File {
        statement_map: BTreeMap<String, Span>,
        s: BTreeMap<String, f64>,
    }
    #[derive(Deserialize)]
    struct Span {
        start: Position,
    }
    #[derive(Deserialize)]
    struct Position {
        line: u64,
    }
    #[derive(Deserialize)]
    struct Summary {
        lines: Lines,
    }
    if !text.contains("\"statementMap\"") {
        let files = json::read::<BTreeMap<String, Summary>>(text, 0)?.into_iter().filter(|(path, _)| path != "total");
        let checked = |(path, Summary { lines }): (String, Summary)| match lines.covered <= lines.total {
            true => Ok((path, lines)),
            false => Err(ParseError::at_line(0, format!("{path} has more covered lines than lines"))),
        };
        return files.map(checked).collect();
    }
    let in_jest = text.contains("\"coverageMap\"");
    let files = if in_jest { json::read::<Jest>(text, 0)?.coverage_map } else { json::read(text, 0)? };
    let mut hits = Hits::default();
    for (path, file) in &files {
        let ran = |statement: &String| file.s.get(statement).is_some_and(|count| *count > 0.0);
        hits.add(path, file.statement_map.iter().map(|(statement, span)| (span.start.line, ran(statement))));
    }
    Ok(hits.count())
}
