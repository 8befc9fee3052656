//! The text of Austin, a Python profiler: `P12;T0:12;app.py:main:3 5023`, a line for each sample.

use profpipe_core::import::{KnownFrames, MalformedLines, as_idle, refuse_carriage_returns};
use profpipe_core::model::{
    Builder, CaveatKind, Frame, FrameId, Func, Profile, Quantity, Samples, ThreadId, Tid, Unit,
    WeightType,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result, register};
use serde::Deserialize;

register! {
    Plugin::importer::<AustinImporter>("austin", "The text of Austin, a Python profiler", sniff)
        .with_endings(&[".austin", ".txt"])
        .with_features(&[Threads, Lines, SeveralWeights, Units, SamplesWithoutStack, NegativeWeights])
}

fn sniff(probe: &Probe) -> Match {
    let lines = probe.text().lines().map(str::trim).filter(|line| !line.is_empty());
    let mut samples = lines.clone().filter(|line| !line.starts_with('#')).take(20).peekable();
    let has_title =
        lines.take_while(|line| line.starts_with('#')).any(|line| line.starts_with("# austin:"));
    (has_title || samples.peek().is_some() && samples.all(|line| Sample::parse(line).is_some()))
        .into()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AustinImporter {}

impl Importer for AustinImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut reader = Reader::default();
        let (mut malformed, mut content_lines) = (MalformedLines::default(), 0);
        let mut lines = input.lines();
        while let Some((number, line)) = lines.next_line()? {
            if number == 1 {
                refuse_carriage_returns(line)?;
            }
            match line.trim() {
                "" => {}
                line if line.starts_with('#') => {
                    reader.read_header(&line[1..]).map_err(|e| e.at(format!("line {number}")))?
                }
                line => {
                    content_lines += 1;
                    if Sample::parse(line).and_then(|sample| reader.add(&sample, cx)).is_none() {
                        malformed.add(
                            number,
                            line,
                            "expected a process, a thread, frames and the mode's numbers",
                        );
                    }
                }
            }
        }
        let mut profile = reader.builder.finish();
        malformed.report(content_lines, profile.sample_count(), cx)?;
        profile.meta.product = "Python".into();
        profile.meta.symbolicated = Some(true);
        Ok(profile)
    }
}

/// What the numbers after a stack are.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Wall,
    Cpu,
    /// By how much the process's memory grew.
    Memory,
    /// Wall time, whether the thread was idle, and memory.
    Full,
}

impl Mode {
    fn weights(self) -> Vec<WeightType> {
        let [wall, cpu] = ["wall", "cpu"].map(|name| WeightType::new(name, Unit::Microseconds));
        let memory = WeightType::new("memory", Unit::Bytes).measuring(Quantity::RetainedMemory);
        let samples = |of: &WeightType| WeightType::samples().measuring(of.quantity.clone());
        match self {
            Self::Wall => vec![wall.clone(), samples(&wall)],
            Self::Cpu => vec![cpu.clone(), samples(&cpu)],
            Self::Memory => vec![memory],
            Self::Full => vec![wall.clone(), samples(&wall), cpu, memory],
        }
    }
}

struct Sample<'a> {
    pid: &'a str,
    /// `0:12`, an interpreter and a thread; older versions give only the thread.
    thread: &'a str,
    frames: Option<&'a str>,
    numbers: Vec<f64>,
}

impl<'a> Sample<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (stack, numbers) = line.rsplit_once(' ')?;
        let mut parts = stack.splitn(3, ';');
        let pid = parts.next()?.strip_prefix('P').filter(|pid| pid.parse::<u32>().is_ok())?;
        let is_id = |id: &&str| {
            !id.is_empty() && id.bytes().all(|byte| byte == b':' || byte.is_ascii_hexdigit())
        };
        let thread = parts.next()?.strip_prefix('T').filter(is_id)?;
        let numbers = numbers.split(',').map(|number| Some(number.parse::<i64>().ok()? as f64));
        Some(Self { pid, thread, frames: parts.next(), numbers: numbers.collect::<Option<_>>()? })
    }
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    mode: Option<Mode>,
    frames: KnownFrames,
}

impl Reader {
    fn read_header(&mut self, line: &str) -> Result<()> {
        let Some((key, value)) =
            line.split_once(':').map(|(key, value)| (key.trim(), value.trim()))
        else {
            return Ok(());
        };
        let ms = value
            .parse::<u64>()
            .ok()
            .filter(|&micros| micros > 0)
            .map(|micros| micros as f64 / 1e3);
        let meta = &mut self.builder.profile.meta;
        match key {
            "interval" => meta.interval = ms,
            // Files that were joined end to end each give their own.
            "duration" => meta.duration = ms.map(|ms| ms + meta.duration.unwrap_or(0.0)),
            "mode" => {
                let mode = serde_json::from_value(value.into()).map_err(|_| {
                    Error::new(format!(
                        "the mode {} is none of wall, cpu, memory and full",
                        excerpt(value)
                    ))
                })?;
                if self.mode.replace(mode).is_some_and(|earlier| earlier != mode) {
                    return Err(Error::new("the mode changes; give each recording its own file"));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// None if its numbers do not fit the mode.
    fn add(&mut self, sample: &Sample, cx: &mut Context) -> Option<()> {
        let mode = *self.mode.get_or_insert_with(|| match sample.numbers.len() {
            1 => {
                cx.caveat(CaveatKind::Estimate, "there is no line `# mode:`, so the numbers were taken for microseconds of wall time");
                Mode::Wall
            }
            _ => Mode::Full,
        });
        let (weights, is_idle) = match (mode, &sample.numbers[..]) {
            (Mode::Full, &[time, idle, memory]) => {
                ([time, 1.0, if idle == 0.0 { time } else { 0.0 }, memory], idle != 0.0)
            }
            (Mode::Wall | Mode::Cpu | Mode::Memory, &[number]) => ([number, 1.0, 0.0, 0.0], false),
            _ => return None,
        };
        let frames = sample.frames.into_iter().flat_map(|frames| frames.split(';'));
        let frames: Vec<FrameId> = frames.map(|text| self.frame(text)).collect();
        let stack = self
            .builder
            .stack_of(frames)
            .map(|stack| if is_idle { as_idle(stack, &mut self.builder) } else { stack });
        let thread = self.thread(sample);
        let samples = &mut self.builder.profile.threads[thread].tables[0];
        if samples.is_empty() {
            *samples = Samples::new(mode.weights());
        }
        samples.push(stack, None, &weights);
        Some(())
    }

    fn thread(&mut self, sample: &Sample) -> ThreadId {
        let id = sample.thread.strip_prefix("0:").unwrap_or(sample.thread);
        let tid = Tid::parse(id);
        let thread = self.builder.thread(sample.pid, tid, &format!("Thread {id}"));
        self.builder.profile.threads[thread].is_main = id == sample.pid;
        thread
    }

    fn frame(&mut self, text: &str) -> FrameId {
        self.frames.get(text, || {
            let (file, name, line) = split_frame(text).unwrap_or(("", text, ""));
            let mut func = Func::new(self.builder.string(name));
            func.source = (!file.is_empty()).then(|| self.builder.source_file(file));
            let mut frame = Frame::new(self.builder.func(func));
            frame.line = line.parse().ok().filter(|&line| line > 0);
            self.builder.frame(frame)
        })
    }
}

/// `file:function:line`, of which `:GC:` has only the second. A path may hold a colon, and the name
/// of a native function `::`.
fn split_frame(text: &str) -> Option<(&str, &str, &str)> {
    let (rest, line) = text.rsplit_once(':')?;
    let is_lone = |&at: &usize| !rest[..at].ends_with(':') && !rest[at + 1..].starts_with(':');
    let at = rest.rmatch_indices(':').map(|(at, _)| at).find(is_lone)?;
    Some((&rest[..at], &rest[at + 1..], line))
}
