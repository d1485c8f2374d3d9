//! The repository's configuration of pytest.

/// pytest's configuration files in its order of preference, each with the heading of pytest's part.
const FILES: &[(&str, &str)] = &[
    ("pytest.toml", ""),
    ("pytest.ini", ""),
    (".pytest.ini", ""),
    ("pyproject.toml", "[tool.pytest"),
    ("tox.ini", "[pytest]"),
    ("setup.cfg", "[tool:pytest]"),
];

pub struct PytestConfig {
    pub name: &'static str,
    pub text: String,
}

impl PytestConfig {
    pub fn find(text_of: impl Fn(&str) -> Option<String>) -> Self {
        let found = |(name, mark): &(&'static str, &str)| {
            text_of(name).filter(|text| text.contains(mark)).map(|text| Self { name, text })
        };
        FILES.iter().find_map(found).unwrap_or(Self { name: "pytest.ini", text: "[pytest]\n".into() })
    }

    /// The words of a setting that takes several, such as `addopts`.
    pub fn words(&self, key: &str) -> Vec<String> {
        let value = if self.name.ends_with(".toml") { self.toml_value(key) } else { self.ini_value(key) };
        value.and_then(|value| shlex::split(&value)).unwrap_or_default()
    }

    fn toml_value(&self, key: &str) -> Option<String> {
        let file: toml::Table = self.text.parse().ok()?;
        let own = file.get("pytest").or_else(|| file.get("tool")?.get("pytest"))?;
        match own.get("ini_options").unwrap_or(own).get(key)? {
            toml::Value::Array(words) => shlex::try_join(words.iter().filter_map(toml::Value::as_str)).ok(),
            other => other.as_str().map(str::to_owned),
        }
    }

    fn ini_value(&self, key: &str) -> Option<String> {
        let after_heading = self.text.lines().skip_while(|line| !line.trim_end().ends_with("pytest]")).skip(1);
        let mut lines = after_heading.take_while(|line| !line.starts_with('['));
        let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(['=', ':']))?;
        let further = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '#', ';']));
        Some(
            [first]
                .into_iter()
                .chain(further.filter(|line| !line.trim_start().starts_with(';')))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_read_from_each_kind_of_file() {
        for (name, text) in [
            ("tox.ini", "[tox]\r\naddopts = no\r\n[pytest]\r\naddopts = -k 'a b'\r\n  # why\r\n  --x\r\nother = 1\r\n"),
            ("setup.cfg", "[tool:pytest]\naddopts:\n\t-k \"a b\" --x\n[next]\n"),
            ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = \"-k 'a b' --x\""),
            ("pytest.toml", "[pytest]\naddopts = ['-k', 'a b', '--x']"),
        ] {
            let config = PytestConfig::find(|asked| (asked == name).then(|| text.to_owned()));
            assert_eq!(config.words("addopts"), ["-k", "a b", "--x"], "{name}");
            assert!(config.words("testpaths").is_empty());
        }
    }
}
