//! Copies the solution's doctests into hidden tests. Left where they are, a submission would grade itself.

use anyhow::Result;
use programgen_tree::paths;
use regex_automata::meta::Regex;

use super::repository::{File, Files, REGULAR};

pub const FOLDER: &str = "hidden_doctests";

/// The hidden copies of the doctests that pytest would collect from `files` under these options.
pub fn of<'a>(
    files: impl Iterator<Item = (&'a String, &'a File)>,
    modules: &[String],
    options: &[String],
) -> Result<Files> {
    let joined = options.join(" ").replace("--doctest-glob ", "--doctest-glob=");
    let mut globs = ignore::gitignore::GitignoreBuilder::new("");
    for pattern in joined.split(' ').filter_map(|word| word.strip_prefix("--doctest-glob=")) {
        globs.add_line(None, pattern)?;
    }
    let globs = globs.build()?;
    let in_modules = options.iter().any(|option| option == "--doctest-modules");
    if !in_modules && globs.is_empty() {
        return Ok(Files::new());
    }
    // A definition, a comment, or a string in triple quotes.
    let parts = Regex::new(
        r#"(?m)^[ \t]*(?:async +)?(?:def|class) +([^ (:\n]+)|^[ \t]*#.*|(?s)([rRuU]?(?:""".*?"""|'''.*?'''))"#,
    )?;
    let mut made = Files::new();
    for (path, file) in files {
        let text = programgen_model::text::decode(&file.bytes);
        let module = path.strip_prefix("src/").unwrap_or(path).strip_suffix(".py").filter(|_| in_modules);
        let module = module.map(|module| module.trim_end_matches("/__init__").replace('/', "."));
        let is_own = |module: &String| {
            modules.iter().any(|own| module.split('.').next() == Some(own)) && !module.ends_with("__main__")
        };
        let copy = match module.filter(is_own) {
            _ if !text.contains(">>>") => None,
            Some(module) => examples(&parts, &module, &text)
                .map(|copy| (format!("doctests_of_{}.py", module.replace('.', "_")), copy)),
            None => globs.matched(path, false).is_ignore().then(|| (path.clone(), text.into_owned())),
        };
        made.extend(
            copy.map(|(name, text)| (paths::join(FOLDER, &name), File { mode: REGULAR, bytes: text.into_bytes() })),
        );
    }
    Ok(made)
}

/// A module whose doctests are those of `source`, run among the names of the submission's `module`.
fn examples(parts: &Regex, module: &str, source: &str) -> Option<String> {
    let mut owner = "module";
    let mut seen = std::collections::BTreeMap::<&str, u32>::new();
    let mut entries = String::new();
    for part in parts.captures_iter(source) {
        if let Some(name) = part.get_group(1) {
            owner = &source[name];
        } else if let Some(literal) = part.get_group(2).map(|span| &source[span]).filter(|text| text.contains(">>> ")) {
            let times = seen.entry(owner).and_modify(|times| *times += 1).or_insert(1);
            let suffix = if *times == 1 { String::new() } else { format!("_{times}") };
            entries += &format!("    \"{owner}{suffix}\": {literal},\n");
        }
    }
    (!entries.is_empty()).then(|| {
        format!(
            "import importlib as _importlib\n\n_names = vars(_importlib.import_module(\"{module}\"))\n\
             globals().update({{name: _names[name] for name in _names if not name.startswith(\"__\")}})\n\n\
             __test__ = {{\n{entries}}}\n"
        )
    })
}
