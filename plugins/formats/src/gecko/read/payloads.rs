//! Brings a marker's payload to the form that it has in a processed profile.

use profpipe_core::json::number;
use profpipe_core::model::{Extra, Phase};
use serde_json::Value;

use crate::firefox::fields::members;

/// A marker on its way from the file to the model.
pub(super) struct Draft<'a> {
    pub name: &'a str,
    pub phase: Phase,
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub category: Option<u32>,
    pub data: Option<Extra>,
}

impl Draft<'_> {
    pub(super) fn text(&self, key: &str) -> &str {
        self.data.as_ref().map_or("", |data| text(data, key))
    }

    /// Renames what versions before 15 called differently.
    pub(super) fn rename_old_types(&mut self, version: u32) {
        let Some(data) = &mut self.data else { return };
        match self.name {
            "DOMEvent" if version < 7 && !matches!(text(data, "type"), "tracing" | "DOMEvent") => {
                rename(data, "type", "eventType");
                data.insert("type".into(), "DOMEvent".into());
            }
            "VsyncTimestamp" | "LayerTranslation" | "CompositorScreenshot" if version < 13 => {
                data.insert("type".into(), self.name.into());
                data.remove("category");
            }
            _ if version < 15 && text(data, "type") == "DiskIO" => {
                self.name = "FileIO";
                data.insert("type".into(), "FileIO".into());
            }
            _ => {}
        }
    }

    /// Before version 10 a DOM event was one marker. This becomes its start, and returns its end.
    pub(super) fn split_dom_event(&mut self) -> Option<Self> {
        let data = self.data.as_mut().filter(|data| text(data, "type") == "DOMEvent")?;
        let (start, end) = amount(data, "startTime").zip(amount(data, "endTime"))?;
        data.retain(|key, _| matches!(&**key, "timeStamp" | "eventType" | "phase"));
        data.insert("type".into(), "tracing".into());
        data.insert("category".into(), "DOMEvent".into());
        data.insert("interval".into(), "start".into());
        let mut last = data.clone();
        last.insert("interval".into(), "end".into());
        self.start = Some(start);
        Some(Self { start: Some(end), data: Some(last), ..*self })
    }

    /// Before version 20, a marker had one time, and its payload told whether it lasted.
    pub(super) fn take_phase_from_payload(&mut self, is_legacy: bool) {
        let Some(data) = &mut self.data else { return };
        let is_tracing = text(data, "type") == "tracing";
        match (text(data, "interval"), amount(data, "startTime").zip(amount(data, "endTime"))) {
            ("start", _) if is_tracing || is_legacy => self.phase = Phase::Start,
            ("end", _) if is_tracing || is_legacy => {
                (self.phase, self.end) = (Phase::End, self.start.take());
            }
            (_, Some((start, end))) if start != end && !is_tracing => {
                (self.phase, self.start, self.end) = (Phase::Interval, Some(start), Some(end));
            }
            _ => {}
        }
        if !matches!(text(data, "type"), "IPC" | "Network") {
            data.retain(|key, _| key != "startTime" && key != "endTime");
        }
    }

    /// Version 21 gave DOM events a type, and a latency in place of a time stamp.
    pub(super) fn give_dom_event_its_type(&mut self) {
        if self.text("type") == "tracing"
            && self.text("category") == "DOMEvent"
            && let Some(data) = &mut self.data
        {
            data.insert("type".into(), "DOMEvent".into());
            let stamp = data.remove("timeStamp").and_then(|stamp| stamp.as_f64());
            if let Some((start, stamp)) = self.start.zip(stamp) {
                data.insert("latency".into(), number(start - stamp));
            }
        }
    }
}

/// Converts the units and types that differ in every version.
pub(super) fn convert(data: &mut Extra, version: u32) {
    let kind = text(data, "type").to_owned();
    let details = if kind == "GCMinor" { "nursery" } else { "timings" };
    match (&*kind, data.get_mut(details)) {
        ("GCMinor", Some(Value::Object(nursery))) if version < 9 => upgrade_nursery(nursery),
        ("GCSlice", Some(Value::Object(timings))) => convert_phase_times(timings, "times"),
        ("GCMajor", Some(Value::Object(timings))) => {
            if version < 9 && !timings.contains_key("status") {
                timings.insert("status".into(), "completed".into());
                let bytes =
                    amount(timings, "allocated").map(|mebibytes| mebibytes * 1024.0 * 1024.0);
                timings.extend(bytes.map(|bytes| ("allocated_bytes".into(), number(bytes))));
            }
            if text(timings, "status") == "completed" {
                convert_phase_times(timings, "totals");
                for key in ["mmu_20ms", "mmu_50ms"] {
                    scale(timings.get_mut(key), |percent| percent / 100.0);
                }
            }
        }
        ("IPC", _) => {
            if let Some(pid) = data.get_mut("otherPid").filter(|pid| pid.is_number()) {
                *pid = pid.to_string().into();
            }
        }
        _ => {}
    }
}

fn upgrade_nursery(nursery: &mut Extra) {
    if text(nursery, "status") == "no collection" {
        nursery.insert("status".into(), "nursery empty".into());
    } else if !nursery.contains_key("status") {
        nursery.insert("status".into(), "complete".into());
        rename(nursery, "nursery_bytes", "bytes_used");
        rename(nursery, "new_nursery_bytes", "new_capacity");
        rename(nursery, "timings", "phase_times");
    }
}

/// From milliseconds under `key` to microseconds under `phase_times`.
fn convert_phase_times(timings: &mut Extra, key: &str) {
    let mut times = members(timings.remove(key).unwrap_or_default());
    times.values_mut().for_each(|time| scale(Some(time), |ms| ms * 1e3));
    timings.insert("phase_times".into(), times.into());
}

fn scale(value: Option<&mut Value>, scaled: impl Fn(f64) -> f64) {
    if let Some(value) = value
        && let Some(old) = value.as_f64()
    {
        *value = number(scaled(old));
    }
}

fn rename(data: &mut Extra, old: &str, new: &str) {
    if let Some(value) = data.remove(old) {
        data.insert(new.into(), value);
    }
}

fn text<'a>(data: &'a Extra, key: &str) -> &'a str {
    data.get(key).and_then(Value::as_str).unwrap_or_default()
}

fn amount(data: &Extra, key: &str) -> Option<f64> {
    data.get(key)?.as_f64()
}
