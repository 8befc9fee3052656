//! Writes a sampled profile for each thread, and then the frames that they use.

use std::io::Write;

use indexmap::IndexSet;
use profpipe_core::Result;
use profpipe_core::analysis::{WeightOption, library_of};
use profpipe_core::json::{JsonWriter, Number};
use profpipe_core::model::{FrameId, Func, Profile, Samples, StackId, ThreadId, Unit, WeightType};
use profpipe_core::plugin::{Context, Exporter};
use profpipe_core::wording::count;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::{FrameNotes, SCHEMA, ThreadNotes, WEIGHT_KEY};
use crate::notes::{self, RunNotes, is_default, marks_among, number_of_mark};

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct SpeedscopeExporter {
    weight: WeightOption,
}

impl Exporter for SpeedscopeExporter {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let profile = &profiles[0];
        let choice = profile.choose_weight(self.weight.name(), cx)?;
        let unit = match &choice.kind.unit {
            Unit::Samples | Unit::Other(_) => "none",
            unit => unit.name(),
        };
        let track = |thread| {
            let (samples, weights) = choice.of(&profile.threads[thread])?;
            (!samples.is_empty()).then_some(Track { thread, samples, weights })
        };
        let tracks: Vec<Track> = profile.threads.ids().filter_map(track).collect();
        let negative = tracks.iter().flat_map(|track| track.weights).filter(|&&w| w < 0.0).count();
        if negative > 0 {
            let samples = count(negative, "sample");
            cx.warn(format!("left out {samples} of negative weight, which speedscope refuses"));
        }

        let mut frames = Frames::new(profile);
        JsonWriter::document(out, |json| {
            json.field("$schema", SCHEMA)?;
            json.field("exporter", concat!("profpipe@", env!("CARGO_PKG_VERSION")))?;
            if !profile.meta.product.is_empty() {
                json.field("name", &profile.meta.product)?;
            }
            json.field(WEIGHT_KEY, &choice.kind)?;
            json.field(notes::KEY, RunNotes::of(profile))?;
            json.field("activeProfileIndex", active_track(profile, &tracks))?;
            json.key("profiles")?.array(&tracks, |json, track| {
                json.object(|json| {
                    json.field(notes::KEY, track.notes(profile, &choice.kind))?;
                    track.write(json, unit, &mut frames)
                })
            })?;
            json.key("shared")?.object(|json| json.column("frames", &frames.written))
        })
    }
}

struct Track<'a> {
    thread: ThreadId,
    samples: &'a Samples,
    weights: &'a [f64],
}

impl Track<'_> {
    fn rows(&self) -> impl Iterator<Item = (Option<StackId>, f64)> {
        let rows = self.samples.stacks.iter().copied().zip(self.weights.iter().copied());
        rows.filter(|&(_, weight)| weight >= 0.0)
    }

    fn notes(&self, profile: &Profile, kind: &WeightType) -> ThreadNotes {
        let thread = &profile.threads[self.thread];
        let process = &profile.processes[thread.process];
        let mark = marks_among(self.samples, |_| kind.can_be_idle());
        let written = (0..self.weights.len()).filter(|&row| self.weights[row] >= 0.0);
        let idle: Vec<u8> = written.map(|row| number_of_mark(mark(row))).collect();
        ThreadNotes {
            pid: process.pid.clone(),
            tid: thread.tid.to_string(),
            process: process.name.clone(),
            system: process.system,
            is_default: profile.meta.default_thread == Some(self.thread),
            idle: if idle.iter().all(|&mark| mark == 0) { Vec::new() } else { idle },
        }
    }

    fn total(&self) -> f64 {
        self.rows().map(|(_, weight)| weight).sum()
    }

    fn write(&self, json: &mut JsonWriter, unit: &str, frames: &mut Frames) -> Result<()> {
        json.field("type", "sampled")?;
        json.field("name", &frames.profile.threads[self.thread].name)?;
        json.field("unit", unit)?;
        json.field("startValue", 0)?;
        json.field("endValue", Number(self.total()))?;
        json.column("samples", self.rows().map(|(stack, _)| frames.root_first(stack)))?;
        json.column("weights", self.rows().map(|(_, weight)| Number(weight)))
    }
}

/// The thread that the profile itself prefers, or else the heaviest.
fn active_track(profile: &Profile, tracks: &[Track]) -> usize {
    let preferred = profile.meta.default_thread.or(profile.meta.selected_threads.first().copied());
    let heaviest = || {
        let totals = tracks.iter().map(Track::total).enumerate();
        totals.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
    };
    tracks.iter().position(|track| Some(track.thread) == preferred).unwrap_or_else(heaviest)
}

/// speedscope merges calls by these, so each stands for a whole function.
#[derive(Hash, PartialEq, Eq, Serialize)]
struct FileFrame<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    col: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    profpipe: FrameNotes,
}

struct Frames<'a> {
    profile: &'a Profile,
    written: IndexSet<FileFrame<'a>, FxBuildHasher>,
    /// By frame.
    positions: Vec<Option<usize>>,
}

impl<'a> Frames<'a> {
    fn new(profile: &'a Profile) -> Self {
        Self { profile, written: IndexSet::default(), positions: vec![None; profile.frames.len()] }
    }

    fn root_first(&mut self, stack: Option<StackId>) -> Vec<usize> {
        let frames = stack.into_iter().flat_map(|stack| self.profile.stacks.frames(stack));
        Vec::from_iter(frames).into_iter().rev().map(|frame| self.position(frame)).collect()
    }

    fn position(&mut self, frame: FrameId) -> usize {
        let (profile, id) = (self.profile, self.profile.func_of(frame));
        *self.positions[frame.index()].get_or_insert_with(|| {
            let Func { line, column: col, is_js, .. } = profile.funcs.get(id);
            let (name, file) = (profile.func_name(id), profile.func_file(id));
            let library = library_of(profile, &profile.frames.get(frame)).filter(|_| !is_js);
            let profpipe = FrameNotes { library: library.map(String::from), is_js };
            self.written.insert_full(FileFrame { name, file, line, col, profpipe }).0
        })
    }
}
