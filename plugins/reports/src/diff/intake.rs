//! Takes in the runs of both sides. The first few are held, and settle what is compared. Each later
//! one is measured, added to its side's sum, and let go.

use std::borrow::Cow;

use profpipe_core::analysis::{Selection, WeightChoice, WeightedProfile, shows_kernel};
use profpipe_core::model::{CaveatTally, Failure, Profile, Side};
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};
use typed_arena::Arena;

use super::Diff;
use super::functions::{Paired, SideFunctions};
use super::noise::sample_sizes;
use super::run::{ByRun, Run, each};
use super::run_sum::{self, RunSum};
use super::scale::{scale_all, scale_like};
use super::sides::{Part, Sides};
use super::watch::Watch;

/// Of both sides together.
const RUNS_HELD: usize = 8;

/// The runs that are held, each with its side.
pub(super) fn first_runs<'p>(
    profiles: &mut impl Iterator<Item = Result<Cow<'p, Profile>>>,
) -> Result<Vec<(usize, Cow<'p, Profile>)>> {
    let (mut first, mut have_samples) = (Vec::new(), [false; 2]);
    while (first.len() < RUNS_HELD || have_samples.contains(&false))
        && let Some(profile) = profiles.next().transpose()?
    {
        have_samples[side_of(&profile)] |= has_samples(&profile);
        first.push(profile);
    }
    let named = Vec::from_iter(first.iter().map(|profile| profile.meta.provenance.side));
    let sides = Side::assign(&named).ok_or_else(|| {
        Error::usage("a diff takes two profiles, or runs that each have a `side`")
    })?;
    Ok(sides.into_iter().map(|side| side as usize).zip(first).collect())
}

fn side_of(profile: &Profile) -> usize {
    profile.meta.provenance.side.unwrap_or(Side::Base) as usize
}

fn has_samples(profile: &Profile) -> bool {
    !profile.weight_types().is_empty()
}

/// How each run is weighed.
struct Weighing<'a> {
    options: &'a Diff,
    /// By side: its first run with samples, and that one's weight.
    leaders: [&'a Profile; 2],
    choices: [WeightChoice; 2],
    /// That a run has no sample in the kernel does not make it another recorder's.
    shows_kernel: bool,
}

impl<'a> Weighing<'a> {
    fn new(first: &ByRun<&'a Profile>, options: &'a Diff, cx: &mut Context) -> Result<Self> {
        let leader =
            |all: &Vec<&'a Profile>| *all.iter().find(|it| has_samples(it)).unwrap_or(&all[0]);
        let leaders = first.each_ref().map(leader);
        let name = options.settings.criteria.weight.name();
        let (choices, _) = WeightChoice::of_both(leaders, name, cx)?;
        let shows_kernel = first.iter().flatten().any(|it| shows_kernel(it, cx.idle_lists()));
        Ok(Self { options, leaders, choices, shows_kernel })
    }

    fn select<'p>(
        &self,
        side: usize,
        profile: &'p Profile,
        cx: &mut Context,
    ) -> Result<Selection<'p>> {
        let criteria = &self.options.settings.criteria;
        let choice = match (std::ptr::eq(profile, self.leaders[side]), has_samples(profile)) {
            (_, false) if self.options.fail_slower.is_some() => {
                Err(Error::new("it has no samples, which would pass for a fast run"))
            }
            (false, true) => profile.choose_weight(Some(&self.choices[side].kind.name), cx),
            _ => Ok(self.choices[side].clone()),
        };
        let choice = choice.map_err(|error| error.at(profile.input_name()))?;
        let mut weighted = WeightedProfile::new(profile, choice, criteria.full_names);
        weighted.is_all_busy = self.shows_kernel && profile.system().is_none();
        Selection::new(weighted, criteria, false)
    }
}

/// The gravest reason why a run may have ended early, and so would pass for a fast one.
#[derive(Default)]
struct Unfinished(Option<(Failure, String)>);

impl Unfinished {
    fn add(&mut self, profile: &Profile, options: &Diff) -> Result<()> {
        let Some(failure) = profile.meta.outcome.failure else { return Ok(()) };
        let provenance = &profile.meta.provenance;
        let side = provenance.side.map(|side| format!(" ({})", side.name())).unwrap_or_default();
        let cause =
            format!("the command of {}{side} {}", provenance.short_name(), failure.wording());
        if failure == Failure::Failed && options.has_gate() {
            return Err(Error::new(format!("{cause}, so no gate can judge it")));
        }
        self.0 = self.0.take().filter(|(known, _)| *known > failure).or(Some((failure, cause)));
        Ok(())
    }

    /// Why totals cannot be compared. Only a rate does not depend on a run's length.
    fn obstacle(self, per_second: bool, cx: &mut Context) -> Option<String> {
        match (self.0?, per_second) {
            ((Failure::Failed, cause), true) => {
                cx.warn(cause);
                None
            }
            ((Failure::Interrupted, _), true) => None,
            ((Failure::Interrupted, cause), false) => {
                Some(format!("{cause} (--per-second compares rates)"))
            }
            ((Failure::Failed, cause), false) => Some(cause),
        }
    }
}

pub(super) struct Intake<'a> {
    weighing: Weighing<'a>,
    held: ByRun<Selection<'a>>,
    runs: ByRun<Run<'a>>,
    unfinished: Unfinished,
    caveats: [CaveatTally; 2],
    /// The larger of the two sides', by the held runs.
    sample_size: f64,
    functions: [SideFunctions<'a>; 2],
    watches: Vec<Watch<'a>>,
    texts: &'a Arena<u8>,
}

impl<'a> Intake<'a> {
    /// `texts` keeps the names that outlive their profiles.
    pub(super) fn new(
        first: &'a [(usize, Cow<Profile>)],
        options: &'a Diff,
        texts: &'a Arena<u8>,
        cx: &mut Context,
    ) -> Result<Self> {
        let (mut profiles, mut unfinished) = (ByRun::default(), Unfinished::default());
        let mut caveats: [CaveatTally; 2] = Default::default();
        for (side, profile) in first {
            unfinished.add(profile, options)?;
            caveats[*side].add(&profile.meta.caveats);
            profiles[*side].push(&**profile);
        }
        let (weighing, mut held) = (Weighing::new(&profiles, options, cx)?, ByRun::default());
        for (side, profile) in each(&profiles) {
            held[side].push(weighing.select(side, profile, cx)?);
        }
        let mut runs =
            held.each_ref().map(|all| all.iter().map(|it| Run::new(it, None, texts)).collect());
        scale_all(&mut runs, options.per_second)?;
        let sample_size = sample_sizes(&runs).into_iter().flatten().fold(0.0, f64::max);

        let mut functions = [texts; 2].map(|texts| SideFunctions::new(&options.highlights, texts));
        let with_runs = || each(&held).zip(runs.iter().flatten());
        for ((side, selection), run) in with_runs() {
            functions[side].add(selection, run.factor, sample_size);
        }
        let mut watches = Watch::all(options.highlights.watched(), &functions, &held);
        for ((side, selection), run) in with_runs() {
            for watch in &mut watches {
                watch.add(side, selection, &functions[side], run.factor, sample_size)?;
            }
        }
        Ok(Self {
            weighing,
            held,
            runs,
            unfinished,
            caveats,
            sample_size,
            functions,
            watches,
            texts,
        })
    }

    pub(super) fn add(
        &mut self,
        profile: &Profile,
        sums: &mut [RunSum; 2],
        cx: &mut Context,
    ) -> Result<()> {
        let (side, options) = (side_of(profile), self.weighing.options);
        self.unfinished.add(profile, options)?;
        self.caveats[side].add(&profile.meta.caveats);
        if !self.weighing.shows_kernel && shows_kernel(profile, cx.idle_lists()) {
            cx.warn("only later runs have frames of the kernel, so only in those does every sample count as busy");
        }
        let selection = self.weighing.select(side, profile, cx)?;
        let (first, mut run) =
            (&self.runs[side][0], Run::new(&selection, self.runs[side].last(), self.texts));
        scale_like(&mut run, first, options.per_second)?;
        self.functions[side].add(&selection, run.factor, self.sample_size);
        for watch in &mut self.watches {
            watch.add(side, &selection, &self.functions[side], run.factor, self.sample_size)?;
        }
        sums[side].add(&selection, run.factor, &first.kind);
        self.runs[side].push(run);
        Ok(())
    }

    pub(super) fn finish(
        mut self,
        sums: &'a [Option<Profile>; 2],
        cx: &mut Context,
    ) -> Result<(Sides<'a>, Paired<'a>, Vec<Watch<'a>>)> {
        let options = self.weighing.options;
        // A later run may have a finer unit, or samples of another length.
        let first_factors = |runs: &ByRun<Run>| runs.each_ref().map(|runs| runs[0].factor);
        let provisional = first_factors(&self.runs);
        let scale = scale_all(&mut self.runs, options.per_second)?;
        let corrections = [0, 1].map(|side| first_factors(&self.runs)[side] / provisional[side]);

        let mut parts = Vec::new();
        for (side, held) in self.held.into_iter().enumerate() {
            let later = self.runs[side].len() - held.len();
            let of_run =
                |(selection, run): (_, &Run)| Part { side, selection, factor: run.factor, runs: 1 };
            parts.extend(held.into_iter().zip(&self.runs[side]).map(of_run));
            if let Some(sum) = &sums[side] {
                let selection = run_sum::select(sum, options.settings.criteria.full_names)?;
                parts.push(Part { side, selection, factor: corrections[side], runs: later });
            }
        }
        let unfinished = self.unfinished.obstacle(options.per_second, cx);
        let sides = Sides {
            compares_totals: unfinished.is_none()
                && scale.as_ref().is_some_and(|it| it.compares_totals()),
            weight: scale.map(|scale| scale.kind),
            caveats: self.caveats.map(|tally| tally.told()),
            gross: self
                .runs
                .each_ref()
                .map(|runs| runs.iter().map(|it| it.totals.gross * it.factor).sum()),
            runs: self.runs,
            corrections,
            parts,
            unfinished,
        };
        let paired = Paired::new(self.functions, &sides);
        Ok((sides, paired, self.watches))
    }
}
