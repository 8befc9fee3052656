//! Reads a profile: its metadata here; its weights, code and threads beside.

mod by_id;
mod code;
mod texts;
mod threads;
mod weights;

use std::io::Read;

use profpipe_core::import::{EventTables, Row};
use profpipe_core::model::{Builder, Meta, Profile, Start};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use prost::Message;
use prost::bytes::Bytes;
use serde::Deserialize;

pub(crate) use self::code::Code;
pub(crate) use self::texts::Texts;
pub(crate) use self::threads::{Place, Threads};
pub(crate) use self::weights::types as weight_types;
use super::notes::Notes;
use super::original::Original;
use super::wire;

/// Roughly the memory that one takes.
const SAMPLE_TYPE_BYTES: usize = 1 << 10;

#[derive(Deserialize)]
pub(super) struct PprofImporter {}

impl Importer for PprofImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut bytes = Vec::new();
        input.bytes().read_to_end(&mut bytes)?;
        let (size, file) = (bytes.len(), decode(bytes.into())?);
        let mut texts = Texts::new(&file.string_table, size, cx)?;
        texts.spend(file.sample_type.len().saturating_mul(SAMPLE_TYPE_BYTES))?;

        let original = original(&file, &mut texts)?;
        let mut kinds = weights::types(&original)?;
        let default = weights::default(&file, &kinds, &mut texts, cx)?;
        kinds[..=default].rotate_right(1);
        let mut builder = Builder::new();
        describe(&file, &original, &mut builder.profile.meta);
        let mut code = Code::read(&file, &mut builder, &mut texts)
            .map_err(|error| with_likely_cause(error, &file))?;
        let (mut threads, mut tables) = (Threads::default(), EventTables::default());
        let mut sample = wire::Sample::default();
        for (number, bytes) in file.sample.iter().enumerate() {
            let mut add = || {
                sample.clear();
                sample.merge(&bytes[..]).map_err(damaged)?;
                let mut weights = weights_of(&sample, kinds.len())?;
                weights[..=default].rotate_right(1);
                let stack = code.stack(&sample.location_id, &mut builder, &mut texts)?;
                let Place { thread, labels, idle } =
                    threads.place(&sample.label, kinds.len(), &mut builder, &mut texts)?;
                tables.add(
                    thread,
                    0,
                    Row { stack, labels, idle, weights: &weights, ..Row::default() },
                );
                Ok(())
            };
            add().map_err(|error: Error| error.at(format!("sample {number}")))?;
        }
        threads.ensure_one(&mut builder);
        let names =
            kinds.iter().map(|kind| kind.name.len() + kind.unit.name().len()).sum::<usize>();
        texts.spend(names.saturating_mul(builder.profile.threads.len()))?;
        tables.finish(&[kinds], 0, &mut builder.profile);
        original.notes.apply_to(&mut builder.profile);
        if file.drop_frames != 0 {
            cx.note("kept the frames that the file asks pprof to hide; `-t hide` removes frames");
        }
        Ok(builder.finish())
    }
}

fn decode(bytes: Bytes) -> Result<wire::Profile> {
    let mut rest = bytes.clone();
    wire::Profile::decode(&mut rest)
        .map_err(|error| damaged(error).at(format!("byte {}", bytes.len() - rest.len())))
}

fn damaged(error: prost::DecodeError) -> Error {
    Error::new(format!("the file is cut short or damaged: {error}"))
}

fn with_likely_cause(error: Error, file: &wire::Profile) -> Error {
    // Each profile's strings start with an empty one, and have no other.
    let empty_strings = file.string_table.iter().filter(|text| text.is_empty()).count();
    match empty_strings > 1 && error.to_string().contains("defined twice") {
        true => Error::new(format!(
            "{error}: several profiles seem to be joined in this file; keep each in its own, and name them all"
        )),
        false => error,
    }
}

fn weights_of(sample: &wire::Sample, types: usize) -> Result<Vec<f64>> {
    if sample.value.len() != types {
        let (values, types) = (count(sample.value.len(), "value"), count(types, "sample type"));
        return Err(Error::new(format!("it has {values} for {types}")));
    }
    Ok(sample.value.iter().map(|&value| value as f64).collect())
}

fn original(file: &wire::Profile, texts: &mut Texts) -> Result<Original> {
    let mut spelled = |kind: &wire::ValueType| Ok((texts.copy(kind.name)?, texts.copy(kind.unit)?));
    let sample_types: Result<_> = file.sample_type.iter().map(&mut spelled).collect();
    let period_type: Result<_> = file.period_type.as_ref().map(spelled).transpose();
    // These are no reason to refuse a file.
    let mut text = |index: i64| texts.copy(index).unwrap_or_default();
    let mut comments: Vec<String> = file.comment.iter().map(|&index| text(index)).collect();
    // perf_to_profile keeps the whole command line here.
    comments.retain(|comment| !comment.starts_with("perf-command:"));
    Ok(Original {
        sample_types: sample_types.map_err(|error| error.at("sample types"))?,
        names_default_type: file.default_sample_type != 0,
        period_type: period_type.map_err(|error| error.at("period type"))?,
        period: file.period,
        notes: Notes::take(&mut comments),
        comments,
        drop_frames: text(file.drop_frames),
        keep_frames: text(file.keep_frames),
        doc_url: text(file.doc_url),
        repeats_names: repeats_names(file),
    })
}

pub(crate) fn repeats_names(file: &wire::Profile) -> bool {
    file.function.iter().any(|f| f.name != 0 && f.name == f.system_name)
}

/// Whole milliseconds first: a date in nanoseconds has more digits than a float.
pub(crate) fn milliseconds(nanoseconds: impl Into<i128>) -> f64 {
    let nanoseconds = nanoseconds.into();
    (nanoseconds / 1_000_000) as f64 + (nanoseconds % 1_000_000) as f64 / 1e6
}

fn describe(file: &wire::Profile, original: &Original, meta: &mut Meta) {
    meta.start = Start::from_ms(milliseconds(file.time_nanos));
    if file.duration_nanos > 0 {
        meta.recording_start = Some(0.0);
        meta.recording_end = Some(milliseconds(file.duration_nanos));
    }
    meta.interval = original.interval();
    original.keep_in(meta);
}
