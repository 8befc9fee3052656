//! Reads a profile: its sample types and metadata here, its code and threads beside.

mod code;
mod texts;
mod threads;

use std::io::Read;

use profpipe_core::model::{Builder, Meta, Profile, Start, Unit, WeightType};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use prost::Message;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use self::code::Code;
use self::texts::Texts;
use self::threads::Threads;
use super::wire;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PprofImporter {}

impl Importer for PprofImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut bytes = Vec::new();
        input.bytes().read_to_end(&mut bytes)?;
        let file = decode(&bytes)?;
        let mut texts = Texts::new(&file.string_table, bytes.len(), cx)?;
        drop(bytes);

        let mut kinds = weight_types(&file, &mut texts)?;
        let default = default_weight(&file, &kinds, &mut texts, cx)?;
        kinds[..=default].rotate_right(1);
        let mut builder = Builder::new();
        describe(&file, &mut builder.profile.meta, &mut texts)?;
        let mut code = Code::read(&file, &mut builder, &mut texts)?;
        let mut threads = Threads::new(&kinds);
        for (number, sample) in file.sample.iter().enumerate() {
            let mut add = || {
                let mut weights = weights_of(sample, kinds.len())?;
                weights[..=default].rotate_right(1);
                let stack = code.stack(&sample.location_id, &mut builder, &mut texts)?;
                threads.add(stack, &weights, &sample.label, &mut builder, &mut texts)
            };
            add().map_err(|error| error.at(format!("sample {number}")))?;
        }
        if file.drop_frames != 0 {
            cx.note("kept the frames that the file asks pprof to hide; `-t hide` removes frames");
        }
        Ok(builder.finish())
    }
}

fn decode(bytes: &[u8]) -> Result<wire::Profile> {
    let mut rest = bytes;
    wire::Profile::decode(&mut rest).map_err(|error| {
        Error::new(format!("the file is cut short or damaged: {error}"))
            .at(format!("byte {}", bytes.len() - rest.len()))
    })
}

/// Types of the same name are numbered, or the later ones could never be chosen.
fn weight_types(file: &wire::Profile, texts: &mut Texts) -> Result<Vec<WeightType>> {
    if file.sample_type.is_empty() {
        return Err(Error::new("the file has no sample types"));
    }
    let mut names = FxHashSet::default();
    let mut read = |(number, kind): (usize, &wire::ValueType)| {
        let (name, unit) = (texts.copy(kind.name)?, texts.copy(kind.unit)?);
        let unit = match (&*name, &*unit) {
            ("samples" | "sample", "count") => Unit::Samples,
            (_, "") => Unit::named("count"),
            _ => Unit::named(&unit),
        };
        let name = if names.insert(name.clone()) { name } else { format!("{name}-{}", number + 1) };
        Ok(WeightType::new(&name, unit))
    };
    let kinds = file.sample_type.iter().enumerate().map(&mut read);
    kinds.collect::<Result<_>>().map_err(|error| error.at("sample types"))
}

/// Where the file names none, pprof shows the last.
fn default_weight(
    file: &wire::Profile,
    kinds: &[WeightType],
    texts: &mut Texts,
    cx: &mut Context,
) -> Result<usize> {
    let name = texts.copy(file.default_sample_type).map_err(|e| e.at("default sample type"))?;
    let named = kinds.iter().position(|kind| !name.is_empty() && kind.name == name);
    if named.is_none() && !name.is_empty() {
        cx.warn(format!("the default sample type `{name}` does not exist; using the last one"));
    }
    Ok(named.unwrap_or(kinds.len() - 1))
}

fn weights_of(sample: &wire::Sample, types: usize) -> Result<Vec<f64>> {
    if sample.value.len() != types {
        let (values, types) = (count(sample.value.len(), "value"), count(types, "sample type"));
        return Err(Error::new(format!("it has {values} for {types}")));
    }
    Ok(sample.value.iter().map(|&value| value as f64).collect())
}

fn describe(file: &wire::Profile, meta: &mut Meta, texts: &mut Texts) -> Result<()> {
    // Whole milliseconds first: a date in nanoseconds has more digits than a float.
    let ms = |ns: i64| (ns / 1_000_000) as f64 + (ns % 1_000_000) as f64 / 1e6;
    meta.start = Start::from_ms(ms(file.time_nanos));
    if file.duration_nanos > 0 {
        meta.recording_start = Some(0.0);
        meta.recording_end = Some(ms(file.duration_nanos));
    }
    if let Some(kind) = file.period_type {
        let mut text = |index| texts.copy(index).map_err(|error| error.at("period type"));
        let unit_ns = Unit::named(&text(kind.unit)?).in_nanoseconds();
        meta.interval = unit_ns.filter(|_| file.period > 0).map(|ns| file.period as f64 * ns / 1e6);
        meta.on_cpu_only = text(kind.name)? == "cpu";
    }
    let mut comments = file.comment.iter().filter_map(|&index| texts.get(index).ok());
    meta.on_cpu_only |= comments.any(|comment| comment == wire::ON_CPU_ONLY);
    Ok(())
}
