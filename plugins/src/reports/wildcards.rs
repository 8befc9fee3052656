//! Lists of names in which `*` stands for any text.
//!
//! The built-in lists are long and are loaded by every command, so they are not regular
//! expressions, which would have to be compiled.

use serde::Deserialize;

#[derive(Default, Deserialize)]
pub(super) struct Wildcards(Vec<String>);

impl Wildcards {
    /// Whether one of them matches the whole name.
    pub(super) fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| matches(pattern, name))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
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
        ] {
            assert_eq!(matches(pattern, name), expected, "{pattern} on {name}");
        }
    }
}
