//! The events that are no samples. They become markers, and where they nest they can become stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use profpipe_core::Result;
use profpipe_core::import::KnownFrames;
use profpipe_core::model::{
    Builder, Category, CategoryId, CaveatKind, FrameId, LabelSetId, Marker, MarkerSchema,
    PayloadId, Phase, StrId, ThreadId, Unit, WeightType,
};
use profpipe_core::plugin::Context;
use profpipe_core::report::Scale;
use profpipe_core::wording::count;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::args::{KnownArgs, PAYLOAD_TYPE};
use super::nesting::{Call, Overlaps, nest};
use super::trace::thread;
use super::wire::{Event, Place};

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
    /// Added to a time since 1970, it would lose its decimals.
    length: f64,
    name: StrId,
    category: CategoryId,
    payload: Option<PayloadId>,
    /// For those that nest on their thread.
    frame: Option<FrameId>,
    detail: Option<LabelSetId>,
    is_header: bool,
    /// Its position in the file.
    position: i64,
    /// Whether one event gives all of it, which may be written when it starts or when it ends.
    is_whole: bool,
}

impl Span {
    fn encloses(&self, other: &Self) -> bool {
        let delay = other.start - self.start;
        delay >= 0.0 && delay + other.length <= self.length && other.length < self.length
    }
}

#[derive(Default)]
pub(super) struct Spans {
    all: Vec<Span>,
    tracks: FxHashMap<[String; 4], u32>,
    args: KnownArgs,
    threads: FxHashMap<Place, ThreadId>,
    categories: KnownFrames<CategoryId>,
}

impl Spans {
    pub(super) fn add(&mut self, event: &Event, start: f64, builder: &mut Builder) -> Result<()> {
        // clang 19 writes a header's beginning and end as a pair, once it has ended.
        let is_header = event.name.0 == "Source" && event.cat.0 == "Source";
        let begun = self.all.last_mut().filter(|it| it.is_header && it.phase == Phase::Start);
        if let Some(begun) = begun.filter(|_| is_header && event.ph == "e") {
            (begun.phase, begun.length) = (Phase::Interval, (start - begun.start).max(0.0));
            begun.is_whole = true;
            return Ok(());
        }
        let args = self.args.of(event, builder)?;
        // PyTorch ends with the span of the recording.
        let is_summary =
            args.is_summary || (event.place.pid.0 == "Spans" && event.cat.0 == "Trace");
        let (phase, nests) = match (&*event.ph, event.dur) {
            ("X", Some(_)) => (Phase::Interval, !is_summary),
            ("b", _) if is_header => (Phase::Start, true),
            ("e", _) if is_header => (Phase::End, true),
            ("B", _) => (Phase::Start, true),
            ("E", _) => (Phase::End, true),
            ("b" | "S", _) => (Phase::Start, false),
            ("e" | "F", _) => (Phase::End, false),
            _ => (Phase::Instant, false),
        };
        let thread = match self.threads.get(&event.place) {
            Some(&known) => known,
            None => {
                *self.threads.entry(event.place.clone()).or_insert(thread(&event.place, builder))
            }
        };
        let name = builder.string(&event.name.0);
        let category = if event.cat.0.is_empty() { "Other" } else { &event.cat.0 };
        let category =
            self.categories.get(category, || builder.category(Category::new(category, "grey")));
        let frame = (nests && phase != Phase::End).then(|| args.frame(name, builder));
        let track = if nests || matches!(phase, Phase::Instant | Phase::Interval) {
            Track::Thread(thread)
        } else {
            let next = self.tracks.len() as u32;
            let key = [&event.place.pid, &event.cat, &event.id, &event.name].map(|it| it.0.clone());
            Track::Async(*self.tracks.entry(key).or_insert(next))
        };
        let detail = frame.and_then(|_| args.labels(builder));
        let is_header = is_header || (event.name.0 == "Source" && detail.is_some());
        let length = event.dur.map_or(0.0, |length| length.max(0.0));
        let (position, is_whole) = (self.all.len() as i64, phase == Phase::Interval);
        self.all.push(Span {
            thread,
            track,
            phase,
            start,
            length,
            name,
            category,
            payload: args.payload,
            frame,
            detail,
            is_header,
            position,
            is_whole,
        });
        Ok(())
    }

    pub(super) fn starts(&self) -> impl Iterator<Item = f64> {
        self.all.iter().map(|span| span.start)
    }

    pub(super) fn finish(mut self, origin: f64, builder: &mut Builder, cx: &mut Context) {
        (self.args, self.tracks) = Default::default();
        self.all.iter_mut().for_each(|span| span.start -= origin);
        let last = self.all.iter().map(|span| span.start + span.length).fold(0.0, f64::max);
        let callees_first = self.has_callees_first();
        self.pair();
        for span in &self.all {
            let [start, end] = [span.start, span.start + span.length].map(|time| Some(time / 1e3));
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
        self.make_stacks(last, callees_first, builder, cx);
    }

    /// Whether the writer adds an event when it ends, as the neighbours in the file show.
    fn has_callees_first(&self) -> bool {
        let pairs = self.all.array_windows();
        let pairs = pairs.filter(|[a, b]| a.is_whole && b.is_whole && a.thread == b.thread);
        let votes = pairs.map(|[a, b]| i64::from(b.encloses(a)) - i64::from(a.encloses(b)));
        votes.sum::<i64>() > 0
    }

    /// Joins each end to the innermost beginning that is open on its track.
    fn pair(&mut self) {
        self.all.sort_by(|a, b| a.start.total_cmp(&b.start));
        let mut open: FxHashMap<Track, Vec<usize>> = FxHashMap::default();
        let mut kept = 0;
        for position in 0..self.all.len() {
            let Span { track, phase, start, payload, .. } = self.all[position];
            if phase == Phase::Start {
                open.entry(track).or_default().push(kept);
            } else if phase == Phase::End
                && let Some(begun) = open.get_mut(&track).and_then(Vec::pop)
            {
                let begun = &mut self.all[begun];
                (begun.phase, begun.length) = (Phase::Interval, start - begun.start);
                begun.payload = begun.payload.or(payload);
                continue;
            }
            self.all.swap(kept, position);
            kept += 1;
        }
        self.all.truncate(kept);
    }

    /// Only for threads without samples, whose time would else count twice.
    fn make_stacks(
        mut self,
        last: f64,
        callees_first: bool,
        builder: &mut Builder,
        cx: &mut Context,
    ) {
        let has_samples = builder.profile.sample_count() > 0;
        self.all.retain(|span| builder.profile.threads[span.thread].tables[0].is_empty());
        let is_stray =
            |span: &&Span| span.phase == Phase::End && matches!(span.track, Track::Thread(_));
        let (strays, mut unended) = (self.all.iter().filter(is_stray).count(), 0);
        let in_ns = |time: f64| (time * 1e3).round() as i64;
        let mut by_thread: BTreeMap<ThreadId, Vec<Call>> = BTreeMap::new();
        for span in self.all {
            let Some(frame) = span.frame else { continue };
            unended += usize::from(span.phase == Phase::Start);
            let end = if span.phase == Phase::Start { last } else { span.start + span.length };
            by_thread.entry(span.thread).or_default().push(Call {
                start: in_ns(span.start),
                end: Reverse(in_ns(end)),
                rank: if span.is_whole && callees_first { -span.position } else { span.position },
                frame,
                detail: span.detail,
                is_header: span.is_header,
                resumptions: 0,
            });
        }
        let mut overlaps = Overlaps::default();
        for (thread, calls) in by_thread {
            let table = nest(calls, &mut overlaps, builder);
            let tables = &mut builder.profile.threads[thread].tables;
            if !has_samples {
                tables.clear();
            }
            tables.push(table);
        }
        let moved = format!(
            "outlasted the enclosing one, by {} in all; that time is cut from it, and counts beside it",
            Scale::new(&WeightType::new("time", Unit::Nanoseconds)).show(overlaps.nanoseconds)
        );
        for (events, fate) in [
            (strays, "ended nothing, and add no time"),
            (unended, "never ended, and last until the trace does"),
            (overlaps.events, &moved),
        ] {
            let text = format!("{} {fate}", count(events, "event"));
            match events {
                0 => {}
                // A browser's trace starts and stops in the midst of events, and its samples are whole.
                _ if has_samples => cx.add_caveat(
                    CaveatKind::Estimate,
                    format!("in threads without samples, {text}"),
                ),
                _ => cx.caveat(CaveatKind::Estimate, text),
            }
        }
    }
}
