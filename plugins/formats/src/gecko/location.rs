//! The text by which Gecko describes a frame.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, PartialEq)]
pub(super) enum Location<'a> {
    Address(u64),
    /// An empty `lib` is none, and lets any name be written without being taken for something else.
    Native {
        name: &'a str,
        lib: &'a str,
    },
    Script(Script<'a>),
    Label,
}

#[derive(Debug, PartialEq)]
pub(super) struct Script<'a> {
    /// Empty for code outside any function.
    pub name: &'a str,
    pub url: &'a str,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// A row of the process's `sources`.
    pub source: Option<u32>,
}

impl<'a> Location<'a> {
    pub(super) fn parse(text: &'a str) -> Self {
        let address = address(text).map(Self::Address);
        address.or_else(|| native(text)).or_else(|| script(text)).unwrap_or(Self::Label)
    }
}

pub(super) fn address(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x").filter(|digits| !digits.starts_with('+'))?, 16).ok()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a constant")
}

fn native(text: &str) -> Option<Location<'_>> {
    static NATIVE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?s)^(.*) \(in ((?:\([^()]*\)|[^)])*)\)(?: \+ [0-9]+| \(.*:.*\))?$")
    });
    let (_, [name, lib]) = NATIVE.captures(text)?.extract();
    // A thunk only adjusts `this` and jumps, so the viewer counts it as its target.
    let target = name.strip_prefix("non-virtual thunk to ").filter(|_| !lib.is_empty());
    Some(Location::Native { name: target.unwrap_or(name), lib })
}

fn script(text: &str) -> Option<Location<'_>> {
    static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let place = r"(?<url>.+?):(?<line>[0-9]+)(?::(?<column>[0-9]+))?";
        [&*format!(r"(?<name>.*) \({place}\)"), place]
            .map(|form| pattern(&format!(r"^{form}(?:\[(?<source>[0-9]+)\])?$")))
    });
    let parts = FORMS.iter().find_map(|form| form.captures(text))?;
    let part = |name| parts.name(name).map_or("", |part| part.as_str());
    Some(Location::Script(Script {
        name: part("name"),
        // A script that others loaded is given as `a.js -> b.js`.
        url: part("url").rsplit(" -> ").next()?,
        line: part("line").parse().ok(),
        column: part("column").parse().ok(),
        source: part("source").parse().ok(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_told_apart() {
        let native = |name, lib| Location::Native { name, lib };
        let script = |name, url, column, source| {
            Location::Script(Script { name, url, line: Some(8), column, source })
        };
        for (text, expected) in [
            ("0x1F", Location::Address(31)),
            ("0x", Location::Label),
            ("0x10000000000000000", Location::Label),
            ("f(int) (in a.so)", native("f(int)", "a.so")),
            ("f (in a.so) + 52", native("f", "a.so")),
            ("g (in Foo (Beta)) + 3", native("g", "Foo (Beta)")),
            ("f (in a.so) (a.c:1)", native("f", "a.so")),
            ("non-virtual thunk to f (in a.so)", native("f", "a.so")),
            ("f (in a.so) (in )", native("f (in a.so)", "")),
            ("f (http://h:80/a.js:8)", script("f", "http://h:80/a.js", None, None)),
            ("f (a.js -> b.js:8:2)[3]", script("f", "b.js", Some(2), Some(3))),
            ("a.js:8", script("", "a.js", None, None)),
            ("layout::Flush (Flush_Layout)", Location::Label),
        ] {
            assert_eq!(Location::parse(text), expected, "{text}");
        }
    }
}
