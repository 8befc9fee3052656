//! What the arguments of an event say. Most recur, so each text is read once.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use profpipe_core::Result;
use profpipe_core::model::{
    Builder, Frame, FrameId, Func, Label, LabelSetId, LabelValue, Payload, PayloadId, Source, StrId,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::{Event, number_in};

pub(super) const PAYLOAD_TYPE: &str = "TraceEvent";

#[derive(Clone, Copy)]
pub(super) struct Args {
    pub payload: Option<PayloadId>,
    /// clang ends with sums of its events.
    pub is_summary: bool,
    /// What a compiler worked on, such as a header or a template.
    detail: Option<StrId>,
    /// py-spy adds where the function is.
    file: Option<StrId>,
    line: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wire {
    #[serde(rename = "avg ms")]
    mean: Value,
    detail: Value,
    filename: Value,
    line: Value,
}

#[derive(Default)]
pub(super) struct KnownArgs {
    /// One after another, which is far quicker to free than each by itself.
    texts: Vec<u8>,
    by_hash: FxHashMap<u64, (Range<usize>, Args)>,
}

impl KnownArgs {
    pub(super) fn of(&mut self, event: &Event, builder: &mut Builder) -> Result<Args> {
        let hash = FxBuildHasher.hash_one(&event.raw_args);
        if let Some((text, known)) = self.by_hash.get(&hash)
            && self.texts[text.clone()] == event.raw_args
        {
            return Ok(*known);
        }
        let text = canonical_args(event)?;
        let text = Some(&*text).filter(|text| text.starts_with("{\""));
        let Wire { mean, detail, filename, line } =
            text.map_or(Ok(Wire::default()), serde_json::from_str)?;
        let payload = text.map(|text| json!({"type": PAYLOAD_TYPE, "args": text}));
        let read = Args {
            payload: payload
                .map(|json| builder.profile.payloads.push(Payload::new(json, Vec::new()))),
            is_summary: !mean.is_null(),
            detail: detail.as_str().filter(|it| !it.is_empty()).map(|it| builder.string(it)),
            file: filename.as_str().map(|file| builder.string(file)),
            line: number_in(&line).map(|line| line as u32).filter(|&it| it > 0 && it < u32::MAX),
        };
        let start = self.texts.len();
        self.texts.extend(&event.raw_args);
        self.by_hash.insert(hash, (start..self.texts.len(), read));
        Ok(read)
    }
}

impl Args {
    pub(super) fn labels(self, builder: &mut Builder) -> Option<LabelSetId> {
        let value = LabelValue::Text(self.detail?);
        let label = Label::new(builder.string("detail"), value);
        builder.labels([label])
    }

    pub(super) fn frame(self, name: StrId, builder: &mut Builder) -> FrameId {
        let mut func = Func::new(name);
        func.source = self.file.map(|file| builder.source(Source::new(file)));
        let mut frame = Frame::new(builder.func(func));
        frame.line = self.line;
        builder.frame(frame)
    }
}

/// Without spaces and with sorted keys, so that a file gives the same however it was saved.
fn canonical_args(event: &Event) -> Result<Cow<'_, str>> {
    Ok(match str::from_utf8(&event.raw_args).ok().filter(|text| is_canonical(text)) {
        Some(text) => text.into(),
        None => serde_json::to_string(&event.args()?)?.into(),
    })
}

/// Chrome writes most so. Escapes and fractions have several spellings, and are not looked into.
fn is_canonical(json: &str) -> bool {
    if !json.starts_with('{') || json.contains('\\') {
        return false;
    }
    // Of each open object.
    let mut last_keys: Vec<&[u8]> = Vec::new();
    let (mut rest, mut string) = (json.as_bytes().iter(), &b""[..]);
    while let Some(byte) = rest.next() {
        match byte {
            b'"' => {
                let inside = rest.as_slice();
                string = &inside[..rest.position(|&it| it == b'"').unwrap_or(0)];
            }
            b':' => match last_keys.last_mut() {
                Some(last) if *last < string => *last = string,
                _ => return false,
            },
            b'{' => last_keys.push(b""),
            b'}' => _ = last_keys.pop(),
            b'.' | b'+' | b'E' | ..=b' ' => return false,
            _ => {}
        }
    }
    true
}

#[test]
fn only_what_serde_would_write_is_canonical() {
    for json in [r#"{"a":{"y":[1,true],"z":"x y.z"},"b":-2}"#, "{}"] {
        assert!(is_canonical(json), "{json}");
        assert_eq!(serde_json::from_str::<Value>(json).unwrap().to_string(), json);
    }
    for json in [
        r#"{"b":{"a":1},"a":2}"#,
        r#"{"a":1,"a":2}"#,
        r#"{"a": 1}"#,
        r#"{"a":1.50}"#,
        r#"{"a":"\/"}"#,
    ] {
        assert!(!is_canonical(json), "{json}");
    }
}
