//! The events that are no samples. They become markers, and where they nest they can become stacks.

use profpipe_core::import::Calls;
use profpipe_core::model::{
    Builder, Category, CategoryId, CaveatKind, Frame, FrameId, Func, Marker, MarkerSchema, Payload,
    PayloadId, Phase, Quantity, StrId, ThreadId, Unit, WeightType,
};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::trace::thread;
use super::wire::Event;

const PAYLOAD_TYPE: &str = "TraceEvent";

/// Among which events a beginning finds its end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Track {
    Thread(ThreadId),
    /// By the process, the category, the id and the name.
    Async(u32),
}

struct Span {
    thread: ThreadId,
    track: Track,
    phase: Phase,
    start: f64,
    end: f64,
    name: StrId,
    category: CategoryId,
    payload: Option<PayloadId>,
    /// For those that nest on their thread.
    frame: Option<FrameId>,
}

#[derive(Default)]
pub(super) struct Spans {
    all: Vec<Span>,
    tracks: FxHashMap<[String; 4], u32>,
}

impl Spans {
    pub(super) fn add(&mut self, event: Event, start: f64, builder: &mut Builder) {
        let (phase, nests) = match (&*event.ph, event.dur) {
            // clang ends with sums of its events, which took no time of their own.
            ("X", Some(_)) => (Phase::Interval, event.args.get("avg ms").is_none()),
            ("B", _) => (Phase::Start, true),
            ("E", _) => (Phase::End, true),
            ("b" | "S", _) => (Phase::Start, false),
            ("e" | "F", _) => (Phase::End, false),
            _ => (Phase::Instant, false),
        };
        let (thread, name) =
            (thread(&event.pid, &event.tid, builder), builder.string(&event.name.0));
        let category = if event.cat.0.is_empty() { "Other" } else { &event.cat.0 };
        let category = builder.category(Category::new(category, "grey"));
        let frame = (nests && phase != Phase::End).then(|| frame(name, &event.args, builder));
        let has_args = event.args.as_object().is_some_and(|args| !args.is_empty());
        let payload =
            has_args.then(|| json!({"type": PAYLOAD_TYPE, "args": event.args.to_string()}));
        let payload = payload.map(|json| builder.payload(Payload::new(json, Vec::new())));
        let track = if nests || matches!(phase, Phase::Instant | Phase::Interval) {
            Track::Thread(thread)
        } else {
            let next = self.tracks.len() as u32;
            Track::Async(
                *self
                    .tracks
                    .entry([event.pid.0, event.cat.0, event.id.0, event.name.0])
                    .or_insert(next),
            )
        };
        let end = start + event.dur.map_or(0.0, |length| length.0.max(0.0));
        self.all.push(Span { thread, track, phase, start, end, name, category, payload, frame });
    }

    pub(super) fn starts(&self) -> impl Iterator<Item = f64> {
        self.all.iter().map(|span| span.start)
    }

    pub(super) fn finish(
        mut self,
        origin: f64,
        makes_stacks: bool,
        builder: &mut Builder,
        cx: &mut Context,
    ) {
        let last = self.all.iter().map(|span| span.end).fold(origin, f64::max);
        self.pair();
        for span in &self.all {
            let [start, end] = [span.start, span.end].map(|time| Some((time - origin) / 1e3));
            let (start, end) =
                (start.filter(|_| span.phase.has_start()), end.filter(|_| span.phase.has_end()));
            let mut marker = Marker::new(span.name, span.phase, start, end);
            (marker.category, marker.payload) = (Some(span.category), span.payload);
            builder.profile.threads[span.thread].markers.push(marker);
        }
        if let Value::Object(schema) = json!({
            "display": ["marker-chart", "marker-table"],
            "tableLabel": "{marker.data.args}",
            "fields": [{"key": "args", "label": "Arguments", "format": "string"}],
        }) {
            builder.profile.marker_schemas.push(MarkerSchema::new(PAYLOAD_TYPE, schema));
        }
        if makes_stacks {
            self.make_stacks([origin, last], builder, cx);
        }
    }

    /// Joins each end to the innermost beginning that is open on its track.
    fn pair(&mut self) {
        self.all.sort_by(|a, b| a.start.total_cmp(&b.start));
        let (mut open, mut paired) =
            (FxHashMap::<Track, Vec<usize>>::default(), Vec::<Span>::new());
        for span in self.all.drain(..) {
            let open = open.entry(span.track).or_default();
            open.extend((span.phase == Phase::Start).then_some(paired.len()));
            match open.pop_if(|_| span.phase == Phase::End).map(|begun| &mut paired[begun]) {
                Some(begun) => {
                    (begun.phase, begun.end) = (Phase::Interval, span.start);
                    begun.payload = begun.payload.or(span.payload);
                }
                None => paired.push(span),
            }
        }
        self.all = paired;
    }

    fn make_stacks(self, [origin, last]: [f64; 2], builder: &mut Builder, cx: &mut Context) {
        let is_stray =
            |span: &&Span| span.phase == Phase::End && matches!(span.track, Track::Thread(_));
        let (strays, mut unended, mut overlapping) =
            (self.all.iter().filter(is_stray).count(), 0, 0);
        // In whole nanoseconds, so that rounding makes no event outlast its caller.
        let since_origin = |time: f64| ((time - origin) * 1e3).round() / 1e3;
        let mut calls = Vec::new();
        for (span, frame) in self.all.iter().filter_map(|span| Some((span, span.frame?))) {
            unended += usize::from(span.phase == Phase::Start);
            let end = if span.phase == Phase::Start { last } else { span.end };
            calls.push((span.thread, since_origin(span.start), since_origin(end), frame));
        }
        calls.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(b.2.total_cmp(&a.2)));
        for of_thread in calls.chunk_by(|a, b| a.0 == b.0) {
            // The times only rise, so neither entering nor leaving fails.
            let (mut nested, mut ends) = (Calls::default(), Vec::new());
            for &(_, start, end, frame) in of_thread {
                while let Some(end) = ends.pop_if(|end| *end <= start) {
                    let _ = nested.leave(end, builder);
                }
                let limit = ends.last().copied().unwrap_or(end);
                // Writers round starts and lengths to microseconds, each on its own.
                overlapping += usize::from(end > limit + 1.0);
                ends.push(end.min(limit));
                let _ = nested.enter(frame, start, builder);
            }
            ends.into_iter().rev().for_each(|end| drop(nested.leave(end, builder)));
            let kind = WeightType::new("time", Unit::Microseconds).measuring(Quantity::WallTime);
            builder.profile.threads[of_thread[0].0].tables[0] = nested.into_samples(kind);
        }
        for (events, fate) in [
            (strays, "ended nothing, and add no time"),
            (unended, "never ended, and last until the trace does"),
            (overlapping, "outlasted the enclosing one, and end with it"),
        ] {
            if events > 0 {
                cx.caveat(CaveatKind::Estimate, format!("{} {fate}", count(events, "event")));
            }
        }
    }
}

/// py-spy adds where the function is.
fn frame(name: StrId, args: &Value, builder: &mut Builder) -> FrameId {
    let mut func = Func::new(name);
    func.source = args["filename"].as_str().map(|file| builder.source_file(file));
    let mut frame = Frame::new(builder.func(func));
    frame.line =
        args["line"].as_u64().and_then(|line| line.try_into().ok()).filter(|&line| line > 0);
    builder.frame(frame)
}
