//! Numbers and booleans without quotes. Compose parses them and prints them again, so `1.10` reaches a container as
//! `1.1`, and `010` as `8`.

/// The text that Compose makes of a number or a boolean. `None` for any other text, which stays as it is.
pub(super) fn reprinted(plain: &str) -> Option<String> {
    match plain {
        "True" | "TRUE" | "False" | "FALSE" => Some(plain.to_lowercase()),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some("+Inf".into()),
        "-.inf" | "-.Inf" | "-.INF" => Some("-Inf".into()),
        ".nan" | ".NaN" | ".NAN" => Some("NaN".into()),
        _ if plain.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            let number = plain.replace('_', "").to_ascii_lowercase();
            integer(&number).map(|integer| integer.to_string()).or_else(|| float(&number))
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let prefixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
    let (digits, radix) =
        prefixes.into_iter().find_map(|(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix)))?;
    let size = match unsigned {
        "0" => 0,
        _ if digits.starts_with('+') => return None,
        _ => i128::from(u64::from_str_radix(digits, radix).ok()?),
    };
    Some(if text.starts_with('-') { -size } else { size })
}

/// Prints a float as Go does. A very large or very small number gets an exponent of at least two digits.
fn float(text: &str) -> Option<String> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    let scientific = format!("{number:e}");
    let (mantissa, exponent) = scientific.split_once('e')?;
    Some(match exponent.parse::<i32>().ok()? {
        -4..6 => number.to_string(),
        exponent => format!("{mantissa}e{exponent:+03}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values are those of `docker compose config` in Compose 2.38.
    #[test]
    fn numbers_and_booleans_are_printed_as_compose_prints_them() {
        let changed = "1.10=1.1 1.0=1 1.=1 .5=0.5 1e3=1000 +5=5 -0=0 1_000=1000 010=8 089=89 0o17=15 0b11=3 0X1F=31 \
                       -0x1f=-31 999999.0=999999 1000000.0=1e+06 1234567.5=1.2345675e+06 0.0001=0.0001 0.00001=1e-05 \
                       18446744073709551615=18446744073709551615 123456789012345678901234=1.2345678901234569e+23 \
                       True=true .inf=+Inf .nan=NaN";
        for (written, printed) in changed.split(' ').filter_map(|pair| pair.split_once('=')) {
            assert_eq!(reprinted(written).as_deref(), Some(printed), "{written}");
        }
        for text in ["tRue", "yes", "1.2.3", "_1", "inf", "+inf", "1e999", "80:80", "-", "5s"] {
            assert_eq!(reprinted(text), None, "{text}");
        }
    }
}
