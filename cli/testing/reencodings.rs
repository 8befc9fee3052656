//! A file as editors, shells and other systems leave it gives what the clean file gives.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use profpipe_core::Result;
use profpipe_core::serde_json::{self, Value};

use super::{Conversion, unwrap};
use crate::snapshots::{Captured, read_uncompressed, scratch_folder};

impl Conversion {
    /// The output is the same if the input is gzipped. For text, also with CRLF, a byte order mark,
    /// UTF-16 or blank lines around it; and for JSON, in another layout and order of keys.
    #[track_caller]
    pub fn assert_reencodings(&self) {
        let (clean, scratch) = (unwrap(read_uncompressed(&self.input)), unwrap(scratch_folder()));
        // The name stays, since it may give a thread or process its name.
        let path = scratch.path().join(self.input.file_name().unwrap_or_default());
        let outputs_of = |bytes: &[u8]| -> Result<_> {
            std::fs::write(&path, bytes)?;
            let mut pipeline = self.pipeline.clone();
            pipeline.replace_inputs(std::slice::from_ref(&path));
            Ok(Captured::of(pipeline, &self.setup)?.outputs)
        };
        let expected = unwrap(outputs_of(&clean));
        for (what, bytes) in unwrap(variants(&clean)) {
            let subject = format!("{} with {what}", self.input.display());
            let outputs = unwrap(outputs_of(&bytes).map_err(|error| error.at(&subject)));
            let (found, expected) = (outputs[0].1.lines(), expected[0].1.lines());
            let difference = found.clone().zip(expected.clone()).find(|(a, b)| a != b);
            assert!(found.eq(expected), "{subject} gives another output, first in {difference:?}");
        }
    }
}

fn variants(clean: &[u8]) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let (front, back) = clean.split_at(clean.len() / 2);
    let mut variants = vec![
        ("gzip of several members", [gzip(front)?, gzip(b"")?, gzip(back)?].concat()),
        ("gzip padded with zeros", [gzip(clean)?, vec![0; 512]].concat()),
    ];
    // A binary format may happen to be valid UTF-8.
    let is_text = |text: &&str| !text.contains(|c| c < '\t');
    let Some(text) = str::from_utf8(clean).ok().filter(is_text) else { return Ok(variants) };
    let crlf = text.replace("\r\n", "\n").replace('\n', "\r\n");
    variants.extend([
        ("CRLF", crlf.clone().into()),
        ("a UTF-8 byte order mark", format!("\u{feff}{text}").into()),
        ("UTF-16, as PowerShell writes it", utf16(&crlf, u16::to_le_bytes)),
        ("big-endian UTF-16, gzipped", gzip(&utf16(text, u16::to_be_bytes))?),
        ("blank lines around it", format!("\n \n\r\n{text}\n\n \n").into()),
    ]);
    if let Ok(json) = serde_json::from_str::<Value>(text) {
        variants.push(("its JSON indented, and its keys sorted", format!("{json:#}").into()));
        variants.push(("its keys reversed", with_keys_reversed(&json).into()));
    }
    Ok(variants)
}

fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes)?;
    Ok(encoder.finish()?)
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

fn with_keys_reversed(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(with_keys_reversed)).join(","))
        }
        Value::Object(members) => {
            let member = |(key, value): (&String, &Value)| {
                format!("{}:{}", Value::from(&**key), with_keys_reversed(value))
            };
            format!("{{{}}}", Vec::from_iter(members.iter().rev().map(member)).join(","))
        }
        other => other.to_string(),
    }
}
