//! The fix for `unpinned_download`: scripts ask for what the recording got.

use std::collections::{BTreeMap, BTreeSet};

use programgen_fixes::{Case, Fix, Text};
use programgen_scripts::Shell;
use programgen_scripts::installs::{Ecosystem, Install};
use programgen_sdk::Outcome;
use programgen_sdk::trials::trial::downloads::Attempt;
use programgen_sdk::trials::{FinishedTrial, trial};
use programgen_shell::{Outline, Written};

use super::unpinned::{has_version, package, plain_name};
use super::{read_scripts, stage_of};

/// The words after which a package manager's operands start.
const SUBCOMMANDS: [&str; 5] = ["install", "i", "add", "download", "run"];
const NAMING_OPTIONS: [&str; 4] = ["--with", "-w", "--from", "--spec"];

pub fn fix(case: &Case) -> Outcome<Fix> {
    // Without a solution, the findings come from the dummy.
    let controls = ["gold", "dummy"].map(|name| FinishedTrial::read(case.evidence.clone(), &trial::folder(name)));
    let attempts = controls.iter().flatten().map(FinishedTrial::downloads).find(|attempts| !attempts.is_empty());
    let mut fix = Fix::new("pin downloads to the versions that were recorded");
    let paths = case.paths();
    for script in read_scripts(&case.task)?.1.iter().filter(|script| paths.contains(script.path.as_str())) {
        let own = attempts.into_iter().flatten().filter(|attempt| attempt.stage == stage_of(script.phase));
        let source = Text::read(&case.task, &script.path)?;
        let mut text = Text::new(&source);
        pin(&mut text, &own.collect::<Vec<_>>());
        text.save(&mut fix, &case.task, &script.path);
    }
    fix.or_decline("the recording shows no single version that the script could ask for")
}

fn pin(text: &mut Text, attempts: &[&Attempt]) {
    let versions = versions(attempts);
    for command in Outline::of(text.source).commands {
        for (span, word) in &command.words {
            versioned_url(attempts, word).into_iter().for_each(|url| text.replace(span.clone(), url));
        }
        let shell = Shell::parse(&text.source[command.span.clone()], 1);
        let Some(install) = shell.own_commands.last().and_then(|parsed| Install::of(parsed, &shell)) else { continue };
        for asked in install.unpinned() {
            let version =
                versions.get(&plain_name(asked)).filter(|versions| versions.len() == 1).and_then(BTreeSet::first);
            if let Some((index, version)) = position(&command, asked).zip(version)
                && let Some(pinned) = pinned(asked, version, install.ecosystem, is_tool(&command, index))
            {
                let end = command.words[index].0.end;
                text.replace(end - asked.len()..end, pinned);
            }
        }
    }
}

/// The versions of each package that were fetched whole. A resolver also reads the metadata of those that it rejects.
fn versions(attempts: &[&Attempt]) -> BTreeMap<String, BTreeSet<String>> {
    let mut versions: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let is_fetched = |attempt: &&&Attempt| attempt.response().is_some_and(|response| response.status < 400);
    for attempt in
        attempts.iter().filter(is_fetched).filter(|it| it.method == "GET" && !it.url.contains(".whl.metadata"))
    {
        let Some((name, version)) = package(&attempt.url) else { continue };
        let version = version.replace("%2B", "+");
        // The version comes from a server, and goes into a script.
        if version.chars().all(|letter| letter.is_ascii_alphanumeric() || ".+-".contains(letter)) {
            versions.entry(name).or_default().insert(version);
        }
    }
    versions
}

/// The index of the word that asks for a package, as `NAME` or as `--with=NAME`.
fn position(command: &Written, asked: &str) -> Option<usize> {
    let asks = |word: &str| {
        word.strip_suffix(asked)
            .is_some_and(|start| start.is_empty() || start.starts_with("--") && start.ends_with('='))
    };
    let start =
        command.words.iter().position(|(_, word)| SUBCOMMANDS.contains(word) || word.ends_with("uvx")).unwrap_or(0);
    (start + 1..command.words.len()).find(|index| asks(command.words[*index].1))
}

/// Whether a word names the program that `uvx` or `uv tool run` starts.
fn is_tool(command: &Written, index: usize) -> bool {
    let words: Vec<&str> = command.words[..=index].iter().map(|(_, word)| *word).collect();
    let is_named_by_option =
        words.iter().rev().take(2).any(|word| NAMING_OPTIONS.contains(word)) || words[index].starts_with("--");
    !is_named_by_option
        && (words.iter().any(|word| word.ends_with("uvx")) || words.windows(2).any(|it| it == ["tool", "run"]))
}

/// A request for exactly this version. Extras and markers are kept.
fn pinned(asked: &str, version: &str, ecosystem: Ecosystem, is_tool: bool) -> Option<String> {
    match ecosystem {
        _ if asked.contains("://") => None,
        Ecosystem::Python => {
            let (requirement, marker) = asked.split_at(asked.find(';').unwrap_or(asked.len()));
            let name = requirement.split(['=', '<', '>', '~', '!', '@']).next()?.trim_end();
            Some(format!("{name}{}{version}{marker}", if is_tool { "@" } else { "==" }))
        }
        Ecosystem::Node | Ecosystem::Rust => {
            let name = asked.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty()).unwrap_or(asked);
            Some(format!("{name}@{version}"))
        }
        _ => None,
    }
}

/// The URL with a version to which the same host redirected this one, as for `releases/latest/download/tool`.
fn versioned_url<'a>(attempts: &[&'a Attempt], url: &str) -> Option<&'a str> {
    let path_of = |url: &str| url.splitn(4, '/').nth(3).map(str::to_owned).unwrap_or_default();
    let attempt = attempts.iter().find(|attempt| attempt.url == url).filter(|_| !has_version(&path_of(url)))?;
    let location = attempt.response()?.header("location")?;
    // A query is usually a signature that expires.
    let is_plain = location.chars().all(|letter| letter.is_ascii_alphanumeric() || ":/._-+%".contains(letter));
    let is_same_origin = location.split('/').take(3).eq(url.split('/').take(3));
    (is_plain && is_same_origin && has_version(&path_of(location))).then_some(location)
}

#[cfg(test)]
mod tests {
    use programgen_fixes::testing::edited;
    use programgen_sdk::testing::MemoryTree;
    use programgen_sdk::trials::trial::downloads::{Answer, Response, Stage};

    use super::*;

    fn pinned_script(source: &str) -> String {
        let fetched = |path: &str, location: Option<&str>| {
            let headers =
                location.map(|path| ("location".into(), format!("https://h.test/{path}"))).into_iter().collect();
            let answer = Answer::Response(Response { status: 200, headers, body: String::new(), bytes: 0 });
            Attempt { stage: Stage::Agent, method: "GET".into(), url: format!("https://h.test/{path}"), answer }
        };
        let files = "a_b-2.0-py3.whl.metadata a_b-1.9-py3.whl simple/c/c-3.tar.gz d-1-py3.whl d-2-py3.whl e-1;x-py3.whl @s/n/-/n-4.5.6.tgz";
        let mut attempts: Vec<_> = files.split(' ').map(|path| fetched(path, None)).collect();
        attempts.extend([fetched("latest/t", Some("v1.2/t")), fetched("signed", Some("v1.2/t?key=1"))]);
        let mut text = Text::new(source);
        pin(&mut text, &attempts.iter().collect::<Vec<_>>());
        let mut fix = Fix::default();
        text.save(&mut fix, &MemoryTree::new().into(), "a.sh");
        edited(&Ok(fix), "a.sh")
    }

    #[test]
    fn each_client_is_asked_in_its_own_way() {
        for (script, expected) in [
            (
                "c -V || python -m pip install -q \\\n A.B c && c",
                "c -V || python -m pip install -q \\\n A.B==1.9 c==3 && c",
            ),
            (
                "uv pip install 'a-b[x]>=1,<2; os_name==\"posix\"' other",
                "uv pip install 'a-b[x]==1.9; os_name==\"posix\"' other",
            ),
            ("uvx --with=a-b c -k c", "uvx --with=a-b==1.9 c@3 -k c"),
            ("uv run --with c c", "uv run --with c==3 c"),
            ("npm i -g @s/n; npx -y @s/n@latest", "npm i -g @s/n@4.5.6; npx -y @s/n@4.5.6"),
            ("curl -L \"https://h.test/latest/t\" | sh", "curl -L \"https://h.test/v1.2/t\" | sh"),
            ("pip install d e c==2; curl https://h.test/signed", "unchanged"),
        ] {
            assert_eq!(pinned_script(script), expected);
        }
    }
}
