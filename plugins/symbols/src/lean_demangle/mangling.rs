//! The encoding of a Lean name as a C identifier, in both directions.

use std::fmt::Write;

use super::name::{Component, Name};

/// Stands after a separator, or at the start, to say that a text component follows.
const TEXT_MARK: &str = "00";

/// Bounds the search for the end of a package's name, and so keeps it linear.
const LONGEST_PACKAGE: usize = 255;

/// Decodes a name. `None` where the text is empty, or a number runs into other text.
pub fn decode(mangled: &str) -> Option<Name> {
    if mangled.is_empty() {
        return None;
    }
    let mut name = Name::with_capacity(mangled.len());
    let mut rest = Some(mangled);
    while let Some(text) = rest {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        rest = if let Some(marked) = text.strip_prefix(TEXT_MARK) {
            decode_texts(marked, &mut name)
        } else if digits == 0 {
            decode_texts(text, &mut name)
        } else {
            name.push_number(&text[..digits]);
            match &text[digits..] {
                "" | "_" => None,
                after => Some(after.strip_prefix("__")?),
            }
        };
    }
    Some(name)
}

/// Reads text components up to the end, or up to a separator that a digit follows. Returns what
/// stands after that separator.
fn decode_texts<'a>(mut rest: &'a str, name: &mut Name) -> Option<&'a str> {
    loop {
        let (plain, tail) = rest.split_at(rest.bytes().take_while(|&byte| byte != b'_').count());
        name.push_str(plain);
        rest = tail.trim_start_matches('_');
        let run = tail.len() - rest.len();
        let underscores = &tail[..run / 2];
        let has_separator = run % 2 == 1;

        if rest.is_empty() || (has_separator && starts_with_digit(rest)) {
            name.push_str(underscores);
            name.end_text();
            return (!rest.is_empty()).then_some(rest);
        } else if !has_separator {
            name.push_str(underscores);
        } else if let Some((code, after)) = split_escape(rest) {
            name.push_str(underscores);
            name.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
            rest = after;
        } else {
            name.end_text();
            name.push_str(underscores);
        }
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.as_bytes().first().is_some_and(u8::is_ascii_digit)
}

/// Splits `x3f…`, `u2080…` or `U0001d49c…` into the code point and what follows.
fn split_escape(text: &str) -> Option<(u32, &str)> {
    let width = match text.as_bytes().first()? {
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        _ => return None,
    };
    let (hex, after) = text[1..].split_at_checked(width)?;
    if !hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
        return None;
    }
    Some((u32::from_str_radix(hex, 16).ok()?, after))
}

/// Splits `<package>_<name>`. Nothing marks the boundary: it is the first underscore that leaves
/// two parts which the compiler could have written.
pub fn decode_with_package(mangled: &str) -> Option<(String, Name)> {
    let boundaries = mangled.match_indices('_').map(|(at, _)| at);
    boundaries.take_while(|&at| at <= LONGEST_PACKAGE).find_map(|at| {
        let package = decode_exactly(&mangled[..at])?;
        let [Component::Text(package)] = package.components()[..] else {
            return None;
        };
        Some((package.to_owned(), decode_exactly(&mangled[at + 1..])?))
    })
}

fn decode_exactly(mangled: &str) -> Option<Name> {
    decode(mangled).filter(|name| encode(&name.components()) == mangled)
}

fn encode(name: &[Component]) -> String {
    let mut out = String::new();
    let mut after_underscore = false;
    for (index, component) in name.iter().enumerate() {
        if index > 0 {
            out.push('_');
        }
        match *component {
            Component::Number(digits) => {
                out.push_str(digits);
                out.push('_');
            }
            Component::Text(text) => {
                let start = out.len();
                text.chars().for_each(|character| encode_character(character, &mut out));
                if after_underscore || is_ambiguous(&out[start..]) {
                    out.insert_str(start, TEXT_MARK);
                }
            }
        }
        after_underscore = component.text().is_some_and(|text| text.ends_with('_'));
    }
    out
}

fn encode_character(character: char, out: &mut String) {
    // Writing to a string cannot fail.
    let _ = match u32::from(character) {
        _ if character.is_ascii_alphanumeric() => out.write_char(character),
        _ if character == '_' => out.write_str("__"),
        code @ ..=0xff => write!(out, "_x{code:02x}"),
        code @ ..=0xffff => write!(out, "_u{code:04x}"),
        code => write!(out, "_U{code:08x}"),
    };
}

/// Whether a plain separator before this encoded component would be read as something else.
fn is_ambiguous(encoded: &str) -> bool {
    let rest = encoded.trim_start_matches('_');
    rest.is_empty() || starts_with_digit(rest) || split_escape(rest).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_name_survives_encoding_and_decoding() {
        let texts = ["", "_", "a", "a_", "_a", "1", "_1", "00", "x3f", "_x3f", "?", "_?", "₀", "𝒜"];
        let pieces: Vec<_> = texts
            .map(Component::Text)
            .into_iter()
            .chain(["0", "12"].map(Component::Number))
            .collect();
        for &first in &pieces {
            for &second in &pieces {
                for &third in &pieces {
                    let name = [first, second, third];
                    let mangled = encode(&name);
                    assert_eq!(decode(&mangled).unwrap().components(), name, "{mangled}");
                }
            }
        }
    }
}
