use programgen_sdk::{Finding, Report};

/// A hundred thousand tests may have the same fault, and a result has to stay readable.
const MOST_LISTED: usize = 100;

/// Adds the first findings of one rule, and one more finding that counts the rest. Returns the total.
pub fn add_capped(report: &mut Report, findings: impl IntoIterator<Item = Finding>) -> usize {
    let mut findings = findings.into_iter();
    let before = report.findings.len();
    report.findings.extend(findings.by_ref().take(MOST_LISTED));
    let listed = report.findings.len() - before;
    let Some(next) = findings.next() else { return listed };
    let rest = findings.count() + 1;
    let message = format!("{rest} more like this are not listed");
    report.add(Finding { message, path: String::new(), line: None, test: String::new(), files: Vec::new(), ..next });
    listed + rest
}
