//! Applies `.dockerignore`, which the engine leaves to its client.

use programgen_dockerfiles::dockerignore::{self, DockerIgnore};
use programgen_tree::{Entry, Root, Tree, paths};
use programgen_trial::Cause;

use crate::{Failure, Result, copy_sources};

/// The folder with a second copy of the context, for instructions that must not see the Dockerfile.
const SECOND_COPY: &str = ".programgen-context";

/// Returns the files to send to the engine: the context without ignored files, plus the Dockerfile.
pub(crate) fn apply(context: &Tree, dockerfile: &str) -> Result<Tree> {
    let Some(file) = dockerignore::candidates("", dockerfile).into_iter().find(|file| context.is_file(file)) else {
        return Ok(context.clone());
    };
    let rules = DockerIgnore::parse(&context.read(&file)?);
    let bytes = context.read(dockerfile)?;
    let text = str::from_utf8(&bytes).ok();
    if let Some(fault) = rules.fault.as_ref().filter(|_| text.is_some_and(copy_sources::reads_context)) {
        return Err(Failure::new(Cause::BuildFailed, format!("Docker refuses {file}: {fault}")));
    }
    let kept = context.select("", |entry| !rules.excludes(&entry.path))?;
    if kept.is_file(dockerfile) {
        return Ok(kept);
    }
    // The Dockerfile must be sent even if it is ignored, so `COPY .` is redirected to a copy that lacks it.
    Ok(match text.and_then(|text| copy_sources::redirect(text, dockerfile, SECOND_COPY)) {
        Some(text) => with_second_copy(kept).with_file(dockerfile, text.into()),
        None => kept.with_file(dockerfile, bytes),
    })
}

fn with_second_copy(files: Tree) -> Tree {
    let copies = files.entries().map(|entry| Entry { path: paths::join(SECOND_COPY, &entry.path), ..entry.clone() });
    let entries: Vec<_> = files.entries().cloned().chain([Entry::directory(SECOND_COPY)]).chain(copies).collect();
    Tree::new(entries, Root::Outside, move |entry: &Entry| {
        files.open(paths::below(SECOND_COPY, &entry.path).unwrap_or(&entry.path))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(rules: &str, dockerfile: &str) -> Result<String> {
        let files = [("Dockerfile", dockerfile), (".dockerignore", rules), ("a.log", ""), ("src/b", "")];
        let kept = apply(&Tree::from_files(files.map(|(path, text)| (path.into(), 0o644, text.into()))), "Dockerfile")?;
        Ok(kept
            .entries()
            .filter(|entry| entry.is_file())
            .map(|entry| entry.path.as_str())
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn an_ignored_dockerfile_is_sent_out_of_the_reach_of_copies() {
        assert_eq!(sent("*.log", "COPY . /").unwrap(), ".dockerignore Dockerfile src/b");
        assert_eq!(sent("*\n!src", "COPY src /").unwrap(), "Dockerfile src/b");
        assert_eq!(sent("*\n!src", "COPY . /").unwrap(), ".programgen-context/src/b Dockerfile src/b");
        assert_eq!(sent("a\n[", "COPY src /").unwrap_err().cause, Cause::BuildFailed);
        assert!(sent("a\n[", "RUN true").is_ok());
    }
}
