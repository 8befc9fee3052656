//! Cuts samples to a range. An instant stays or goes whole; a stretch keeps the part of its weight
//! that lies within.

use profpipe_core::model::{Meta, Samples, Unit};

use super::Window;

/// Returns how many instants weigh so much time that they may reach across a bound.
pub(super) fn retain(samples: &mut Samples, window: &Window, meta: &Meta) -> usize {
    let Some(times) = samples.times.clone() else { return 0 };
    let ms_each = samples.weights[0].kind.milliseconds_each();
    let (mut rows, mut uncut) = (Vec::new(), 0);
    for (row, &time) in times.iter().enumerate() {
        let is_kept = match samples.span(row) {
            Some(span) if window.elapsed(span.0) < window.elapsed(span.1) => {
                cut(samples, row, span, window)
            }
            _ => {
                let length = ms_each.map(|ms| ms * samples.weights[0].values[row]);
                let long = length.filter(|&ms| ms >= 1.5 * meta.interval.unwrap_or(0.0));
                uncut += usize::from(long.is_some_and(|ms| is_near_bound(time, ms, window)));
                window.holds(time)
            }
        };
        rows.extend(is_kept.then_some(row));
    }
    samples.select(&rows);
    uncut
}

/// Returns whether anything of the row is left.
fn cut(samples: &mut Samples, row: usize, (start, end): (f64, f64), window: &Window) -> bool {
    let (from, to) = (window.elapsed(start), window.elapsed(end));
    let ends_at_its_time = samples.stretch(row) < 0.0;
    let bounds = [window.range.start, window.range.end];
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
fn is_near_bound(time: f64, ms: f64, window: &Window) -> bool {
    let (from, to) = (window.elapsed(time - ms).max(0.0), window.elapsed(time + ms));
    [window.range.start, window.range.end].iter().any(|&bound| from < bound && bound < to)
}
