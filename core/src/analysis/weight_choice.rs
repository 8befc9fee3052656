//! The one chooser of a weight, for every output that holds only one.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use indexmap::{IndexMap, IndexSet};

use super::{Sample, round_sum};
use crate::model::{
    CommonScale, CommonWeight, Profile, Quantity, Samples, StackId, Thread, Unit, WeightType,
};
use crate::plugin::Context;
use crate::wording::{count, listed, unknown};
use crate::{Error, Result};

/// Each costs a pass over the threads.
const MOST_OFFERED: usize = 64;

crate::options! {
    /// The option that `--weight` sets, for any plugin that needs one weight.
    pub struct WeightOption {
        /// The type of weight to use, such as `alloc_space`; by default the profile's own choice
        weight: Option<String>,
    }
}

impl WeightOption {
    /// The name that the user gave, for [`Profile::choose_weight`].
    pub fn name(&self) -> Option<&str> {
        self.weight.as_deref()
    }
}

/// Weighted stacks, by the name of their threads.
pub type SamplesByName<'a> = BTreeMap<&'a str, Vec<(Option<StackId>, f64)>>;

/// One type of weight that can be summed over the threads of a profile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WeightChoice {
    /// The type that was chosen, with its period wherever the profile tells it.
    pub kind: WeightType,
}

impl WeightChoice {
    /// The thread's table that has this weight, with the weights.
    pub fn of<'a>(&self, thread: &'a Thread) -> Option<(&'a Samples, &'a [f64])> {
        thread
            .tables
            .iter()
            .find_map(|samples| Some((samples, &samples.weights_of(&self.kind)?.values[..])))
    }

    /// A thread's samples in this weight, in the order of their table.
    pub fn samples<'a>(&self, thread: &'a Thread) -> impl Iterator<Item = Sample> + use<'a> {
        let found =
            thread.tables.iter().find_map(|table| Some((table, table.weights_of(&self.kind)?)));
        found.into_iter().flat_map(|(table, weights)| {
            let can_be_idle = weights.kind.can_be_idle();
            weights.values.iter().enumerate().map(move |(row, &weight)| {
                let is_idle = can_be_idle && table.idle(row) == Some(true);
                Sample { stack: table.stacks[row], weight, is_idle }
            })
        })
    }

    /// For pictures and formats: the wanted samples of all threads under the empty name, or with
    /// `splits` those of the threads of each name.
    pub fn by_thread_name<'a>(
        &self,
        profile: &'a Profile,
        splits: bool,
        mut is_wanted: impl FnMut(&Sample) -> bool,
    ) -> SamplesByName<'a> {
        let mut groups = SamplesByName::new();
        for thread in profile.threads.iter().filter(|thread| self.of(thread).is_some()) {
            let group = groups.entry(if splits { &thread.name } else { "" }).or_default();
            let wanted = self.samples(thread).filter(&mut is_wanted);
            // Where stacks recur, their sums take far less room than the rows.
            if self.of(thread).is_some_and(|(table, _)| table.len() > 2 * profile.stacks.len()) {
                let mut sums = vec![0.0; profile.stacks.len()];
                wanted.for_each(|sample| match sample.stack {
                    Some(stack) => sums[stack.index()] += sample.weight,
                    None => group.push((None, sample.weight)),
                });
                group.extend(profile.stacks.ids().map(Some).zip(sums).filter(|it| it.1 != 0.0));
            } else {
                group.extend(wanted.map(|it| (it.stack, it.weight)));
            }
        }
        groups
    }

    /// What one sample weighs, if the weight counts samples in all threads.
    pub fn weight_of_sample(&self, profile: &Profile) -> Option<f64> {
        let columns = profile.sample_tables().filter_map(|table| table.weights_of(&self.kind));
        let mut each = columns.filter(|it| !it.values.is_empty()).map(|it| it.weight_of_sample());
        each.next()?.filter(|&first| each.all(|other| other == Some(first)))
    }

    /// Chooses a weight in each of two profiles: the one of this name, or else one that they have
    /// in common. Where there is none, each has its default, and there is no scale.
    pub fn of_both(
        profiles: [&Profile; 2],
        name: Option<&str>,
        cx: &mut Context,
    ) -> Result<([Self; 2], Option<CommonScale>)> {
        let offered = |profile: &Profile| -> Result<Vec<WeightType>> {
            let found =
                profile.find_weight(name).map_err(|error| error.at(profile.input_name()))?;
            let others = profile.weight_types().into_iter().filter(|_| name.is_none());
            let others = others
                .filter(|&kind| *kind != found.kind)
                .take(MOST_OFFERED)
                .map(|kind| profile.summed(kind));
            Ok(std::iter::once(found.kind.clone()).chain(others).collect())
        };
        let (mut in_a, mut in_b) = (offered(profiles[0])?, offered(profiles[1])?);
        // A profile without samples weighs nothing in any weight.
        match profiles.map(|profile| profile.weight_types().is_empty()) {
            [true, false] => in_a.clone_from(&in_b),
            [_, true] => in_b.clone_from(&in_a),
            _ => {}
        }
        let offers = [&in_a, &in_b].map(Vec::from_iter);
        let common = CommonWeight::find(&offers)
            .filter(|common| !common.positions.contains(&None) && common.unweighted.is_empty());
        let choices = [0, 1].map(|side| {
            let position = common.as_ref().and_then(|common| common.positions[side]);
            Self { kind: offers[side][position.unwrap_or(0)].clone() }
        });
        let scale = common.map(|common| common.scale);
        for (profile, choice) in profiles.iter().zip(&choices) {
            profile.tell_kept_weight(&choice.kind, cx);
        }
        Ok((choices, scale))
    }
}

impl Profile {
    /// Every type of weight that some sample has, in order of appearance.
    pub fn weight_types(&self) -> Vec<&WeightType> {
        types_in(self.sample_tables().filter(|samples| !samples.is_empty()))
    }

    /// The same, each with what it measures over all threads.
    pub fn summed_weight_types(&self) -> Vec<WeightType> {
        let mut quantities: IndexMap<&WeightType, Quantity> = IndexMap::new();
        for weights in self.sample_tables().filter(|it| !it.is_empty()).flat_map(|it| &it.weights) {
            let own = &weights.kind.quantity;
            let sum = quantities.entry(&weights.kind).or_insert_with(|| own.clone());
            *sum = sum.added_to(own);
        }
        quantities.into_iter().map(|(kind, quantity)| kind.clone().measuring(quantity)).collect()
    }

    /// Chooses the weight of this name, or else the default one. Says which weights that leaves
    /// out, and warns of the samples that lack it.
    pub fn choose_weight(&self, name: Option<&str>, cx: &mut Context) -> Result<WeightChoice> {
        let choice = self.find_weight(name)?;
        self.tell_kept_weight(&choice.kind, cx);
        Ok(choice)
    }

    /// The same choice, without a word to the user.
    pub fn find_weight(&self, name: Option<&str>) -> Result<WeightChoice> {
        let kind = match name {
            Some(name) => self.named_weight(name)?,
            None => self.default_weight(),
        };
        Ok(WeightChoice { kind: kind.map_or_else(WeightType::samples, |kind| self.summed(kind)) })
    }

    /// Tells the user what an output that holds only this weight leaves out.
    fn tell_kept_weight(&self, kept: &WeightType, cx: &mut Context) {
        let others = self.weight_types().into_iter().filter(|&kind| kind != kept);
        let others = listed(others.map(|kind| &*kind.name));
        if others.is_empty() {
            return;
        }
        let name = &kept.name;
        cx.summarize(format!("weight {name} (left out: {others})"));

        // A recording's other events are no loss, but a whole other recording is.
        let has_weight =
            |thread: &&Thread| thread.tables.iter().any(|it| it.weights_of(kept).is_some());
        let holders = || self.threads.iter().filter(has_weight);
        let defaults: IndexSet<_> = holders().map(|it| &it.tables[0].weights[0].kind).collect();
        let processes: IndexSet<_> = holders().map(|thread| thread.process).collect();
        let is_of_other_recording = |thread: &&Thread| {
            !defaults.contains(&thread.tables[0].weights[0].kind)
                || self.meta.provenance.is_joined && !processes.contains(&thread.process)
        };
        let lacking = self.threads.iter().filter(is_of_other_recording).flat_map(|it| &it.tables);
        if lacking.clone().any(|table| !table.is_empty()) {
            let mut samples = SampleCount::default();
            lacking.for_each(|table| samples.add(table));
            cx.warn(format!(
                "left out {samples} without the weight `{name}`; --weight chooses another: {others}"
            ));
        }
    }

    /// The first weight of the first samples. A filter that leaves no samples of the default event
    /// does not make another the default.
    fn default_weight(&self) -> Option<&WeightType> {
        let firsts = || self.threads.iter().map(|thread| &thread.tables[0]);
        let table = firsts().find(|table| !table.is_empty()).or_else(|| firsts().next())?;
        Some(&table.weights[0].kind)
    }

    /// `cycles` also stands for `cycles:u`, where that is the only one. In a profile without
    /// samples, any name will do.
    fn named_weight(&self, name: &str) -> Result<Option<&WeightType>> {
        let (filled, declared) = (self.weight_types(), types_in(self.sample_tables()));
        let is_named = |kind: &&&WeightType| kind.name == name;
        let is_variant = |kind: &&&WeightType| {
            kind.name.strip_prefix(name).is_some_and(|rest| rest.starts_with([':', '/']))
        };
        let candidates: [Vec<&&WeightType>; 3] = [
            filled.iter().filter(is_named).collect(),
            declared.iter().filter(is_named).take(1).collect(),
            filled.iter().filter(is_variant).collect(),
        ];
        match candidates.iter().find(|found| !found.is_empty()).map(Vec::as_slice) {
            Some([kind]) => Ok(Some(kind)),
            Some(several) => {
                let described =
                    several.iter().map(|kind| format!("{} in {}", kind.name, kind.unit));
                Err(Error::new(format!(
                    "`{name}` could be any of the weights {}; name one in full, or keep only some threads",
                    described.collect::<Vec<_>>().join(", ")
                )))
            }
            None if filled.is_empty() => Ok(None),
            None => Err(Error::new(unknown("weight", name, filled.iter().map(|kind| &*kind.name)))),
        }
    }

    /// What a weight measures over all threads, of which some may have CPU time and some wall time.
    pub fn summed(&self, kind: &WeightType) -> WeightType {
        let filled = self.sample_tables().filter(|samples| !samples.is_empty());
        let columns = filled.filter_map(|samples| samples.weights_of(kind));
        let quantities = columns.map(|weights| &weights.kind.quantity);
        let quantity = quantities.fold(kind.quantity.clone(), |sum, own| sum.added_to(own));
        kind.clone().measuring(quantity)
    }
}

/// `12 samples`, for a message. A row of an aggregated profile stands for many samples, so rows
/// that do not tell how many are not called samples.
#[derive(Default)]
pub(crate) struct SampleCount {
    samples: f64,
    rows: usize,
    has_untold: bool,
}

impl SampleCount {
    pub(crate) fn add(&mut self, table: &Samples) {
        self.rows += table.len();
        let first = &table.weights[0];
        let counts = table.weights.iter().find(|it| it.kind.unit == Unit::Samples).unwrap_or(first);
        let is_time = first.kind.can_be_idle() || first.kind.quantity == Quantity::Unknown;
        match counts.weight_of_sample() {
            Some(each) => self.samples += round_sum(counts.values.iter().sum::<f64>() / each),
            None if !is_time && table.times.is_some() => self.samples += table.len() as f64,
            None => self.has_untold |= !table.is_empty(),
        }
    }
}

impl Display for SampleCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match !self.has_untold && self.samples as usize as f64 == self.samples {
            true => count(self.samples as usize, "sample"),
            false => count(self.rows, "weighted stack"),
        })
    }
}

fn types_in<'a>(tables: impl Iterator<Item = &'a Samples>) -> Vec<&'a WeightType> {
    let kinds = tables.flat_map(|samples| &samples.weights).map(|weights| &weights.kind);
    kinds.collect::<IndexSet<_>>().into_iter().collect()
}
