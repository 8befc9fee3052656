//! What Lean writes under `-Dtrace.profiler.output`. It has the layout of a processed profile, but
//! its rows are no samples: each stretch of time is two rows, of which the second has its weight.

use profpipe_core::model::{CaveatKind, Profile, Quantity, Samples, Start, Unit, WeightType};
use profpipe_core::plugin::Context;

/// Lean waits here for another task, whose time is on that task's thread.
const WAITING: &str = "Elab.block";
/// With `trace.profiler.useHeartbeats`, a heartbeat is written as a second.
const HEARTBEAT_MS: f64 = 1000.0;

pub(super) fn is_trace(profile: &Profile) -> bool {
    let is_paired = |table: &Samples| {
        let weights = &table.weights[0];
        let is_pair = |row: usize| {
            weights.values[row] == 0.0 && table.stacks.get(row + 1) == Some(&table.stacks[row])
        };
        weights.kind.name == "tracing-ms"
            && table.times.as_ref().is_none_or(|times| times.len() == table.len())
            && (0..table.len()).step_by(2).all(is_pair)
    };
    profile.meta.product == "lean"
        && profile.meta.interval.is_none()
        && profile.sample_tables().all(is_paired)
}

pub(super) fn interpret(profile: &mut Profile, cx: &mut Context) {
    for table in profile.sample_tables_mut() {
        let ends = (0..table.len()).filter(|&row| table.weights[0].values[row] != 0.0);
        table.select(&Vec::from_iter(ends));
        // It only repeats the weight.
        table.cpu = None;
    }
    let weights = || profile.sample_tables().flat_map(|table| &table.weights[0].values);
    // The outermost stretches go by the clock in any case. No measured time is whole seconds.
    if weights().filter(|&&weight| heartbeats(weight).is_some()).count() * 4 > weights().count() {
        count_heartbeats(profile, cx);
    } else {
        make_stretches(profile);
    }
}

fn make_stretches(profile: &mut Profile) {
    for id in profile.threads.ids() {
        let mut table = std::mem::take(&mut profile.threads[id].tables[0]);
        table.weights[0].kind.quantity = Quantity::TracedTime;
        for row in 0..table.len() {
            let length = table.weights[0].values[row];
            table.times.iter_mut().for_each(|times| times[row] -= length);
            table.set_stretch(row, length);
            let leaf =
                table.stacks[row].map(|stack| profile.frame_name(profile.stacks.get(stack).frame));
            table.set_idle(row, leaf.is_some_and(|name| name.starts_with(WAITING)).then_some(true));
        }
        profile.threads[id].tables[0] = table;
    }
    // Its times are those of the monotonic clock, and do not count from its start.
    let start = profile.meta.start.ms();
    if profile.sampled_span().is_some_and(|(first, _)| first >= start - 1.0) {
        profile.shift_clocks(-start);
    }
}

fn heartbeats(weight: f64) -> Option<f64> {
    let beats = weight / HEARTBEAT_MS;
    Some(beats.round()).filter(|&whole| whole > 0.0 && (beats - whole).abs() < 1e-6)
}

fn count_heartbeats(profile: &mut Profile, cx: &mut Context) {
    let kind = WeightType::new("heartbeats", Unit::count())
        .measuring(Quantity::Event("heartbeats".into()));
    for table in profile.sample_tables_mut() {
        let mut counted = Samples::new([kind.clone()]);
        for (&stack, &weight) in table.stacks.iter().zip(&table.weights[0].values) {
            heartbeats(weight).into_iter().for_each(|beats| counted.push(stack, None, &[beats]));
        }
        *table = counted;
    }
    profile.meta.start = Start::Unknown;
    cx.add_caveat(
        CaveatKind::LostSamples,
        "Lean counted heartbeats, and so only within its traced steps: imports and the work between commands are missing",
    );
}
