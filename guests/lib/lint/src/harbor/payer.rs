//! A Python script that writes the reward itself, and always the same.

use programgen_pytest::ast::Expr;
use programgen_pytest::{Module, Ranged};
use programgen_shell::{Call, Grader, Trace};

use super::graded::Failing;
use super::risk::{Risk, Scan, is_common};

pub const CAUSE: &str = "the script always writes the same reward";

/// Words that show another way to write a file, or to leave one unwritten.
const OTHER_WAYS: [&str; 6] = ["file=", "subprocess", "system(", "exit", "return\n", "sys.stdout"];

/// How a step can fail, if `call` is all that it does, and runs a script with one constant to write.
pub fn failing(grader: &Grader, trace: &Trace, call: &Call, module: &Module) -> Option<Failing> {
    let is_alone = trace.calls.iter().all(|it| it == call || ["chmod", "chown", "mkdir", "rm"].contains(&it.program()));
    let has_tests = ["[ ", "test -"].iter().any(|start| grader.source.contains(start));
    let is_plain = module.imports().all(is_common) && !OTHER_WAYS.iter().any(|word| module.source.contains(word));
    if !is_alone || has_tests || !is_plain || trace.reward_place.is_some() || !module.source.contains("/reward.") {
        return None;
    }
    let scan = Scan::writing(module);
    let text = |value: &Expr| module.span(value.range()).text();
    let (first, others) = scan.written.split_first()?;
    let is_literal =
        first.is_literal_expr() || first.as_dict_expr().is_some_and(|it| it.iter_values().all(Expr::is_literal_expr));
    // One write under a condition pays only some work. Two that are equal are a slip.
    let is_conditional =
        others.is_empty() && ["if ", "for ", "while ", "try:"].iter().any(|word| module.source.contains(word));
    let is_constant = is_literal && !is_conditional && others.iter().all(|other| text(other) == text(first));
    let is_sure = scan.risk == Risk::None && (others.is_empty() || module.source.contains("else:"));
    (is_constant && !scan.asserts && !scan.raises).then_some(if is_sure { Failing::Never } else { Failing::ByCrash })
}
