//! Reads a file in one pass. The frames may follow the profiles, so a frame's id is its position
//! in the file, and is checked at the end.

use profpipe_core::json::{JsonReader, NO_INDEX};
use profpipe_core::model::{
    Builder, Frame, FrameId, Func, Profile, Samples, StackId, Start, Unit, WeightType,
};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::wording::{count, excerpt};
use profpipe_core::{Error, Result};
use serde::Deserialize;

use super::events::Stretches;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SpeedscopeImporter {}

impl Importer for SpeedscopeImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut builder = Builder::new();
        let (mut tracks, mut active, mut name) = (None, None, None);
        let mut json = input.json();
        json.object(|json, key| match key {
            "shared" => json.object(|json, key| match key {
                "frames" => json.array(|json| json.parse().map(|f| add_frame(f, &mut builder))),
                _ => json.skip(),
            }),
            "profiles" => {
                json.list(|json| Track::read(json, &mut builder, cx)).map(|t| tracks = Some(t))
            }
            "activeProfileIndex" => json.number().map(|index| active = index),
            "name" => json.parse().map(|text| name = text),
            _ => json.skip(),
        })?;
        json.finish()?;
        let tracks = tracks.ok_or_else(|| Error::new("there is no list of `profiles`"))?;
        check_frames(&builder.profile)?;
        add_threads(tracks, &mut builder);

        let mut profile = builder.finish();
        profile.meta.product = name.unwrap_or_default();
        profile.meta.symbolicated = Some(true);
        let active = profile.threads.ids().find(|thread| Some(thread.index() as f64) == active);
        profile.meta.selected_threads.extend(active);
        Ok(profile)
    }
}

#[derive(Deserialize)]
struct FileFrame {
    name: String,
    file: Option<String>,
    line: Option<f64>,
    col: Option<f64>,
}

fn add_frame(frame: FileFrame, builder: &mut Builder) {
    let position = |number: Option<f64>| number.filter(|&n| n >= 1.0).map(|n| n as u32);
    let mut func = Func::new(builder.string(&frame.name));
    func.source = frame.file.filter(|file| !file.is_empty()).map(|file| builder.source_file(&file));
    (func.line, func.column) = (position(frame.line), position(frame.col));
    let func = builder.func(func);
    builder.profile.frames.push(Frame::new(func));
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
    unit: Unit,
    stacks: Vec<Option<StackId>>,
    weights: Vec<f64>,
    /// In milliseconds. Sampled profiles have an order, but no times.
    times: Option<Vec<f64>>,
}

impl Track {
    fn read(json: &mut JsonReader, builder: &mut Builder, cx: &mut Context) -> Result<Self> {
        let (mut kind, mut name, mut unit) = (None::<String>, None, None::<String>);
        let (mut stacks, mut weights, mut events, mut end) = (None, None, None, None);
        let weight = |json: &mut JsonReader| json.parse::<f64>();
        json.object(|json, key| match key {
            "type" => json.parse().map(|text| kind = text),
            "name" => json.parse().map(|text| name = text),
            "unit" => json.parse().map(|text| unit = text),
            "endValue" => read_end(json).map(|number| end = number),
            "samples" => {
                json.list(|json| read_stack(json, builder)).map(|list| stacks = Some(list))
            }
            "weights" => json.list(weight).map(|list| weights = Some(list)),
            "events" => Stretches::read(json, builder).map(|read| events = Some(read)),
            _ => json.skip(),
        })?;
        let missing = |key: &str| json.error(format!("the profile has no `{key}`"));
        let unit = match unit.as_deref() {
            None | Some("none") => Unit::Samples,
            Some(unit) => Unit::named(unit),
        };
        match kind.as_deref().ok_or_else(|| missing("type"))? {
            "sampled" => {
                let stacks = stacks.ok_or_else(|| missing("samples"))?;
                let weights = weights.ok_or_else(|| missing("weights"))?;
                if stacks.len() != weights.len() {
                    let (samples, weights) =
                        (count(stacks.len(), "sample"), count(weights.len(), "weight"));
                    return Err(json.error(format!("the profile has {samples} and {weights}")));
                }
                Ok(Self { name, unit, stacks, weights, times: None })
            }
            "evented" => {
                let mut events = events.ok_or_else(|| missing("events"))?;
                if events.close_all(end) {
                    cx.warn("some frames are never closed; they last until their profile's end");
                }
                let to_ms = |ns: f64| events.starts.iter().map(|at| at * ns / 1e6).collect();
                let times = unit.in_nanoseconds().map(to_ms);
                Ok(Self { name, unit, stacks: events.stacks, weights: events.lengths, times })
            }
            other => Err(json.error(format!(
                "the type of a profile is `sampled` or `evented`, not {}",
                excerpt(other)
            ))),
        }
    }
}

/// Some versions of dotnet-trace put the number in quotes.
fn read_end(json: &mut JsonReader) -> Result<Option<f64>> {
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
    let time_units = tracks.iter().filter_map(|t| Some((t.unit.in_nanoseconds()?, t.unit.clone())));
    let finest = time_units.min_by(|a, b| a.0.total_cmp(&b.0));
    let first_times = tracks.iter().filter_map(|track| track.times.as_ref()?.first().copied());
    let start = first_times.min_by(f64::total_cmp).unwrap_or(0.0);
    builder.profile.meta.start = Start::from_ms(start);

    for (number, track) in (1..).zip(tracks) {
        let (kind, factor) = match (track.unit.in_nanoseconds().zip(finest.as_ref()), track.unit) {
            (Some((ns, (finest_ns, unit))), _) => {
                (WeightType::new("time", unit.clone()), ns / finest_ns)
            }
            (None, unit) => (WeightType::new(unit.name(), unit.clone()), 1.0),
        };
        let mut samples = Samples::new([kind]);
        samples.stacks = track.stacks;
        samples.weights[0].values = track.weights.iter().map(|weight| weight * factor).collect();
        samples.times = track.times.map(|times| times.iter().map(|time| time - start).collect());
        let name = track.name.unwrap_or_else(|| format!("Profile {number}"));
        let thread = builder.thread(0, number, &name);
        builder.profile.threads[thread].samples = samples;
    }
}
