//! What a sniffer may look at.

use std::sync::OnceLock;

use serde_json::{Map, Value};

use super::Text;
use super::archive::starts_like_zip;
use crate::json::JsonReader;
use crate::wording::excerpt;
use crate::{Error, Result};

const OUTLINE_DEPTH: usize = 7;
const OUTLINE_KEYS: usize = 64;
const OUTLINE_STRING_BYTES: usize = 512;

/// The start of an input, from which its format is told.
#[derive(Debug)]
pub struct Probe {
    bytes: Vec<u8>,
    text: OnceLock<String>,
    is_whole: bool,
    outline: Value,
    /// Whether the outline covers the whole document.
    is_outlined: bool,
    damage: Option<Error>,
}

impl Probe {
    pub(super) fn new(bytes: Vec<u8>, is_whole: bool, damage: Option<Error>) -> Self {
        let may_be_json = matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..])
            || encoding_rs::Encoding::for_bom(&bytes).is_some();
        let text = OnceLock::new();
        let mut probe =
            Self { bytes, text, is_whole, outline: Value::Null, is_outlined: false, damage };
        let outcome = match may_be_json {
            true => probe.outline_from(Text::from_chunks(vec![probe.decoded().into()])),
            false => Ok(()),
        };
        probe.is_outlined = is_whole || outcome.is_ok();
        if is_whole && probe.damage.is_none() && probe.shows_json() {
            probe.damage = outcome.err();
        }
        probe
    }

    /// A probe of an input that holds just these bytes, for testing a sniffer.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(bytes.into(), true, None)
    }

    /// Up to 256 KiB of the input, decompressed.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same as text, without a last line that may be incomplete unless it is the only one.
    pub fn text(&self) -> &str {
        let text = self.decoded();
        match text.rfind('\n') {
            Some(end) if !self.is_whole && !text[..end].trim().is_empty() => &text[..end],
            _ => text,
        }
    }

    /// The lines of [`Probe::text`] that hold this word, which is far quicker than a look at each.
    pub fn lines_with<'a>(&'a self, word: &'a str) -> impl Iterator<Item = &'a str> {
        let (mut rest, finder) = (self.text(), memchr::memmem::Finder::new(word));
        std::iter::from_fn(move || {
            let found = finder.find(rest.as_bytes())?;
            let start = rest[..found].rfind('\n').map_or(0, |end| end + 1);
            let line = rest[start..].lines().next()?;
            rest = rest[start..].split_once('\n').map_or("", |(_, after)| after);
            Some(line)
        })
    }

    /// Whether some line of [`Probe::text`] starts so.
    pub fn has_line(&self, start: &str) -> bool {
        self.lines_with(start).any(|line| line.starts_with(start))
    }

    fn decoded(&self) -> &str {
        self.text.get_or_init(|| encoding_rs::UTF_8.decode(&self.bytes).0.into_owned())
    }

    /// An outline of the input if it is a JSON object or array, else null. Arrays keep only their
    /// first element, and nothing lies deeper than seven levels.
    ///
    /// At first the outline covers only the start of the input, so be
    /// [`Certain`](crate::plugin::Match::Certain) only of what is in it, never of what is absent.
    /// If no format is certain, the whole input is outlined and every sniffer is asked again.
    pub fn json(&self) -> &Value {
        &self.outline
    }

    /// Whether the input starts as JSON does, and not merely with a bracket.
    pub fn shows_json(&self) -> bool {
        match &self.outline {
            Value::Object(members) => !members.is_empty(),
            Value::Array(elements) => elements.iter().any(|e| e.is_object() || e.is_array()),
            _ => false,
        }
    }

    pub(crate) fn wants_whole_outline(&self) -> bool {
        self.shows_json() && !self.is_outlined
    }

    pub(crate) fn outline_whole(&mut self, text: Text) {
        self.damage = self.outline_from(text).err();
        self.is_outlined = true;
    }

    fn outline_from(&mut self, text: Text) -> Result<()> {
        let mut reader = JsonReader::new(text);
        match reader.peek()? {
            Some(b'{' | b'[') => outline(&mut reader, &mut self.outline, OUTLINE_DEPTH),
            _ => Ok(()),
        }
    }

    /// Why the input could not be read to its end, if detection tried.
    pub(crate) fn damage(&self) -> Option<&Error> {
        self.damage.as_ref()
    }

    /// What was seen, for a message.
    pub(crate) fn describe(&self) -> String {
        let first_line = self.decoded().lines().map(str::trim).find(|line| !line.is_empty());
        match (&self.outline, first_line) {
            (Value::Object(members), _) if !members.is_empty() => {
                let keys: Vec<String> = members.keys().take(8).map(|key| excerpt(key)).collect();
                format!("it is JSON with the keys {}", keys.join(", "))
            }
            _ if starts_like_zip(&self.bytes) => {
                "it is a zip archive, which is read only as a plain file that is named as an input"
                    .into()
            }
            (_, None) if self.is_whole => "it is empty".into(),
            (_, None) => "it starts with nothing but white space".into(),
            (_, Some(line)) if line.contains(['\0', '\u{fffd}']) => {
                format!("it starts with the bytes {:02x?}", &self.bytes[..self.bytes.len().min(8)])
            }
            (_, Some(line)) => format!("it starts with {}", excerpt(line)),
        }
    }
}

/// Fills `into` as it goes, so that a document that is cut short still leaves its start.
fn outline(reader: &mut JsonReader, into: &mut Value, depth: usize) -> Result<()> {
    match (reader.peek()?, depth) {
        (Some(b'{'), 1..) => {
            let mut members = Map::new();
            let outcome = reader.object(|reader, key| {
                if members.len() >= OUTLINE_KEYS {
                    return reader.skip();
                }
                outline(reader, members.entry(key).or_insert(Value::Null), depth - 1)
            });
            *into = members.into();
            outcome
        }
        (Some(b'['), 1..) => {
            let mut first = Vec::new();
            let outcome = reader.array(|reader| {
                if !first.is_empty() {
                    return reader.skip();
                }
                first.push(Value::Null);
                outline(reader, &mut first[0], depth - 1)
            });
            *into = first.into();
            outcome
        }
        (Some(b'{' | b'['), 0) => reader.skip(),
        _ => {
            *into = reader.parse()?;
            if let Value::String(text) = into {
                text.truncate(text.floor_char_boundary(OUTLINE_STRING_BYTES));
            }
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_outline_keeps_first_elements_and_survives_a_cut() {
        let probe = Probe::from_bytes(r#"{"a": [{"b": 1}, {"c": 2}], "d": {"e": "x", "f": [3, 4"#);
        assert_eq!(probe.json(), &json!({"a": [{"b": 1}], "d": {"e": "x", "f": [3]}}));
        assert!(probe.damage().unwrap().to_string().contains("cut short"));
    }

    #[test]
    fn a_line_with_a_word_is_given_once_and_whole() {
        let probe = Probe::from_bytes("a fn fn\r\nnone\n\nfn=1\nlast fn");
        assert_eq!(Vec::from_iter(probe.lines_with("fn")), ["a fn fn", "fn=1", "last fn"]);
        assert!(probe.has_line("fn=") && !probe.has_line("fn fn"));
    }

    #[test]
    fn text_that_starts_with_a_bracket_is_not_json() {
        for text in ["[unknown];main 3\n", "{closure};f 1\n", "[1];f 1\n"] {
            let probe = Probe::from_bytes(text);
            assert!(!probe.shows_json() && probe.damage().is_none(), "{text}");
        }
    }
}
