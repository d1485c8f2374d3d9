use programgen_pytest::Ranged;
use programgen_pytest::ast::{Comprehension, Expr, ExprAttribute, ExprName, ExprSubscript, Number, Operator, UnaryOp};

use super::{Walk, golden};
use crate::analyzer::{Code, Object};
use crate::value::{Form, Golden, Origin, SHORT_CHARS, Value};

impl<'s> Walk<'_, 's> {
    pub(super) fn value(&mut self, expression: &'s Expr) -> Value {
        let value = match expression {
            Expr::Name(name) => self.name(name),
            Expr::StringLiteral(string) => {
                let text = string.value.to_str();
                let characters = if text.len() < 4 * SHORT_CHARS { text.chars().count() } else { text.len() };
                self.golden_if(Value::text(characters), || golden::is_path(text))
            }
            Expr::BytesLiteral(bytes) => Value::text(bytes.value.len()),
            Expr::NumberLiteral(number) => {
                let is_zero = matches!(&number.value, Number::Int(int) if int.as_u8() == Some(0))
                    || matches!(number.value, Number::Float(0.0));
                Value::literal(if is_zero { Form::Zero } else { Form::Number })
            }
            Expr::BooleanLiteral(boolean) => Value::literal(Form::Bool(boolean.value)),
            Expr::NoneLiteral(_) => Value::literal(Form::None),
            _ => self.descend(|| expression.range(), |walk| walk.compound(expression)).unwrap_or(Value::UNKNOWN),
        };
        if value.golden == Golden::Path {
            self.effects.names_golden.get_or_insert(self.module.span(expression.range()));
        }
        value
    }

    fn compound(&mut self, expression: &'s Expr) -> Value {
        match expression {
            Expr::Call(call) => self.call_of(call),
            Expr::Attribute(attribute) => {
                let owner = self.value(&attribute.value);
                self.attribute(owner, attribute)
            }
            Expr::Compare(compare) => self.comparison(compare),
            Expr::BoolOp(operation) => self.junction(operation),
            Expr::Subscript(subscript) => self.subscript(subscript),
            Expr::UnaryOp(unary) => {
                let operand = self.value(&unary.operand);
                match (unary.op, operand.truth()) {
                    (UnaryOp::Not, Some(truth)) => operand.shaped(Form::Bool(!truth)),
                    (UnaryOp::Not, None) => operand.claiming(operand.claim().negated_if(true)),
                    _ if operand.form == Form::Number => operand,
                    _ => operand.derived(),
                }
            }
            Expr::BinOp(binary) => {
                let (left, right) = (self.value(&binary.left), self.value(&binary.right));
                let form = match (left.form, right.form) {
                    (Form::Length, Form::Length | Form::Number) | (Form::Number, Form::Length) => Form::Length,
                    (Form::Text, _) | (_, Form::Text) if binary.op == Operator::Add => Form::Text,
                    _ => Form::Unknown,
                };
                let folder = binary.right.as_string_literal_expr().filter(|_| binary.op == Operator::Div);
                self.golden_if(left.with(right).shaped(form), || {
                    folder.is_some_and(|name| golden::is_named(name.value.to_str()))
                })
            }
            Expr::FString(string) => {
                let mut whole = Value::new(Form::Unknown, Origin::Fixed);
                for part in string.value.elements().filter_map(|element| element.as_interpolation()) {
                    whole = whole.with(self.value(&part.expression));
                }
                let source = self.source(string.range);
                self.golden_if(whole.shaped(Form::Text), || golden::is_path(source))
            }
            Expr::List(list) => self.collection(&list.elts),
            Expr::Tuple(tuple) => self.collection(&tuple.elts),
            Expr::Set(set) => self.collection(&set.elts),
            Expr::Dict(dict) => self.collection(dict.iter_values()),
            Expr::ListComp(each) => self.comprehension(&each.elt, &each.generators),
            Expr::SetComp(each) => self.comprehension(&each.elt, &each.generators),
            Expr::DictComp(each) => self.comprehension(&each.value, &each.generators),
            Expr::Generator(each) => self.comprehension(&each.elt, &each.generators),
            Expr::If(choice) => {
                let test = self.value(&choice.test);
                match test.truth() {
                    Some(truth) => self.value(if truth { &choice.body } else { &choice.orelse }),
                    None => self.value(&choice.body).or(self.value(&choice.orelse)).at_least(test.origin).unsettled(),
                }
            }
            Expr::Named(named) => {
                let value = self.value(&named.value);
                self.bind(&named.target, value.unsettled());
                value
            }
            Expr::Lambda(lambda) => self.closure(Code::Lambda(self.module, lambda)),
            Expr::Await(inner) => self.value(&inner.value),
            Expr::Starred(inner) => self.value(&inner.value).item(),
            Expr::YieldFrom(inner) => self.value(&inner.value).derived(),
            Expr::Yield(inner) => {
                if let Some(value) = inner.value.as_ref().map(|value| self.value(value)) {
                    self.returns(value.unsettled());
                }
                self.before_yield.get_or_insert(self.effects.assertions.len());
                Value::UNKNOWN
            }
            _ => Value::UNKNOWN,
        }
    }

    fn name(&mut self, name: &'s ExprName) -> Value {
        let value = self.local(&name.id).unwrap_or_else(|| {
            let (value, summary) = self.analyzer.global(self.module, &name.id);
            self.absorb(summary, name.range);
            value
        });
        self.golden_if(value, || golden::is_named(&name.id))
    }

    pub(super) fn attribute(&mut self, owner: Value, attribute: &'s ExprAttribute) -> Value {
        let name = attribute.attr.as_str();
        let value = field(owner, name).unwrap_or_else(|| self.member(owner, attribute));
        self.golden_if(value, || golden::is_named(name))
    }

    pub(super) fn member(&mut self, owner: Value, attribute: &'s ExprAttribute) -> Value {
        let unknown = owner.shaped(Form::Unknown);
        if !matches!(owner.form, Form::Object(_)) {
            return unknown;
        }
        let (value, summary) = self.analyzer.member(owner, &attribute.attr);
        self.absorb(summary, attribute.range);
        match (value.form, self.analyzer.object(owner)) {
            (Form::Object(_), _) | (_, Some(Object::Module(_))) => value,
            // An instance may replace what its class assigned.
            _ => unknown.with(value),
        }
    }

    fn subscript(&mut self, subscript: &'s ExprSubscript) -> Value {
        let owner = self.value(&subscript.value);
        let index = self.value(&subscript.slice);
        let found = match (&*subscript.slice, self.analyzer.object(owner)) {
            (Expr::NumberLiteral(number), Some(Object::Tuple(parts))) => {
                number.value.as_int().and_then(|int| parts.get(int.as_usize()?).copied())
            }
            (Expr::StringLiteral(key), _) if owner.form != Form::Collection => field(owner, key.value.to_str()),
            (Expr::Slice(_), _) if owner.form == Form::Text => Some(owner),
            _ => None,
        };
        found.unwrap_or_else(|| owner.with(index.derived()).at_least(Origin::Fixed))
    }

    fn collection(&mut self, items: impl IntoIterator<Item = &'s Expr>) -> Value {
        let mut whole = Value::new(Form::Unknown, Origin::Fixed);
        let mut filled = false;
        let mut all_short = true;
        for item in items {
            let value = self.value(item);
            self.escape(value, item.range());
            whole = whole.with(value.derived());
            filled |= !item.is_starred_expr();
            all_short &= value.form == Form::ShortText;
        }
        match (filled, all_short) {
            (false, _) => whole.shaped(Form::Collection).at_least(Origin::Unknown),
            (true, true) => whole.shaped(Form::ShortTexts),
            (true, false) => whole.shaped(Form::Items),
        }
    }

    fn comprehension(&mut self, item: &'s Expr, generators: &'s [Comprehension]) -> Value {
        let start = self.effects.assertions.len();
        let mut whole = Value::new(Form::Unknown, Origin::Fixed);
        let mut filled = true;
        self.nesting += 1;
        for generator in generators {
            let items = self.value(&generator.iter);
            filled &= generator.ifs.is_empty() && (items.has_items() || self.is_guarded(&generator.iter));
            self.bind(&generator.target, items.item());
            whole = generator.ifs.iter().fold(whole.with(items), |whole, test| whole.with(self.value(test)));
        }
        whole = whole.with(self.value(item)).derived();
        self.nesting -= 1;
        self.since(start).iter_mut().for_each(|found| found.in_loop |= !filled);
        whole.shaped(if filled { Form::Items } else { Form::Collection })
    }

    #[inline]
    fn golden_if(&self, value: Value, is_golden: impl FnOnce() -> bool) -> Value {
        if self.mentions_golden && is_golden() { Value { golden: Golden::Path, ..value } } else { value }
    }
}

/// The fields of a finished process, under the names that they commonly have.
fn field(owner: Value, name: &str) -> Option<Value> {
    let form = match name {
        "stdout" | "stderr" => Form::Text,
        "returncode" | "return_code" | "exit_code" | "exitcode" | "exit_status" | "exitstatus" | "rc" => Form::ExitCode,
        "out" | "err" | "output" if owner.origin == Origin::Program => Form::Text,
        "code" | "status" if owner.origin == Origin::Program && matches!(owner.form, Form::Object(_)) => Form::ExitCode,
        _ => return None,
    };
    Some(Value::new(form, Origin::Program))
}
