//! Recognises golden files, which contain the output that a test expects, and the calls that handle files.

use programgen_pytest::Ranged;
use programgen_pytest::ast::Expr;

use super::Walk;
use super::calls::Call;
use crate::Kind;
use crate::value::{Form, Golden, Origin, Value};

pub(super) fn is_named(name: &str) -> bool {
    has_word(name, "golden")
}

/// Whether a string is the path of a golden file, rather than prose.
pub(super) fn is_path(text: &str) -> bool {
    text.len() < 256 && is_named(text) && text.contains(['.', '/']) && !text.contains(char::is_whitespace)
}

/// Whether a condition is a switch such as `UPDATE_GOLDEN`, which normal grading never turns on.
pub(super) fn asks_for_update(condition: &str) -> bool {
    ["update", "regen", "bless", "environ", "getenv", "getoption"].iter().any(|word| has_word(condition, word))
        && !condition.contains(" or ")
        && !condition.starts_with("not ")
}

fn has_word(text: &str, word: &str) -> bool {
    text.as_bytes().windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

impl<'s> Walk<'_, 's> {
    /// The result of a call that handles paths or files. `subject` is its receiver, or else its first argument.
    pub(super) fn file_call(&mut self, call: Call<'s>, subject: Value) -> Option<Value> {
        let inputs = self.inputs(call);
        let is_method = call.receiver.is_some() && !call.external;
        Some(match call.name {
            "Path" | "str" | "join" | "joinpath" | "resolve" | "absolute" | "abspath" | "with_suffix" | "with_name" => {
                inputs.at_least(Origin::Fixed)
            }
            "exists" | "is_file" | "isfile" => inputs.derived().at_least(Origin::Fixed).claiming(Kind::FileExists),
            "read_text" | "read_bytes" | "read" => self.read(inputs, Form::Text),
            "readlines" | "load" if call.external || call.name == "readlines" => self.read(inputs, Form::Collection),
            "stat" | "getsize" => self.read(inputs, Form::Unknown),
            "cmp" if call.external => self.read(inputs, Form::Claim(Kind::Equal.into())),
            "open" => {
                let mode = call.node.arguments.find_argument_value("mode", usize::from(!is_method));
                let mode = mode.and_then(Expr::as_string_literal_expr).map_or("r", |mode| mode.value.to_str());
                if !mode.contains(['w', 'a', 'x']) {
                    return Some(self.read(inputs, Form::Unknown));
                }
                self.write(call, subject.golden == Golden::Path);
                Value::UNKNOWN.shaped(if self.names_expected(call, is_method) {
                    Form::ExpectedFile
                } else {
                    Form::Unknown
                })
            }
            "write_text" | "write_bytes" | "write" => {
                let content = self.positional(call, 0)?.origin;
                let expected =
                    subject.form == Form::ExpectedFile || call.name != "write" && self.names_expected(call, true);
                let golden = subject.golden == Golden::Path && content > Origin::Fixed;
                self.write(call, golden || expected && content == Origin::Program);
                Value::UNKNOWN
            }
            "copy" | "copy2" | "copyfile" | "move" if call.external => {
                self.write(call, self.positional(call, 1)?.golden == Golden::Path && subject.golden == Golden::No);
                Value::UNKNOWN
            }
            _ => return None,
        })
    }

    fn read(&mut self, file: Value, form: Form) -> Value {
        self.effects.reads_file |= file.golden == Golden::No || matches!(form, Form::Claim(_));
        file.derived().at_least(Origin::Unknown).shaped(form)
    }

    fn write(&mut self, call: Call, is_golden: bool) {
        if is_golden && !self.updating {
            self.effects.writes_golden.get_or_insert(self.module.span(call.node.range()));
        }
    }

    /// Whether a call writes to a file that is named `expected` or `snapshot`, which are other words for a golden file.
    fn names_expected(&self, call: Call, is_method: bool) -> bool {
        let file = if is_method { Some(&*call.node.func) } else { call.node.arguments.args.first() };
        let source = file.map_or("", |file| self.source(file.range()));
        has_word(source, "expected") || has_word(source, "snapshot")
    }
}
