//! The grader's files, and what its Python demands.

use programgen_sdk::{Finding, text};

use crate::demands::{Demands, Place};
use crate::words;

pub struct Grader {
    /// Each text file, with its path in the task.
    pub files: Vec<(String, String)>,
    pub demands: Demands,
}

impl Grader {
    pub fn read(mut files: Vec<(String, String)>) -> Self {
        files.retain(|(path, _)| !path.ends_with("/Dockerfile"));
        let mut demands = Demands::default();
        for (file, (_, source)) in files.iter().enumerate().filter(|(_, (path, _))| path.ends_with(".py")) {
            demands.add_python(file, source);
        }
        Self { files, demands }
    }

    pub fn find(&self, word: &str) -> Option<Place> {
        let in_file = |(file, (_, text)): (usize, &(String, String))| {
            Some(Place { file, offset: words::offsets(text, word).next()? })
        };
        self.files.iter().enumerate().find_map(in_file)
    }

    /// A name without an extension may be any word, so it counts only at the end of a path or between quotes.
    pub fn find_file(&self, name: &str) -> Option<Place> {
        if name.contains('.') {
            return self.find(name);
        }
        [format!("/{name}"), format!("\"{name}\""), format!("'{name}'")].iter().find_map(|word| self.find(word))
    }

    /// Whether the grader may make this absolute path itself, or can do without it.
    pub fn may_supply(&self, path: &str) -> bool {
        let name = programgen_sdk::paths::file_name(path);
        let in_script = |(own, text): &(String, String)| {
            own.ends_with(&format!("/{name}")) || (own.ends_with(".sh") && is_written_by_shell(text, name))
        };
        self.demands.excused.iter().any(|text| words::has_word(text, name)) || self.files.iter().any(in_script)
    }

    pub fn point_to(&self, place: Place, finding: Finding) -> Finding {
        match self.files.get(place.file) {
            Some((path, source)) => finding.in_file(path).at_line(text::line_at(source, place.offset)),
            None => finding,
        }
    }
}

fn is_written_by_shell(script: &str, name: &str) -> bool {
    let writes = |line: &str| {
        line.contains('>') || words::has_any(line, &["cp", "ln", "mv", "rm", "tee", "touch", "-o", "--out", "--output"])
    };
    script.lines().any(|line| words::has_word(line, name) && writes(line))
}
