//! The stacks of all goroutines: from `debug=1` or `debug=2` of Go's goroutine profile, or from a panic.

use std::collections::BTreeMap;

use profpipe_core::import::tell_of_cut_stacks;
use profpipe_core::model::{
    Builder, CaveatKind, FrameId, Label, LabelValue, Profile, Quantity, Samples, Unit, WeightType,
};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

const TOTAL: &str = "goroutine profile: total ";

register_outside_tests! {
    Plugin::importer::<GoroutinesImporter>("goroutines", "Go's dumps of goroutines, also a panic's", sniff)
        .with_endings(&[".txt"])
        .with_features(&[Labels, Lines, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let total = probe.text().trim_start().strip_prefix(TOTAL).and_then(|rest| rest.lines().next());
    match probe.lines_with("goroutine ").filter_map(header).map(|(prefix, ..)| prefix).min() {
        _ if total.is_some_and(|total| total.trim().parse::<u64>().is_ok()) => Match::Certain,
        Some(0) => Match::Certain,
        // Another format may hold a dump in one of its texts.
        Some(_) => Match::Likely,
        None => Match::No,
    }
}

/// `goroutine 7 [select, 2 minutes]:`, after what a log has put before each line: that prefix's
/// length, the id and the text in brackets.
fn header(line: &str) -> Option<(usize, u64, &str)> {
    let (start, state) = line.trim_end().strip_suffix("]:")?.split_once("goroutine ")?;
    let (id, state) = (state.split(' ').next()?.parse().ok()?, state.split_once(" [")?.1);
    Some((start.len(), id, state))
}

/// `main.go:14 +0x33`.
fn place(text: &str) -> Option<(&str, u32)> {
    let end =
        [" +0x", " fp=0x"].iter().filter_map(|mark| text.find(mark)).min().unwrap_or(text.len());
    let (file, line) = text[..end].rsplit_once(':')?;
    Some((file, line.parse().ok()?))
}

#[derive(Deserialize)]
struct GoroutinesImporter {}

impl Importer for GoroutinesImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let kind = WeightType::new("goroutine", Unit::count()).measuring(Quantity::Threads);
        let (mut lines, mut reader) =
            (input.lines(), Reader { samples: Samples::new([kind]), ..Reader::default() });
        while let Some((_, line)) = lines.next_line()? {
            reader.read(line);
        }
        let is_cut = reader
            .open
            .as_ref()
            .is_some_and(|it| !it.has_ended && (it.function.is_some() || it.frames.is_empty()));
        reader.close();
        let Reader { mut builder, samples, stated, elided, .. } = reader;
        let all: f64 = samples.weights[0].values.iter().sum();
        if is_cut || stated.is_some_and(|stated| stated > all) {
            cx.caveat(
                CaveatKind::LostSamples,
                format!("the dump is cut short after {all} goroutines"),
            );
        } else if samples.is_empty() {
            return Err(Error::new("there is no line such as `goroutine 1 [running]:`"));
        }
        if elided > 0.0 {
            tell_of_cut_stacks(
                elided / all,
                "Go prints 100 frames of each; the binary profile has more",
                cx,
            );
        }
        builder.only_thread(0, samples);
        Ok(builder.finish_named("Go"))
    }
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    samples: Samples,
    open: Option<Goroutine>,
    /// How many there should be, and how many have lost their outer frames.
    stated: Option<f64>,
    elided: f64,
}

#[derive(Default)]
struct Goroutine {
    /// With `debug=1`, equal ones are listed once.
    count: f64,
    prefix: usize,
    labels: Vec<Label>,
    /// Innermost first.
    frames: Vec<FrameId>,
    /// That of the line before, whose place is to follow.
    function: Option<String>,
    /// What follows are the stacks of others, from when they started this one.
    has_ended: bool,
}

impl Reader {
    fn read(&mut self, line: &str) {
        let count = line
            .split_once(" @")
            .filter(|_| self.stated.is_some())
            .and_then(|(count, _)| count.parse::<u64>().ok());
        if let Some((prefix, id, state)) = header(line) {
            self.close();
            // The runtime's own stack on a thread goes by that number.
            self.open = (id != 0).then(|| Goroutine {
                count: 1.0,
                prefix,
                labels: self.labels_of(state),
                ..Goroutine::default()
            });
        } else if let Some(count) = count {
            self.close();
            self.open = Some(Goroutine { count: count as f64, ..Goroutine::default() });
        } else if let Some(total) =
            line.strip_prefix(TOTAL).and_then(|total| total.trim().parse::<u64>().ok())
        {
            *self.stated.get_or_insert(0.0) += total as f64;
        } else if let Some(prefix) = self.open.as_ref().map(|it| it.prefix) {
            match line.get(prefix..).unwrap_or_default().trim() {
                "" => self.close(),
                text => self.read_within(text),
            }
        }
    }

    /// Lines that are no part of a stack are a log's own, or registers.
    fn read_within(&mut self, text: &str) {
        let Some(it) = self.open.as_mut().filter(|it| !it.has_ended) else { return };
        let mut add = |name: &str, (file, line): (&str, u32)| {
            it.frames.push(self.builder.source_frame(name, file, None, Some(line)))
        };
        if let Some(labels) = text.strip_prefix("# labels: ") {
            it.labels = user_labels(labels, &mut self.builder);
        } else if let Some(frame) = text.strip_prefix('#') {
            // An address, a function with an offset, and a place.
            let call = frame
                .trim_start()
                .split_once(char::is_whitespace)
                .and_then(|(_, rest)| rest.trim_start().split_once("+0x"));
            let place = call
                .and_then(|(_, rest)| place(rest.split_once(char::is_whitespace)?.1.trim_start()));
            add(call.map_or("???", |(name, _)| name), place.unwrap_or_default());
        } else if let Some(creator) = text.strip_prefix("created by ") {
            let creator = creator.split_once(" in goroutine ").map_or(creator, |(name, _)| name);
            it.labels.push(self.builder.text_label("created_by", creator));
            it.has_ended = true;
        } else if text.starts_with("...") && text.ends_with("elided...") {
            self.elided += f64::from(text.contains("additional"));
            add("(elided)", ("", 0));
        } else if let Some((name, _)) =
            text.strip_suffix(')').and_then(|call| call.rsplit_once('('))
        {
            it.function = Some(name.into());
        } else if let Some((place, name)) =
            place(text).and_then(|place| Some((place, it.function.take()?)))
        {
            add(&name, place);
        } else {
            it.has_ended =
                text.starts_with("[originating from") || text.contains("stack unavailable");
        }
    }

    /// `chan receive, 2 minutes, locked to thread labels:{"k": "v"}`.
    fn labels_of(&mut self, text: &str) -> Vec<Label> {
        let (text, labels) = text.split_once(" labels:").unwrap_or((text, ""));
        let (mut labels, mut parts) = (user_labels(labels, &mut self.builder), text.split(", "));
        labels.extend(parts.next().map(|state| self.builder.text_label(Label::STATE, state)));
        if let Some(minutes) = parts.find_map(|part| part.strip_suffix(" minutes")?.parse().ok()) {
            let [key, unit] = ["waited", "minutes"].map(|text| self.builder.string(text));
            labels.push(Label::new(key, LabelValue::Number(minutes, Some(unit))));
        }
        labels
    }

    fn close(&mut self) {
        let Some(it) = self.open.take() else { return };
        self.samples.push(self.builder.stack_of(it.frames.into_iter().rev()), None, &[it.count]);
        self.samples.set_labels(self.samples.len() - 1, self.builder.labels(it.labels));
    }
}

fn user_labels(json: &str, builder: &mut Builder) -> Vec<Label> {
    let labels: BTreeMap<String, String> = serde_json::from_str(json).unwrap_or_default();
    labels.iter().map(|(key, value)| builder.text_label(key, value)).collect()
}
