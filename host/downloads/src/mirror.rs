//! The auditor's mirrors, which stand in for the URLs that start with a prefix.

use std::collections::BTreeMap;

use programgen_tree::without_login;
use url::Url;

pub struct Mirror {
    pub prefix: Url,
    target: Url,
}

impl Mirror {
    /// Longer prefixes come first. The error names the entry that is no pair of URLs.
    pub fn all(table: &BTreeMap<String, String>) -> Result<Vec<Self>, String> {
        let parse = |text: &String| {
            let url = Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
            url.ok_or_else(|| format!("mirror has {:?}, which is no http:// or https:// URL", without_login(text)))
        };
        let mirror = |(prefix, target)| Ok(Self { prefix: parse(prefix)?, target: parse(target)? });
        let mut all = table.iter().map(mirror).collect::<Result<Vec<_>, String>>()?;
        all.sort_by_key(|mirror| std::cmp::Reverse(mirror.prefix.as_str().len()));
        Ok(all)
    }

    /// Where the mirror has this URL. `None` if the URL doesn't start with the prefix.
    pub fn locate(&self, url: &Url) -> Option<Url> {
        moved(url, self.prefix.as_str(), self.target.as_str())
    }

    /// The reverse of [`Mirror::locate`], for a redirect that leads to the mirror itself.
    pub fn publish(&self, url: &Url) -> Option<Url> {
        moved(url, &without_login(self.target.as_str()), self.prefix.as_str())
    }
}

/// A prefix ends at a `/`, so that `http://a.test` doesn't match `http://a.test.evil`.
fn moved(url: &Url, from: &str, to: &str) -> Option<Url> {
    let rest = url.as_str().strip_prefix(from.trim_end_matches('/'))?;
    // A server that decodes an escaped slash could be led out of the mirror's folder.
    let decoded = rest.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/").replace("%5c", "/");
    let is_inside =
        (rest.is_empty() || rest.starts_with(['/', '?'])) && !decoded.split(['/', ';']).any(|it| it == "..");
    Url::parse(&format!("{}{rest}", to.trim_end_matches('/'))).ok().filter(|_| is_inside)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_moves_only_within_the_longest_prefix() {
        let table = [("http://a.test", "http://u:p@m.test/all/"), ("http://a.test/own", "http://n.test:1")];
        let mirrors = Mirror::all(&table.map(|(from, to)| (from.into(), to.into())).into()).unwrap();
        let locate = |url: &str| mirrors.iter().find_map(|it| it.locate(&url.parse().unwrap())).map(String::from);
        assert_eq!(locate("http://a.test/own/x?y").unwrap(), "http://n.test:1/x?y");
        assert_eq!(locate("http://a.test/own/../owner").unwrap(), "http://u:p@m.test/all/owner");
        for outside in ["http://a.test.evil/x", "http://a.test:81/x", "https://a.test/x", "http://a.test/..%2Fx"] {
            assert_eq!(locate(outside), None, "{outside}");
        }
        assert_eq!(mirrors[1].publish(&"http://m.test/all/z".parse().unwrap()).unwrap().as_str(), "http://a.test/z");
    }
}
