//! Keeps what happened within a span of time.

mod during;
mod stretches;
mod windows;

use profpipe_core::model::{Counter, Profile, Unit};
use profpipe_core::plugin::{Context, OptionType, OptionValue, Plugin, Transform};
use profpipe_core::{Result, register_outside_tests};
use serde::Deserialize;

use self::windows::{Window, Windows, keep_windows};

register_outside_tests! {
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
        let (origin, last) = profile.extent();
        let windows =
            Windows { origin, all: vec![Window { start: self.range.start, end: self.range.end }] };
        keep_windows(profile, "time-range", |_| &windows, cx)?;
        profile.counters.iter_mut().for_each(|counter| keep_readings(counter, &windows));
        let within = |nanoseconds: f64| (origin + nanoseconds / 1e6).min(last).max(origin);
        profile.meta.recording_start = Some(within(self.range.start));
        profile.meta.recording_end = Some(within(self.range.end));
        profile.meta.duration = None;
        if profile.sample_tables().all(|samples| samples.is_empty()) {
            let (range, seconds) = (&self.range.text, (last - origin) / 1e3);
            cx.warn(format!(
                "`time-range={range}` leaves no samples; the profile lasts {seconds:.3}s"
            ));
        }
        Ok(())
    }
}

fn keep_readings(counter: &mut Counter, windows: &Windows) {
    let rows =
        Vec::from_iter((0..counter.times.len()).filter(|&row| windows.hold(counter.times[row])));
    // The level at the start of the range stays what it was.
    if let Some(&first) = rows.first().filter(|_| counter.kind.is_level()) {
        counter.changes[first] = counter.changes[..=first].iter().filter(|it| it.is_finite()).sum();
    }
    counter.select(&rows);
}
