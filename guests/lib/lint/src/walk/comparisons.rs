//! Turns comparisons, `and` and `or` into claims.

use programgen_pytest::Ranged;
use programgen_pytest::ast::{BoolOp, CmpOp, Expr, ExprBoolOp, ExprCompare};

use super::Walk;
use crate::value::{Form, Origin, Value};
use crate::{Claim, Kind};

impl<'s> Walk<'_, 's> {
    /// In a chain such as `0 < x < 9`, the first comparison decides the claim.
    pub(super) fn comparison(&mut self, compare: &'s ExprCompare) -> Value {
        let (Some(operator), Some((right, rest))) = (compare.ops.first(), compare.comparators.split_first()) else {
            return Value::UNKNOWN;
        };
        let first = self.compare(&compare.left, *operator, right);
        let whole = rest.iter().fold(first, |whole, next| whole.with(self.value(next)));
        match first.form {
            _ if rest.is_empty() => first,
            Form::Claim(Claim { kind: Kind::Trivial | Kind::Constant, .. }) | Form::Bool(_) => {
                whole.claiming(Kind::Ordered)
            }
            form => whole.shaped(form),
        }
    }

    pub(super) fn compare(&mut self, left: &'s Expr, operator: CmpOp, right: &'s Expr) -> Value {
        let (one, other) = (self.value(left), self.value(right));
        let both = one.with(other).derived();
        let negated = matches!(operator, CmpOp::NotEq | CmpOp::IsNot | CmpOp::NotIn);
        let kind = match operator {
            CmpOp::Is | CmpOp::IsNot if other.form == Form::None && one.form != Form::Unknown => {
                return match one.form {
                    Form::Claim(claim) => both.claiming(claim.negated_if(!negated)),
                    form => both.shaped(Form::Bool((form == Form::None) != negated)),
                };
            }
            _ if both.origin == Origin::Literal => Kind::Constant,
            CmpOp::Eq | CmpOp::NotEq | CmpOp::Is | CmpOp::IsNot => match (one.form, other.form) {
                (Form::Claim(claim), Form::Bool(truth)) => return both.claiming(claim.negated_if(truth == negated)),
                _ if one.origin == Origin::Program && self.are_same(left, right) => Kind::Trivial,
                (one, other) => equality(one, other).or(equality(other, one)).unwrap_or(Kind::Equal),
            },
            CmpOp::In | CmpOp::NotIn => membership(one, other),
            CmpOp::Gt | CmpOp::GtE => ordering(one, operator == CmpOp::Gt, other),
            CmpOp::Lt | CmpOp::LtE => ordering(other, operator == CmpOp::Lt, one),
        };
        both.claiming(Claim { kind, negated })
    }

    /// Whether two expressions are spelled alike, and call nothing that could answer differently.
    fn are_same(&self, left: &Expr, right: &Expr) -> bool {
        let source = self.source(left.range());
        source == self.source(right.range()) && !source.replace(".strip()", "").contains('(')
    }

    pub(super) fn junction(&mut self, operation: &'s ExprBoolOp) -> Value {
        let is_or = operation.op == BoolOp::Or;
        let mut open = None::<Value>;
        let mut last = Value::UNKNOWN;
        for operand in &operation.values {
            last = self.value(operand);
            open = match (open, last.truth()) {
                (None, Some(truth)) if truth == is_or => return last,
                (Some(open), Some(true)) if is_or && last.claim().is(Kind::Trivial) => {
                    return open.with(last).claiming(Kind::Trivial);
                }
                (Some(open), Some(false)) if !is_or => return open.with(last).shaped(Form::Bool(false)),
                (open, Some(truth)) if truth != is_or => open,
                (None, _) => Some(last),
                (Some(open), _) if is_or => Some(open.with(last).claiming(Kind::Either)),
                (Some(open), _) => {
                    Some(open.with(last).shaped(if open.claim().is_precise() { open.form } else { last.form }))
                }
            };
        }
        open.unwrap_or(last)
    }
}

fn equality(one: Form, other: Form) -> Option<Kind> {
    Some(match (one, other) {
        (Form::ExitCode, Form::Zero) => Kind::ExitZero,
        (Form::ExitCode, _) => Kind::ExitCode,
        (Form::Length, Form::Length) => Kind::RelativeLength,
        (Form::Length, Form::Zero) | (_, Form::EmptyText) => Kind::Empty,
        (Form::Length, _) => Kind::Length,
        (_, Form::None) => Kind::Vague,
        (Form::Zero, Form::ExitCode | Form::Length) => return equality(other, one),
        _ => return None,
    })
}

fn membership(item: Value, whole: Value) -> Kind {
    match (item.form, whole.form) {
        (Form::ExitCode, _) => Kind::ExitAmong,
        (Form::EmptyText, Form::Text) if item.origin == Origin::Literal => Kind::Trivial,
        (_, Form::Items | Form::ShortTexts) if whole.origin <= Origin::Fixed => Kind::Vague,
        (_, Form::Items | Form::ShortTexts | Form::Collection) => Kind::Contains,
        (Form::ShortText, _) => Kind::ShortSubstring,
        _ => Kind::Contains,
    }
}

fn ordering(greater: Value, strict: bool, lesser: Value) -> Kind {
    match (greater.form, lesser.form) {
        (Form::ExitCode, _) | (_, Form::ExitCode) => Kind::ExitCode,
        (Form::Length, Form::Length) => Kind::RelativeLength,
        (Form::Length, Form::Zero) if !strict && lesser.origin == Origin::Literal => Kind::Trivial,
        (Form::Length, _) => Kind::LengthBound,
        (_, Form::Length) => Kind::Length,
        _ => Kind::Ordered,
    }
}
