//! Cleans a function's name, so that overloads, instances and clones fall into one group.
//!
//! No language is known, so a bracket is dropped only where it clings to a name as arguments do.
//! `List.map (std)`, `main.(*T).Run` and `<apply/3>` stay as they are.

mod brackets;
mod fields;
pub mod profilers;
mod suffixes;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use self::brackets::{group_length, is_word, operator_length};
pub(crate) use self::fields::move_places_to_fields;
use self::suffixes::{is_tag, without_suffixes};

const QUALIFIERS: [&str; 6] = [" const", " volatile", " restrict", " noexcept", " &&", " &"];

/// The words that a C++ return type may have beside its own name.
const TYPE_WORDS: [&str; 10] = [
    "const", "volatile", "signed", "unsigned", "long", "short", "static", "virtual", "typename", "",
];
const BUILT_IN_TYPES: [&str; 8] =
    ["void", "bool", "char", "int", "float", "double", "auto", "decltype"];

/// The name under which reports count a function that is no script's. Never empty.
pub(super) fn of_function(name: &str, is_full: bool) -> Cow<'_, str> {
    if let Some(steady) = profilers::without_lambda_address(name) {
        return of_function(&steady, is_full).into_owned().into();
    }
    let bare = without_marks(name);
    if name.starts_with("RegExp:") {
        return name.into();
    }
    if is_full && !bare.is_empty() {
        return bare.into();
    }
    (profilers::java_method(bare).map(Cow::from))
        .or_else(|| profilers::go_generic(bare).map(Cow::from))
        .unwrap_or_else(|| cleaned(bare))
}

/// Without what tells copies of the same code apart.
pub(super) fn without_marks(name: &str) -> &str {
    without_suffixes(profilers::without_tier(name.trim()))
}

/// Whether this is one name that ends in a C++ operator's symbol, such as `Set::operator|`.
pub(super) fn is_operator(text: &str) -> bool {
    text.rfind("operator").is_some_and(|at| {
        !text[..at].contains(['|', '*', '^', '\\'])
            && !text.ends_with("operator")
            && operator_length(&text[at..]) == Some(text.len() - at)
    })
}

/// Never empty.
fn cleaned(name: &str) -> Cow<'_, str> {
    let bare = without_suffixes(name.trim());
    let cleaned: Cow<str> = if bare.contains(['<', '(', '[']) {
        without_suffixes(Cleaner::default().clean(bare).trim()).to_owned().into()
    } else {
        bare.into()
    };
    if cleaned.is_empty() { "(unnamed)".into() } else { cleaned }
}

#[derive(Default)]
struct Cleaner {
    out: String,
    /// How many of the kept brackets are open, as in `<T as Trait>` and `{lambda()#1}`.
    angles: usize,
    braces: usize,
    /// Where in `out` the last word outside of brackets starts.
    word_start: usize,
    /// Where the last operator ends, so that its brackets are not taken for others.
    operator_end: Option<usize>,
    has_template: bool,
    has_arguments: bool,
}

impl Cleaner {
    fn clean(mut self, name: &str) -> String {
        let mut rest = name;
        while let Some(next) = rest.chars().next() {
            let after = match next {
                '<' | '(' | '[' | '«' => self.bracket(rest),
                _ => Some(self.plain(rest, next)),
            };
            let Some(after) = after else {
                // A bracket is never closed. In C++ and Rust that means the name was cut.
                if !(name.contains("::") && self.angles + self.braces == 0 && self.ends_in_name()) {
                    self.out.push_str(rest);
                }
                break;
            };
            rest = after;
        }
        if self.has_template && !self.has_arguments {
            self.drop_return_type();
        }
        self.out
    }

    fn ends_in_name(&self) -> bool {
        self.operator_end == Some(self.out.len()) || self.out.ends_with(|c| is_word(c) || c == '\'')
    }

    fn keep<'a>(&mut self, rest: &'a str, length: usize) -> &'a str {
        self.out.push_str(&rest[..length]);
        &rest[length..]
    }

    /// Takes one character, a word or an operator.
    fn plain<'a>(&mut self, rest: &'a str, next: char) -> &'a str {
        let operator = (next == 'o' && !self.ends_in_name()).then(|| operator_length(rest));
        if let Some(length) = operator.flatten() {
            let rest = self.keep(rest, length);
            self.operator_end = Some(self.out.len());
            return rest.strip_prefix(' ').filter(|rest| rest.starts_with('<')).unwrap_or(rest);
        }
        match next {
            '{' => self.braces += 1,
            '}' => self.braces = self.braces.saturating_sub(1),
            '>' if !self.out.ends_with('-') => self.angles = self.angles.saturating_sub(1),
            ' ' if self.angles + self.braces == 0 && self.operator_end.is_none() => {
                self.word_start = self.out.len() + 1;
            }
            _ => {}
        }
        // An operator starts no later in a word, so the rest of one can be taken at once.
        let word = rest.bytes().take_while(|&it| it.is_ascii_alphanumeric() || it == b'_').count();
        self.keep(rest, word.max(next.len_utf8()))
    }

    /// Takes the bracket that `rest` starts with, or all that it encloses.
    fn bracket<'a>(&mut self, rest: &'a str) -> Option<&'a str> {
        let clings = self.ends_in_name();
        if rest.starts_with('<') {
            let is_turbofish = self.out.ends_with("::") && !rest.starts_with("<impl ");
            if !clings && !is_turbofish {
                self.angles += 1;
                return Some(self.keep(rest, 1));
            }
            let after = &rest[group_length(rest)?..];
            self.out.truncate(self.out.len() - if is_turbofish { 2 } else { 0 });
            self.has_template |= self.angles == 0;
            return Some(after);
        }
        let (group, after) = rest.split_at(group_length(rest)?);
        let is_call = group.starts_with('(');
        if is_call && self.out.trim_end().ends_with("decltype") {
            Some(after)
        } else if is_call && clings && self.angles == 0 {
            if self.braces == 0 && !std::mem::replace(&mut self.has_arguments, true) {
                self.drop_return_type();
            }
            Some(without_qualifiers(after))
        } else if clings && is_tag(group, after) {
            Some(after)
        } else {
            Some(self.keep(rest, group.len()))
        }
    }

    /// Spares words that describe, as in `non-virtual thunk to` and `closure #2 in`.
    fn drop_return_type(&mut self) {
        let (before, name) = self.out.split_at(self.word_start);
        let before = before.replace("(anonymous namespace)", "");
        let mut words = before.split([' ', '*', '&']).filter(|word| !TYPE_WORDS.contains(word));
        let is_type = match (words.next(), words.next()) {
            (None, _) => true,
            (Some(word), None) => {
                self.has_template
                    || BUILT_IN_TYPES.contains(&word)
                    || word.ends_with("_t")
                    || self.out.contains([':', '*', '&'])
            }
            _ => false,
        };
        if is_type && !name.is_empty() {
            self.out = name.trim_start_matches(['*', '&']).to_owned();
            (self.word_start, self.operator_end) = (0, None);
        }
    }
}

fn without_qualifiers(mut rest: &str) -> &str {
    while let Some(after) = QUALIFIERS
        .iter()
        .find_map(|word| rest.strip_prefix(word).filter(|after| !after.starts_with(is_word)))
    {
        rest = after;
    }
    rest
}
