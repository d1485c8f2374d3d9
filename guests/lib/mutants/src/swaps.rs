//! What operators and constants are changed to.

/// The longest string, in bytes, that is taken for a value and not for a message.
const MAX_STRING: usize = 24;

/// The comparison that differs only when both sides are equal.
pub fn boundary(operator: &str) -> Option<&'static str> {
    partner(&[("<", "<="), (">", ">="), ("-lt", "-le"), ("-gt", "-ge")], operator)
}

/// The comparison that is true when this one is false.
pub fn inverse(operator: &str) -> Option<&'static str> {
    let signs = [("<", ">="), (">", "<="), ("==", "!="), ("===", "!==")];
    let words = [("is", "is not"), ("in", "not in"), ("eq", "ne")];
    let tests = [("-eq", "-ne"), ("-lt", "-ge"), ("-gt", "-le"), ("-z", "-n")];
    partner(&signs, operator).or_else(|| partner(&words, operator)).or_else(|| partner(&tests, operator))
}

/// The counterpart of a logical or arithmetic operator, or of a function that picks an extreme.
pub fn counterpart(operator: &str) -> Option<&'static str> {
    let logic = [("and", "or"), ("&&", "||"), ("min", "max"), ("Min", "Max")];
    let arithmetic = [("+", "-"), ("*", "/"), ("*", "//"), ("+=", "-="), ("*=", "/=")];
    partner(&logic, operator).or_else(|| partner(&arithmetic, operator))
}

fn partner(pairs: &[(&'static str, &'static str)], one: &str) -> Option<&'static str> {
    pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|(own, _)| *own == one).map(|(_, other)| other)
}

/// Another literal of the same type, for a boolean, a decimal number or a short string.
pub fn constant(literal: &str) -> Option<String> {
    let boolean = partner(&[("true", "false"), ("True", "False"), ("TRUE", "FALSE")], literal);
    boolean.map(str::to_owned).or_else(|| number(literal)).or_else(|| string(literal))
}

fn number(literal: &str) -> Option<String> {
    let (whole, fraction) = literal.split_at(literal.find('.').unwrap_or(literal.len()));
    let is_decimal = literal.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_octal = whole.len() > 1 && whole.starts_with('0');
    let next = whole.parse::<u32>().ok()?.checked_add(1)?;
    // One more than the largest value of a type wouldn't compile.
    let next = if next > 127 && next.is_power_of_two() { next - 2 } else { next };
    (is_decimal && !is_octal).then(|| format!("{next}{fraction}"))
}

fn string(literal: &str) -> Option<String> {
    let quote = literal.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    let text = literal.strip_prefix(quote)?.strip_suffix(quote)?;
    let is_value = text.len() <= MAX_STRING && text.split(' ').count() <= 2 && !text.contains([quote, '\\', '\n', '$']);
    is_value.then(|| format!("{quote}X{text}{quote}"))
}
