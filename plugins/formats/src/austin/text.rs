//! Austin's text: `P12;T0:12;app.py:main:3 5023`, a line for each sample.

use profpipe_core::Result;
use profpipe_core::import::{KnownFrames, MalformedLines, refuse_carriage_returns};
use profpipe_core::model::{CaveatKind, Profile};
use profpipe_core::plugin::{Context, Input, Probe};

use super::recording::{Mode, Recording};

/// The program's own output may stand before the title, since Austin writes to the same place.
pub(super) fn fits(probe: &Probe) -> bool {
    const TITLE: &str = "# austin:";
    let lines = probe.text().lines().map(str::trim).filter(|line| !line.is_empty());
    let mut samples = lines.filter(|line| !line.starts_with('#')).take(20).peekable();
    probe.lines_with(TITLE).any(|line| line.trim().starts_with(TITLE))
        || samples.peek().is_some() && samples.all(|line| Sample::parse(line).is_some())
}

pub(super) fn read(input: Input, cx: &mut Context) -> Result<Profile> {
    let (mut recording, mut known) = (Recording::default(), KnownFrames::default());
    let (mut malformed, mut content_lines) = (MalformedLines::default(), 0);
    let mut has_title = false;
    let mut lines = input.lines();
    while let Some((number, line)) = lines.next_line()? {
        if number == 1 {
            refuse_carriage_returns(line)?;
        }
        let line = line.trim();
        if let Some(header) = line.strip_prefix('#') {
            let (key, value) = header.split_once(':').unwrap_or_default();
            if key.trim() == "austin" && content_lines == malformed.count() {
                // What stood before was the program's output.
                (has_title, malformed, content_lines) = (true, MalformedLines::default(), 0);
            }
            let outcome = recording.read_header(key.trim(), value.trim());
            outcome.map_err(|error| error.at(format!("line {number}")))?;
            continue;
        }
        let sample = Sample::parse(line);
        let is_programs = sample.is_none() && has_title && !looks_like_sample(line);
        if line.is_empty() || is_programs {
            continue;
        }
        content_lines += 1;
        if sample.and_then(|it| it.add_to(&mut recording, &mut known, cx)).is_none() {
            malformed.add(
                number,
                line,
                "expected a process, a thread, frames and the mode's numbers",
            );
        }
    }
    let profile = recording.builder.finish_named("Python");
    malformed.report(content_lines, profile.sample_count(), cx)?;
    Ok(profile)
}

/// Also a part of one, which the program's output has torn off.
fn looks_like_sample(line: &str) -> bool {
    line.contains(";T") || (line.contains(';') && line.contains(".py:"))
}

struct Sample<'a> {
    pid: &'a str,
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

    /// None if its numbers do not fit the mode.
    fn add_to(
        &self,
        recording: &mut Recording,
        known: &mut KnownFrames,
        cx: &mut Context,
    ) -> Option<()> {
        recording.mode.get_or_insert_with(|| match self.numbers.len() {
            1 => {
                cx.caveat(
                    CaveatKind::Estimate,
                    "there is no line `# mode:`, so the numbers were taken for microseconds of wall time",
                );
                Mode::Wall
            }
            _ => Mode::Full,
        });
        let builder = &mut recording.builder;
        let mut stack = None;
        for text in self.frames.into_iter().flat_map(|frames| frames.split(';')) {
            let frame = known.get(text, || {
                let (file, name, line) = split_frame(text).unwrap_or(("", text, ""));
                builder.source_frame(name, file, None, line.parse().ok())
            });
            stack = Some(builder.stack(stack, frame));
        }
        let thread = recording.thread(self.pid, self.thread);
        recording.add(thread, stack, &self.numbers)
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
