//! What a report says above its first process. All of it may be missing.

use profpipe_core::model::{Lib, Profile, Quantity, Start, System, ThreadId};
use profpipe_core::plugin::Context;

use super::HEAVIEST_TITLE;
use crate::apple::date;

#[derive(Default)]
pub(super) struct Header {
    /// In milliseconds.
    pub interval: Option<f64>,
    date: Option<f64>,
    /// In milliseconds.
    duration: Option<f64>,
    event: Option<String>,
    /// These three are of the process that the report is about.
    command: Option<String>,
    path: Option<String>,
    pid: Option<String>,
    is_in_heaviest_stack: bool,
}

impl Header {
    pub(super) fn read(&mut self, text: &str, cx: &mut Context) {
        self.is_in_heaviest_stack |= text.starts_with(HEAVIEST_TITLE);
        if text.contains(") [0x") && !self.is_in_heaviest_stack {
            cx.warn("left out a frame above the first thread");
        }
        let Some((key, value)) = text.split_once(':') else { return };
        let value = value.trim();
        match key {
            "Date/Time" => self.date = date(value),
            "Steps" => self.interval = interval(value),
            "Duration" => self.duration = self.duration.or(length(value)),
            // A hang may have begun before the sampling did.
            "Duration Sampled" => self.duration = length(value),
            "Event" => self.event = Some(value.into()),
            "Command" => self.command = Some(value.into()),
            "Path" => self.path = Some(value.into()),
            "PID" => self.pid = Some(value.into()),
            _ => {}
        }
    }

    /// What the samples of a resource report stand for.
    pub(super) fn resource(&self) -> Quantity {
        match &self.event {
            Some(event) if !event.to_lowercase().starts_with("cpu") => {
                Quantity::Event(event.clone())
            }
            _ => Quantity::CpuTime,
        }
    }

    pub(super) fn describe(self, profile: &mut Profile) {
        profile.set_system(Some(System::MacOs));
        let Profile { meta, threads, processes, .. } = profile;
        let is_target =
            |&id: &ThreadId| Some(&processes[threads[id].process].pid) == self.pid.as_ref();
        let targets: Vec<ThreadId> = threads.ids().filter(is_target).collect();
        meta.default_thread =
            targets.iter().find(|&&id| threads[id].is_main).or(targets.first()).copied();
        meta.selected_threads.extend(meta.default_thread);
        meta.visible_threads = targets;
        (meta.interval, meta.duration) = (self.interval, self.duration);
        meta.start = self.date.map_or(Start::Unknown, Start::Date);
        meta.main_executable = self.path.map(|path| Lib::at(&path).name);
        meta.product = self.command.unwrap_or_default();
    }
}

/// Of `1000 (10ms sampling interval)`.
fn interval(steps: &str) -> Option<f64> {
    length(steps.split_once('(')?.1.split_once(" sampling interval")?.0)
}

/// The milliseconds of `10.00s`, which a remark in brackets may follow.
fn length(text: &str) -> Option<f64> {
    let length = text.split('(').next()?.trim();
    let units = [("ms", 1.0), ("us", 1e-3), ("s", 1e3)];
    let (number, unit) =
        units.into_iter().find_map(|(name, unit)| Some((length.strip_suffix(name)?, unit)))?;
    // The bound keeps every time finite.
    Some(number.trim().parse::<f64>().ok()? * unit).filter(|&ms| ms > 0.0 && ms < 1e12)
}
