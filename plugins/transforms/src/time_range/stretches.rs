//! Cuts samples to windows of time. An instant stays or goes whole; a stretch keeps the part of its weight
//! that lies within.

use profpipe_core::model::{Meta, Samples, Unit};

use super::windows::{Window, Windows};

/// Returns how many instants weigh so much time that they may reach across a bound.
pub(super) fn retain(samples: &mut Samples, windows: &Windows, meta: &Meta) -> usize {
    let Some(times) = &samples.times else { return 0 };
    let ms_each = samples.weights[0].kind.milliseconds_each();
    // A stretch has a piece in each window that it overlaps.
    let (mut pieces, mut uncut): (Vec<(usize, Option<Window>)>, usize) = Default::default();
    for (row, &time) in times.iter().enumerate() {
        match samples.span(row) {
            Some((start, end)) if windows.elapsed(start) < windows.elapsed(end) => {
                let overlapping = &windows.all[windows.overlapping(Some(start), Some(end))];
                pieces.extend(overlapping.iter().map(|&window| (row, Some(window))));
            }
            _ => {
                let length = ms_each.map(|ms| ms * samples.weights[0].values[row]);
                let long = length.filter(|&ms| ms >= 1.5 * meta.interval.unwrap_or(0.0));
                uncut += usize::from(long.is_some_and(|ms| is_near_bound(time, ms, windows)));
                pieces.extend(windows.hold(time).then_some((row, None)));
            }
        }
    }
    samples.select(&Vec::from_iter(pieces.iter().map(|&(row, _)| row)));
    let is_left =
        |&row: &usize| pieces[row].1.is_none_or(|window| cut(samples, row, window, windows));
    let rows = Vec::from_iter((0..pieces.len()).filter(is_left));
    samples.select(&rows);
    samples.sort_by_time();
    uncut
}

/// Returns whether anything of the row is left.
fn cut(samples: &mut Samples, row: usize, window: Window, windows: &Windows) -> bool {
    let Some((start, end)) = samples.span(row) else { return false };
    let (from, to) = (windows.elapsed(start), windows.elapsed(end));
    let ends_at_its_time = samples.stretch(row) < 0.0;
    let bounds = [window.start, window.end];
    let mut has_weight = false;
    let mut kept = bounds.map(|bound| ((bound - from) / (to - from)).clamp(0.0, 1.0));
    for (column, weights) in samples.weights.iter_mut().enumerate() {
        let whole = weights.values[row];
        let is_count = weights.kind.unit == Unit::Samples && whole > 0.0 && whole.fract() == 0.0;
        let [before, until] = bounds.map(|bound| {
            let part = (bound - from) * whole / (to - from);
            match is_count {
                // Samples stay whole: they lie at even steps, one of them at the row's own time.
                true => (part.ceil() - f64::from(ends_at_its_time)).clamp(0.0, whole),
                false if bound <= from => 0.0,
                false if bound >= to => whole,
                false => part,
            }
        });
        weights.values[row] = until - before;
        has_weight |= until != before;
        if is_count && column == 0 {
            kept = [before / whole, until / whole];
        }
    }
    if kept != [0.0, 1.0] {
        let [first, last] = kept.map(|part| start + (end - start) * part);
        let (time, stretch) =
            if ends_at_its_time { (last, first - last) } else { (first, last - first) };
        samples.times.iter_mut().for_each(|times| times[row] = time);
        samples.set_stretch(row, stretch);
        samples.cpu.iter_mut().for_each(|cpu| cpu.values[row] *= kept[1] - kept[0]);
    }
    has_weight || kept[0] < kept[1]
}

/// Recorders differ in whether the time that a sample stands for precedes it or follows it.
fn is_near_bound(time: f64, ms: f64, windows: &Windows) -> bool {
    let (from, to) = (windows.elapsed(time - ms).max(0.0), windows.elapsed(time + ms));
    let near = &windows.all[windows.overlapping(Some(time - ms), Some(time + ms))];
    near.iter().flat_map(|it| [it.start, it.end]).any(|bound| from < bound && bound < to)
}
