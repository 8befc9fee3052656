//! Completes what an importer has made. Most formats can say some things only by a name or a
//! convention; those are read here, once, so that no later stage goes by them.

use super::thread_frames;
use crate::Result;
use crate::model::{Category, FuncId, Period, Profile, Samples, Stack, Unit, Weights, is_address};

/// V8's name for it, which outlives the category in formats that have none.
const IDLE_FUNCTION: &str = "(idle)";
/// The leaf that pyinstrument adds for a function's own time.
const SELF_FRAME: &str = "[self]";

/// The program of a command line, without its folder. The arguments may hold secrets.
pub fn program_of(command_line: &str) -> &str {
    let path = command_line.split_whitespace().next().unwrap_or_default();
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Validates a profile, and fills in the fields that follow from the rest. The runner calls it
/// after each import, so only a test of an importer needs to.
pub fn finish(profile: &mut Profile) -> Result<()> {
    profile.validate()?;
    profile.replace_strings(thread_frames::without_arguments);
    thread_frames::make_threads(profile);
    drop_self_frames(profile);
    profile.funcs.mark_unresolved(|_, name| stands_for_no_name(&profile.strings[name]));
    categorize_idle_function(profile);
    complete_periods(profile);
    if profile.meta.recorded_span().is_none() {
        profile.meta.duration = profile.duration();
    }
    Ok(())
}

/// A transform may give a function a name, and know nothing of its flag.
pub(crate) fn note_new_names(profile: &mut Profile) {
    let is_still = |was_so, name| was_so && stands_for_no_name(&profile.strings[name]);
    profile.funcs.mark_unresolved(is_still);
}

fn stands_for_no_name(name: &str) -> bool {
    is_address(name) || name == "???"
}

fn drop_self_frames(profile: &mut Profile) {
    let Some(name) = profile.strings.find(SELF_FRAME) else { return };
    let is_self =
        Vec::from_iter(profile.frames.iter().map(|it| profile.funcs.get(it.func).name == name));
    profile.rebuild_stacks(|stacks, parent, frame| {
        let in_its_place = parent.filter(|_| is_self[frame.index()]);
        in_its_place.or_else(|| Some(stacks.push(Stack::new(parent, frame))))
    });
    profile.compact();
}

fn categorize_idle_function(profile: &mut Profile) {
    let Profile { categories, frames, funcs, strings, .. } = profile;
    let idle = Category::idle();
    categories.iter_mut().for_each(|category| category.idle |= category.name == idle.name);
    let Some(name) = strings.find(IDLE_FUNCTION) else { return };
    let is_named = |func: FuncId| funcs.get(func).name == name;
    let mut known = categories.ids().find(|&id| categories[id].idle);
    for id in frames.ids() {
        let mut frame = frames.get(id);
        if is_named(frame.func) && !frame.category.is_some_and(|id| categories[id].idle) {
            frame.category = Some(*known.get_or_insert_with(|| categories.push(idle.clone())));
            frames.set(id, frame);
        }
    }
}

/// Gives each weight of run time the profile's interval, or else the period that its values show.
fn complete_periods(profile: &mut Profile) {
    let interval = profile.meta.interval.map(|ms| Period::new(ms, Unit::Milliseconds));
    let period = interval.or_else(|| period_of_defaults(profile));
    for Weights { kind, .. } in profile.sample_tables_mut().flat_map(|table| &mut table.weights) {
        if kind.period.is_none() && kind.is_run_time() {
            kind.period.clone_from(&period);
        }
    }
}

/// Some recorders weigh each sample by the interval, in place of saying what that is. A trace's
/// rows are stretches, and were measured.
fn period_of_defaults(profile: &Profile) -> Option<Period> {
    let tables = || profile.sample_tables().filter(|table| !table.is_empty());
    let first = &tables().next()?.weights[0];
    let is_sampled_time = |table: &Samples| {
        table.weights.len() == 1 && table.weights[0].kind == first.kind && table.times.is_none()
    };
    if first.kind.unit == Unit::Samples
        || !first.kind.is_run_time()
        || !tables().all(is_sampled_time)
    {
        return None;
    }
    let values = || tables().flat_map(|table| &table.weights[0].values).copied();
    let least = values().reduce(f64::min).filter(|&least| least > 0.0)?;
    let is_multiple = |value: f64| (value / least - (value / least).round()).abs() < 1e-6;
    // Any whole numbers are multiples of 1, so most rows must be single samples.
    let singles = values().filter(|&value| value < 1.5 * least).count();
    let is_counted = singles > 1 && singles * 2 > values().count() && values().all(is_multiple);
    is_counted.then(|| Period::new(least, first.kind.unit.clone()))
}
