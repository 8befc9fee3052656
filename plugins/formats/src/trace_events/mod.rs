//! The JSON trace events of Chrome, Node, Hermes, py-spy and compilers.

mod args;
mod counters;
mod listed;
mod nesting;
mod sampled;
mod spans;
mod trace;
mod wire;

use profpipe_core::json::JsonReader;
use profpipe_core::model::Profile;
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use self::trace::Trace;
use self::wire::Event;

register_outside_tests! {
    Plugin::importer::<TraceImporter>("trace-events", "JSON traces of Chrome, Node.js, Hermes and compilers", sniff)
        .with_endings(&[".json"])
        .with_features(&[Threads, Times, Markers, Counters, Labels, Categories, Lines, SeveralWeights, Units, SamplesWithoutStack, NegativeWeights, FractionalCounts])
}

fn sniff(probe: &Probe) -> Match {
    let json = probe.json();
    (json["traceEvents"].is_array() || json[0]["ph"].is_string()).into()
}

#[derive(Deserialize)]
struct TraceImporter {}

impl Importer for TraceImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (json, mut trace, mut has_events) = (&mut input.json(), Trace::default(), false);
        if json.peek()? == Some(b'[') {
            read_events(json, &mut trace)?;
        } else {
            json.object(|json, key| match key {
                "traceEvents" => read_events(json, &mut trace).map(|()| has_events = true),
                "samples" => json.array(|json| trace.sampled.listed.read_sample(json)),
                "stackFrames" => json.object(|json, id| trace.sampled.listed.read_frame(id, json)),
                _ => json.skip(),
            })?;
            if !has_events {
                return Err(Error::new("there is no `traceEvents`"));
            }
        }
        json.finish()?;
        trace.finish(cx)
    }
}

/// A program that may be killed never closes the array, and may leave a last comma.
fn read_events(json: &mut JsonReader, trace: &mut Trace) -> Result<()> {
    json.enter_array()?;
    let mut event = Event::default();
    while json.peek()?.is_some() && json.next_element()? {
        if !matches!(json.peek()?, None | Some(b']')) {
            event.read(json)?;
            trace.add(&event).map_err(|error| json.error(error))?;
        }
    }
    Ok(())
}
