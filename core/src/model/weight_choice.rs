//! The one chooser of a weight, for every output that holds only one.

use indexmap::IndexSet;

use super::{CommonScale, Profile, Samples, Thread, WeightType};
use crate::plugin::Context;
use crate::wording::{listed, unknown};
use crate::{Error, Result};

/// How many of a profile's weights are tried against each of another's.
const MOST_TRIED: usize = 64;

/// One type of weight that can be summed over the threads of a profile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WeightChoice {
    /// The type that was chosen, with its period wherever the profile tells it.
    pub kind: WeightType,
}

impl WeightChoice {
    /// The thread's samples or allocations that have this weight, with the weights.
    pub fn of<'a>(&self, thread: &'a Thread) -> Option<(&'a Samples, &'a [f64])> {
        thread
            .sample_tables()
            .find_map(|samples| Some((samples, &samples.weights_of(&self.kind)?.values[..])))
    }

    /// Chooses a weight in each of two profiles: the one of this name, or else the first that both
    /// have, or else the first pair that measures the same thing. Where there is none, each has its default, and there is no scale.
    #[doc(hidden)]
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
                .take(MOST_TRIED)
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
        let pairs = || in_a.iter().flat_map(|a| in_b.iter().map(move |b| [a, b]));
        let alike = pairs().filter_map(|pair| Some((pair, CommonScale::of(&pair)?)));
        let fair = alike.filter(|([a, b], _)| {
            !a.ignores_periods_of(&in_a[0]) && !b.ignores_periods_of(&in_b[0])
        });
        let best = fair.min_by_key(|([a, b], scale)| (!scale.compares_totals(), a.name != b.name));
        let (pair, scale) = best.unzip();
        let choices = pair.unwrap_or([&in_a[0], &in_b[0]]).map(|kind| Self { kind: kind.clone() });
        for (profile, choice) in profiles.iter().zip(&choices) {
            profile.tell_kept_weights(&[&choice.kind], name.is_some(), cx);
        }
        Ok((choices, scale))
    }
}

impl Profile {
    /// Every type of weight that some sample or allocation has, in order of appearance.
    pub fn weight_types(&self) -> Vec<&WeightType> {
        types_in(self.sample_tables().filter(|samples| !samples.is_empty()))
    }

    /// Chooses the weight of this name, or else the default one. Says which weights that leaves
    /// out, and warns of the samples that lack it.
    pub fn choose_weight(&self, name: Option<&str>, cx: &mut Context) -> Result<WeightChoice> {
        let choice = self.find_weight(name)?;
        self.tell_kept_weights(&[&choice.kind], name.is_some(), cx);
        Ok(choice)
    }

    /// The same choice, without a word to the user.
    #[doc(hidden)]
    pub fn find_weight(&self, name: Option<&str>) -> Result<WeightChoice> {
        let kind = match name {
            Some(name) => self.named_weight(name)?,
            None => self.default_weight(),
        };
        Ok(WeightChoice { kind: kind.map_or_else(WeightType::samples, |kind| self.summed(kind)) })
    }

    /// Tells the user what an output that holds only these weights leaves out.
    #[doc(hidden)]
    pub fn tell_kept_weights(&self, kept: &[&WeightType], were_named: bool, cx: &mut Context) {
        let others = self.weight_types().into_iter().filter(|kind| !kept.contains(kind));
        let others = listed(others.map(|kind| &*kind.name));
        if others.is_empty() {
            return;
        }
        let names = listed(kept.iter().map(|kind| &*kind.name));
        cx.summarize(format!("weight {names} (left out: {others})"));

        let is_kept = |table: &Samples| kept.iter().any(|kind| table.weights_of(kind).is_some());
        // To name one event of a recording is to ask for the samples of its others to be left out.
        let has_events = self.threads.iter().any(|thread| !thread.other_samples.is_empty());
        let holders = self.threads.iter().filter(|thread| thread.sample_tables().any(is_kept));
        let holders: IndexSet<_> = holders.map(|thread| thread.process).collect();
        let is_asked_for = |thread: &&Thread| {
            let is_same_recording =
                self.meta.merged_from.is_empty() || holders.contains(&thread.process);
            were_named
                && (has_events && is_same_recording || thread.allocations.iter().any(is_kept))
        };
        let tables = self
            .threads
            .iter()
            .filter(|thread| !is_asked_for(thread))
            .flat_map(Thread::event_tables);
        let lacking: Vec<&Samples> =
            tables.filter(|table| !table.is_empty() && !is_kept(table)).collect();
        if !lacking.is_empty() {
            let samples = Samples::amount_in(lacking.into_iter());
            cx.warn(format!("left out {samples} without the weight `{names}`; --weight chooses another: {others}"));
        }
    }

    /// Every thread's samples and allocations.
    #[doc(hidden)]
    pub fn sample_tables(&self) -> impl Iterator<Item = &Samples> {
        self.threads.iter().flat_map(Thread::sample_tables)
    }

    /// The first weight of the first samples; in a profile of allocations alone, theirs. A filter
    /// that leaves no samples of the default event does not make another the default.
    fn default_weight(&self) -> Option<&WeightType> {
        let samples = || self.threads.iter().map(|thread| &thread.samples);
        let allocations = self.threads.iter().flat_map(|thread| &thread.allocations);
        let filled = samples().chain(allocations).find(|table| !table.is_empty());
        Some(&filled.or_else(|| samples().next())?.weights.first()?.kind)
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
    #[doc(hidden)]
    pub fn summed(&self, kind: &WeightType) -> WeightType {
        let filled = self.sample_tables().filter(|samples| !samples.is_empty());
        let columns = filled.filter_map(|samples| samples.weights_of(kind));
        let quantities = columns.map(|weights| self.meta.describe(&weights.kind).quantity);
        let described = self.meta.describe(kind);
        let quantity = quantities.fold(described.quantity.clone(), |sum, own| sum.added_to(&own));
        described.measuring(quantity)
    }
}

fn types_in<'a>(tables: impl Iterator<Item = &'a Samples>) -> Vec<&'a WeightType> {
    let kinds = tables.flat_map(|samples| &samples.weights).map(|weights| &weights.kind);
    kinds.collect::<IndexSet<_>>().into_iter().collect()
}
