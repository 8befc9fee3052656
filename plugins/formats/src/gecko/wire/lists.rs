//! Version 2, in which each sample lists its frames. It is put into the tables of later versions.

use indexmap::IndexSet;
use profpipe_core::Result;
use profpipe_core::json::{JsonReader, KnownValues};
use profpipe_core::model::Extra;
use rustc_hash::FxBuildHasher;
use serde::Deserialize;
use serde_json::Value;

use super::super::notes;
use super::{Table, WireThread};

/// `{location, line}`, or just the key.
#[derive(PartialEq, Eq, Hash)]
pub struct ListedFrame {
    pub key: String,
    pub line: Option<u32>,
    pub category: Option<u32>,
    pub subcategory: Option<u32>,
}

impl ListedFrame {
    pub fn of(frame: &Value) -> Option<Self> {
        let key = match frame.get("location").unwrap_or(frame) {
            Value::String(key) => key.clone(),
            Value::Number(key) => key.to_string(),
            _ => return None,
        };
        let number = |key: &str| u32::try_from(frame.get(key)?.as_u64()?).ok();
        let (category, subcategory) = (number("category"), number("subcategory"));
        Some(Self { key, line: number("line"), category, subcategory })
    }
}

#[derive(Default)]
struct ListedSample {
    stack: Option<usize>,
    time: Option<f64>,
    responsiveness: Option<f64>,
    weight: Option<f64>,
}

#[derive(Deserialize)]
struct ListedMarker {
    #[serde(default)]
    name: String,
    time: Option<f64>,
    #[serde(default)]
    data: Value,
    #[serde(flatten)]
    rest: Extra,
}

#[derive(Default)]
pub(super) struct Lists {
    frames: IndexSet<ListedFrame, FxBuildHasher>,
    /// Most of a file is the same few frames again and again, which need no parsing.
    frames_by_text: KnownValues<usize>,
    stacks: IndexSet<(Option<usize>, usize), FxBuildHasher>,
    samples: Vec<ListedSample>,
    /// Each with the number of the sample that it stood in, if any.
    markers: Vec<(ListedMarker, Option<usize>)>,
}

impl Lists {
    pub(super) fn read_samples(&mut self, json: &mut JsonReader) -> Result<()> {
        json.array(|json| {
            // The viewer of the time replaced the samples that it filtered out by null.
            if json.null()? {
                return Ok(());
            }
            let mut sample = ListedSample::default();
            let mut has_frames = false;
            json.object(|json, key| match key {
                "frames" => {
                    has_frames = true;
                    json.array(|json| self.read_frame(json, &mut sample.stack))
                }
                "extraInfo" => json.object(|json, key| self.read_detail(json, key, &mut sample)),
                _ => self.read_detail(json, key, &mut sample),
            })?;
            if !has_frames {
                return Err(json.error("this sample has no `frames`"));
            }
            self.samples.push(sample);
            Ok(())
        })
    }

    fn read_frame(&mut self, json: &mut JsonReader, stack: &mut Option<usize>) -> Result<()> {
        let frame = self.frames_by_text.read(json, |json| {
            let frame = ListedFrame::of(&json.parse()?);
            let frame = frame.ok_or_else(|| json.error("this frame has no `location`"))?;
            Ok(self.frames.insert_full(frame).0)
        })?;
        *stack = Some(self.stacks.insert_full((*stack, frame)).0);
        Ok(())
    }

    fn read_detail(
        &mut self,
        json: &mut JsonReader,
        key: &str,
        sample: &mut ListedSample,
    ) -> Result<()> {
        match key {
            "time" => sample.time = json.number()?,
            "responsiveness" => sample.responsiveness = json.number()?,
            "weight" => sample.weight = json.number()?,
            "marker" if json.peek()? == Some(b'"') => self.read_marker(json, true)?,
            "marker" => json.array(|json| self.read_marker(json, true))?,
            _ => json.skip()?,
        }
        Ok(())
    }

    pub(super) fn read_markers(&mut self, json: &mut JsonReader) -> Result<()> {
        json.array(|json| self.read_marker(json, false))
    }

    fn read_marker(&mut self, json: &mut JsonReader, is_in_sample: bool) -> Result<()> {
        let marker = match json.peek()? {
            Some(b'"') => {
                let name = json.parse()?;
                Some(ListedMarker { name, time: None, data: Value::Null, rest: Extra::new() })
            }
            _ => json.carried()?,
        };
        let sample = is_in_sample.then_some(self.samples.len());
        self.markers.extend(marker.map(|marker| (marker, sample)));
        Ok(())
    }

    /// Makes the thread's tables, if anything was listed.
    pub(super) fn fill(self, thread: &mut WireThread, json: &JsonReader) -> Result<()> {
        if self.samples.is_empty() && self.markers.is_empty() {
            return Ok(());
        }
        if thread.markers.len() > 0 || (thread.samples.len() > 0 && !self.samples.is_empty()) {
            return Err(json.error("this thread mixes the lists of version 2 with later tables"));
        }
        let mut string = |text: String| {
            thread.strings.push(text);
            Value::from(thread.strings.len() - 1)
        };
        thread.markers = Table::new("markers", &["name", "time", "data", "sample", notes::KEY]);
        for (mut marker, sample) in self.markers {
            let notes = marker.rest.remove(notes::KEY).into();
            let name = string(marker.name);
            thread.markers.push([name, marker.time.into(), marker.data, sample.into(), notes]);
        }
        if thread.samples.len() > 0 {
            return Ok(());
        }
        thread.frames = Table::new("frames", &["location", "line", "category", "subcategory"]);
        for ListedFrame { key, line, category, subcategory } in self.frames {
            thread.frames.push([string(key), line.into(), category.into(), subcategory.into()]);
        }
        thread.stacks = Table::new("stacks", &["prefix", "frame"]);
        for (prefix, frame) in self.stacks {
            thread.stacks.push([prefix.into(), frame.into()]);
        }
        thread.samples = Table::new("samples", &["stack", "time", "responsiveness", "weight"]);
        for ListedSample { stack, time, responsiveness, weight } in self.samples {
            thread.samples.push([stack.into(), time.into(), responsiveness.into(), weight.into()]);
        }
        Ok(())
    }
}
