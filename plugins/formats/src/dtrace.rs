//! What DTrace prints for an aggregation such as `@[ustack()] = count()`: frames, leaf first, and a count.

use profpipe_core::import::{KnownFrames, MalformedLines};
use profpipe_core::model::{Builder, CaveatKind, FrameId, Lib, Profile};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Result, register_outside_tests};
use serde::Deserialize;

register_outside_tests! {
    Plugin::importer::<DtraceImporter>("dtrace", "Stacks that DTrace has counted", sniff)
        .with_endings(&[".txt"])
        .with_features(&[Threads, Libraries, SamplesWithoutStack])
}

enum Line<'a> {
    Frame(&'a str),
    /// A count, further keys such as `execname` or `pid`, or keys and then a count.
    Words,
    /// What DTrace says of itself and of the probe that fired.
    Remark(&'a str),
    Other,
}

fn classify(line: &str) -> Line<'_> {
    /// DTrace indents frames by 14 columns, and other keys by 2.
    const FRAME_INDENT: usize = 10;
    let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
    let mut words = text.split_whitespace();
    let is_number = |word: &str| word.parse::<u64>().is_ok();
    match [(); 3].map(|()| words.next().unwrap_or_default()) {
        ["" | "dtrace:" | "^C", ..] | ["CPU", "ID", ..] => Line::Remark(text),
        [cpu, id, probe] if is_number(cpu) && is_number(id) && probe.contains(':') => {
            Line::Remark(text)
        }
        _ if indent == 0 => Line::Other,
        [first, ..] if is_number(first) => Line::Words,
        _ if indent >= FRAME_INDENT || text.contains('`') || text.starts_with("0x") => {
            Line::Frame(text)
        }
        _ => Line::Words,
    }
}

/// The keys that stand before a count on its line, and the count.
fn split_count(line: &str) -> Option<(&str, u64)> {
    let (keys, count) = line.trim_end().rsplit_once(char::is_whitespace)?;
    Some((keys.trim(), count.parse().ok()?))
}

fn sniff(probe: &Probe) -> Match {
    if !probe.text().lines().any(|line| line.starts_with(char::is_whitespace)) {
        return Match::No;
    }
    let is_frame = |text: &str| text.contains('`') || profpipe_core::model::is_address(text);
    let mut pairs = probe.text().lines().zip(probe.text().lines().skip(1));
    let ends_stack = |(line, next)| match (classify(line), classify(next)) {
        (Line::Frame(text), Line::Words) => is_frame(text) && split_count(next).is_some(),
        _ => false,
    };
    pairs.any(ends_stack).into()
}

#[derive(Deserialize)]
struct DtraceImporter {}

impl Importer for DtraceImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut reader, mut known) = (Reader::default(), KnownFrames::default());
        let (mut lines, mut content_lines) = (input.lines(), 0);
        // What such a line is shows only with the next one.
        let mut words = None::<(u64, String)>;
        let mut last_frame = (0, String::new());
        while let Some((number, line)) = lines.next_line()? {
            let kind = classify(line);
            if let Some((number, words)) = words.take() {
                reader.read_words(number, &words, &kind);
            }
            match kind {
                Line::Remark(text) if text.contains(" drop") => {
                    cx.caveat(CaveatKind::LostSamples, format!("line {number}: {text}"))
                }
                Line::Remark(_) => continue,
                Line::Frame(text) => {
                    reader.frames.push(known.get(text, || frame(text, &mut reader.builder)));
                    last_frame.0 = number;
                    text.clone_into(&mut last_frame.1);
                }
                Line::Words => words = Some((number, line.into())),
                Line::Other => {
                    reader.malformed.add(number, line, "expected an indented frame or count")
                }
            }
            content_lines += 1;
        }
        if let Some((number, words)) = words {
            reader.read_words(number, &words, &Line::Other);
        }
        let Reader { builder, frames, keys, mut malformed } = reader;
        if let Some((number, text)) = (!frames.is_empty()).then_some(last_frame).or(keys) {
            malformed.add(number, &text, "the file ends before this stack's count");
        }
        let profile = builder.finish_named("DTrace");
        malformed.report(content_lines, profile.sample_count(), cx)?;
        Ok(profile)
    }
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    /// Of the entry that is being read, leaf first.
    frames: Vec<FrameId>,
    /// Its other keys, and their line's number.
    keys: Option<(u64, String)>,
    malformed: MalformedLines,
}

impl Reader {
    fn read_words(&mut self, number: u64, line: &str, next: &Line) {
        /// A `pid` ends in this column, and a count further right.
        const KEY_WIDTH: usize = 9;
        let is_narrow = line.trim_end().len() == KEY_WIDTH;
        let is_key = match next {
            // A stack starts with a line break, so after a count there would be a blank line.
            Line::Frame(_) => self.frames.is_empty() || is_narrow,
            Line::Words => self.frames.is_empty() && self.keys.is_none(),
            _ => false,
        };
        match split_count(line) {
            Some((keys, count)) if !is_key && (keys.is_empty() || !self.frames.is_empty()) => {
                self.add(keys, count);
            }
            _ => {
                if let Some((number, earlier)) = self.keys.replace((number, line.into())) {
                    self.malformed.add(number, &earlier, "expected a stack and a count after it");
                }
            }
        }
    }

    fn add(&mut self, last_keys: &str, count: u64) {
        let (_, keys) = self.keys.take().unwrap_or_default();
        let keys = Vec::from_iter(keys.split_whitespace().chain(last_keys.split_whitespace()));
        let name = if keys.is_empty() { "all".into() } else { keys.join(" ") };
        let thread = self.builder.thread(0, &*name, &name);
        let stack = self.builder.stack_of(self.frames.drain(..).rev());
        self.builder.sample(thread, stack, None, count as f64);
    }
}

/// ``module`function+0x1f``, of which the module and the offset may be missing.
fn frame(text: &str, builder: &mut Builder) -> FrameId {
    let (module, name) =
        text.split_once('`').map_or((None, text), |(module, name)| (Some(module), name));
    let offset =
        name.rsplit_once('+').filter(|(_, offset)| profpipe_core::model::is_address(offset));
    let lib = module.map(|module| builder.lib(Lib::at(module)));
    let frame = builder.native_frame(offset.map_or(name, |(name, _)| name), lib);
    builder.frame(frame)
}
