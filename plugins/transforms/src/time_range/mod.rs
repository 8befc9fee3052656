//! Keeps what happened within a span of time.

mod stretches;

use profpipe_core::model::{CaveatKind, Markers, Phase, Profile, Unit, nanoseconds_since};
use profpipe_core::plugin::{Context, OptionType, OptionValue, Plugin, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result, register};
use serde::Deserialize;

use super::filtering::partners;

register! {
    Plugin::transform::<TimeRange>("time-range", "Keep only a span of time")
        .with_options(TimeRange::OPTIONS)
}

profpipe_core::options! {
    struct TimeRange {
        /// Such as `1.5s..3s`, `..200ms` or `2min..`, counted from the profile's start
        #[main]
        range: Range,
    }
}

/// In nanoseconds.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Range {
    text: String,
    start: f64,
    end: f64,
}

impl OptionValue for Range {
    const TYPE: OptionType = OptionType::Text;
}

impl TryFrom<String> for Range {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (start, end) = text
            .split_once("..")
            .ok_or_else(|| format!("expected a range such as `1.5s..3s`, found `{text}`"))?;
        let (start, end) = (bound(start, f64::NEG_INFINITY)?, bound(end, f64::INFINITY)?);
        if end <= start {
            return Err(format!("`{text}` does not end after it starts"));
        }
        Ok(Self { text, start, end })
    }
}

fn bound(text: &str, if_open: f64) -> Result<f64, String> {
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    let scale = match &text[number.len()..] {
        _ if text.is_empty() => return Ok(if_open),
        "" if text == "0" => Some(0.0),
        "min" | "m" => Some(60e9),
        unit => Unit::named(unit).in_nanoseconds(),
    };
    // `1s...2s` is a slip, not a tenth of that.
    let number = Some(number.trim()).filter(|n| n.starts_with(|c: char| c.is_ascii_digit()));
    let amount = number.and_then(|number| number.parse::<f64>().ok());
    let nanoseconds = amount.zip(scale).map(|(amount, scale)| (amount * scale).round());
    nanoseconds.filter(|nanoseconds| nanoseconds.is_finite()).ok_or_else(|| {
        format!("`{text}` is not a time: give a number such as 0.5 and one of ns, us, ms, s, min")
    })
}

impl Transform for TimeRange {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        if profile.sample_tables().any(|samples| samples.times.is_none() && !samples.is_empty()) {
            return Err(Error::new(
                "time-range needs times, but this profile has only totals for each stack",
            ));
        }
        let (origin, last) = profile.extent();
        let window = Window { range: &self.range, origin };
        let mut uncut = 0;
        for thread in profile.threads.iter_mut() {
            for samples in &mut thread.tables {
                uncut += stretches::retain(samples, &window, &profile.meta);
            }
            window.retain_markers(&mut thread.markers);
            thread.pauses.retain(|pause| window.overlaps(pause.start, pause.end));
        }
        if uncut > 0 {
            cx.caveat(CaveatKind::Estimate, format!(
                "time-range kept or dropped whole {} whose weight may reach across an end of the \
                 range, since the profile does not show which stretch of time it stands for",
                count(uncut, "sample")
            ));
        }
        for counter in &mut profile.counters {
            let rows = (0..counter.times.len()).filter(|&row| window.holds(counter.times[row]));
            counter.select(&rows.collect::<Vec<_>>());
        }
        let within = |nanoseconds: f64| (origin + nanoseconds / 1e6).min(last).max(origin);
        profile.meta.recording_start = Some(within(self.range.start));
        profile.meta.recording_end = Some(within(self.range.end));
        profile.meta.duration = None;
        profile.drop_unused();
        profile.meta.outcome.elapsed_ms = None;
        if profile.sample_tables().all(|samples| samples.is_empty()) {
            let (range, seconds) = (&self.range.text, (last - origin) / 1e3);
            cx.warn(format!(
                "`time-range={range}` leaves no samples; the profile lasts {seconds:.3}s"
            ));
        }
        Ok(())
    }
}

struct Window<'a> {
    range: &'a Range,
    origin: f64,
}

impl Window<'_> {
    /// In the range's own terms.
    fn elapsed(&self, time: f64) -> f64 {
        nanoseconds_since(self.origin, time)
    }

    fn holds(&self, time: f64) -> bool {
        self.overlaps(Some(time), Some(time))
    }

    /// A missing start or end lies outside the profile.
    fn overlaps(&self, start: Option<f64>, end: Option<f64>) -> bool {
        start.is_none_or(|start| self.elapsed(start) < self.range.end)
            && end.is_none_or(|end| self.elapsed(end) >= self.range.start)
    }

    /// The two halves of an interval stay or go together.
    fn retain_markers(&self, markers: &mut Markers) {
        let all: Vec<_> = markers.iter().collect();
        let partners = partners(markers);
        let is_kept = |&row: &usize| {
            let (marker, other) = (all[row], all[partners[row].unwrap_or(row)]);
            let start = marker.start().or(other.start());
            let end =
                if marker.phase == Phase::Instant { start } else { marker.end().or(other.end()) };
            self.overlaps(start, end)
        };
        markers.select(&(0..all.len()).filter(is_kept).collect::<Vec<_>>());
    }
}
