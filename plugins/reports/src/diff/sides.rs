//! The runs of each side, on one scale where that can be had honestly.

use std::path::Path;

use profpipe_core::analysis::{Selection, WeightChoice, WeightedProfile, round_sum, shows_kernel};
use profpipe_core::model::{
    CommonScale, Failure, Profile, Provenance, Quantity, Side, Unit, WeightType,
};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

use super::Diff;

/// Something for each run of the base, and for each of the new side.
pub(super) type ByRun<T> = [Vec<T>; 2];

pub(super) struct Run<'a> {
    pub selection: Selection<'a>,
    /// From its own weights to those that are compared.
    pub factor: f64,
    /// From its own unit to that of its side's first run.
    pub within_side: f64,
}

pub(super) struct Sides<'a> {
    pub runs: ByRun<Run<'a>>,
    /// What both measure; none if they have nothing in common.
    pub weight: Option<WeightType>,
    pub compares_totals: bool,
    /// Names a run that may have ended early, so that its total says nothing.
    pub unfinished: Option<String>,
}

impl<'a> Sides<'a> {
    pub(super) fn new(profiles: &'a [Profile], options: &Diff, cx: &mut Context) -> Result<Self> {
        let profiles = split(profiles)?;
        let unfinished = unfinished(&profiles, options, cx)?;
        let criteria = &options.settings.criteria;
        let has_samples = |profile: &Profile| !profile.weight_types().is_empty();
        let leaders = profiles
            .each_ref()
            .map(|all| *all.iter().find(|it| has_samples(it)).unwrap_or(&all[0]));
        let (choices, _) = WeightChoice::of_both(leaders, criteria.weight.name(), cx)?;
        let mut by_weight: ByRun<WeightedProfile> = ByRun::default();
        for (side, profile) in
            (0..2).flat_map(|side| profiles[side].iter().map(move |&it| (side, it)))
        {
            let choice = match (std::ptr::eq(profile, leaders[side]), has_samples(profile)) {
                (_, false) if options.fail_slower.is_some() => {
                    Err(Error::new("it has no samples, which would pass for a fast run"))
                }
                (false, true) => profile.choose_weight(Some(&choices[side].kind.name), cx),
                _ => Ok(choices[side].clone()),
            };
            let choice = choice.map_err(|error| error.at(profile.input_name()))?;
            by_weight[side].push(WeightedProfile::new(profile, choice, criteria.full_names));
        }
        // That a run has no sample in the kernel does not make it another recorder's.
        if profiles.iter().flatten().any(|profile| shows_kernel(profile, cx.idle_lists())) {
            let runs = by_weight.iter_mut().flatten();
            runs.for_each(|run| run.is_all_busy = run.profile.system().is_none());
        }
        let [base, new] = by_weight.map(|all| {
            on_one_scale(
                all.into_iter()
                    .map(|it| Selection::new(it, criteria, false))
                    .collect::<Result<_>>()?,
            )
        });
        let mut runs = [base?, new?];

        let kinds: Vec<&WeightType> = runs.iter().flatten().map(Run::kind).collect();
        let scale = CommonScale::of(&kinds);
        let factors = scale.as_ref().filter(|scale| scale.compares_totals()).map(|it| &it.factors);
        for (run, factor) in runs.iter_mut().flatten().zip(factors.into_iter().flatten()) {
            run.factor = *factor;
        }
        for run in runs.iter_mut().flatten().filter(|_| options.per_second) {
            let profile = run.selection.weighted.profile;
            let unknown = || {
                Error::new("its duration is not known, so it has no rate").at(profile.input_name())
            };
            run.factor /= profile.duration().filter(|&ms| ms >= 1e-6).ok_or_else(unknown)? / 1e3;
        }
        let compares_totals = factors.is_some() && unfinished.is_none();
        Ok(Self { runs, compares_totals, unfinished, weight: scale.map(|scale| scale.kind) })
    }

    /// Why only shares can be compared.
    pub(super) fn obstacle(&self) -> Option<String> {
        let [a, b] = self.runs.each_ref().map(|runs| runs[0].kind());
        match self.weight {
            _ if self.compares_totals => None,
            _ if self.unfinished.is_some() => self.unfinished.clone(),
            Some(_) => Some(format!(
                "the units differ ({} and {}), and the length of a sample is not known",
                a.unit, b.unit
            )),
            None => Some(format!("the profiles have no weight in common ({a} and {b})")),
        }
    }

    pub(super) fn map<T>(&self, mut of_run: impl FnMut(&Run<'a>) -> T) -> ByRun<T> {
        self.runs.each_ref().map(|runs| runs.iter().map(&mut of_run).collect())
    }

    /// One weight of each run, as it is compared.
    pub(super) fn weigh(&self, weight: impl Fn(&Selection) -> f64) -> ByRun<f64> {
        self.map(|run| round_sum(weight(&run.selection) * run.factor))
    }

    /// In milliseconds, if every run has it.
    pub(super) fn elapsed(&self) -> Option<ByRun<f64>> {
        let [base, new]: [Option<Vec<f64>>; 2] =
            self.map(Run::elapsed).map(|runs| runs.into_iter().collect());
        Some([base?, new?])
    }

    /// Whether a side's samples differ in length by enough to show in its figures.
    pub(super) fn has_mixed_rates(&self) -> bool {
        let counts = |run: &&Run| run.kind().unit == Unit::Samples;
        self.runs.iter().any(|runs| {
            let lengths = runs.iter().filter(counts).filter_map(|it| it.kind().milliseconds_each());
            lengths.clone().fold(0.0, f64::max) > lengths.fold(f64::INFINITY, f64::min) * 1.01
        })
    }

    /// The runs that weigh over twice as much as their side's middle one, or under half.
    pub(super) fn outliers(&self) -> Vec<String> {
        let of_side = |(runs, weights): (&Vec<Run>, Vec<f64>)| {
            let mut sorted = weights.clone();
            sorted.sort_by(f64::total_cmp);
            let middle = sorted[sorted.len() / 2];
            let far = runs
                .iter()
                .zip(weights)
                .filter(|(_, it)| runs.len() > 2 && (*it > 2.0 * middle || *it < middle / 2.0));
            Vec::from_iter(far.map(|(run, _)| run.selection.weighted.profile.input_name()))
        };
        self.runs.iter().zip(self.weigh(|it| it.totals.gross)).flat_map(of_side).collect()
    }

    /// The file of a single run, or else the folder of all.
    pub(super) fn name(&self, side: usize) -> String {
        let profiles = || self.runs[side].iter().map(|run| run.selection.weighted.profile);
        let first = self.runs[side][0].selection.weighted.profile;
        let shared_folder = |levels_up: usize| -> Option<&Path> {
            let folder =
                |profile: &'a Profile| profile.meta.provenance.path()?.ancestors().nth(levels_up);
            folder(first).filter(|&it| it != "" && profiles().all(|p| folder(p) == Some(it)))
        };
        let shared = shared_folder(1).or_else(|| shared_folder(2));
        match (self.runs[side].len() - 1, shared) {
            (0, _) => first.input_name(),
            (_, Some(folder)) => folder.display().to_string(),
            (more, None) => format!("{} and {more} more", first.input_name()),
        }
    }
}

fn split(profiles: &[Profile]) -> Result<ByRun<&Profile>> {
    let named = Vec::from_iter(profiles.iter().map(|profile| profile.meta.provenance.side));
    let sides = Side::assign(&named).ok_or_else(|| {
        Error::usage("a diff takes two profiles, or runs that each have a `side`")
    })?;
    let of_side = |wanted: Side| {
        let on_it = profiles.iter().zip(&sides).filter(|(_, side)| **side == wanted);
        on_it.map(|(profile, _)| profile).collect()
    };
    Ok(Side::BOTH.map(of_side))
}

/// A run that ended early would pass for a fast one. Only a rate does not depend on its length.
fn unfinished(sides: &ByRun<&Profile>, options: &Diff, cx: &mut Context) -> Result<Option<String>> {
    let failures = sides.iter().flatten().filter_map(|it| Some((it.meta.outcome.failure?, it)));
    let Some((failure, profile)) = failures.max_by_key(|(failure, _)| *failure) else {
        return Ok(None);
    };
    let Provenance { side, .. } = profile.meta.provenance;
    let side = side.map(|side| format!(" ({})", side.name())).unwrap_or_default();
    let run = profile.meta.provenance.short_name();
    let cause = format!("the command of {run}{side} {}", failure.wording());
    match (failure, options.per_second) {
        (Failure::Failed, _) if options.has_gate() => {
            Err(Error::new(format!("{cause}, so no gate can judge it")))
        }
        (Failure::Failed, true) => {
            cx.warn(cause);
            Ok(None)
        }
        (Failure::Interrupted, true) => Ok(None),
        (Failure::Interrupted, false) => Ok(Some(format!("{cause} (--per-second compares rates)"))),
        (Failure::Failed, false) => Ok(Some(cause)),
    }
}

fn on_one_scale<'a>(selections: Vec<Selection<'a>>) -> Result<Vec<Run<'a>>> {
    let kinds: Vec<&WeightType> = selections.iter().map(|it| &it.weighted.weight.kind).collect();
    let scale = |kinds: &[&WeightType]| CommonScale::of(kinds).filter(CommonScale::compares_totals);
    let Some(CommonScale { factors, .. }) = scale(&kinds) else {
        let odd = kinds.iter().position(|kind| scale(&[kinds[0], kind]).is_none()).unwrap_or(0);
        let [first, other] = [0, odd].map(|run| selections[run].weighted.profile.input_name());
        return Err(Error::new(format!(
            "the runs of a side must measure the same, but {first} has {} in {}, and {other} has {} in {}",
            kinds[0], kinds[0].unit, kinds[odd], kinds[odd].unit
        )));
    };
    let unit = kinds[0].unit.clone();
    let run = |(selection, &factor): (Selection<'a>, &f64)| {
        // Counts stay what they were, even of samples that differ in length.
        let is_in_unit = selection.weighted.weight.kind.unit == unit;
        let within_side = if is_in_unit { 1.0 } else { factor / factors[0] };
        Run { selection, factor, within_side }
    };
    Ok(selections.into_iter().zip(&factors).map(run).collect())
}

impl Run<'_> {
    fn kind(&self) -> &WeightType {
        &self.selection.weighted.weight.kind
    }

    pub(super) fn elapsed(&self) -> Option<f64> {
        self.selection.weighted.profile.meta.outcome.elapsed_ms.filter(|&ms| ms > 0.0)
    }

    /// What one sample weighs, as it is compared; none where the profile does not count its samples.
    /// A large one counts for more, so that a weight's sampling variance is this times the weight.
    pub(super) fn sample_size(&self) -> Option<f64> {
        let WeightedProfile { profile, weight, .. } = &self.selection.weighted;
        let each = weight.weight_of_sample(profile);
        let (mut squares, mut sum) = (0.0, 0.0);
        for (thread, row, sample) in self.selection.rows().filter(|it| it.2.weight != 0.0) {
            let table = self.selection.weighted.table(thread)?;
            let is_sampled = matches!(self.kind().quantity, Quantity::Event(_) | Quantity::CpuTime);
            let count = match table.weights.iter().find(|column| column.kind.unit == Unit::Samples)
            {
                Some(counts) => counts.values[row].abs(),
                None if is_sampled && table.span(row).is_some_and(|(from, to)| from == to) => 1.0,
                None => sample.weight.abs() / each?,
            };
            squares += sample.weight.powi(2) / count.max(1.0);
            sum += sample.weight.abs();
        }
        Some(if sum == 0.0 { 0.0 } else { squares / sum * self.factor })
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    round_sum(values.iter().sum::<f64>() / values.len() as f64)
}
