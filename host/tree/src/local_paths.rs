//! Keeps the folders of this machine out of texts that others will read.

/// These folders are the same on every machine, so they reveal nothing.
const SYSTEM_FOLDERS: [&str; 7] =
    ["/bin/", "/dev/", "/etc/", "/run/docker", "/usr/", "/var/lib/docker", "/var/run/docker"];

/// Shortens each path that starts at the root, at home or above the current folder to `.../NAME`.
pub fn without_local_paths(text: &str) -> String {
    let ends_word = |letter: char| letter.is_whitespace() || "\"'`=,;()<>[]".contains(letter);
    let shorten = |piece: &str| {
        let (word, end) = piece.split_at(piece.trim_end_matches(ends_word).len());
        let scheme = ["unix://", "file://"].into_iter().find(|scheme| word.starts_with(scheme)).unwrap_or_default();
        format!("{scheme}{}{end}", without_local_folder(&word[scheme.len()..]))
    };
    text.split_inclusive(ends_word).map(shorten).collect()
}

/// Like [`without_local_paths`], for a text that is one path. The path may contain spaces and quotes.
pub fn without_local_folder(path: &str) -> String {
    let is_local = ["/", "~/", "../"].iter().any(|start| path.starts_with(start))
        && !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder));
    match path.trim_end_matches('/').rsplit_once('/') {
        Some((folder, name)) if is_local && !folder.is_empty() => format!(".../{name}"),
        _ => path.to_owned(),
    }
}

/// Removes `USER:PASSWORD@` from a URL.
pub fn without_login(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let login_end = rest.split('/').next().and_then(|authority| authority.rfind('@')).map_or(0, |at| at + 1);
    format!("{scheme}{}", &rest[login_end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_of_this_machine_lose_their_folders() {
        for (text, expected) in [
            ("can't read /home/me/a.py: denied", "can't read .../a.py: denied"),
            ("--rules=~/x/r.md '../../me/é'", "--rules=.../r.md '.../é'"),
            ("at unix:///home/me/docker.sock (no)", "at unix://.../docker.sock (no)"),
            ("unix:///var/run/docker.sock /usr/bin/env /tests", "unix:///var/run/docker.sock /usr/bin/env /tests"),
            ("https://example.org/v1 tools/a.py 1 / 2", "https://example.org/v1 tools/a.py 1 / 2"),
        ] {
            assert_eq!(without_local_paths(text), expected);
            assert_eq!(without_local_paths(expected), expected);
        }
    }
}
