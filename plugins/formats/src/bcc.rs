//! What bcc's tools print by default: `profile`, `offcputime`, `stackcount`, `memleak` and
//! `mallocstacks`. Each stack is indented, leaf first, with its number before or after it.

use profpipe_core::import::{EventTables, KnownFrames, MalformedLines, Row};
use profpipe_core::model::{
    Builder, CaveatKind, FrameId, Lib, Profile, Quantity, System, Unit, WeightType, is_address,
    is_hex,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

register_outside_tests! {
    Plugin::importer::<BccImporter>("bcc", "Stacks that bcc's tools have counted", sniff)
        .with_endings(&[".txt"])
        .with_features(&[Threads, Libraries, SeveralWeights, Units, SamplesWithoutStack])
}

/// What a file's numbers are.
#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Profile,
    OffCpuTime,
    StackCount,
    MallocStacks,
    MemLeak,
}

impl Tool {
    fn of_title(line: &str) -> Option<Self> {
        match line {
            _ if line.starts_with("Sampling ") && line.contains(" stack") => Some(Self::Profile),
            _ if line.starts_with("Tracing off-CPU time") => Some(Self::OffCpuTime),
            _ if line.starts_with("Tracing ") && line.contains(" functions for ") => {
                Some(Self::StackCount)
            }
            _ => None,
        }
    }

    fn weights(self) -> Vec<WeightType> {
        match self {
            Self::Profile => vec![WeightType::samples().measuring(Quantity::CpuTime)],
            Self::OffCpuTime => vec![WeightType::new("offcpu-time", Unit::Microseconds)],
            Self::StackCount => vec![WeightType::new("calls", Unit::count())],
            Self::MallocStacks => vec![WeightType::new("alloc_space", Unit::Bytes)],
            Self::MemLeak => vec![
                WeightType::new("inuse_space", Unit::Bytes),
                WeightType::new("inuse_objects", Unit::count()),
            ],
        }
    }
}

enum Line<'a> {
    Frame(&'a str),
    /// The name and the id of the process or thread whose stack stands above.
    Owner(&'a str, u32),
    /// Ends a stack.
    Count(u64),
    /// Starts a stack, and gives its weights.
    Heading(Tool, [f64; 2]),
    /// A blank line, or one that is not indented.
    Remark(&'a str),
}

fn classify(line: &str) -> Line<'_> {
    let text = line.trim().trim_start_matches("^C");
    let number = |word: &str| word.parse::<u64>().ok().map(|number| number as f64);
    let allocated = || Some([number(text.strip_suffix(" bytes allocated at:")?)?, 0.0]);
    let leaked = || {
        let (bytes, objects) =
            text.strip_suffix(" allocations from stack")?.split_once(" bytes in ")?;
        Some([number(bytes)?, number(objects)?])
    };
    let owner = || {
        // The second form is stackcount's.
        let (name, id) = match text.strip_prefix("- ") {
            Some(rest) => rest.strip_suffix(')')?.rsplit_once(" (")?,
            None => text.strip_suffix(']')?.rsplit_once(" [")?,
        };
        Some(Line::Owner(unquoted(name.trim()), id.parse().ok()?))
    };
    if let Some(weights) = allocated() {
        Line::Heading(Tool::MallocStacks, weights)
    } else if let Some(weights) = leaked() {
        Line::Heading(Tool::MemLeak, weights)
    } else if text.is_empty() || !line.starts_with([' ', '\t']) {
        Line::Remark(text)
    } else {
        text.parse().ok().map(Line::Count).or_else(owner).unwrap_or(Line::Frame(text))
    }
}

fn sniff(probe: &Probe) -> Match {
    if !["\n ", "\n\t"].iter().any(|indent| probe.text().contains(indent)) {
        return Match::No;
    }
    let lines = Vec::from_iter(probe.text().lines().map(classify));
    let has_title = probe.text().lines().any(|line| Tool::of_title(line).is_some());
    let fits = |pair: &[Line; 2]| match pair {
        [Line::Owner(..), Line::Count(_)] | [Line::Heading(..), Line::Frame(_)] => true,
        [Line::Frame(_), Line::Count(_)] => has_title,
        _ => false,
    };
    lines.array_windows().any(fits).into()
}

#[derive(Deserialize)]
struct BccImporter {}

impl Importer for BccImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut reader, mut known) = (Reader::default(), KnownFrames::default());
        let (mut lines, mut content_lines) = (input.lines(), 0);
        while let Some((number, line)) = lines.next_line()? {
            let kind = classify(line);
            content_lines += usize::from(!matches!(kind, Line::Remark(_)));
            let outcome = reader.read_line(number, kind, &mut known, cx);
            outcome.map_err(|error| error.at(format!("line {number}")))?;
        }
        reader.end_stack();
        if content_lines == 0 && reader.tool.is_none() {
            return Err(Error::new("expected indented stacks, each with its count"));
        }
        let weights = reader.tool.map_or_else(|| untitled(cx), Tool::weights);
        let mut profile = reader.builder.finish_named("bcc");
        reader.tables.finish(&[weights], 0, &mut profile);
        reader.malformed.report(content_lines, profile.sample_count(), cx)?;
        profile.set_system(Some(System::Linux));
        Ok(profile)
    }
}

fn untitled(cx: &mut Context) -> Vec<WeightType> {
    let text = "the tool's first line is missing, so the numbers were taken for samples";
    cx.caveat(CaveatKind::Estimate, text);
    vec![WeightType::samples()]
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    tables: EventTables,
    malformed: MalformedLines,
    tool: Option<Tool>,
    /// These are of the stack that is being read.
    frames: Vec<FrameId>,
    last_line: u64,
    owner: Option<(String, u32)>,
    weights: Option<[f64; 2]>,
}

impl Reader {
    fn read_line(
        &mut self,
        number: u64,
        line: Line,
        known: &mut KnownFrames,
        cx: &mut Context,
    ) -> Result<()> {
        match line {
            // It divides the kernel's frames from the program's.
            Line::Frame("--") => {}
            Line::Frame(text) => {
                self.frames.push(known.get(text, || frame(text, &mut self.builder)))
            }
            Line::Owner(name, id) => self.owner = Some((name.into(), id)),
            Line::Count(count) => {
                self.weights = Some([count as f64, 0.0]);
                self.end_stack();
            }
            Line::Heading(tool, weights) => {
                self.end_stack();
                self.set_tool(tool)?;
                self.weights = Some(weights);
            }
            Line::Remark("") => {}
            Line::Remark(text) => {
                self.end_stack();
                self.read_remark(text, cx)?;
            }
        }
        self.last_line = number;
        Ok(())
    }

    fn read_remark(&mut self, text: &str, cx: &mut Context) -> Result<()> {
        if let Some(tool) = Tool::of_title(text) {
            self.set_tool(tool)?;
            let hertz = text.strip_prefix("Sampling at ").and_then(|it| it.split_once(" Hertz"));
            let hertz =
                hertz.and_then(|(number, _)| number.parse::<u32>().ok()).filter(|&it| it > 0);
            self.builder.profile.meta.interval = hertz.map(|hertz| 1e3 / f64::from(hertz));
        } else if text.ends_with("stacks with outstanding allocations:") {
            if self.tool.is_none() {
                cx.add_caveat(CaveatKind::LostSamples, "memleak lists only the largest stacks");
            }
            // Each of its reports replaces the one before.
            self.tables.clear(0);
        } else if text.starts_with("WARNING: ") {
            cx.caveat(CaveatKind::LostSamples, format!("bcc says: {text}"));
        }
        Ok(())
    }

    fn set_tool(&mut self, tool: Tool) -> Result<()> {
        match self.tool.replace(tool) {
            Some(earlier) if earlier != tool => {
                Err(Error::new("another tool's output starts here; give each its own file"))
            }
            _ => Ok(()),
        }
    }

    fn end_stack(&mut self) {
        let owner = self.owner.take();
        let stack = self.builder.stack_of(self.frames.drain(..).rev());
        let Some(weights) = self.weights.take() else {
            if let Some(stack) = stack {
                let leaf = self.builder.profile.stacks.get(stack).frame;
                let name = self.builder.profile.frame_name(leaf);
                self.malformed.add(self.last_line, name, "this stack has no count");
            }
            return;
        };
        let (name, id) = owner.unwrap_or_else(|| ("all".into(), 0));
        let thread = self.builder.thread(id, &*name, &name);
        let weights = if self.tool == Some(Tool::MemLeak) { &weights } else { &weights[..1] };
        self.tables.add(thread, 0, Row { stack, weights, ..Row::default() });
    }
}

/// Some versions print names as Python's bytes, `b'main'`.
fn unquoted(text: &str) -> &str {
    text.strip_prefix("b'").and_then(|rest| rest.strip_suffix('\'')).unwrap_or(text)
}

/// `function+0x17 [library]`, perhaps after an address. The offset and the library may be missing.
fn frame(text: &str, builder: &mut Builder) -> FrameId {
    let is_location = |word: &str| is_address(word) || (word.len() >= 12 && is_hex(word));
    let located = text.split_once(char::is_whitespace).filter(|(first, _)| is_location(first));
    let text = unquoted(located.map_or(text, |(_, rest)| rest.trim()));
    let in_lib = text.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
    // g++ names a part of a function `f() [clone .cold]`.
    let in_lib = in_lib.filter(|(_, lib)| !lib.contains(' '));
    let name = in_lib.map_or(text, |(name, _)| name);
    let offset = name.rsplit_once('+').filter(|(_, offset)| is_address(offset));
    let lib = in_lib.map(|(_, lib)| builder.lib(Lib::at(lib)));
    let frame = builder.native_frame(offset.map_or(name, |(name, _)| name), lib);
    builder.frame(frame)
}
