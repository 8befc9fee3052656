//! Reads a file in one pass. The frames may follow the profiles, so a frame's id is its position
//! in the file, and is checked at the end.

use profpipe_core::import::program_of;
use profpipe_core::json::{JsonReader, NO_INDEX};
use profpipe_core::model::{
    Builder, CaveatKind, CommonScale, Frame, FrameId, Func, Lib, Profile, Samples, StackId, Start,
    Thread, Tid, Unit, WeightType,
};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::wording::{count, excerpt};
use profpipe_core::{Error, Result};
use serde::Deserialize;

use super::{FrameNotes, ThreadNotes, WEIGHT_KEY, events};
use crate::notes::{self, RunNotes, set_marks};

#[derive(Deserialize)]
pub(super) struct SpeedscopeImporter {}

impl Importer for SpeedscopeImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut builder = Builder::new();
        let (mut tracks, mut active, mut name, mut weight) = (None, None, None, None::<WeightType>);
        let (mut json, mut run) = (input.json(), RunNotes::default());
        let (mut frames, mut exporter) = (Vec::new(), serde_json::Value::Null);
        json.object(|json, key| match key {
            "shared" => json.object(|json, key| match key {
                "frames" => json.array(|json| json.parse().map(|frame| frames.push(frame))),
                _ => json.skip(),
            }),
            "profiles" => {
                json.list(|json| Track::read(json, &mut builder, cx)).map(|t| tracks = Some(t))
            }
            "activeProfileIndex" => json.number().map(|index| active = index),
            "exporter" => json.parse().map(|name| exporter = name),
            "name" => json.parse().map(|text| name = text),
            WEIGHT_KEY => json.parse().map(|note| weight = note),
            notes::KEY => json.parse().map(|notes| run = notes),
            _ => json.skip(),
        })?;
        json.finish()?;
        let tracks = tracks.ok_or_else(|| Error::new("there is no list of `profiles`"))?;
        let exporter = exporter.as_str().unwrap_or_default();
        let has_lines = LINE_PROFILERS.iter().any(|name| exporter.starts_with(name));
        frames.into_iter().for_each(|frame| add_frame(frame, has_lines, &mut builder));
        check_frames(&builder.profile)?;
        add_threads(tracks, &mut builder);

        let mut profile = builder.finish();
        run.apply_to(&mut profile);
        if let Some(kind) = weight {
            profile.sample_tables_mut().for_each(|table| table.weights[0].kind = kind.clone());
        }
        profile.meta.product = name.map(without_arguments).unwrap_or_default();
        profile.meta.symbolicated = Some(true);
        let active = profile.threads.ids().find(|thread| Some(thread.index() as f64) == active);
        profile.meta.selected_threads.extend(active);
        Ok(profile)
    }
}

/// pyinstrument names a profile by the whole command line.
fn without_arguments(name: String) -> String {
    let quoted = name.strip_prefix("CPU profile for '").and_then(|rest| rest.rsplit_once("' at "));
    let Some((target, _date)) = quoted else { return name };
    match target.strip_prefix("Program: ") {
        Some(command) => program_of(command).into(),
        // Before version 5 there was no such word; since then, a target may be a block of code.
        None if target.starts_with(char::is_uppercase) && target.contains(" at ") => target.into(),
        None => program_of(target).into(),
    }
}

/// Their frames have the line that was running, and not the one on which a function starts.
const LINE_PROFILERS: [&str; 2] = ["py-spy", "rbspy"];

#[derive(Deserialize)]
struct FileFrame {
    name: String,
    file: Option<String>,
    line: Option<f64>,
    col: Option<f64>,
    #[serde(default)]
    profpipe: FrameNotes,
}

fn add_frame(frame: FileFrame, is_line: bool, builder: &mut Builder) {
    let position = |number: Option<f64>| number.filter(|&n| n >= 1.0).map(|n| n as u32);
    let mut func = Func::new(builder.string(&frame.name));
    func.source = frame.file.filter(|file| !file.is_empty()).map(|file| builder.source_file(&file));
    let place = (position(frame.line), position(frame.col));
    (func.line, func.column) = if is_line { (None, None) } else { place };
    let lib = frame.profpipe.library.map(|name| builder.lib(Lib::at(&name)));
    (func.is_js, func.resource) = (frame.profpipe.is_js, lib.map(|lib| builder.lib_resource(lib)));
    let mut frame = Frame::new(builder.func(func));
    frame.lib = lib;
    (frame.line, frame.column) = if is_line { place } else { (None, None) };
    builder.profile.frames.push(frame);
}

fn check_frames(profile: &Profile) -> Result<()> {
    match profile.stacks.iter().find(|row| row.frame.index() >= profile.frames.len()) {
        Some(row) => Err(Error::new(format!(
            "frame {} is used, but shared.frames has {}",
            row.frame.index(),
            count(profile.frames.len(), "frame")
        ))),
        None => Ok(()),
    }
}

/// One of the file's `profiles`.
struct Track {
    name: Option<String>,
    notes: Option<ThreadNotes>,
    /// Sampled profiles have an order, but no times.
    samples: Samples,
    /// When an evented one starts and ends, in milliseconds.
    span: Option<(f64, f64)>,
}

impl Track {
    fn read(json: &mut JsonReader, builder: &mut Builder, cx: &mut Context) -> Result<Self> {
        let (mut kind, mut name, mut unit) = (None::<String>, None, None::<String>);
        let (mut stacks, mut weights, mut calls) = (None, None, None);
        let (mut start, mut end, mut notes) = (None, None, None);
        let weight = |json: &mut JsonReader| json.parse::<f64>();
        json.object(|json, key| match key {
            "type" => json.parse().map(|text| kind = text),
            "name" => json.parse().map(|text| name = text),
            "unit" => json.parse().map(|text| unit = text),
            "startValue" => read_bound(json).map(|number| start = number),
            "endValue" => read_bound(json).map(|number| end = number),
            "samples" => {
                json.list(|json| read_stack(json, builder)).map(|list| stacks = Some(list))
            }
            notes::KEY => json.parse().map(|read| notes = read),
            "weights" => json.list(weight).map(|list| weights = Some(list)),
            "events" => events::read(json, builder).map(|read| calls = Some(read)),
            _ => json.skip(),
        })?;
        let missing = |key: &str| json.error(format!("the profile has no `{key}`"));
        let unit = match unit.as_deref() {
            None | Some("none") => Unit::Samples,
            Some(unit) => Unit::named(unit),
        };
        let weight_name = if unit.in_nanoseconds().is_some() { "time" } else { unit.name() };
        let weight_type = WeightType::new(weight_name, unit.clone());
        match kind.as_deref().ok_or_else(|| missing("type"))? {
            "sampled" => {
                let stacks = stacks.ok_or_else(|| missing("samples"))?;
                let weights = weights.ok_or_else(|| missing("weights"))?;
                if stacks.len() != weights.len() {
                    let (samples, weights) =
                        (count(stacks.len(), "sample"), count(weights.len(), "weight"));
                    return Err(json.error(format!("the profile has {samples} and {weights}")));
                }
                let mut samples = Samples::new([weight_type]);
                (samples.stacks, samples.weights[0].values) = (stacks, weights);
                Ok(Self { name, notes, samples, span: None })
            }
            "evented" => {
                let mut calls = calls.ok_or_else(|| missing("events"))?;
                if calls.leave_all(end) {
                    cx.caveat(
                        CaveatKind::Estimate,
                        "some frames are never closed; they last until their profile's end",
                    );
                }
                let to_ms = |at: Option<f64>| Some(at? * unit.in_nanoseconds()? / 1e6);
                Ok(Self {
                    name,
                    notes,
                    samples: calls.into_samples(weight_type),
                    span: to_ms(start).zip(to_ms(end)),
                })
            }
            other => Err(json.error(format!(
                "the type of a profile is `sampled` or `evented`, not {}",
                excerpt(other)
            ))),
        }
    }
}

/// Some versions of dotnet-trace put the number in quotes.
fn read_bound(json: &mut JsonReader) -> Result<Option<f64>> {
    match json.peek()? {
        Some(b'"') => json.string(|text| text.parse().ok()),
        _ => json.number(),
    }
}

fn read_stack(json: &mut JsonReader, builder: &mut Builder) -> Result<Option<StackId>> {
    let frames = json.indexes()?;
    if frames.contains(&NO_INDEX) {
        return Err(json.error("a frame of the sample is null or negative"));
    }
    Ok(builder.stack_of(frames.into_iter().map(|frame| FrameId::from_index(frame as usize))))
}

fn add_threads(tracks: Vec<Track>, builder: &mut Builder) {
    // Times can be summed over threads only in one unit.
    let kinds = tracks.iter().map(|track| &track.samples.weights[0].kind);
    let time = CommonScale::of(
        &kinds.filter(|kind| kind.unit.in_nanoseconds().is_some()).collect::<Vec<_>>(),
    );
    let first_times =
        tracks.iter().filter_map(|track| track.samples.times.as_ref()?.first().copied());
    let start = first_times.min_by(f64::total_cmp).unwrap_or(0.0);
    let span =
        tracks.iter().filter_map(|track| track.span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    builder.profile.meta.start = Start::from_ms(start);
    builder.profile.meta.duration =
        span.map(|(start, end)| end - start).filter(|ms| ms.is_normal() && *ms > 0.0);

    for (number, Track { name, notes, mut samples, .. }) in (1..).zip(tracks) {
        let weights = &mut samples.weights[0];
        if let Some(CommonScale { kind, .. }) = &time
            && let Some(factor) = weights.kind.unit.factor_to(&kind.unit)
        {
            weights.values.iter_mut().for_each(|weight| *weight *= factor);
            weights.kind = kind.clone();
        }
        samples.times.iter_mut().flatten().for_each(|time| *time -= start);
        let name = name.map_or_else(|| format!("Profile {number}"), without_arguments);
        let (name, notes) = match notes {
            Some(notes) => (name, notes),
            None => {
                named_by_py_spy(&name).unwrap_or_else(|| (name, numbered("0", &number.to_string())))
            }
        };
        set_marks(&mut samples, notes.idle);
        let process = builder.process(notes.pid);
        let profile = &mut builder.profile;
        (profile.processes[process].name, profile.processes[process].system) =
            (notes.process, notes.system);
        let mut thread = Thread::new(process, Tid::parse(&notes.tid), &name);
        thread.tables[0] = samples;
        let thread = profile.threads.push(thread);
        profile.meta.default_thread =
            profile.meta.default_thread.or(notes.is_default.then_some(thread));
    }
}

fn numbered(pid: &str, tid: &str) -> ThreadNotes {
    ThreadNotes { pid: pid.into(), tid: tid.into(), ..ThreadNotes::default() }
}

/// `Process 12 Thread 13 "MainThread"`, where the process may be missing and the name empty.
fn named_by_py_spy(title: &str) -> Option<(String, ThreadNotes)> {
    let process = title.strip_prefix("Process ").and_then(|rest| rest.split_once(' '));
    let (pid, rest) = process.unwrap_or(("0", title));
    let (tid, name) = rest.strip_prefix("Thread ")?.strip_suffix('"')?.split_once(" \"")?;
    let name = if name.is_empty() { format!("Thread {tid}") } else { name.into() };
    Some((name, numbered(pid, tid)))
}
