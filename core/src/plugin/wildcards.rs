//! Lists of function names.
//!
//! The built-in lists are long and are loaded by every command, so they are not regular
//! expressions, which would have to be compiled.

use serde::Deserialize;

use crate::model::is_hex;

/// A list of names in which `*` stands for any text, and a last `{hex}` for hexadecimal digits. An
/// entry that starts with `!` takes back what earlier ones match.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Wildcards(Vec<String>);

crate::options! {
    /// The functions in which a thread waits: the table `[idle]` of plugins.toml.
    #[derive(Clone, Debug, Default)]
    pub struct IdleLists {
        /// The calls that block on macOS
        pub macos: Wildcards = "[]",
        /// Likewise on Linux
        pub linux: Wildcards = "[]",
        /// Likewise on Windows
        pub windows: Wildcards = "[]",
        /// Likewise in a language's runtime; a script's function is `FILE:NAME`
        pub runtimes: Wildcards = "[]",
        /// A process on an unknown system that has one of these was sampled by perf, and has no idle
        pub kernel_entries: Wildcards = "[]",
    }
}

impl Wildcards {
    /// An entry must match the whole name.
    pub fn matches(&self, name: &str) -> bool {
        let last = self.0.iter().rfind(|it| matches(it.strip_prefix('!').unwrap_or(it), name));
        last.is_some_and(|pattern| !pattern.starts_with('!'))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    // Nearly every entry fails here, which saves taking it apart.
    let differs = |own: &u8, theirs: Option<&u8>| !b"*{}".contains(own) && theirs != Some(own);
    let (own, theirs) = (pattern.as_bytes(), name.as_bytes());
    if own.first().is_some_and(|first| differs(first, theirs.first()))
        || own.last().is_some_and(|last| differs(last, theirs.last()))
    {
        return false;
    }
    if let Some(start) = pattern.strip_suffix("{hex}") {
        return name.strip_prefix(start).is_some_and(is_hex);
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
