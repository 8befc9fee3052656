//! A trace's samples: V8's profiles, which come in chunks, and the list `samples`.

use indexmap::{IndexMap, IndexSet};
use profpipe_core::analysis::split_place;
use profpipe_core::model::{Builder, CaveatKind, Samples, ThreadId};
use profpipe_core::plugin::Context;
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::trace::thread;
use super::wire::{Event, Id, Number, Sample, StackFrame};
use crate::v8::lines::{at_line, spread_ticks};
use crate::v8::timing::{add_lengths, fit_deltas};
use crate::v8::tree::Tree;
use crate::v8::wire::{CallFrame, Node};

const MISSING: &str = "(missing)";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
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
    /// Each with its event's time.
    chunks: Vec<(f64, Data)>,
}

#[derive(Default)]
pub(super) struct Sampled {
    /// By process and id.
    profiles: IndexMap<(Id, Id), V8Profile>,
    pub listed: Vec<Sample>,
    frames: Vec<Node>,
    frame_ids: IndexSet<String>,
}

/// Its phase differs from writer to writer, and a program may name an event of its own so.
pub(super) fn is_v8_profile(event: &Event) -> bool {
    let has = |key: &str| event.args["data"].get(key).is_some();
    match &*event.name.0 {
        "Profile" | "ProfileChunk" => event.ph == "P" || has("startTime") || has("cpuProfile"),
        "CpuProfile" => has("cpuProfile"),
        _ => false,
    }
}

impl Sampled {
    pub(super) fn add_to_v8_profile(&mut self, mut event: Event, time: f64) -> Result<()> {
        let data = event.args.get_mut("data").map(serde_json::Value::take).unwrap_or_default();
        let mut data = serde_json::from_value::<Option<Data>>(data)?.unwrap_or_default();
        if let Some(inner) = data.cpu_profile.take() {
            let time_deltas = [data.time_deltas, inner.time_deltas].concat();
            let start_time = data.start_time.or(inner.start_time);
            data = Data { start_time, time_deltas, lines: data.lines, ..*inner };
        }
        // Old versions give a whole profile in one event, without an id.
        let is_whole = event.name.0 == "CpuProfile";
        let id = if is_whole { Id(format!("whole {}", self.profiles.len())) } else { event.id };
        let profile = self.profiles.entry((event.pid, id)).or_default();
        if event.name.0 != "ProfileChunk" {
            profile.start = Some((event.tid, data.start_time.unwrap_or(time)));
        }
        profile.chunks.push((time, data));
        Ok(())
    }

    pub(super) fn add_frame(&mut self, id: &str, frame: &StackFrame) {
        let mut number = |id: &str| Some(self.frame_ids.insert_full(id.into()).0 as i64 + 1);
        let (id, parent) = (number(id), frame.parent.as_ref().and_then(|parent| number(&parent.0)));
        self.frames.push(Node { id, parent, ..node(frame) });
    }

    pub(super) fn starts(&self) -> impl Iterator<Item = f64> {
        let starts = self.profiles.values().filter_map(|profile| Some(profile.start.as_ref()?.1));
        starts.chain(self.listed.iter().map(|sample| sample.ts.0))
    }

    /// Profiles that overlap on one thread would count its time twice, so a later one gets a
    /// thread of its own. Returns each of these with the thread that it is of.
    pub(super) fn finish(
        self,
        origin: f64,
        builder: &mut Builder,
        cx: &mut Context,
    ) -> Result<Vec<(ThreadId, ThreadId)>> {
        let mut tables = self.listed_tables(origin, builder)?;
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
                    tables.push(((pid, tid), samples));
                }
            }
        }
        let (mut own_threads, mut spans, mut intervals) = (Vec::new(), 0.0, 0.0);
        let first_time = |samples: &Samples| samples.span(0).map_or(0.0, |span| span.0);
        tables.sort_by(|a, b| first_time(&a.1).total_cmp(&first_time(&b.1)));
        for ((pid, tid), mut samples) in tables {
            if let Some(interval) = add_lengths(&mut samples, None, None) {
                spans += interval * samples.len() as f64;
                intervals += samples.len() as f64;
            }
            let shared = thread(&pid, &tid, builder);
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
                    let own =
                        thread(&pid, &Id(format!("{}.{}", tid.0, own_threads.len() + 1)), builder);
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

    fn listed_tables(
        &self,
        origin: f64,
        builder: &mut Builder,
    ) -> Result<Vec<((Id, Id), Samples)>> {
        let tree = Tree::new(&self.frames).map_err(|error| error.at("stackFrames"))?;
        let stacks = tree.stacks(builder).map_err(|error| error.at("stackFrames"))?;
        let mut tables: IndexMap<(Id, Id), Samples> = IndexMap::new();
        for (row, sample) in self.listed.iter().enumerate() {
            let find = |id: &Id| {
                let known = self
                    .frame_ids
                    .get_index_of(&id.0)
                    .and_then(|it| tree.position(it as i64 + 1).ok());
                known.ok_or_else(|| {
                    Error::new(format!("samples[{row}]: no frame has the id {}", id.0))
                })
            };
            let stack =
                sample.sf.as_ref().map(find).transpose()?.and_then(|position| stacks[position]);
            let table = tables.entry((sample.pid.clone(), sample.tid.clone())).or_default();
            table.push(
                stack,
                Some((sample.ts.0 - origin) / 1e3),
                &[sample.weight.map_or(1.0, |it| it.0)],
            );
        }
        Ok(tables.into_iter().collect())
    }
}

impl V8Profile {
    /// Nodes and deltas run on from chunk to chunk.
    fn samples(mut self, mut now: f64, builder: &mut Builder, cx: &mut Context) -> Result<Samples> {
        self.chunks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut nodes =
            Vec::from_iter(self.chunks.iter_mut().flat_map(|(_, data)| data.nodes.drain(..)));
        // A trace that ends early lacks children, and one whose buffer overflowed lacks whole chunks.
        let mut ids = FxHashSet::from_iter(nodes.iter().filter_map(|node| node.id));
        nodes.iter_mut().for_each(|node| node.children.retain(|child| ids.contains(child)));
        let sampled = self.chunks.iter().flat_map(|(_, data)| data.samples.iter().copied());
        let used = nodes.iter().filter_map(|node| node.parent.filter(|&id| id > 0)).chain(sampled);
        let missing = Vec::from_iter(used.filter(|&id| ids.insert(id)));
        if !missing.is_empty() {
            cx.caveat(CaveatKind::LostSamples, format!(
                "the trace lacks parts of a profile, so samples are missing, later times are too early, \
                 and some stacks start at `{MISSING}`"
            ));
        }
        nodes.extend(missing.into_iter().map(|id| Node {
            id: Some(id),
            call: call_frame(MISSING),
            ..Node::default()
        }));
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
            let positions = whole.samples.iter().filter_map(|&id| tree.position(id).ok());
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

/// The place in one of Hermes's names is where the function was running, and not where it starts.
fn node(frame: &StackFrame) -> Node {
    let mut call = call_frame(&frame.name);
    let mut running = call.line_number.zip(call.column_number);
    let whole = |number: Option<Number>| number.map(|number| i64::from(number.0 as i32));
    if let Some((line, column)) = whole(frame.func_line).zip(whole(frame.func_column)) {
        (call.line_number, call.column_number) = (Some(line - 1), Some(column - 1));
    } else if let Some(start) = whole(frame.func_virt_addr) {
        // Source maps take the bytecode for one long line.
        (call.line_number, call.column_number) = (Some(0), Some(start));
        running = Some((0, start + whole(frame.offset).unwrap_or(0)));
    }
    Node { call, running, ..Node::default() }
}

/// Hermes writes `name(url:line:column)`, counting from 1.
fn call_frame(text: &str) -> CallFrame {
    let parts = text.strip_suffix(')').and_then(|text| text.split_once('('));
    let from_zero = |number: u32| Some(i64::from(number) - 1);
    match parts.map(|(name, place)| (name, split_place(place))) {
        Some((name, (url, Some(line), Some(column)))) => CallFrame {
            function_name: Some(name.into()),
            url: Some(url.into()),
            line_number: from_zero(line),
            column_number: from_zero(column),
        },
        _ => CallFrame { function_name: Some(text.into()), ..CallFrame::default() },
    }
}
