//! The snapshots of Valgrind's massif. Each is a state of the heap, so two are chosen and none are added.

use profpipe_core::import::{KnownFrames, NO_SAMPLES, Sums, program_of};
use profpipe_core::model::{
    Builder, CaveatKind, Counter, CounterKind, FrameId, Profile, Unit, WeightType,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use crate::valgrind;

/// massif follows no more than 200 callers.
const DEEPEST: usize = 256;
const BELOW_THRESHOLD: &str = "(below massif's threshold)";

register_outside_tests! {
    Plugin::importer::<MassifImporter>("massif", "Heap snapshots of Valgrind's massif", sniff)
        .with_endings(&[".massif"])
        .with_features(&[Counters, Libraries, Lines, SeveralWeights, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    (probe.has_line("time_unit: ") && probe.has_line("snapshot=")).into()
}

#[derive(Default)]
struct Snapshot {
    time: f64,
    bytes: f64,
    is_peak: bool,
    /// Each node's depth, bytes and frame. The root is the allocator, and children are callers.
    tree: Vec<(usize, f64, FrameId)>,
    /// By depth: how many children are still to come.
    missing: Vec<u64>,
}

#[derive(Deserialize)]
struct MassifImporter {}

impl Importer for MassifImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut lines, mut reader) = (input.lines(), Reader::default());
        while let Some((number, line)) = lines.next_line()? {
            reader.read(line).map_err(|error| error.at(format!("line {number}")))?;
        }
        let Reader { mut builder, snapshots, program, time_unit, .. } = reader;
        if let Some(cut) = snapshots.iter().position(|it| it.missing.iter().any(|&count| count > 0))
        {
            return Err(Error::new("its tree is cut short").at(format!("snapshot {cut}")));
        }
        let detailed = || snapshots.iter().filter(|it| !it.tree.is_empty());
        let peak =
            detailed().max_by(|a, b| a.is_peak.cmp(&b.is_peak).then(a.bytes.total_cmp(&b.bytes)));
        let most = snapshots.iter().map(|it| it.bytes).fold(0.0, f64::max);
        match peak {
            None => cx.warn(NO_SAMPLES),
            // It is taken when memory is first freed after a high.
            Some(peak) if peak.bytes < most * 0.98 => cx.caveat(CaveatKind::Estimate, format!(
                "`peak_space` is of the largest snapshot that has stacks, with {} of the {most} bytes at the peak; record with --detailed-freq=1",
                peak.bytes
            )),
            Some(_) => {}
        }
        let last = snapshots.last().filter(|it| !it.tree.is_empty() && !it.is_peak);
        if last.is_some() {
            let text =
                "`inuse_space` is that of massif's last snapshot, which may be from before the end";
            cx.add_caveat(CaveatKind::Estimate, text);
        }
        let mut sums = Sums::default();
        for (column, snapshot) in peak.into_iter().chain(last).enumerate() {
            snapshot.each_stack(|frames, bytes| {
                sums.add_from(builder.stack_of(frames.iter().rev().copied()), column, &[bytes])
            });
        }
        let names = ["peak_space"].into_iter().chain(last.map(|_| "inuse_space"));
        let kinds = Vec::from_iter(names.map(|name| WeightType::new(name, Unit::Bytes)));
        let thread = builder.only_thread(0, sums.into_samples(&kinds));

        let (per_ms, description) = match &*time_unit {
            "ms" => (1.0, "Bytes in use"),
            "B" => {
                (1e6, "Bytes in use; a millisecond stands for a million bytes allocated or freed")
            }
            _ => (1e6, "Bytes in use; a millisecond stands for a million instructions"),
        };
        let mut heap = Counter::new(thread, "heap", CounterKind::Memory, Unit::Bytes);
        heap.description = description.into();
        builder
            .profile
            .counters
            .push(heap.with_levels(snapshots.iter().map(|it| (it.time / per_ms, it.bytes))));
        let mut profile = builder.finish_named(&program);
        profile.compact();
        Ok(profile)
    }
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    known: KnownFrames,
    snapshots: Vec<Snapshot>,
    program: String,
    time_unit: String,
}

impl Reader {
    fn read(&mut self, line: &str) -> Result<()> {
        let fault = || {
            Error::new(format!(
                "expected `key=value` or a node such as `n1: 64 0x10: f (a.c:1)`, found {}",
                excerpt(line)
            ))
        };
        let text = line.trim();
        let (key, value) = text.split_at(text.find(['=', ':']).unwrap_or(text.len()));
        let value = value.get(1..).unwrap_or_default().trim();
        let number = |text: &str| text.parse::<u64>().map_err(|_| fault());
        match (key, self.snapshots.last_mut()) {
            _ if text.is_empty() || text.starts_with('#') => {}
            ("desc" | "mem_heap_extra_B" | "mem_stacks_B", _) => {}
            ("cmd", None) => self.program = program_of(value).into(),
            ("cmd", Some(_)) => {
                return Err(Error::new(
                    "a second profile starts here; give each as an input of its own",
                ));
            }
            ("time_unit", _) => self.time_unit = value.into(),
            ("snapshot", _) => self.snapshots.push(Snapshot::default()),
            ("time", Some(snapshot)) => snapshot.time = number(value)? as f64,
            ("mem_heap_B", Some(snapshot)) => snapshot.bytes = number(value)? as f64,
            ("heap_tree", Some(snapshot)) => {
                (snapshot.is_peak, snapshot.missing) =
                    (value == "peak", vec![u64::from(value != "empty")]);
            }
            (_, Some(snapshot)) => {
                let children = number(key.strip_prefix('n').ok_or_else(fault)?)?;
                let (bytes, place) = value.split_once(' ').ok_or_else(fault)?;
                while snapshot.missing.pop_if(|missing| *missing == 0).is_some() {}
                let depth = snapshot.missing.len();
                let missing = snapshot.missing.last_mut().filter(|_| depth <= DEEPEST);
                *missing.ok_or_else(|| Error::new("this node has no parent that expects it"))? -= 1;
                snapshot.missing.push(children);
                let place = if place.starts_with("in ") { BELOW_THRESHOLD } else { place };
                let frame = self.known.get(place, || valgrind::frame(place, &mut self.builder));
                snapshot.tree.push((depth - 1, number(bytes)? as f64, frame));
            }
            _ => return Err(fault()),
        }
        Ok(())
    }
}

impl Snapshot {
    /// With frames from the innermost on, and the bytes that no further caller accounts for.
    fn each_stack(&self, mut visit: impl FnMut(&[FrameId], f64)) {
        let (mut frames, mut own): (Vec<FrameId>, Vec<f64>) = Default::default();
        for node in self.tree.iter().map(Some).chain([None]) {
            while own.len() > node.map_or(0, |node| node.0) {
                visit(&frames[1..], own.pop().unwrap_or_default());
                frames.pop();
            }
            if let Some(&(_, bytes, frame)) = node {
                own.last_mut().into_iter().for_each(|parent| *parent -= bytes);
                frames.push(frame);
                own.push(bytes);
            }
        }
    }
}
