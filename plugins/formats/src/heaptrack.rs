//! heaptrack's log of every allocation and free, which is played back. Its numbers are hexadecimal.

use profpipe_core::import::{NO_SAMPLES, Sums, program_of};
use profpipe_core::model::{
    Builder, CaveatKind, Counter, CounterKind, FrameId, Lib, Profile, StackId, Unit, WeightType,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

/// Each is a row of the stack table for every stack that passes through it.
const MOST_INLINED: usize = 64;

register_outside_tests! {
    Plugin::importer::<HeaptrackImporter>("heaptrack", "The allocations that heaptrack logs", sniff)
        .with_endings(&[".heaptrack"])
        .with_features(&[Counters, Libraries, Lines, InlinedCalls, SeveralWeights, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let mut lines = probe.text().trim_start().lines();
    let version = Vec::from_iter(lines.next().unwrap_or_default().split_whitespace());
    let has_version =
        matches!(version[..], ["v", tool, file] if hex(tool).is_some() && hex(file).is_some());
    (has_version && lines.take(4).any(|line| line.starts_with("X ") || line.starts_with("I ")))
        .into()
}

fn hex(word: &str) -> Option<u64> {
    u64::from_str_radix(word, 16).ok()
}

#[derive(Deserialize)]
struct HeaptrackImporter {}

impl Importer for HeaptrackImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut lines, mut log) =
            (input.lines(), Log { levels: vec![(0.0, 0.0)], ..Log::default() });
        while let Some((number, line, is_whole)) = lines.next_line_or_rest()? {
            let line = line.trim_end();
            let cause = match line.bytes().next() {
                Some(b'x' | b'm') => {
                    "this is a raw recording; `heaptrack --interpret FILE` gives it its names"
                        .into()
                }
                _ if !is_whole && number > 1 && !line.starts_with('#')
                    || log.read(line).is_some() =>
                {
                    continue;
                }
                _ => format!("{} is malformed, or refers to nothing before it", excerpt(line)),
            };
            return Err(Error::new(cause).at(format!("line {number}")));
        }
        let Log { mut builder, kinds, levels, resident, peaks, .. } = log;
        if !log.has_ended {
            cx.caveat(CaveatKind::LostSamples, "the log has no end, so it is cut short, and `inuse_space` is not that at the program's end");
        }
        if log.is_attached {
            cx.add_caveat(CaveatKind::LostSamples, "heaptrack was attached to a running process, and missed what that had allocated before");
        }
        let mut sums = Sums::default();
        for it in kinds {
            let at_peak = if it.peak == peaks { it.live_at_peak } else { it.live };
            sums.add(
                it.stack,
                &[it.size * it.count, it.count, it.size * it.live, it.size * at_peak],
            );
        }
        let units = [
            ("alloc_space", Unit::Bytes),
            ("alloc_objects", Unit::count()),
            ("inuse_space", Unit::Bytes),
            ("peak_space", Unit::Bytes),
        ];
        let samples = sums.into_samples(&units.map(|(name, unit)| WeightType::new(name, unit)));
        if samples.is_empty() {
            cx.warn(NO_SAMPLES);
        }
        let thread = builder.only_thread(0, samples);
        builder.profile.meta.duration = levels.last().map(|(ms, _)| *ms).filter(|&ms| ms > 0.0);
        for (name, readings) in
            [("heap", levels), ("resident", resident)].into_iter().filter(|it| !it.1.is_empty())
        {
            builder.profile.counters.push(
                Counter::new(thread, name, CounterKind::Memory, Unit::Bytes).with_levels(readings),
            );
        }
        let mut profile = builder.finish_named(&log.program);
        profile.compact();
        Ok(profile)
    }
}

/// The allocations of one size from one stack.
#[derive(Default)]
struct Kind {
    stack: Option<StackId>,
    size: f64,
    count: f64,
    live: f64,
    /// How many were live at the peak of this number. At a later one, as many were as are now.
    live_at_peak: f64,
    peak: u64,
}

#[derive(Default)]
struct Log {
    builder: Builder,
    version: u64,
    program: String,
    page_size: f64,
    /// These three are numbered from 1, and a location's frames are outermost first.
    strings: Vec<String>,
    locations: Vec<Vec<FrameId>>,
    stacks: Vec<Option<StackId>>,
    kinds: Vec<Kind>,
    in_use: f64,
    most: f64,
    /// How often there was more in use than ever before.
    peaks: u64,
    /// Since the clock last ticked.
    highest: f64,
    levels: Vec<(f64, f64)>,
    resident: Vec<(f64, f64)>,
    is_attached: bool,
    has_ended: bool,
}

/// The item of this number, where 0 stands for none.
fn numbered<T>(items: &[T], number: u64) -> Option<Option<&T>> {
    number.checked_sub(1).map_or(Some(None), |index| items.get(index as usize).map(Some))
}

impl Log {
    fn read(&mut self, line: &str) -> Option<()> {
        let (key, rest) = line.split_once(' ').unwrap_or((line, ""));
        let mut numbers = rest.split(' ').map(hex);
        let mut next = || numbers.next().flatten();
        match key {
            "+" => self.change(next()?, 1.0)?,
            "-" => self.change(next()?, -1.0)?,
            "a" => {
                let (size, stack) =
                    (next()? as f64, numbered(&self.stacks, next()?)?.copied().flatten());
                self.kinds.push(Kind { stack, size, ..Kind::default() });
            }
            "t" => {
                let (frames, parent) =
                    (numbered(&self.locations, next()?)?, numbered(&self.stacks, next()?)?);
                let frames = frames.into_iter().flatten();
                let stack = frames.fold(parent.copied().flatten(), |parent, &frame| {
                    Some(self.builder.stack(parent, frame))
                });
                self.stacks.push(stack);
            }
            "i" => self.location(&numbers.skip(1).collect::<Option<Vec<u64>>>()?)?,
            "s" if self.version >= 3 => {
                self.strings.push(rest.split_once(' ').map_or("", |(_, text)| text).into())
            }
            "s" => self.strings.push(rest.into()),
            // The counter has the most that was in use in each tick, so that it misses no peak.
            "c" => self
                .levels
                .push((next()? as f64, std::mem::replace(&mut self.highest, self.in_use))),
            "R" => self
                .resident
                .push((self.levels.last().map_or(0.0, |it| it.0), next()? as f64 * self.page_size)),
            "v" if self.version == 0 => self.version = next().and(next())?,
            "X" => self.program = program_of(rest).into(),
            "I" => self.page_size = next()? as f64,
            "A" => self.is_attached = true,
            "#" => self.has_ended |= rest.starts_with("strings:"),
            "" | "S" => {}
            _ => return None,
        }
        Some(())
    }

    fn change(&mut self, kind: u64, blocks: f64) -> Option<()> {
        let it = self.kinds.get_mut(kind as usize)?;
        if it.peak != self.peaks {
            (it.peak, it.live_at_peak) = (self.peaks, it.live);
        }
        (it.live, it.count) = (it.live + blocks, it.count + blocks.max(0.0));
        self.in_use += it.size * blocks;
        self.highest = self.highest.max(self.in_use);
        if self.in_use > self.most {
            (self.most, self.peaks) = (self.in_use, self.peaks + 1);
        }
        Some(())
    }

    /// A library, and then the function, the file and the line of each call, innermost first.
    fn location(&mut self, numbers: &[u64]) -> Option<()> {
        let text = |number: Option<&u64>| {
            Some(numbered(&self.strings, *number.unwrap_or(&0))?.map_or("", String::as_str))
        };
        let lib = Some(text(numbers.first())?)
            .filter(|path| !path.is_empty())
            .map(|path| self.builder.lib(Lib::at(path)));
        let calls = numbers.get(1..).filter(|calls| !calls.is_empty()).unwrap_or(&[0]);
        let mut frames = Vec::new();
        for call in calls.chunks(3).rev().take(MOST_INLINED) {
            let name = Some(text(call.first())?).filter(|name| !name.is_empty()).unwrap_or("???");
            let line = call.get(2).and_then(|&line| line.try_into().ok());
            // What a reader wants is its caller.
            if !name.starts_with("operator new") {
                let frame = self.builder.source_frame(name, text(call.get(1))?, None, line);
                let mut frame = self.builder.profile.frames.get(frame);
                (frame.lib, frame.inline_depth) = (lib, frames.len().try_into().ok()?);
                frames.push(self.builder.frame(frame));
            }
        }
        self.locations.push(frames);
        Some(())
    }
}
