//! What the agent's user may read and change, by modes and owners.

use programgen_sdk::{Entry, Outcome, Stop, Tree, paths};
use programgen_trial::image::AgentImage;

const READ: u32 = 4;
const WRITE: u32 = 2;
const SEARCH: u32 = 1;

pub struct User {
    pub name: String,
    uid: u32,
    groups: Vec<u32>,
}

impl User {
    /// Resolves `USER` or `USER:GROUP`, by name or number, as Docker does. An empty text means root.
    pub fn resolve(spelled: &str, image: &Tree) -> Outcome<Self> {
        let (user, group) = spelled.split_once(':').map_or((spelled, None), |(user, group)| (user, Some(group)));
        if matches!(user, "" | "0" | "root") {
            return Ok(Self { name: "root".into(), uid: 0, groups: Vec::new() });
        }
        let unknown = || {
            Stop::unverified(format!("the agent's user `{spelled}` is not in the image's /etc/passwd and /etc/group"))
        };
        let table = |path| Ok::<_, Stop>(image.optional_text(path)?.unwrap_or_default());
        let passwd = table("etc/passwd")?;
        let group_file = table("etc/group")?;
        let account = rows(&passwd).find(|(name, uid, _)| *name == user || user.parse() == Ok(*uid));
        let uid = account.map(|(_, uid, _)| uid).or(user.parse().ok()).ok_or_else(unknown)?;
        let groups = match (group, account) {
            (Some(group), _) => {
                let named = rows(&group_file).find(|(name, ..)| *name == group).map(|(_, gid, _)| gid);
                vec![group.parse().ok().or(named).ok_or_else(unknown)?]
            }
            (None, Some((name, _, primary))) => {
                let joined = rows(&group_file).filter(|(.., members)| members.split(',').any(|member| member == name));
                joined.map(|(_, gid, _)| gid).chain(primary.parse()).collect()
            }
            (None, None) => vec![0],
        };
        Ok(Self { name: spelled.into(), uid, groups })
    }

    /// Each user that the agent runs as.
    pub fn all((image, tree): &(AgentImage, Tree)) -> Outcome<Vec<Self>> {
        if image.users.is_empty() {
            return Err(Stop::unverified("the evidence does not name the agent's user"));
        }
        image.users.iter().map(|user| Self::resolve(user, tree)).collect()
    }

    pub fn is_root(&self) -> bool {
        self.uid == 0
    }

    pub fn can_read(&self, image: &Tree, path: &str) -> bool {
        let folders = std::iter::successors(Some(paths::parent(path)), |folder| {
            (!folder.is_empty()).then(|| paths::parent(folder))
        });
        let allows = |path, right| image.stat(path).is_ok_and(|entry| self.has(&entry, right));
        allows(path, READ) && folders.into_iter().all(|folder| allows(folder, SEARCH))
    }

    /// Whether this user can write to the file, or replace it through its folder.
    pub fn can_change(&self, image: &Tree, path: &str) -> bool {
        [path, paths::parent(path)].iter().any(|path| image.stat(path).is_ok_and(|entry| self.has(&entry, WRITE)))
    }

    fn has(&self, entry: &Entry, right: u32) -> bool {
        let granted = if self.groups.contains(&entry.gid) { entry.mode >> 3 } else { entry.mode };
        // An owner can change the mode.
        self.is_root() || entry.uid == self.uid || granted & right != 0
    }
}

/// Parses `/etc/passwd` or `/etc/group` into each line's name, number and fourth field.
fn rows(table: &str) -> impl Iterator<Item = (&str, u32, &str)> {
    table.lines().filter_map(|line| {
        let mut fields = line.trim_end().split(':');
        Some((fields.next()?, fields.nth(1)?.parse().ok()?, fields.next().unwrap_or_default()))
    })
}
