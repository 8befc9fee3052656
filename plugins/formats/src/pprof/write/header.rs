//! All of a profile but its samples and tables.

use profpipe_core::model::{Period, Profile, Quantity, Start, Unit, WeightType};
use rustc_hash::FxHashSet;

use super::values::SampleTypes;
use super::{Original, Strings, wire};
use crate::pprof::notes::Notes;
use crate::pprof::read::weight_types;

/// `original` is the file that it came from, if the types are still that file's.
pub(super) fn of(
    profile: &Profile,
    types: &SampleTypes,
    default: &WeightType,
    original: Option<&Original>,
    strings: &mut Strings,
) -> wire::Profile {
    let meta = &profile.meta;
    let sample_type = types.names().map(|(name, unit)| strings.value_type(name, unit)).collect();
    let mut header = wire::Profile { sample_type, ..Default::default() };
    let is_last = types.names().last().is_some_and(|(name, _)| name == default.name);
    let is_written = types.names().any(|(name, _)| name == default.name);
    if is_written && (!is_last || original.is_none_or(|original| original.names_default_type)) {
        header.default_sample_type = strings.index(&default.name);
    }
    if let Start::Date(ms) = meta.start {
        header.time_nanos = nanoseconds(ms + meta.recording_start.unwrap_or(0.0));
    }
    header.duration_nanos = profile.duration().map_or(0, nanoseconds);
    match original {
        Some(original) => repeat(original, meta.interval, &mut header, strings),
        None => describe_sampling(profile, &mut header, strings),
    }
    let notes = Notes::of(profile, misread_weights(profile, &header, strings));
    header.comment.extend(notes.comment().map(|comment| strings.index(&comment)));
    header
}

/// The weights that a reader of this header would take for something else.
fn misread_weights(
    profile: &Profile,
    header: &wire::Profile,
    strings: &Strings,
) -> Vec<WeightType> {
    let text = |index: i64| strings.0[index as usize].clone();
    let spelled = |kind: &wire::ValueType| (text(kind.name), text(kind.unit));
    let plain = Original {
        sample_types: header.sample_type.iter().map(spelled).collect(),
        period_type: header.period_type.as_ref().map(spelled),
        period: header.period,
        comments: header.comment.iter().map(|&index| text(index)).collect(),
        ..Original::default()
    };
    let interval = plain.interval().map(|ms| Period::new(ms, Unit::Milliseconds));
    let mut read = FxHashSet::from_iter(weight_types(&plain).unwrap_or_default());
    let is_misread = |kind: &WeightType| {
        read.take(kind).is_none_or(|mut read| {
            if read.is_run_time() && read.period.is_none() {
                read.period.clone_from(&interval);
            }
            !read.is_exactly(kind)
        })
    };
    profile.summed_weight_types().into_iter().filter(is_misread).collect()
}

fn nanoseconds(ms: f64) -> i64 {
    (ms * 1e6).round() as i64
}

fn repeat(
    original: &Original,
    interval: Option<f64>,
    header: &mut wire::Profile,
    strings: &mut Strings,
) {
    let period_type = original.period_type.as_ref();
    let per_ms = period_type.and_then(|(_, unit)| Unit::Milliseconds.factor_to(&Unit::named(unit)));
    header.period_type = period_type.map(|(name, unit)| strings.value_type(name, unit));
    header.period =
        interval.zip(per_ms).map_or(original.period, |(ms, factor)| (ms * factor).round() as i64);
    header.comment = original.comments.iter().map(|comment| strings.index(comment)).collect();
    header.drop_frames = strings.index(&original.drop_frames);
    header.keep_frames = strings.index(&original.keep_frames);
    header.doc_url = strings.index(&original.doc_url);
}

/// The period is that of the samples, whichever weight is the default.
fn describe_sampling(profile: &Profile, header: &mut wire::Profile, strings: &mut Strings) {
    let kinds = profile.weight_types();
    let Some(kind) = kinds
        .iter()
        .find(|kind| kind.name == "samples")
        .or(kinds.first())
        .map(|kind| profile.summed(kind))
    else {
        return;
    };
    let (name, unit, period) = match (&kind.quantity, kind.period.as_ref(), profile.meta.interval) {
        (Quantity::Event(event), period, _) => {
            (&**event, "count", period.map_or(0, |period| period.amount as i64))
        }
        (Quantity::CpuTime, _, Some(ms)) => ("cpu", "nanoseconds", nanoseconds(ms)),
        (_, _, Some(ms)) if kind.is_run_time() => ("wall", "nanoseconds", nanoseconds(ms)),
        (Quantity::CpuTime, Some(period), _) => (period.unit.name(), "count", period.amount as i64),
        _ => ("", "", 0),
    };
    header.period_type = (!name.is_empty()).then(|| strings.value_type(name, unit));
    header.period = period;
}
