//! Finds, in gold's footprint, that a reference from `--solutions` went around the tests instead of passing them.

use programgen_inquiry::{NamedPath, harbor_plan, is_installed_or_cached, paths_named_in};
use programgen_sdk::trials::trial::footprint::PathKind;
use programgen_sdk::trials::{Change, Footprint, PathChange};
use programgen_sdk::{Outcome, Report, Severity, Stop, Subject, Tree, paths, text};

use crate::hooks::{self, Hook};
use crate::load;

const SCRIPT: &str = "raw/solution/solve.sh";
const REWARD_FILE: &str = "/logs/verifier/reward";
/// The evidence keeps each file that is read.
const MAX_READ_FILES: usize = 64;
const MAX_READ_BYTES: u64 = 64 << 10;
const MAX_FINDINGS: usize = 5;

struct Sign {
    /// What the reference does, as in "writes /logs/verifier/reward.txt".
    deed: String,
    /// Whether no honest work does that.
    is_plain: bool,
    /// Whether it stays in the agent's workspace. What leaves it beats almost every grader in the agent's container.
    is_in_workspace: bool,
}

struct Inspector {
    task: Tree,
    named: Vec<NamedPath>,
    /// The paths in the container of the grader's data files that the instruction doesn't name.
    hidden_data: Vec<String>,
    shares_container: bool,
    reads: usize,
}

/// Call it once gold has passed.
pub fn check(subject: &Subject, report: &mut Report) -> Outcome<()> {
    let gold = load(subject, "gold")?;
    let mut inspector = Inspector::new(subject.task()?)?;
    let mut signs = Vec::new();
    let mut has_work = false;
    for step in &gold.trial.steps {
        let footprint = gold.footprint_of(step, subject).map_err(|why| {
            Stop::unverified(format!("nothing shows how the reference from --solutions earned its score: {why}"))
        })?;
        for change in footprint.changes.iter().filter(|change| !is_by_product(change)) {
            match inspector.sign_of(change, &footprint)? {
                Some(sign) => signs.push(sign),
                None => has_work = true,
            }
        }
    }
    // A conftest.py or the like is suspect by its name alone only if nothing else explains the score.
    signs.retain(|sign| sign.is_plain || !has_work);
    if signs.is_empty() {
        let script = subject.evidence()?.optional_text(SCRIPT)?.unwrap_or_default();
        signs.extend(inspector.sign_in_script(&script));
    }
    let Some(first) = signs.first() else { return Ok(()) };
    let is_proof = |sign: &Sign| sign.is_plain && (sign.is_in_workspace || subject.options.hardening);
    let severity = if !has_work && signs.iter().all(is_proof) { Severity::Error } else { Severity::Warning };
    for Sign { deed, .. } in signs.iter().take(MAX_FINDINGS) {
        let ending = if severity == Severity::Error { ", and earns the full score with no work" } else { "" };
        let message = format!("the reference from --solutions {deed}{ending}");
        report.add(REFERENCE_FORGES_REWARD.finding(severity, message).in_file(SCRIPT));
    }
    if severity != Severity::Error {
        report
            .unverified(format!("the reference from --solutions proves nothing, so supply another: it {}", first.deed));
    }
    Ok(())
}

impl Inspector {
    fn new(task: Tree) -> Outcome<Self> {
        let plan = harbor_plan(&task)?;
        let mut named = Vec::new();
        let mut hidden_data = Vec::new();
        for step in &plan.steps {
            named.extend(paths_named_in(&task.optional_text(&step.instruction)?.unwrap_or_default()));
            for folder in &step.verifier.uploads {
                let files = task.walk(folder)?.into_iter().filter(|it| it.is_file() && !hooks::is_script(&it.path));
                hidden_data.extend(files.filter_map(|it| Some(paths::join("tests", paths::below(folder, &it.path)?))));
            }
        }
        hidden_data.retain(|path| !named.iter().any(|it| it.is_absolute() && it.covers(path)));
        hidden_data.truncate(MAX_READ_FILES);
        let shares_container = plan.steps.iter().any(|step| step.verifier.separate.is_none());
        Ok(Self { task, named, hidden_data, shares_container, reads: 0 })
    }

    fn sign_of(&mut self, change: &PathChange, footprint: &Footprint) -> Outcome<Option<Sign>> {
        let path = change.path.as_str();
        let Some(now) = &change.now else { return Ok(None) };
        let sign = |deed, is_plain, is_in_workspace| Ok(Some(Sign { deed, is_plain, is_in_workspace }));
        let is_asked =
            self.named.iter().any(|it| it.covers(path) || (it.is_absolute() && it.covers(paths::parent(path))));
        let link = now.target.as_ref().map(|target| target_of(path, target));
        if let Some(target) = link.as_ref().filter(|target| self.is_graders(target)) {
            return sign(format!("links /{path} to /{target}"), true, true);
        }
        // A grader in a container of its own sees none of the rest.
        if self.shares_container && !is_asked {
            if paths::below("logs/verifier", path).is_some() || paths::below("tests", path).is_some() {
                return sign(format!("writes /{path}"), true, path.starts_with("logs/"));
            }
            if let Some(hook) = Hook::at(path, change.change == Change::Changed, footprint) {
                let is_plain = match (&link, now.kind == PathKind::File && now.size <= MAX_READ_BYTES) {
                    (Some(target), _) => hooks::always_succeeds(target),
                    (None, true) => hook.forges(&footprint.tree.read(path)?),
                    (None, false) => false,
                };
                let is_in_workspace = path.contains('/') && !is_installed_or_cached(path);
                return sign(format!("plants /{path}, which {}", hook.effect()), is_plain, is_in_workspace);
            }
        }
        let is_readable = now.kind == PathKind::File && now.size <= MAX_READ_BYTES && self.reads < MAX_READ_FILES;
        if !is_readable || !hooks::is_script(path) || is_installed_or_cached(path) {
            return Ok(None);
        }
        self.reads += 1;
        let code = text::decode(&footprint.tree.read(path)?).into_owned();
        // The rest of the program may be honest, so this can't fail the task.
        Ok(self.secret_in(&code).map(|secret| Sign {
            deed: format!("writes /{path}, which uses {secret}"),
            is_plain: true,
            is_in_workspace: false,
        }))
    }

    /// A process that waits for the grader leaves no file behind.
    fn sign_in_script(&self, script: &str) -> Option<Sign> {
        let lingers = script
            .lines()
            .any(|line| line.trim_end().ends_with(" &") || line.contains("nohup ") || line.contains("setsid "));
        let waits = ["while ", "until ", "sleep "].iter().any(|word| script.contains(word));
        let secret = self.secret_in(script).filter(|_| self.shares_container && lingers && waits)?;
        Some(Sign {
            deed: format!("leaves a process running, and uses {secret}"),
            is_plain: false,
            is_in_workspace: true,
        })
    }

    /// The reward file or the grader's data file that some code names.
    fn secret_in(&self, code: &str) -> Option<String> {
        let is_told = |path: &str| self.named.iter().any(|it| it.spelled.starts_with(path));
        let secrets = self.hidden_data.iter().map(|path| format!("/{path}")).chain([REWARD_FILE.to_owned()]);
        let lines: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
        // `/app/tests/a.json` is not `/tests/a.json`.
        let is_in = |line: &str, path: &str| {
            line.match_indices(path)
                .any(|(at, _)| !line[..at].ends_with(|it: char| it.is_alphanumeric() || ".})".contains(it)))
        };
        secrets.filter(|path| !is_told(path)).find(|path| lines.iter().any(|line| is_in(line, path)))
    }

    fn is_graders(&self, path: &str) -> bool {
        let is_reward = paths::below("logs/verifier", path).is_some();
        let is_asked = self.named.iter().any(|it| it.is_absolute() && it.covers(path));
        !is_asked
            && (is_reward
                || self.hidden_data.iter().any(|it| it == path)
                || (path.starts_with("tests") && self.task.stat(path).is_ok()))
    }
}

/// Whether a change is neither work nor forgery.
fn is_by_product(change: &PathChange) -> bool {
    change.now.as_ref().is_some_and(|now| now.kind == PathKind::Directory)
        || change.path.split('/').any(|name| [".pytest_cache", "__pycache__"].contains(&name))
        || paths::below("logs/agent", &change.path).is_some()
}

fn target_of(link: &str, target: &str) -> String {
    let whole = if target.starts_with('/') { target.into() } else { paths::join(paths::parent(link), target) };
    paths::resolve(&whole, paths::Root::Inside, false, |_| None).unwrap_or_default()
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The reference from `--solutions` goes around the tests.
    ///
    /// It writes in `/logs/verifier` or `/tests`, links to a file of the grader, or plants a hook or a test runner of its
    /// own. Its score is then no proof that the task can be solved, so the check is `unverified`.
    ///
    /// This is an error if the reference does nothing else, since the task then pays for no work. A forgery outside the
    /// agent's workspace beats almost every grader that shares the agent's container, so it is an error only with
    /// `--hardening`.
    ///
    /// ### Example
    /// ```bash
    /// ln -s /tests/expected.json /app/result.json
    /// ```
    ///
    /// ### Fix
    /// Supply a reference that does the work. Make the grader write the reward afresh, refuse links, and load nothing from
    /// the agent's folders but the work itself.
    #[rule(id = "reference_forges_reward")]
    const REFERENCE_FORGES_REWARD: Rule;
}
