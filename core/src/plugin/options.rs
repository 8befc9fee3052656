//! Typed and documented options.

use std::fmt::{self, Display};
use std::path::Path;

use regex::Regex;
use serde::{Deserialize, Deserializer};
use toml::Value;

use super::OptionValue;
use crate::wording::unknown;

/// What an option holds. It decides how a value on the command line is read.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum OptionType {
    /// `true` or `false`.
    Bool,
    /// A whole number.
    Integer,
    /// Any finite number.
    Number,
    /// Any text.
    Text,
    /// A regular expression; deserialise it as a [`Pattern`].
    Regex,
    /// A path. In a file, it is relative to that file.
    Path,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Several values; a single one counts as a list of one.
    List(&'static OptionType),
    /// A function's name, or a regular expression. Any text may be a name.
    NamePattern,
}

impl OptionType {
    /// Reads a value from the command line. What does not fit stays text, for `check` to refuse.
    pub(crate) fn read(self, text: &str) -> Value {
        let value = match self {
            Self::Bool => text.parse().ok().map(Value::Boolean),
            Self::Integer => text.parse().ok().map(Value::Integer),
            Self::Number => text.parse().ok().map(Value::Float),
            Self::List(item) => {
                // `[0]` is an array in TOML, but no list of texts: it is one regular expression.
                let fits = |value: &Value| item.is_text() == value.is_str();
                let array = text.parse::<Value>().ok();
                let array =
                    array.filter(|value| value.as_array().is_some_and(|a| a.iter().all(fits)));
                array.or_else(|| Some(Value::Array(vec![item.read(text)])))
            }
            _ => None,
        };
        value.unwrap_or_else(|| text.into())
    }

    fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Regex | Self::NamePattern | Self::Path | Self::Choice(_))
    }

    /// The value as the plugin gets it, or why it does not fit. Paths are joined to `folder`.
    pub(crate) fn check(self, value: &Value, folder: &Path) -> Result<Value, String> {
        match (self, value) {
            (Self::List(item), Value::Array(items)) => items
                .iter()
                .map(|value| item.check(value, folder))
                .collect::<Result<_, _>>()
                .map(Value::Array),
            (Self::List(item), _) => Ok(Value::Array(vec![item.check(value, folder)?])),
            (Self::Bool, Value::Boolean(_))
            | (Self::Integer, Value::Integer(_))
            | (Self::Text | Self::NamePattern, Value::String(_)) => Ok(value.clone()),
            (Self::Number, Value::Float(number)) if number.is_finite() => Ok(value.clone()),
            (Self::Number, Value::Integer(number)) => Ok(Value::Float(*number as f64)),
            (Self::Text | Self::Regex | Self::NamePattern, Value::Integer(number)) => {
                Ok(number.to_string().into())
            }
            (Self::Regex, Value::String(pattern)) => Pattern::new(pattern).map(|_| value.clone()),
            (Self::Path, Value::String(path)) => {
                Ok(folder.join(path).to_string_lossy().as_ref().into())
            }
            (Self::Choice(words), Value::String(word)) if words.contains(&word.as_str()) => {
                Ok(value.clone())
            }
            (Self::Choice(words), Value::String(word)) => {
                Err(unknown("value", word, words.iter().copied()))
            }
            _ => Err(format!("expected {self}, found {value}")),
        }
    }
}

impl Display for OptionType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("true or false"),
            Self::Integer => f.write_str("an integer"),
            Self::Number => f.write_str("a number"),
            Self::Text => f.write_str("text"),
            Self::Regex => f.write_str("a regular expression"),
            Self::NamePattern => f.write_str("a name or a regular expression"),
            Self::Path => f.write_str("a path"),
            Self::Choice(words) => write!(f, "one of {}", words.join(", ")),
            Self::List(item) => write!(f, "a list, each {item}"),
        }
    }
}

/// One option of a plugin.
#[derive(Clone, Copy, Debug)]
pub struct OptionSpec {
    name: &'static str,
    value_type: OptionType,
    doc: &'static str,
    default: Option<&'static str>,
    is_main: bool,
    is_required: bool,
    pub(crate) shared_with: Option<&'static str>,
}

impl OptionSpec {
    /// An option that may be left out, and is then absent for the plugin.
    pub const fn new(name: &'static str, value_type: OptionType, doc: &'static str) -> Self {
        Self {
            name,
            value_type,
            doc,
            default: None,
            is_main: false,
            is_required: false,
            shared_with: None,
        }
    }

    /// The option for a field of this type, as [`options!`](crate::options) declares it.
    pub const fn of<T: OptionValue>(name: &'static str, doc: &'static str) -> Self {
        Self { is_required: !T::IS_OPTIONAL, ..Self::new(name, T::TYPE, doc) }
    }

    /// Several lists of options as one. `N` is their number.
    pub const fn join<const N: usize>(mut lists: &[&[Self]]) -> [Self; N] {
        let (mut all, mut filled) = ([Self::new("", OptionType::Text, ""); N], 0);
        while let [list, rest @ ..] = lists {
            all.split_at_mut(filled).1.split_at_mut(list.len()).0.copy_from_slice(list);
            (filled, lists) = (filled + list.len(), rest);
        }
        all
    }

    /// Lets it fall back on the option of its name in plugins.toml's `[functions]`, or on that of
    /// another plugin. An importer's also falls back on that plugin's stage in the pipeline.
    pub const fn shared_with(self, table: &'static str) -> Self {
        Self { shared_with: Some(table), ..self }
    }

    /// Gives it a default, written as on the command line: `true`, `plain`, `["a", "b"]`.
    pub const fn with_default(self, default: &'static str) -> Self {
        Self { default: Some(default), is_required: false, ..self }
    }

    /// Makes it the option that `-t NAME=VALUE` sets.
    pub const fn main(self) -> Self {
        Self { is_main: true, ..self }
    }

    /// Makes it a mistake to leave it out.
    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it holds.
    pub fn value_type(&self) -> OptionType {
        self.value_type
    }

    /// What it does.
    pub fn doc(&self) -> &'static str {
        self.doc
    }

    /// Whether `-t NAME=VALUE` sets it.
    pub fn is_main(&self) -> bool {
        self.is_main
    }

    /// Whether it must be given.
    pub fn is_required(&self) -> bool {
        self.is_required
    }

    pub(crate) fn default_value(&self) -> Option<Value> {
        self.default.map(|text| self.value_type.read(text))
    }
}

/// A regular expression from an option.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

impl Pattern {
    /// Compiles it, or says in one line what is wrong with it.
    pub fn new(pattern: &str) -> Result<Self, String> {
        Regex::new(pattern).map(Self).map_err(|error| {
            let message = error.to_string();
            let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("`{pattern}` is not a regular expression: {cause}")
        })
    }

    /// Whether it matches anywhere in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// The compiled expression.
    pub fn regex(&self) -> &Regex {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::OptionType::*;
    use super::*;

    fn checked(kind: OptionType, text: &str) -> Result<String, String> {
        kind.check(&kind.read(text), std::path::Path::new("")).map(|value| value.to_string())
    }

    #[test]
    fn a_value_is_read_by_its_declared_type() {
        for (kind, text, toml) in [
            (Text, "1234", r#""1234""#),
            (Text, "true", r#""true""#),
            (Regex, "[0]", r#""[0]""#),
            (Number, "2", "2.0"),
            (List(&Regex), "[0]", r#"["[0]"]"#),
            (List(&Regex), r#"["a", "b"]"#, r#"["a", "b"]"#),
            (List(&Regex), "[]", "[]"),
            (List(&Number), "[1, -2.5]", "[1.0, -2.5]"),
            (List(&Number), "3", "[3.0]"),
        ] {
            assert_eq!(checked(kind, text).as_deref(), Ok(toml));
        }
    }

    #[test]
    fn a_value_that_does_not_fit_is_named() {
        for (kind, text, message) in [
            (Bool, "yes", r#"expected true or false, found "yes""#),
            (Number, "NaN", "expected a number, found nan"),
            (Regex, "a(", "`a(` is not a regular expression: unclosed group"),
            (List(&Choice(&["local"])), "locl", "unknown value `locl`; did you mean `local`?"),
        ] {
            assert_eq!(checked(kind, text), Err(message.into()));
        }
    }
}
