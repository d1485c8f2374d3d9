//! What the lint knows of Python's built-ins, its standard library, pytest and unittest.

use programgen_pytest::Ranged;
use programgen_pytest::ast::{CmpOp, ExprCall};

use super::Walk;
use super::calls::Call;
use crate::analyzer::{Callable, Object};
use crate::facts::Error;
use crate::value::{Form, Origin, Value};
use crate::{Claim, Kind};

impl<'s> Walk<'_, 's> {
    /// The result of a call, if its name is a known one.
    pub(super) fn library_call(&mut self, call: Call<'s>) -> Option<Value> {
        let inputs = self.inputs(call).derived();
        let receiver = call.receiver.filter(|_| !call.external);
        let subject = receiver.or(self.positional(call, 0)).unwrap_or(Value::UNKNOWN);
        let range = call.node.range();
        let is_method = receiver.is_some();
        Some(match call.name {
            "len" if !is_method => inputs.shaped(Form::Length),
            "bool" if !is_method => subject,
            "all" | "any" if !is_method => {
                let kind =
                    if subject.has_items() || self.guards_argument(call) { Kind::Every } else { Kind::EveryOrNone };
                inputs.claiming(Claim { kind, negated: call.name == "any" })
            }
            "range" if !is_method => {
                let sized = self.arguments(call).iter().any(|bound| bound.form == Form::Number)
                    && inputs.origin <= Origin::Fixed;
                inputs.at_least(Origin::Fixed).shaped(if sized { Form::Items } else { Form::Collection })
            }
            "sorted" | "list" | "set" | "tuple" | "reversed" | "enumerate" | "zip" | "items" | "keys" | "values" => {
                self.escape_arguments(call);
                inputs.at_least(Origin::Fixed).shaped(if subject.has_items() { Form::Items } else { Form::Collection })
            }
            "split" if self.positional(call, 0).is_some() && is_method => {
                inputs.shaped(Form::Items).at_least(Origin::Fixed)
            }
            "split" | "splitlines" | "findall" | "loads" | "safe_load" => {
                inputs.shaped(Form::Collection).at_least(Origin::Fixed)
            }
            "strip" | "rstrip" | "lstrip" | "lower" | "upper" | "decode" | "encode" if is_method => {
                inputs.shaped(if matches!(subject.form, Form::ShortText | Form::LongText) {
                    subject.form
                } else {
                    Form::Text
                })
            }
            "append" | "extend" | "add" | "update"
                if matches!(subject.form, Form::Collection | Form::Items | Form::ShortTexts) =>
            {
                self.escape_arguments(call);
                self.mutate(&call.node.func.as_attribute_expr()?.value, inputs);
                Value::UNKNOWN
            }
            "isdigit" | "isnumeric" | "isdecimal" => inputs.claiming(Kind::Digits),
            "startswith" | "endswith" => {
                let is_short =
                    |affix: Value| matches!(affix.form, Form::EmptyText | Form::ShortText | Form::ShortTexts);
                inputs.claiming(if self.positional(call, 0).is_none_or(is_short) { Kind::Vague } else { Kind::Matches })
            }
            "search" | "match" | "fullmatch" if call.external || subject.form == Form::Unknown => {
                inputs.at_least(Origin::Fixed).claiming(Kind::Matches)
            }
            "run" if call.external => {
                self.checked_exit(call);
                Value::new(Form::Unknown, Origin::Program)
            }
            "check_output" | "check_call" | "check_returncode" if call.external || call.name == "check_returncode" => {
                let output = Value::new(Form::Text, Origin::Program);
                self.record(Kind::ExitZero.into(), output, range, Error::Process);
                output
            }
            "call" | "system" if call.external => Value::new(Form::ExitCode, Origin::Program),
            "wait" | "poll" if subject.origin == Origin::Program => Value::new(Form::ExitCode, Origin::Program),
            "Popen" | "communicate" | "spawn" => Value::new(Form::Unknown, Origin::Program),
            "raises" | "warns" | "deprecated_call" => {
                self.record(Kind::Raises.into(), Value::UNKNOWN, range, Error::Outcome);
                Value::UNKNOWN
            }
            "fail" => {
                let error = if is_method { Error::Assertion } else { Error::Outcome };
                self.record(Kind::Failure.into(), Value::UNKNOWN, range, error);
                Value::UNKNOWN
            }
            "partial" => match self.analyzer.object(subject) {
                Some(&Object::Callable(inner)) => {
                    self.analyzer.intern(Object::Callable(Callable { partial: true, ..inner }))
                }
                _ => return None,
            },
            _ => return self.file_call(call, subject),
        })
    }

    /// `check=True` raises unless the exit status is 0.
    pub(super) fn checked_exit(&mut self, call: Call<'s>) {
        let Some(check) = self.keyword(call, "check").map(Value::truth).filter(|check| *check != Some(false)) else {
            return;
        };
        let start = self.effects.assertions.len();
        self.record(
            Kind::ExitZero.into(),
            Value::new(Form::ExitCode, Origin::Program),
            call.node.range(),
            Error::Process,
        );
        self.since(start).iter_mut().for_each(|found| found.conditional |= check.is_none());
    }

    fn guards_argument(&self, call: Call) -> bool {
        call.node.arguments.args.first().is_some_and(|items| !items.is_generator_expr() && self.is_guarded(items))
    }

    /// Notes one of unittest's assertions. `None` if the name is not one of them.
    pub(super) fn unittest_assertion(&mut self, name: &str, call: &'s ExprCall) -> Option<()> {
        let range = call.range();
        let arguments = &*call.arguments.args;
        let name = name.strip_prefix("assert")?;
        let operator = match name {
            "True" | "False" => {
                self.condition(arguments.first()?, name == "False", range);
                return Some(());
            }
            "Equal" | "Equals" | "AlmostEqual" | "CountEqual" | "DictEqual" | "ListEqual" | "MultiLineEqual"
            | "SequenceEqual" | "SetEqual" | "TupleEqual" => CmpOp::Eq,
            "NotEqual" | "NotAlmostEqual" => CmpOp::NotEq,
            "Is" => CmpOp::Is,
            "IsNot" => CmpOp::IsNot,
            "In" => CmpOp::In,
            "NotIn" => CmpOp::NotIn,
            "Greater" => CmpOp::Gt,
            "GreaterEqual" => CmpOp::GtE,
            "Less" => CmpOp::Lt,
            "LessEqual" => CmpOp::LtE,
            _ => {
                let claim = match name {
                    "Regex" | "NotRegex" => Claim { kind: Kind::Matches, negated: name == "NotRegex" },
                    "IsNone" | "IsNotNone" | "IsInstance" | "NotIsInstance" => Kind::Vague.into(),
                    "Raises" | "RaisesRegex" | "Warns" | "WarnsRegex" | "Logs" => Kind::Raises.into(),
                    _ => return None,
                };
                let about =
                    arguments.iter().fold(Value::literal(Form::Unknown), |all, next| all.with(self.value(next)));
                self.record(claim, about, range, Error::Assertion);
                return Some(());
            }
        };
        let [left, right, ..] = arguments else { return None };
        let value = self.compare(left, operator, right);
        self.assert(value, false, range);
        if matches!(operator, CmpOp::Eq | CmpOp::Gt | CmpOp::GtE) {
            self.asserted.push(left);
        }
        Some(())
    }
}
