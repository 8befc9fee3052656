//! Makes whole counts of weights, since flame graph tools cut fractions off.

use profpipe_core::analysis::{Functions, NO_STACK, WeightChoice, is_blocking};
use profpipe_core::model::{FrameId, Profile, Quantity, Samples, Unit};
use profpipe_core::plugin::Context;
use profpipe_core::report::Scale;
use profpipe_core::wording::percent;

/// Finer parts of a weight are rounded away.
const MOST_DECIMALS: i32 = 9;

pub(super) struct Counts {
    /// From a weight to a count.
    pub factor: f64,
    /// What a count is of.
    unit: String,
}

impl Counts {
    /// Whole weights stay as they are. Others become samples if they count those, or else smaller units.
    pub(super) fn of(profile: &Profile, choice: &WeightChoice) -> Self {
        let are_whole = |factor: f64| {
            let mut columns = profile.threads.iter().filter_map(|thread| choice.of(thread));
            columns.all(|(_, weights)| weights.iter().all(|weight| is_whole(weight * factor)))
        };
        let kind = &choice.kind;
        if are_whole(1.0) {
            return Self { factor: 1.0, unit: kind.unit_label().into() };
        }
        if kind.unit.in_nanoseconds().is_none() {
            let mut factors = (1..MOST_DECIMALS).map(|decimals| 10_f64.powi(decimals));
            let factor = factors.find(|&it| are_whole(it)).unwrap_or(10_f64.powi(MOST_DECIMALS));
            return Self { factor, unit: format!("{} times {factor}", kind.unit_label()) };
        }
        if let Some(each) = choice.weight_of_sample(profile) {
            return Self {
                factor: 1.0 / each,
                unit: format!("samples of {}", Scale::new(kind).show(each)),
            };
        }
        let factor_to = |unit: &Unit| kind.unit.factor_to(unit).unwrap_or(1.0);
        let mut units = [Unit::Milliseconds, Unit::Microseconds].into_iter();
        let unit = units.find(|unit| are_whole(factor_to(unit))).unwrap_or(Unit::Nanoseconds);
        Self { factor: factor_to(&unit), unit: unit.name().into() }
    }

    /// The file can say neither what it counts, nor what was idle, nor its caveats.
    pub(super) fn tell(&self, profile: &Profile, choice: &WeightChoice, cx: &mut Context) {
        match &choice.kind.quantity {
            Quantity::Unknown => cx.summarize(format!("counts are {}", self.unit)),
            quantity => cx.summarize(format!("counts are {} ({quantity})", self.unit)),
        }
        let leaves = Leaves::of(profile, choice);
        let [busy, idle] = leaves.totals();
        let all = busy + idle;
        let is_placed =
            |id: FrameId| profile.lacks_name(id) && profile.frames.get(id).lib.is_some();
        if profile.frames.ids().any(is_placed) {
            cx.summarize("unnamed code loses its library");
        }
        let [seemingly_idle, seemingly_busy] = misread_by_names(profile, choice, &leaves, cx);
        if seemingly_idle + seemingly_busy > 0.0 {
            cx.lose("idle marks");
        }
        if choice.kind.quantity != Quantity::Unknown {
            cx.lose("kind of weight");
        }
        if seemingly_idle > 0.0 {
            let share = percent(seemingly_idle / all);
            cx.summarize(format!(
                "{share} of the weight ends in blocking calls, and may be read back as idle"
            ));
        }
        if !profile.meta.caveats.is_empty() {
            cx.summarize("caveats are lost");
        }
        if idle > 0.0 {
            cx.summarize(format!(
                "idle marks are lost ({} of the weight is idle)",
                percent(idle / all)
            ));
        }
    }
}

fn is_whole(count: f64) -> bool {
    count as i64 as f64 == count || (count - count.round()).abs() <= 1e-9 * count.abs()
}

/// The weight that a reader with only the names would wrongly take for idle, and for busy.
fn misread_by_names(
    profile: &Profile,
    choice: &WeightChoice,
    leaves: &Leaves,
    cx: &Context,
) -> [f64; 2] {
    let has_busy_marks =
        |table: &Samples| (0..table.len()).any(|row| table.idle(row) == Some(false));
    // Wall time is reported as lost in any case, and this saves telling the functions apart.
    if choice.kind.quantity == Quantity::WallTime && !profile.sample_tables().any(has_busy_marks) {
        return [0.0; 2];
    }
    let functions = Functions::new(profile, false);
    let mut blocks = vec![None; functions.len()];
    let mut weights = [0.0; 2];
    let of_frames = profile.frames.ids().map(|frame| functions.of(frame));
    for (function, own) in
        of_frames.chain([NO_STACK]).zip(&leaves.0).filter(|(_, own)| **own != [0.0; 2])
    {
        let look_up = || is_blocking(functions.get(function), None, cx.idle_lists());
        let misread = usize::from(!*blocks[function as usize].get_or_insert_with(look_up));
        weights[misread] += own[misread];
    }
    weights
}

/// The busy and the idle weight, without signs, that ends in each frame, and last in none.
struct Leaves(Vec<[f64; 2]>);

impl Leaves {
    fn of(profile: &Profile, choice: &WeightChoice) -> Self {
        let (_, frames) = profile.stacks.columns();
        let mut weights = vec![[0.0; 2]; profile.frames.len() + 1];
        profile.threads.iter().flat_map(|thread| choice.samples(thread)).for_each(|sample| {
            let leaf = sample.stack.map_or(profile.frames.len(), |it| frames[it.index()].index());
            weights[leaf][usize::from(sample.is_idle)] += sample.weight.abs();
        });
        Self(weights)
    }

    fn totals(&self) -> [f64; 2] {
        [0, 1].map(|kind| self.0.iter().map(|own| own[kind]).sum())
    }
}
