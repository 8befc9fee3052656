//! Pieces that messages share.

use std::borrow::Cow;

/// `1 sample`, `1,234 samples`.
pub fn count(number: usize, noun: &str) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    match (number, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{text} {stem}ries"),
        _ if noun.ends_with('s') => format!("{text} {noun}es"),
        _ => format!("{text} {noun}s"),
    }
}

/// `a, b, c`; of many, the first few and how many more there are.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let names = Vec::from_iter(names);
    match names.len().saturating_sub(SHOWN) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..SHOWN].join(", ")),
    }
}

/// `12.3%` for 0.123. A share that is not nothing never reads as nothing.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".to_owned(),
        ..0.1 => "under 0.1%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}

/// The start of a piece of a file, short enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Escapes the characters that could steer a terminal or reorder a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_direction_mark = |c: char| matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}');
    let steers = |c: char| {
        c.is_control()
            || is_direction_mark(c)
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if steers(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// The same within JSON, which may hold some of those characters unescaped.
pub fn printable_json(json: &str) -> String {
    let mut harmless = String::with_capacity(json.len());
    for character in json.chars() {
        let mut buffer = [0; 4];
        let plain = &*character.encode_utf8(&mut buffer);
        if matches!(character, ' '..='~') || printable(plain) == plain {
            harmless.push(character);
        } else {
            harmless.extend(plain.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    harmless
}

/// Says that `name` is no known `what`, and offers the nearest valid name or else all of them.
pub fn unknown<'a>(what: &str, name: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let mut valid: Vec<&str> = valid.into_iter().collect();
    valid.sort_unstable();
    valid.dedup();
    let likeness = |candidate: &str| strsim::jaro_winkler(name, candidate);
    let nearest = valid.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        Some(nearest) if likeness(nearest) > 0.75 => {
            format!("unknown {what} `{name}`; did you mean `{nearest}`?")
        }
        Some(_) => format!("unknown {what} `{name}`; choose from: {}", valid.join(", ")),
        None => format!("unknown {what} `{name}`; there are none"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_and_plural() {
        assert_eq!(count(1, "sample"), "1 sample");
        assert_eq!(count(0, "library"), "0 libraries");
        assert_eq!(count(123, "address"), "123 addresses");
        assert_eq!(count(1234567, "row"), "1,234,567 rows");
    }

    #[test]
    fn control_sequences_are_escaped() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}λ"), r"a\u{1b}[2J\n\u{9b}\u{202e}λ");
    }

    #[test]
    fn a_near_name_is_offered_and_a_far_one_lists_all() {
        let valid = ["server", "inlines"];
        assert_eq!(
            unknown("option", "sever", valid),
            "unknown option `sever`; did you mean `server`?"
        );
        assert_eq!(
            unknown("option", "zz", valid),
            "unknown option `zz`; choose from: inlines, server"
        );
    }
}
