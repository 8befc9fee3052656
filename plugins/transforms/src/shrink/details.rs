//! What can go while every call path keeps its weight.

use profpipe_core::model::{Frame, Profile, Samples};

use crate::aggregate::{
    forget_markers, forget_times, join_equal_rows, join_equal_rows_by, join_equal_stacks,
};

pub(super) struct Detail {
    /// Completes "left out ...".
    pub name: &'static str,
    /// The earlier details that go without saying once this has gone.
    pub includes: &'static [&'static str],
    /// Returns whether the profile had any of it.
    pub give_up: fn(&mut Profile) -> bool,
}

const FINE_TIMES: &str = "times finer than 1/1,000 of the recording";
const COARSE_TIMES: &str = "times finer than 1/100 of the recording";

/// The least useful first.
pub(super) const DETAILS: [Detail; 7] = [
    Detail { name: "embedded source", includes: &[], give_up: source },
    Detail { name: "markers", includes: &[], give_up: markers },
    Detail { name: "counters and CPU use", includes: &[], give_up: measurements },
    Detail { name: FINE_TIMES, includes: &[], give_up: |profile| slice_times(profile, 1000.0) },
    Detail {
        name: COARSE_TIMES,
        includes: &[FINE_TIMES],
        give_up: |profile| slice_times(profile, 100.0),
    },
    Detail { name: "times", includes: &[FINE_TIMES, COARSE_TIMES], give_up: times },
    Detail { name: "lines and addresses", includes: &[], give_up: places },
];

fn source(profile: &mut Profile) -> bool {
    let texts = profile.sources.iter_mut().filter_map(|source| source.content.take()).count();
    profile.compact_code();
    texts > 0
}

fn markers(profile: &mut Profile) -> bool {
    let had_any = profile.threads.iter().any(|thread| !thread.markers.is_empty());
    forget_markers(profile);
    profile.drop_unused();
    had_any
}

fn measurements(profile: &mut Profile) -> bool {
    let mut had_any = !std::mem::take(&mut profile.counters).is_empty();
    for table in profile.sample_tables_mut() {
        had_any |= table.cpu.take().is_some();
        had_any |= !std::mem::take(&mut table.columns).is_empty();
    }
    had_any
}

/// Joins the equal samples of each slice of the recording, and spreads them over it.
fn slice_times(profile: &mut Profile, slices: f64) -> bool {
    let (origin, end) = profile.extent();
    let length = (end - origin) / slices;
    if length <= 0.0 || !has_times(profile) {
        return false;
    }
    // A longer stretch says more than its slice would.
    let slice_of = |table: &Samples, row: usize| {
        let (start, end) = table.span(row).filter(|(start, end)| end - start <= length)?;
        Some(((start.midpoint(end) - origin) / length).floor().clamp(0.0, slices - 1.0))
    };
    for table in profile.sample_tables_mut().filter(|table| table.times.is_some()) {
        join_equal_rows_by(table, |table, row| slice_of(table, row).map(f64::to_bits).ok_or(row));
        for row in 0..table.len() {
            if let (Some(slice), Some(times)) = (slice_of(table, row), &mut table.times) {
                times[row] = origin + slice * length;
                table.set_stretch(row, length);
            }
        }
        table.sort_by_time();
    }
    true
}

fn has_times(profile: &Profile) -> bool {
    profile.sample_tables().any(|table| table.times.is_some())
}

fn times(profile: &mut Profile) -> bool {
    let had_any = has_times(profile);
    forget_times(profile);
    profile.sample_tables_mut().for_each(join_equal_rows);
    had_any
}

/// Code without a name keeps its address, by which it can still be given one.
fn places(profile: &mut Profile) -> bool {
    let bare = |profile: &Profile, mut frame: Frame| {
        if !profile.funcs.get(frame.func).is_unresolved {
            (frame.address, frame.symbol, frame.inline_depth) = Default::default();
            (frame.line, frame.column, frame.original_location) = Default::default();
        }
        frame
    };
    let had_any = profile.frames.iter().any(|frame| bare(profile, frame) != frame);
    join_equal_stacks(profile, bare);
    profile.sample_tables_mut().for_each(join_equal_rows);
    for id in profile.funcs.ids().filter(|_| had_any) {
        let mut func = profile.funcs.get(id);
        func.system_name = None;
        profile.funcs.set(id, func);
    }
    profile.drop_unused();
    had_any
}
