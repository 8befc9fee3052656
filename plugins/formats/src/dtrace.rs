//! What DTrace prints for an aggregation such as `@[ustack()] = count()`: frames, leaf first, and a count.

use profpipe_core::import::{KnownFrames, MalformedLines};
use profpipe_core::model::{Builder, CaveatKind, FrameId, Lib, Profile};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Result, register};
use serde::Deserialize;

register! {
    Plugin::importer::<DtraceImporter>("dtrace", "Stacks that DTrace has counted", sniff)
        .with_endings(&[".txt"])
        .with_features(&[Threads, Libraries, SamplesWithoutStack])
}

enum Line<'a> {
    Frame(&'a str),
    Count(u64),
    /// A further key, such as `execname`.
    Key(&'a str),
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
    match (text.parse(), [(); 3].map(|()| words.next().unwrap_or_default())) {
        (Ok(count), _) if indent > 0 => Line::Count(count),
        (_, ["" | "dtrace:" | "^C", ..] | ["CPU", "ID", ..]) => Line::Remark(text),
        (_, [cpu, id, probe]) if is_number(cpu) && is_number(id) && probe.contains(':') => {
            Line::Remark(text)
        }
        _ if indent == 0 => Line::Other,
        _ if indent >= FRAME_INDENT || text.contains('`') || text.starts_with("0x") => {
            Line::Frame(text)
        }
        _ => Line::Key(text),
    }
}

fn sniff(probe: &Probe) -> Match {
    let lines = Vec::from_iter(probe.text().lines().map(classify));
    let is_frame = |text: &str| text.contains('`') || profpipe_core::model::is_address(text);
    lines
        .array_windows()
        .any(|pair| matches!(pair, [Line::Frame(text), Line::Count(_)] if is_frame(text)))
        .into()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DtraceImporter {}

impl Importer for DtraceImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut builder, mut malformed, mut content_lines) =
            (Builder::new(), MalformedLines::default(), 0);
        let (mut frames, mut key, mut lines) = (Vec::new(), None::<(u64, String)>, input.lines());
        let mut known = KnownFrames::default();
        let mut last_frame = (0, String::new());
        while let Some((number, line)) = lines.next_line()? {
            match classify(line) {
                Line::Remark(text) if text.contains(" drop") => {
                    cx.caveat(CaveatKind::LostSamples, format!("line {number}: {text}"))
                }
                Line::Remark(_) => continue,
                Line::Frame(text) => {
                    frames.push(known.get(text, || frame(text, &mut builder)));
                    last_frame.0 = number;
                    text.clone_into(&mut last_frame.1);
                }
                Line::Key(text) => {
                    if let Some((number, earlier)) =
                        key.replace((number, Vec::from_iter(text.split_whitespace()).join(" ")))
                    {
                        malformed.add(number, &earlier, "expected a stack and a count after it");
                    }
                }
                Line::Count(count) => {
                    let name = key.take().map_or("all".into(), |(_, name)| name);
                    let (thread, stack) = (
                        builder.thread(0, &*name, &name),
                        builder.stack_of(frames.drain(..).rev()),
                    );
                    builder.sample(thread, stack, None, count as f64);
                }
                Line::Other => malformed.add(number, line, "expected an indented frame or count"),
            }
            content_lines += 1;
        }
        if let Some((number, text)) = (!frames.is_empty()).then_some(last_frame).or(key) {
            malformed.add(number, &text, "the file ends before this stack's count");
        }
        let mut profile = builder.finish();
        malformed.report(content_lines, profile.sample_count(), cx)?;
        (profile.meta.product, profile.meta.symbolicated) = ("DTrace".into(), Some(true));
        Ok(profile)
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
