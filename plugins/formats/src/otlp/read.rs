//! Gathers the samples of all messages, resources and types.

use indexmap::IndexSet;
use profpipe_core::import::{EventTables, NO_SAMPLES, Row};
use profpipe_core::model::{Builder, CaveatKind, Meta, Profile, StackId, Start, WeightType};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::tables::{self, entry};
use super::{decode, key, wire};
use crate::pprof::notes::Notes;
use crate::pprof::original::Original;
use crate::pprof::read::{Code, Place, Texts, Threads, milliseconds, repeats_names, weight_types};
use crate::pprof::wire::Label;

#[derive(Deserialize)]
pub(super) struct OtlpImporter {}

impl Importer for OtlpImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut reading = Reading::default();
        decode::for_each(input, |data, size| reading.add_message(data, size, cx))?;
        Ok(reading.finish(cx))
    }
}

#[derive(Default)]
struct Reading {
    builder: Builder,
    threads: Threads,
    tables: EventTables,
    /// The weights of each, the default first.
    events: IndexSet<Vec<WeightType>>,
    /// By event, from its first profile.
    originals: Vec<Original>,
    /// In nanoseconds since 1970: what times count from, and the first and last that were seen.
    origin: Option<u64>,
    span: Option<[u64; 2]>,
    is_from_pprof: bool,
}

/// One message's tables.
struct Message<'a> {
    dictionary: &'a wire::Dictionary,
    strings: &'a [Vec<u8>],
    labels: &'a [Label],
    texts: Texts<'a>,
    code: Code,
    stacks: FxHashMap<i32, Option<StackId>>,
    repeats_names: bool,
}

impl Reading {
    fn add_message(
        &mut self,
        mut data: wire::ProfilesData,
        size: usize,
        cx: &mut Context,
    ) -> Result<()> {
        let (mut strings, dictionary) =
            (std::mem::take(&mut data.dictionary.string_table), &data.dictionary);
        let labels = Vec::from_iter(
            dictionary.attribute_table.iter().map(|it| tables::label(it, &mut strings)),
        );
        let of_resources = Vec::from_iter(data.resource_profiles.iter().map(|it| {
            Vec::from_iter(
                it.resource.attributes.iter().map(|it| tables::label_of_resource(it, &mut strings)),
            )
        }));
        let (file, mut texts) =
            (tables::code(dictionary, &labels, &strings), Texts::new(&strings, size, cx)?);
        let code = Code::read(&file, &mut self.builder, &mut texts)?;
        let mut message = Message {
            dictionary,
            strings: &strings,
            labels: &labels,
            texts,
            code,
            stacks: FxHashMap::default(),
            repeats_names: repeats_names(&file),
        };
        self.threads.forget_labels();
        for (number, (resource, labels)) in
            data.resource_profiles.iter().zip(of_resources).enumerate()
        {
            for scope in &resource.scope_profiles {
                for profiles in scope.profiles.chunk_by(are_columns_of_one_table) {
                    let added = self.add_profiles(profiles, scope, &labels, &mut message, cx);
                    added.map_err(|error| error.at(format!("resource {number}")))?;
                }
            }
        }
        Ok(())
    }

    fn add_profiles(
        &mut self,
        profiles: &[wire::Profile],
        scope: &wire::ScopeProfiles,
        of_resource: &[Label],
        message: &mut Message,
        cx: &mut Context,
    ) -> Result<()> {
        let (first, mut original) = (&profiles[0], message.original(profiles)?);
        let of_scope = |key: &str| {
            let value = scope
                .scope
                .attributes
                .iter()
                .find(|it| it.key == key)
                .and_then(|it| it.value.as_ref());
            value.map(|value| tables::texts(value, message.strings)).unwrap_or_default()
        };
        let (mut kinds, named, order) =
            (weight_types(&original)?, of_scope(key::DEFAULT_TYPE), of_scope(key::TYPE_ORDER));
        let default = kinds.iter().position(|kind| named.contains(&kind.name)).unwrap_or(0);
        kinds[..=default].rotate_right(1);
        original.names_default_type = !named.is_empty();
        if order.len() == profiles.len() {
            let mut types = Vec::from_iter(
                order.iter().map(|it| it.parse::<u32>().ok()).zip(original.sample_types),
            );
            types.sort();
            original.sample_types = types.into_iter().map(|(_, kind)| kind).collect();
        }
        self.is_from_pprof |= !order.is_empty() || !named.is_empty();
        let event = self.events.insert_full(kinds).0;
        match self.originals.get(event) {
            None => self.originals.push(original),
            Some(known) if known.period == original.period => {}
            Some(_) => cx.caveat(
                CaveatKind::Estimate,
                format!(
                    "the periods of `{}` differ; its samples are counted as equal",
                    self.events[event][0].name
                ),
            ),
        }
        self.see(first.time_unix_nano);
        self.see(first.time_unix_nano.saturating_add(first.duration_nano));

        for (number, sample) in first.samples.iter().enumerate() {
            let mut sums = Vec::from_iter(
                profiles
                    .iter()
                    .map(|it| it.samples[number].values.iter().map(|&it| it as f64).sum()),
            );
            sums[..=default].rotate_right(1);
            let added = self.add_sample(sample, &sums, event, of_resource, message);
            added.map_err(|error| error.at(format!("sample {number}")))?;
        }
        Ok(())
    }

    fn add_sample(
        &mut self,
        sample: &wire::Sample,
        sums: &[f64],
        event: usize,
        of_resource: &[Label],
        message: &mut Message,
    ) -> Result<()> {
        let stack = message.stack(sample.stack_index, &mut self.builder)?;
        let own = sample
            .attribute_indices
            .iter()
            .map(|&index| entry("attribute", message.labels, index).copied());
        let labels: Vec<Label> =
            own.chain(of_resource.iter().copied().map(Ok)).collect::<Result<_>>()?;
        message.texts.spend(labels.len() + sums.len())?;
        let Place { thread, labels, idle } =
            self.threads.place(&labels, sums.len(), &mut self.builder, &mut message.texts)?;
        let (values, times) = (&sample.values, &sample.timestamps_unix_nano);
        if times.is_empty() {
            self.tables.add(
                thread,
                event,
                Row { stack, labels, idle, weights: sums, ..Row::default() },
            );
        } else if !values.is_empty() && values.len() != times.len() {
            return Err(Error::new(format!(
                "it has {} for {}",
                count(values.len(), "value"),
                count(times.len(), "time")
            )));
        }
        for (position, &time) in times.iter().enumerate() {
            let (time, weights) =
                (Some(self.see(time)), &[values.get(position).map_or(1.0, |&it| it as f64)]);
            self.tables.add(
                thread,
                event,
                Row { stack, time, labels, idle, weights, stretch: 0.0 },
            );
        }
        Ok(())
    }

    /// Returns the profile's time of a moment.
    fn see(&mut self, time: u64) -> f64 {
        let [first, last] = self.span.unwrap_or([time; 2]);
        self.span = Some([first.min(time), last.max(time)]);
        (i128::from(time) - i128::from(*self.origin.get_or_insert(time))) as f64 / 1e6
    }

    fn finish(mut self, cx: &mut Context) -> Profile {
        let (mut profile, mut kinds) = (self.builder.finish(), Vec::from_iter(self.events));
        tell_namesakes_apart(&mut kinds);
        let filled = || (0..kinds.len()).filter(|&event| self.tables.has(event));
        let first =
            filled().find(|&event| kinds[event][0].is_run_time()).or(filled().next()).unwrap_or(0);
        self.tables.split_shared_weights(&mut kinds);
        let has_its_weight =
            |&event: &usize| self.tables.has(event) && kinds[event][0] == kinds[first][0];
        let default = (first..kinds.len()).find(has_its_weight).unwrap_or(first);
        self.tables.finish(&kinds, default, &mut profile);
        if profile.sample_count() == 0 {
            cx.warn(NO_SAMPLES);
        }
        if let Some(([first, last], origin)) = self.span.zip(self.origin) {
            profile.shift_clocks((origin - first) as f64 / 1e6);
            profile.meta.start = Start::from_ms(milliseconds(first));
            if last > first {
                (profile.meta.recording_start, profile.meta.recording_end) =
                    (Some(0.0), Some((last - first) as f64 / 1e6));
            }
        }
        describe(&mut profile.meta, &self.originals, first, self.is_from_pprof);
        if let Some(first) = self.originals.into_iter().next() {
            first.notes.apply_to(&mut profile);
        }
        profile
    }
}

/// Weights of one name that do not add up get a number: `samples-2`.
fn tell_namesakes_apart(kinds: &mut [Vec<WeightType>]) {
    let mut meanings: FxHashMap<String, IndexSet<_>> = FxHashMap::default();
    for kind in kinds.iter_mut().flatten() {
        let of_name = meanings.entry(kind.name.clone()).or_default();
        if let position @ 1.. = of_name.insert_full((kind.unit.clone(), kind.quantity.clone())).0 {
            kind.name = format!("{}-{}", kind.name, position + 1);
        }
    }
}

fn describe(meta: &mut Meta, originals: &[Original], default: usize, is_from_pprof: bool) {
    meta.interval = originals.get(default).and_then(Original::interval);
    match originals {
        [only] if is_from_pprof => only.keep_in(meta),
        // Only pprof has the program's mapping first.
        _ => (meta.main_executable, meta.product) = (None, "OpenTelemetry".into()),
    }
}

/// A profile has one type of value. Those that were made of pprof's columns have the same samples.
fn are_columns_of_one_table(a: &wire::Profile, b: &wire::Profile) -> bool {
    let is_same = |(a, b): (&wire::Sample, &wire::Sample)| {
        (a.stack_index, &a.attribute_indices) == (b.stack_index, &b.attribute_indices)
            && a.timestamps_unix_nano.is_empty()
            && b.timestamps_unix_nano.is_empty()
    };
    a.sample_type != b.sample_type
        && (a.time_unix_nano, a.samples.len()) == (b.time_unix_nano, b.samples.len())
        && a.samples.iter().zip(&b.samples).all(is_same)
}

impl Message<'_> {
    fn stack(&mut self, index: i32, builder: &mut Builder) -> Result<Option<StackId>> {
        if let Some(&known) = self.stacks.get(&index) {
            return Ok(known);
        }
        let locations = &entry("stack", &self.dictionary.stack_table, index)?.location_indices;
        let ids = Vec::from_iter(locations.iter().map(|&index| index as u64));
        Ok(*self.stacks.entry(index).or_insert(self.code.stack(&ids, builder, &mut self.texts)?))
    }

    /// What the header of a pprof file with these profiles' types would say.
    fn original(&mut self, profiles: &[wire::Profile]) -> Result<Original> {
        let mut original = Original {
            period: profiles[0].period,
            repeats_names: self.repeats_names,
            ..Original::default()
        };
        let mut spelled = |it: &wire::ValueType| {
            Ok((
                self.texts.copy(it.type_strindex.into())?,
                self.texts.copy(it.unit_strindex.into())?,
            ))
        };
        original.sample_types =
            profiles.iter().map(|profile| spelled(&profile.sample_type)).collect::<Result<_>>()?;
        original.period_type = profiles[0].period_type.as_ref().map(spelled).transpose()?;
        for &index in &profiles[0].attribute_indices {
            let attribute = entry("attribute", &self.dictionary.attribute_table, index)?;
            let texts = attribute
                .value
                .as_ref()
                .map(|value| tables::texts(value, self.strings))
                .unwrap_or_default();
            self.texts.spend(texts.iter().map(|text| text.len() + 1).sum())?;
            match self.texts.get(attribute.key_strindex.into())? {
                key::COMMENTS => original.comments = texts,
                key::DROP_FRAMES => original.drop_frames = texts.concat(),
                key::KEEP_FRAMES => original.keep_frames = texts.concat(),
                key::DOC_URL => original.doc_url = texts.concat(),
                _ => {}
            }
        }
        original.notes = Notes::take(&mut original.comments);
        Ok(original)
    }
}
