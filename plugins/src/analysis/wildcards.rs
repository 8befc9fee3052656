//! Lists of names in which `*` stands for any text, and a last `{hex}` for hexadecimal digits. An
//! entry that starts with `!` takes back what earlier ones match.
//!
//! The built-in lists are long and are loaded by every command, so they are not regular
//! expressions, which would have to be compiled.

use serde::Deserialize;

#[derive(Default, Deserialize)]
pub(crate) struct Wildcards(Vec<String>);

impl Wildcards {
    /// An entry must match the whole name.
    pub(crate) fn matches(&self, name: &str) -> bool {
        let last = self.0.iter().rfind(|it| matches(it.strip_prefix('!').unwrap_or(it), name));
        last.is_some_and(|pattern| !pattern.starts_with('!'))
    }
}

pub(super) fn matches(pattern: &str, name: &str) -> bool {
    if let Some(start) = pattern.strip_suffix("{hex}") {
        let digits = name.strip_prefix(start).filter(|digits| !digits.is_empty());
        return digits.is_some_and(|digits| digits.bytes().all(|it| it.is_ascii_hexdigit()));
    }
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    between.is_some_and(|text| {
        middle.split('*').try_fold(text, |text, piece| Some(text.split_once(piece)?.1)).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_pattern_covers_the_whole_name() {
        for (pattern, name, expected) in [
            ("kevent*", "kevent", true),
            ("kevent*", "kevent_id", true),
            ("kevent*", "trackevent", false),
            ("poll", "poll", true),
            ("poll", "pollute", false),
            ("*[boxed*", "f [boxed, λ]", true),
            ("a*b*c*d", "a-b-c-d", true),
            ("a*b*c*d", "a-c-b-d", false),
            ("ab*ba", "aba", false),
            ("fun_{hex}", "fun_2a41f0", true),
            ("fun_{hex}", "fun_eval", false),
        ] {
            assert_eq!(matches(pattern, name), expected, "{pattern} on {name}");
        }
    }
}
