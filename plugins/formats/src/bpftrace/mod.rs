//! What bpftrace prints for a map such as `@[kstack, ustack, comm] = count()`.

mod frames;
mod map;

use indexmap::IndexMap;
use profpipe_core::import::{EventTables, KnownFrames, MalformedLines, Row};
use profpipe_core::model::{Builder, CaveatKind, FrameId, Profile, System, Unit, WeightType};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use map::{Key, Map};

/// With these the kernel's part of a stack starts.
const KERNEL_ENTRIES: [&str; 4] = ["entry_SYSCALL", "asm_", "el0", "ret_from_fork"];

register_outside_tests! {
    Plugin::importer::<BpftraceImporter>("bpftrace", "Stacks that bpftrace has counted", sniff)
        .with_endings(&[".txt"])
        .with_features(&[Threads, Libraries, Lines, SeveralWeights, Units, SamplesWithoutStack, NegativeWeights])
}

/// The map's name, and what follows its bracket.
fn opening(line: &str) -> Option<(&str, &str)> {
    // The terminal shows the Ctrl-C that ends a script. Searching every line for it is slow.
    let line = if line.starts_with('^') { line.trim_start_matches("^C") } else { line };
    let parts = line.strip_prefix('@')?.split_once('[');
    parts.filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

fn sniff(probe: &Probe) -> Match {
    if !probe.lines_with("@").any(|line| opening(line).is_some()) {
        return Match::No;
    }
    let mut pairs = probe.text().lines().zip(probe.text().lines().skip(1));
    pairs
        .any(|(line, next)| {
            opening(line).is_some() && !line.contains("]:") && frames::is_frame(next)
        })
        .into()
}

/// One entry of a map, as far as it has been read.
#[derive(Default)]
struct Entry {
    map: usize,
    line: u64,
    /// The part of its key that is no frame.
    rest: String,
    /// Where the stack that is being read starts among its frames.
    stack_start: usize,
    other_keys: Vec<String>,
}

#[derive(Deserialize)]
struct BpftraceImporter {}

impl Importer for BpftraceImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut reader, mut lines) = (Reader::default(), input.lines());
        while let Some((number, line)) = lines.next_line()? {
            if line.starts_with("Lost ") {
                cx.caveat(CaveatKind::LostSamples, format!("line {number}: bpftrace says: {line}"));
            } else {
                reader.read_line(number, line);
            }
        }
        let Reader { mut builder, mut maps, open, mut malformed, content_lines, .. } = reader;
        if let Some(entry) = open {
            malformed.add(entry.line, "@", "the file ends within this entry");
        }
        if content_lines == 0 {
            return Err(Error::new("expected the entries of a map, which start like `@name[`"));
        }

        // Such as the start times that a script keeps by thread, which bpftrace prints at the end.
        if maps.values().any(Map::has_stacks) {
            let others = maps.extract_if(.., |_, map| !map.has_stacks());
            builder
                .profile
                .meta
                .provenance
                .left_out
                .extend(others.map(|(name, map)| (format!("@{name}"), map.len())));
        }
        let kinds = Vec::from_iter(maps.keys().map(|name| vec![weight_of_map(name)]));
        let mut tables = EventTables::default();
        for (event, (name, map)) in maps.into_iter().enumerate() {
            for (thread, stack, total) in map.totals(&name, cx) {
                let thread = builder.thread(0, &*thread, &thread);
                tables.add(thread, event, Row { stack, weights: &[total], ..Row::default() });
            }
        }
        let mut profile = builder.finish_named("bpftrace");
        tables.finish(&kinds, 0, &mut profile);

        malformed.report(content_lines, profile.sample_count(), cx)?;
        profile.set_system(Some(System::Linux));
        Ok(profile)
    }
}

/// Only its name tells what a map sums.
fn weight_of_map(name: &str) -> WeightType {
    if name.is_empty() { WeightType::samples() } else { WeightType::new(name, Unit::count()) }
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    /// Each line's number and frame. Lines that differ only in offset are one frame.
    known: KnownFrames<(u32, FrameId)>,
    distinct_lines: u32,
    maps: IndexMap<String, Map>,
    open: Option<Entry>,
    /// Those of the open entry, leaf first, and the numbers of their lines.
    frames: Vec<FrameId>,
    frame_lines: Vec<u32>,
    /// The map and the value of the entry that ended on the line before.
    previous: Option<(usize, i64)>,
    malformed: MalformedLines,
    content_lines: usize,
}

impl Reader {
    fn read_line(&mut self, number: u64, mut line: &str) {
        if let Some((name, keys)) = opening(line) {
            let map = self.maps.entry(name.into());
            let entry = Entry { map: map.index(), line: number, ..Entry::default() };
            map.or_default();
            self.frames.clear();
            self.frame_lines.clear();
            if let Some(unended) = self.open.replace(entry) {
                self.malformed.add(unended.line, "@", "this entry has no end");
            }
            line = keys;
        } else if self.open.is_some() && frames::is_frame(line) {
            let (id, frame) = self.known.get(line, || {
                self.distinct_lines += 1;
                (self.distinct_lines, frames::parse(line, &mut self.builder))
            });
            self.frames.push(frame);
            self.frame_lines.push(id);
            self.content_lines += 1;
            return;
        }
        // Between entries stands whatever the script printed.
        let Some(mut entry) = self.open.take() else {
            self.previous = None;
            return;
        };
        self.content_lines += 1;
        let root = self.frames.last().map_or("", |&frame| self.builder.profile.frame_name(frame));
        if KERNEL_ENTRIES.iter().any(|start| root.starts_with(start)) {
            self.frames.rotate_left(entry.stack_start);
        }
        entry.stack_start = self.frames.len();
        let (keys, value) =
            line.rsplit_once("]:").map_or((line, None), |(keys, value)| (keys, Some(value)));
        entry.rest += keys;
        let keys = keys.split(',').map(str::trim).filter(|key| !key.is_empty());
        entry.other_keys.extend(keys.map(String::from));
        match value.map(values) {
            None => self.open = Some(entry),
            Some(Some((rank, total))) => self.add(entry, rank, total),
            Some(None) => self.malformed.add(number, line, "expected a count or a sum"),
        }
    }

    fn add(&mut self, entry: Entry, rank: i64, total: i64) {
        let name =
            if entry.other_keys.is_empty() { "all".into() } else { entry.other_keys.join(" ") };

        let stack = self.builder.stack_of(self.frames.iter().rev().copied());
        let previous = self.previous.replace((entry.map, rank));
        // A print lists its entries in rising order.
        if !previous.is_some_and(|(map, earlier)| map == entry.map && earlier <= rank) {
            self.maps[entry.map].start_print();
        }
        let key = Key { frame_lines: self.frame_lines[..].into(), rest: entry.rest };
        self.maps[entry.map].add(key, name, stack, total as f64);
    }
}

/// What an entry is sorted by, and its weight. `stats()` prints `count 5, average 20, total 100`,
/// or the same in braces as `.total = 100`.
fn values(text: &str) -> Option<(i64, i64)> {
    let field = |name: &str| {
        let rest = text.split_once(name)?.1.trim_start_matches([' ', '=']);
        rest.split([',', ' ']).next()?.trim().parse().ok()
    };
    match text.trim().parse() {
        Ok(number) => Some((number, number)),
        Err(_) => Some((field("average")?, field("total")?)),
    }
}
