//! The files of pyinstrument, a Python profiler: a session, which has every sample, and its JSON
//! report, which has a tree.

use profpipe_core::import::{KnownFrames, NO_SAMPLES, program_of};
use profpipe_core::json::JsonReader;
use profpipe_core::model::{
    Builder, CaveatKind, FrameId, Profile, Quantity, Samples, StackId, Start, ThreadId, Tid, Unit,
    WeightType,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

register_outside_tests! {
    Plugin::importer::<PyinstrumentImporter>(
        "pyinstrument", "The session or JSON of pyinstrument, a Python profiler", sniff
    )
    .with_endings(&[".pyisession", ".json"])
    .with_features(&[Threads, Times, Lines, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let json = probe.json();
    let is_report = json.get("root_frame").is_some() && json["sample_count"].is_number();
    (is_report || json["frame_records"].is_array()).into()
}

#[derive(Deserialize)]
struct PyinstrumentImporter {}

impl Importer for PyinstrumentImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut json, mut builder, mut has_data) = (input.json(), Builder::new(), false);
        builder.profile.meta.product = "Python".into();
        json.object(|json, key| {
            let meta = &mut builder.profile.meta;
            match key {
                "start_time" => meta.start = Start::Date(json.parse::<f64>()? * 1e3),
                "duration" => meta.duration = Some(json.parse::<f64>()? * 1e3),
                "target_description" => {
                    if let Some(command) = json.parse::<String>()?.strip_prefix("Program: ") {
                        meta.product = program_of(command).into();
                    }
                }
                "frame_records" => read_records(json, &mut builder)?,
                "root_frame" if !json.null()? => {
                    add_tree(read_tree(json)?, &mut builder);
                    let text = "unless it was made with --show-all, pyinstrument's JSON counts calls \
                                of under 1% as their caller's own time; its session file has them all";
                    cx.add_caveat(CaveatKind::Estimate, text);
                }
                "root_frame" => {}
                _ => json.skip()?,
            }
            has_data |= ["frame_records", "root_frame"].contains(&key);
            Ok(())
        })?;
        json.finish()?;
        if !has_data {
            return Err(Error::new("expected the key `frame_records` or `root_frame`"));
        }
        let mut profile = builder.finish();
        if profile.sample_count() == 0 {
            cx.warn(NO_SAMPLES);
        }
        profile.meta.symbolicated = Some(true);
        Ok(profile)
    }
}

fn micros(seconds: f64) -> f64 {
    (seconds * 1e6).round()
}

fn table<'a>(name: &str, id: &str, builder: &'a mut Builder) -> &'a mut Samples {
    let thread: ThreadId = builder.thread(0, Tid::parse(id), name);
    let thread = &mut builder.profile.threads[thread];
    if thread.tables[0].is_empty() {
        let time = WeightType::new("time", Unit::Microseconds).measuring(Quantity::WallTime);
        (thread.tables[0], thread.is_main) = (Samples::new([time]), name == "MainThread");
    }
    &mut thread.tables[0]
}

/// Each record is a stack, from its thread down, and the seconds since the record before.
fn read_records(json: &mut JsonReader, builder: &mut Builder) -> Result<()> {
    let (mut known, mut now) = (KnownFrames::default(), 0.0);
    json.array(|json| {
        let (calls, seconds): (Vec<String>, f64) = json.parse()?;
        if !(0.0..1e9).contains(&seconds) {
            return Err(json.error("expected the seconds that this sample took"));
        }
        let thread =
            calls.first().map(|call| fields(call)).filter(|[_, file, _]| *file == "<thread>");
        let calls = without_launcher(&calls[usize::from(thread.is_some())..]);
        let frames: Vec<FrameId> =
            calls.iter().map(|it| known.get(it, || frame(it, builder))).collect();
        let stack = builder.stack_of(frames);
        let [name, _, id] = thread.unwrap_or(["main", "", "0"]);
        let samples = table(name, id, builder);
        // Rounding the clock, and not each sample, keeps the total.
        let (start, end) = (micros(now), micros(now + seconds));
        samples.push(stack, Some(start / 1e3), &[end - start]);
        samples.set_stretch(samples.len() - 1, (end - start) / 1e3);
        now += seconds;
        Ok(())
    })
}

/// A function's name, file and first line, with NULs between. Attributes follow, each after U+0001.
fn fields(call: &str) -> [&str; 3] {
    let mut fields = call.split('\x01').next().unwrap_or_default().split('\0');
    [(); 3].map(|()| fields.next().unwrap_or_default())
}

fn frame(call: &str, builder: &mut Builder) -> FrameId {
    let [name, file, first_line] = fields(call);
    let line = call.split('\x01').skip(1).find_map(|attribute| attribute.strip_prefix('l'));
    builder.source_frame(name, file, first_line.parse().ok(), line.and_then(|it| it.parse().ok()))
}

/// Leaves out the calls by which the `pyinstrument` command starts the script, as its reports do.
fn without_launcher(calls: &[String]) -> &[String] {
    let is_command = |call: &String| {
        let file = fields(call)[1];
        file.ends_with("pyinstrument/__main__.py") || file.ends_with("pyinstrument\\__main__.py")
    };
    let is_runner = |call: &&String| {
        let file = fields(call)[1];
        ["<string>", "<frozen runpy>"].contains(&file) || file.ends_with("runpy.py")
    };
    let Some(command) = calls.iter().rposition(is_command) else { return calls };
    let script = command + 1 + calls[command + 1..].iter().take_while(is_runner).count();
    &calls[script.min(calls.len() - 1)..]
}

#[derive(Default)]
struct Node {
    parent: Option<usize>,
    function: String,
    file: Option<String>,
    first_line: Option<i64>,
    /// In seconds, with its callees'.
    time: f64,
}

/// Callers come before their callees. The tree is as deep as the program's stacks, hence no recursion.
fn read_tree(json: &mut JsonReader) -> Result<Vec<Node>> {
    let (mut nodes, mut at) = (vec![Node::default()], 0);
    json.enter_object()?;
    loop {
        let caller = match json.next_key()?.as_deref() {
            Some("children") => json.enter_array().map(|()| at)?,
            Some(key) => {
                nodes[at].read_field(key, json)?;
                continue;
            }
            None => match nodes[at].parent {
                Some(parent) => parent,
                None => return Ok(nodes),
            },
        };
        at = caller;
        if json.next_element()? {
            json.enter_object()?;
            at = nodes.len();
            nodes.push(Node { parent: Some(caller), ..Node::default() });
        }
    }
}

impl Node {
    fn read_field(&mut self, key: &str, json: &mut JsonReader) -> Result<()> {
        match key {
            "function" => self.function = json.parse()?,
            "file_path" => self.file = json.parse()?,
            "line_no" => self.first_line = json.parse()?,
            "time" => self.time = json.parse()?,
            _ => json.skip()?,
        }
        Ok(())
    }
}

fn add_tree(nodes: Vec<Node>, builder: &mut Builder) {
    let mut own_times = Vec::from_iter(nodes.iter().map(|node| micros(node.time)));
    let mut stacks: Vec<StackId> = Vec::new();
    for node in &nodes {
        let file = node.file.as_deref().unwrap_or_default();
        let first_line = node.first_line.and_then(|line| line.try_into().ok());
        let frame = builder.source_frame(&node.function, file, first_line, None);
        stacks.push(builder.stack(node.parent.map(|parent| stacks[parent]), frame));
        if let Some(parent) = node.parent {
            own_times[parent] -= micros(node.time);
        }
    }
    let samples = table("main", "0", builder);
    // The times were rounded, so callees may seem to outlast their caller by a microsecond.
    for (stack, time) in stacks.into_iter().zip(own_times).filter(|&(_, time)| time > 0.0) {
        samples.push(Some(stack), None, &[time]);
    }
}
