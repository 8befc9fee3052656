//! Cuts samples to a range, among them those that stand for a long stretch of time.
//!
//! While a thread is blocked, samply writes one sample for the start and one for all the rest. The
//! latter lies at the end, has the same stack, used no CPU, and weighs as much as those it replaces.

use profpipe_core::model::{Samples, Unit};

use super::Window;

/// Returns how many long samples lie near a bound and could not be cut.
pub(super) fn retain(samples: &mut Samples, window: &Window, interval: Option<f64>) -> usize {
    let Some(times) = samples.times.clone() else { return 0 };
    let (mut rows, mut uncut) = (Vec::new(), 0);
    for (row, &time) in times.iter().enumerate() {
        let length = interval.and_then(|interval| Length::of(samples, row, interval));
        let is_kept = match length {
            Some(length) if is_folded(samples, &times, row, length) => {
                cut(samples, row, (times[row - 1], time), length.ticks, window)
            }
            _ => {
                uncut += usize::from(length.is_some_and(|l| is_near_bound(time, l, window)));
                window.holds(time)
            }
        };
        rows.extend(is_kept.then_some(row));
    }
    samples.select(&rows);
    uncut
}

/// What a sample of several intervals stands for.
#[derive(Clone, Copy)]
struct Length {
    ms: f64,
    ticks: f64,
}

impl Length {
    fn of(samples: &Samples, row: usize, interval: f64) -> Option<Self> {
        let weights = &samples.weights[0];
        let unit_ms = match &weights.kind.unit {
            Unit::Samples => interval,
            unit => unit.in_nanoseconds()? / 1e6,
        };
        let ms = weights.values[row] * unit_ms;
        let ticks = (ms / interval).round();
        (ticks > 1.0 && ticks.is_finite()).then_some(Self { ms, ticks })
    }
}

fn is_folded(samples: &Samples, times: &[f64], row: usize, length: Length) -> bool {
    row > 0
        && samples.stacks[row] == samples.stacks[row - 1]
        && samples.cpu.as_ref().is_some_and(|cpu| cpu.values[row] == 0.0)
        && times[row] - times[row - 1] >= length.ms / 2.0
}

/// Spreads the weight over even ticks up to `end`, and keeps those in the window, if any.
fn cut(
    samples: &mut Samples,
    row: usize,
    (start, end): (f64, f64),
    ticks: f64,
    window: &Window,
) -> bool {
    let (from, to) = (window.elapsed(start), window.elapsed(end));
    let ticks_before =
        |bound: f64| (((bound - from) * ticks / (to - from)).ceil() - 1.0).clamp(0.0, ticks);
    let last = ticks_before(window.range.end);
    let kept = last - ticks_before(window.range.start);
    if kept < ticks {
        for weights in &mut samples.weights {
            weights.values[row] = weights.values[row] * kept / ticks;
        }
    }
    if let Some(times) = samples.times.as_mut().filter(|_| last < ticks) {
        times[row] = start + (end - start) * last / ticks;
    }
    kept > 0.0
}

/// Recorders differ in whether a stretch precedes its sample or follows it.
fn is_near_bound(time: f64, length: Length, window: &Window) -> bool {
    let (from, to) = (window.elapsed(time - length.ms).max(0.0), window.elapsed(time + length.ms));
    [window.range.start, window.range.end].iter().any(|&bound| from < bound && bound < to)
}
