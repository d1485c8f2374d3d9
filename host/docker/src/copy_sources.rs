//! Rewrites a Dockerfile so that instructions which could copy a given file read from another folder instead.

use programgen_dockerfiles::dockerfile::{Parts, is_in_context, statements};
use programgen_tree::{Root, paths};

/// Moves every source that might contain `file` below `folder`. Returns `None` if there is no such source. Each
/// instruction stays on its line.
pub(crate) fn redirect(text: &str, file: &str, folder: &str) -> Option<String> {
    let moved = |source: &str| {
        let path = paths::resolve(source.trim_matches(['"', '\'']), Root::Inside, false, |_| None).ok()?;
        let may_contain = paths::below(&path, file).is_some() || path.contains(['*', '?', '[', '$']);
        (may_contain && is_in_context(source)).then(|| format!("{folder}/{path}"))
    };
    with_moved_sources(text, &moved)
}

/// Whether any instruction takes a file from the context.
pub(crate) fn reads_context(text: &str) -> bool {
    with_moved_sources(text, &|source| is_in_context(source).then(String::new)).is_some()
}

/// `None` if no source moves, or if BuildKit will refuse the file anyway.
fn with_moved_sources(text: &str, moved: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    let mut has_changed = false;
    for statement in statements(text).ok()? {
        let Some(mut instruction) = rewritten(&statement.joined(), moved) else { continue };
        let range = statement.line_range();
        for line in lines.iter_mut().skip(range.start).take(range.len()) {
            *line = std::mem::take(&mut instruction) + "\n";
        }
        has_changed = true;
    }
    has_changed.then(|| lines.concat())
}

/// `None` if nothing in the instruction moves.
fn rewritten(instruction: &str, moved: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let Parts { keyword: verb, flags, operands: rest } = Parts::of(instruction);
    let mut flags: Vec<String> = flags.into_iter().map(str::to_owned).collect();
    let operands = match verb.to_ascii_lowercase().as_str() {
        "run" => {
            move_each(&mut flags, &|flag| moved_mount(flag, moved))?;
            rest.to_owned()
        }
        "copy" | "add" if !flags.iter().any(|flag| flag.starts_with("--from")) => {
            // A variable in `ADD` may be a URL, so it stays. `/./` keeps `--parents` from copying our folder's name.
            let moved = |source: &str| match moved(source)? {
                _ if verb.eq_ignore_ascii_case("add") && source.trim_start_matches('"').starts_with('$') => None,
                path if flags.iter().any(|flag| flag == "--parents") => Some(path.replacen('/', "/./", 1)),
                path => Some(path),
            };
            let json = serde_json::from_str::<Vec<String>>(rest).ok();
            let is_json = json.is_some();
            let mut words = json.unwrap_or_else(|| rest.split_whitespace().map(str::to_owned).collect());
            move_each(words.split_last_mut()?.1, &moved)?;
            if is_json { serde_json::to_string(&words).ok()? } else { words.join(" ") }
        }
        _ => return None,
    };
    Some([verb.to_owned()].into_iter().chain(flags).chain([operands]).collect::<Vec<_>>().join(" "))
}

/// `None` if no word moves.
fn move_each(words: &mut [String], moved: &dyn Fn(&str) -> Option<String>) -> Option<()> {
    words.iter_mut().filter_map(|word| moved(word).map(|new| *word = new)).reduce(|(), ()| ())
}

/// Moves the source of a `RUN --mount` flag that mounts the context. A mount does that by default.
fn moved_mount(flag: &str, moved: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let (sources, others): (Vec<_>, Vec<_>) = flag
        .strip_prefix("--mount=")?
        .split(',')
        .partition(|one| one.starts_with("source=") || one.starts_with("src="));
    if others.iter().any(|one| one.starts_with("from=") || (one.contains("type=") && *one != "type=bind")) {
        return None;
    }
    let source = sources.last().and_then(|one| one.split_once('=')).map_or(".", |(_, source)| source);
    Some(format!("--mount={},source={}", others.join(","), moved(source)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sources_that_may_contain_the_file_move() {
        let cases = [
            ("copy --chown=1 ./ a *.txt $X /app/", "copy --chown=1 c/ a c/*.txt c/$X /app/\n"),
            ("ADD \\\r\n# note\r\n\r\n  [\".\", \"/a b\"]\r\nRUN x", "ADD [\"c/\",\"/a b\"]\n\n\n\nRUN x"),
            ("# escape=`\nCOPY `\n Dockerfile /", "# escape=`\nCOPY c/Dockerfile /\n\n"),
            ("# a \\\nCOPY --parents */a /", "# a \\\nCOPY --parents c/./*/a /\n"),
            ("RUN --mount=target=/m ls  /m", "RUN --mount=target=/m,source=c/ ls  /m\n"),
            ("RUN cat << A\nCOPY . /\n  A\nA\nCOPY . /", "RUN cat << A\nCOPY . /\n  A\nA\nCOPY c/ /\n"),
            ("RUN cat <<'A'\nCOPY . /\nA\nCOPY . /", "RUN cat <<'A'\nCOPY . /\nA\nCOPY c/ /\n"),
        ];
        for (text, expected) in cases {
            assert_eq!(redirect(text, "Dockerfile", "c").as_deref(), Some(expected));
        }
        let untouched = "COPY src .\nCOPY --from=a . .\nADD $URL https://a/* /\nRUN ls . \\\n COPY . .\n\
                         RUN --mount=type=cache,target=/c --mount=src=a,target=/a true";
        assert_eq!(redirect(untouched, "Dockerfile", "c"), None);
    }
}
