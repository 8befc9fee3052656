//! What bpftrace prints for a map such as `@[kstack, ustack, comm] = count()`.

use indexmap::IndexSet;
use profpipe_core::import::{EventTables, KnownFrames, MalformedLines, Row, is_hex};
use profpipe_core::model::{Builder, CaveatKind, FrameId, Lib, Profile, System, Unit, WeightType};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Result, register};
use serde::Deserialize;

/// With these the kernel's part of a stack starts.
const KERNEL_ENTRIES: [&str; 4] = ["entry_SYSCALL", "asm_", "el0", "ret_from_fork"];

register! {
    Plugin::importer::<BpftraceImporter>("bpftrace", "Stacks that bpftrace has counted", sniff)
        .with_endings(&[".txt"])
        .with_features(&[Threads, Libraries, SeveralWeights, Units, SamplesWithoutStack, NegativeWeights])
}

/// The map's name, and what follows its bracket.
fn opening(line: &str) -> Option<(&str, &str)> {
    let parts = line.trim_start_matches("^C").strip_prefix('@')?.split_once('[');
    parts.filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

fn sniff(probe: &Probe) -> Match {
    let mut pairs = probe.text().lines().zip(probe.text().lines().skip(1));
    pairs
        .any(|(line, next)| {
            opening(line).is_some() && !line.contains("]:") && next.starts_with([' ', '\t'])
        })
        .into()
}

/// One entry of a map, as far as it has been read.
#[derive(Default)]
struct Entry {
    map: usize,
    line: u64,
    /// Leaf first.
    frames: Vec<FrameId>,
    /// Where the stack that is being read starts among them.
    stack_start: usize,
    other_keys: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BpftraceImporter {}

impl Importer for BpftraceImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut builder, mut tables, mut malformed) =
            (Builder::new(), EventTables::default(), MalformedLines::default());
        let (mut maps, mut default, mut open) = (IndexSet::<String>::new(), None, None::<Entry>);
        let (mut lines, mut content_lines) = (input.lines(), 0);
        let mut known = KnownFrames::default();
        while let Some((number, mut line)) = lines.next_line()? {
            if let Some((name, keys)) = opening(line) {
                let entry = Entry {
                    map: maps.insert_full(name.into()).0,
                    line: number,
                    ..Entry::default()
                };
                open.replace(entry)
                    .into_iter()
                    .for_each(|it| malformed.add(it.line, "@", "this entry has no end"));
                line = keys;
            } else if line.starts_with("Lost ") {
                cx.caveat(CaveatKind::LostSamples, format!("line {number}: bpftrace says: {line}"));
            } else if let Some(entry) =
                open.as_mut().filter(|_| line.starts_with([' ', '\t']) && !line.trim().is_empty())
            {
                entry.frames.push(known.get(line, || frame(line.trim(), &mut builder)));
                content_lines += 1;
                continue;
            }
            // Between entries stands whatever the script printed.
            let Some(entry) = &mut open else { continue };
            content_lines += 1;
            let root = entry.frames.last().map_or("", |&frame| builder.profile.frame_name(frame));
            if KERNEL_ENTRIES.iter().any(|start| root.starts_with(start)) {
                entry.frames.rotate_left(entry.stack_start);
            }
            entry.stack_start = entry.frames.len();
            let (keys, value) =
                line.rsplit_once("]:").map_or((line, None), |(keys, value)| (keys, Some(value)));
            entry.other_keys.extend(
                keys.split(',').map(str::trim).filter(|key| !key.is_empty()).map(String::from),
            );
            let Some((value, entry)) = value.and_then(|value| Some((value, open.take()?))) else {
                continue;
            };
            let Ok(value) = value.trim().parse::<i64>() else {
                malformed.add(number, line, "expected a count or a sum");
                continue;
            };
            let name =
                if entry.other_keys.is_empty() { "all".into() } else { entry.other_keys.join(" ") };
            let (thread, stack) = (
                builder.thread(0, &*name, &name),
                builder.stack_of(entry.frames.into_iter().rev()),
            );
            default = default.or(stack.map(|_| entry.map));
            tables.add(
                thread,
                entry.map,
                Row { stack, weights: &[value as f64], ..Row::default() },
            );
        }
        open.into_iter()
            .for_each(|it| malformed.add(it.line, "@", "the file ends within this entry"));

        // Only its name tells what a map sums.
        let kind = |name: &str| {
            if name.is_empty() {
                WeightType::samples()
            } else {
                WeightType::new(name, Unit::count())
            }
        };
        let mut profile = builder.finish();
        tables.finish(
            &Vec::from_iter(maps.iter().map(|name| vec![kind(name)])),
            default.unwrap_or(0),
            &mut profile,
        );
        malformed.report(content_lines.max(1), profile.sample_count(), cx)?;
        if content_lines == 0 {
            return Err(profpipe_core::Error::new(
                "expected the entries of a map, which start like `@name[`",
            ));
        }
        let meta = &mut profile.meta;
        (meta.product, meta.symbolicated) = ("bpftrace".into(), Some(true));
        profile.set_system(Some(System::Linux));
        Ok(profile)
    }
}

/// `function+12`; in perf's style, an address stands before it and a `(file)` after.
fn frame(text: &str, builder: &mut Builder) -> FrameId {
    let is_address = |word: &str| word.len() >= 4 && is_hex(word);
    let in_perf_style =
        text.split_once(' ').filter(|(address, _)| is_address(address)).map(|(_, rest)| rest);
    let (name, path) =
        match in_perf_style.and_then(|rest| rest.strip_suffix(')')?.rsplit_once(" (")) {
            Some((name, path)) => (name, Some(path).filter(|&path| path != "[unknown]")),
            None => (in_perf_style.unwrap_or(text), None),
        };
    // Newer versions add `@file:line`.
    let is_offset =
        |rest: &str| rest.split('@').next().is_some_and(|offset| offset.parse::<u64>().is_ok());
    let name = name
        .match_indices('+')
        .map(|(at, _)| at)
        .find(|&at| is_offset(&name[at + 1..]))
        .map_or(name, |at| &name[..at]);
    let lib = path.map(|path| builder.lib(Lib::at(path)));
    let frame = builder.native_frame(name, lib);
    builder.frame(frame)
}
