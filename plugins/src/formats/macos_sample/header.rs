//! What a report says above its call graph. All of it may be missing.

use profpipe_core::model::{Lib, Profile, Start};

const TITLE: &str = "Analysis of sampling ";

#[derive(Default)]
pub(super) struct Header {
    pub has_title: bool,
    process: Option<String>,
    pid: Option<String>,
    path: Option<String>,
    interval: Option<f64>,
    date: Option<f64>,
}

/// What follows the words of the title. A code fence may precede them.
fn title(text: &str) -> Option<(&str, &str)> {
    text.trim_start_matches('`').strip_prefix(TITLE)?.rsplit_once(" every ")
}

pub(super) fn is_title(text: &str) -> bool {
    title(text).is_some()
}

/// `vmmap`, `leaks` and `malloc_history` write much the same header, and graphs of bytes.
pub(super) fn names_another_tool(text: &str) -> bool {
    text.strip_prefix("Analysis Tool:").is_some_and(|tool| !tool.ends_with("sample"))
}

impl Header {
    pub(super) fn read(&mut self, text: &str) {
        if let Some((process, interval)) = title(text) {
            self.has_title = true;
            self.interval = milliseconds(interval);
            self.read_process(process, "(pid ", ')');
        } else if let Some((key, value)) = text.split_once(':') {
            match key {
                "Process" => self.read_process(value, "[", ']'),
                "Path" => self.path = Some(value.trim().into()),
                "Date/Time" => self.date = date(value),
                _ => {}
            }
        }
    }

    fn read_process(&mut self, text: &str, open: &str, close: char) {
        if let Some((name, pid)) = text.strip_suffix(close).and_then(|it| it.rsplit_once(open)) {
            (self.process, self.pid) = (Some(name.trim().into()), Some(pid.into()));
        }
    }

    pub(super) fn describe(self, profile: &mut Profile) {
        let meta = &mut profile.meta;
        meta.product = self.process.clone().unwrap_or_default();
        meta.interval = self.interval;
        meta.start = self.date.map_or(Start::Unknown, Start::Date);
        meta.main_executable = self.path.map(|path| Lib::at(&path).name).or(self.process.clone());
        if let Some(process) = profile.processes.iter_mut().next() {
            process.name = self.process;
            process.pid = self.pid.unwrap_or_else(|| process.pid.clone());
        }
    }
}

/// Of `10 milliseconds`.
fn milliseconds(text: &str) -> Option<f64> {
    let (number, unit) = text.split_once(' ')?;
    let lengths = [("millisecond", 1.0), ("microsecond", 1e-3), ("second", 1e3)];
    let (_, length) = lengths.into_iter().find(|(name, _)| unit.starts_with(name))?;
    Some(number.parse::<f64>().ok()? * length).filter(|&ms| ms > 0.0 && ms.is_finite())
}

/// Milliseconds since 1970 of `2026-03-02 09:15:00.250 +0100`.
fn date(text: &str) -> Option<f64> {
    let [day, time, zone] = text.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let fields = |text: &str, separator: char| -> Option<[i64; 3]> {
        let numbers = text.split(separator).map(|field| field.parse::<u16>().ok().map(i64::from));
        numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
    };
    let (time, fraction) = time.split_once('.').unwrap_or((time, "0"));
    let ([year, month, day], [hour, minute, second]) = (fields(day, '-')?, fields(time, ':')?);
    let fraction: f64 = format!("0.{fraction}").parse().ok().filter(|&fraction| fraction < 1.0)?;
    let zone = i64::from(zone.parse::<i16>().ok()?);

    // Years that start in March have their leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    const DAYS_TO_1970: i64 = 719_469;
    let minutes = ((days - DAYS_TO_1970) * 24 + hour - zone / 100) * 60 + minute - zone % 100;
    Some((minutes * 60 + second) as f64 * 1e3 + (fraction * 1e3).round())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_those_of_gnu_date() {
        assert_eq!(date(" 2026-03-02 09:15:00.250 +0100"), Some(1_772_439_300_250.0));
        assert_eq!(date("2024-02-29 23:59:59 -0330"), Some(1_709_263_799_000.0));
        assert_eq!(date("yesterday at noon"), None);
    }
}
