//! What a report says above its call graph. All of it may be missing.

use profpipe_core::model::{Lib, Profile, Start};

use crate::apple::date;

pub(super) const TITLE: &str = "Analysis of sampling ";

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
