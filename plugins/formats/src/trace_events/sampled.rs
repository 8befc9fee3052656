//! A trace's samples: V8's profiles, which come in chunks, and the list `samples`.

use indexmap::IndexMap;
use profpipe_core::Result;
use profpipe_core::model::{Builder, CaveatKind, Samples, ThreadId};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use serde::Deserialize;
use serde_json::Value;

use super::listed::Listed;
use super::trace::thread;
use super::wire::{Event, Id, Place};
use crate::v8::lines::{at_line, spread_ticks};
use crate::v8::nodes::{Node, Nodes};
use crate::v8::timing::{add_lengths, fit_deltas};
use crate::v8::tree::Tree;

const MISSING: &str = "(missing)";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Data {
    start_time: Option<f64>,
    nodes: Vec<Node>,
    samples: Vec<i64>,
    time_deltas: Vec<f64>,
    /// By sample; 0 where it is unknown.
    lines: Vec<i64>,
    cpu_profile: Option<Box<Data>>,
}

#[derive(Default)]
struct V8Profile {
    /// The thread and the time of the event that starts it. Its chunks are on another thread.
    start: Option<(Id, f64)>,
    nodes: Nodes,
    /// Each with its event's time.
    chunks: Vec<(f64, Data)>,
}

#[derive(Default)]
pub(super) struct Sampled {
    /// By process and id.
    profiles: IndexMap<(Id, Id), V8Profile>,
    pub listed: Listed,
}

/// The `data` of an event that is part of a V8 profile. Its phase differs from writer to writer,
/// and a program may name an event of its own so.
pub(super) fn v8_data(event: &Event) -> Result<Option<Data>> {
    #[derive(Deserialize)]
    struct Args {
        data: Data,
    }
    // Nearly all are such chunks, and take half as long without the way through untyped JSON.
    if (&*event.ph, &*event.name.0) == ("P", "ProfileChunk")
        && let Ok(Args { data }) = serde_json::from_slice(&event.raw_args)
    {
        return Ok(Some(data));
    }
    if !matches!(&*event.name.0, "Profile" | "ProfileChunk" | "CpuProfile") {
        return Ok(None);
    }
    let data = event.args()?.get_mut("data").map(Value::take).unwrap_or_default();
    let is_marked = event.ph == "P" || data.get("startTime").is_some();
    let is_v8 = data.get("cpuProfile").is_some() || is_marked && event.name.0 != "CpuProfile";
    if !is_v8 {
        return Ok(None);
    }
    Ok(Some(serde_json::from_value::<Option<Data>>(data)?.unwrap_or_default()))
}

impl Sampled {
    pub(super) fn add_to_v8_profile(&mut self, event: &Event, mut data: Data, time: f64) {
        if let Some(inner) = data.cpu_profile.take() {
            let time_deltas = [data.time_deltas, inner.time_deltas].concat();
            let start_time = data.start_time.or(inner.start_time);
            data = Data { start_time, time_deltas, lines: data.lines, ..*inner };
        }
        // Old versions give a whole profile in one event, without an id.
        let is_whole = event.name.0 == "CpuProfile";
        let id =
            if is_whole { Id(format!("whole {}", self.profiles.len())) } else { event.id.clone() };
        let profile = self.profiles.entry((event.place.pid.clone(), id)).or_default();
        if event.name.0 != "ProfileChunk" {
            profile.start = Some((event.place.tid.clone(), data.start_time.unwrap_or(time)));
        }
        std::mem::take(&mut data.nodes).into_iter().for_each(|node| profile.nodes.push(node));
        profile.chunks.push((time, data));
    }

    pub(super) fn starts(&self) -> impl Iterator<Item = f64> {
        let starts = self.profiles.values().filter_map(|profile| Some(profile.start.as_ref()?.1));
        starts.chain(self.listed.times())
    }

    /// Profiles that overlap on one thread would count its time twice, so a later one gets a
    /// thread of its own. Returns each of these with the thread that it is of.
    pub(super) fn finish(
        self,
        origin: f64,
        builder: &mut Builder,
        cx: &mut Context,
    ) -> Result<Vec<(ThreadId, ThreadId)>> {
        let mut tables = self.listed.tables(origin, builder)?;
        for ((pid, id), profile) in self.profiles {
            let place = format!("the profile {} of process {}", id.0, pid.0);
            let samples = profile.chunks.iter().map(|(_, data)| data.samples.len()).sum();
            match profile.start.clone() {
                _ if samples == 0 => {}
                None => cx.caveat(
                    CaveatKind::LostSamples,
                    format!(
                        "left out {} of {place}, whose start is missing",
                        count(samples, "sample")
                    ),
                ),
                Some((tid, start)) => {
                    let samples = profile
                        .samples(start - origin, builder, cx)
                        .map_err(|error| error.at(place))?;
                    tables.push((Place { pid, tid }, samples));
                }
            }
        }
        let (mut own_threads, mut spans, mut intervals) = (Vec::new(), 0.0, 0.0);
        let first_time = |samples: &Samples| samples.span(0).map_or(0.0, |span| span.0);
        tables.sort_by(|a, b| first_time(&a.1).total_cmp(&first_time(&b.1)));
        for (place, mut samples) in tables {
            if let Some(interval) = add_lengths(&mut samples, None, None) {
                spans += interval * samples.len() as f64;
                intervals += samples.len() as f64;
            }
            let shared = thread(&place, builder);
            let earlier = &mut builder.profile.threads[shared].tables[0];
            match earlier.times.as_deref().and_then(<[f64]>::last) {
                None => *earlier = samples,
                Some(&last) if last <= first_time(&samples) => {
                    for (row, &time) in samples.times.iter().flatten().enumerate() {
                        earlier.push(
                            samples.stacks[row],
                            Some(time),
                            &[0, 1].map(|it| samples.weights[it].values[row]),
                        );
                    }
                }
                Some(_) => {
                    let tid = Id(format!("{}.{}", place.tid.0, own_threads.len() + 1));
                    let own = thread(&Place { tid, ..place }, builder);
                    builder.profile.threads[own].tables[0] = samples;
                    own_threads.push((own, shared));
                }
            }
        }
        if !own_threads.is_empty() {
            cx.warn("a thread was profiled twice at the same time; each profile is a thread, so choose one");
        }
        builder.profile.meta.interval = Some(spans / intervals).filter(|mean| mean.is_normal());
        Ok(own_threads)
    }
}

impl V8Profile {
    /// Nodes and deltas run on from chunk to chunk.
    fn samples(mut self, mut now: f64, builder: &mut Builder, cx: &mut Context) -> Result<Samples> {
        self.chunks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut nodes = std::mem::take(&mut self.nodes);
        let sampled = self.chunks.iter().flat_map(|(_, data)| data.samples.iter().copied());
        // A trace that ends early lacks children, and one whose buffer overflowed lacks whole chunks.
        if nodes.stand_in(MISSING, sampled) {
            cx.caveat(CaveatKind::LostSamples, format!(
                "the trace lacks parts of a profile, so samples are missing, later times are too early, \
                 and some stacks start at `{MISSING}`"
            ));
        }
        let tree = Tree::new(&nodes)?;
        let (stacks, mut samples) = (tree.stacks(builder)?, Samples::default());
        let deltas = self.deltas(cx);
        let chunks = self.chunks.iter().map(|(_, data)| data);
        let rows = chunks.flat_map(|data| {
            data.samples.iter().enumerate().map(|(row, &id)| (id, data.lines.get(row).copied()))
        });
        for ((id, line), delta) in rows.zip(deltas) {
            now += delta;
            let stack = stacks[tree.position(id)?];
            let stack = stack.map(|stack| at_line(stack, line.unwrap_or(0), builder));
            samples.push(stack, Some(now / 1e3), &[1.0]);
        }
        if let [(_, whole)] = &self.chunks[..] {
            let positions = whole.samples.iter().filter_map(|&id| tree.find(id));
            spread_ticks(&nodes, positions, &mut samples, builder);
        }
        Ok(samples)
    }

    /// One for each sample. A chunk may hold those of its neighbour.
    fn deltas(&mut self, cx: &mut Context) -> Vec<f64> {
        let samples: usize = self.chunks.iter().map(|(_, data)| data.samples.len()).sum();
        let all =
            Vec::from_iter(self.chunks.iter().flat_map(|(_, data)| &data.time_deltas).copied());
        if all.len() == samples {
            return all;
        }
        let chunks = self.chunks.iter_mut().map(|(_, it)| (&mut it.time_deltas, it.samples.len()));
        fit_deltas(chunks.collect(), cx);
        self.chunks.iter_mut().flat_map(|(_, data)| data.time_deltas.drain(..)).collect()
    }
}
