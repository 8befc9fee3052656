//! Tells the kinds of line apart, and groups them into samples.

use profpipe_core::import::{MalformedLines, RecentStacks, refuse_carriage_returns};
use profpipe_core::model::{Builder, CaveatKind, Profile, Thread};
use profpipe_core::plugin::{Context, Importer, Input};
use profpipe_core::wording::count;
use profpipe_core::{Error, Result};
use serde::Deserialize;

use super::frame::{FrameLine, SourceLine};
use super::header::Header;
use super::stacks::{Call, CallCache};
use crate::perf::{Sample, SampleFields, SampleLog};

const NOT_A_SAMPLE: &str = "expected a sample, such as `name 42 1.5: cycles:`";
/// perf prints these fields in place of the blank line after a call graph.
const TRAILING_FIELDS: [&str; 4] = [" ilen: ", " insn: ", " ABI:", " 0x"];

#[derive(Deserialize)]
pub(super) struct PerfScriptImporter {}

impl Importer for PerfScriptImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut reader = Reader::default();
        let mut lines = input.lines();
        while let Some((number, line, is_ended)) = lines.next_line_or_rest()? {
            if number == 1 {
                refuse_carriage_returns(line)?;
            }
            if is_ended || is_whole(line) {
                reader.read(number, line);
            } else {
                reader.drop_cut_sample(number, line);
            }
        }
        reader.finish(cx)
    }
}

/// Whether a last line is sure to lack nothing but its line break.
fn is_whole(line: &str) -> bool {
    let frame = || Header::parse(line)?.frame;
    line.starts_with('#')
        || line.trim_start_matches(' ').is_empty()
        || FrameLine::is_whole(line)
        || frame().is_some_and(FrameLine::is_whole)
}

#[derive(Default)]
enum State {
    #[default]
    BetweenSamples,
    /// After a line that starts a sample only if a frame follows.
    Doubtful(u64, String),
    /// After a sample that named its code itself.
    OneLine(Sample),
    CallGraph(Sample),
    /// After a record that is no sample, such as a new mapping.
    Record,
}

#[derive(Default)]
struct Reader {
    builder: Builder,
    cache: CallCache,
    recent: RecentStacks<Call>,
    log: SampleLog,
    state: State,
    /// Of the open sample, leaf first.
    calls: Vec<Call>,
    /// `perf script -F ip,sym` prints call graphs alone.
    has_headers: bool,
    content_lines: usize,
    malformed: MalformedLines,
    cut_line: Option<u64>,
    lost_events: usize,
}

impl Reader {
    #[inline]
    fn read(&mut self, number: u64, line: &str) {
        if line.trim_ascii_end().is_empty() {
            return self.end_sample();
        }
        if line.starts_with('\t') {
            self.content_lines += 1;
            return self.read_frame(number, line);
        }
        // A thread's name may start with `#` too. `|` starts the source code that perf quotes.
        let is_sample = || {
            let is_whole = |h: &Header| h.is_certain() || line.ends_with(' ');
            let header = Header::parse(line).filter(|h| h.fields.tid.is_some());
            header
                .is_some_and(|h| h.fields.time.is_some() || (line.starts_with('#') && is_whole(&h)))
        };
        if let Some(attributes) = line.strip_prefix("# event : name = ") {
            self.log.declare_event(attributes.split(", ").next().unwrap_or_default());
        } else if !(line.starts_with("# ") || (line.starts_with(['#', '|']) && !is_sample())) {
            self.content_lines += 1;
            self.read_other(number, line);
        }
    }

    #[inline]
    fn read_frame(&mut self, number: u64, line: &str) {
        if matches!(self.state, State::Record) {
            return;
        }
        match self.cache.parse(line, &mut self.builder) {
            Some(call) if self.enter_call_graph() => self.calls.push(call),
            Some(_) => self.malformed.add(number, line, "a frame that belongs to no sample"),
            None => self.malformed.add(number, line, "expected a frame, starting with its address"),
        }
    }

    /// Returns whether there is a sample for frames to belong to.
    #[inline]
    fn enter_call_graph(&mut self) -> bool {
        if matches!(self.state, State::CallGraph(_)) {
            return true;
        }
        let sample = match std::mem::take(&mut self.state) {
            // Its line held the address of data.
            State::OneLine(sample) => Some(sample),
            State::Doubtful(_, line) => Header::parse(&line).map(|header| self.begin(&header)),
            _ if self.has_headers => None,
            _ => Some(self.log.begin(&SampleFields::default(), &mut self.builder)),
        };
        self.calls.clear();
        sample.map(|sample| self.state = State::CallGraph(sample)).is_some()
    }

    fn read_other(&mut self, number: u64, line: &str) {
        if let Some(call) = self.calls.last_mut()
            && let Some(source) = SourceLine::parse(line)
            && !(line.contains(": ") && Header::parse(line).is_some_and(|h| h.is_certain()))
        {
            return call.add_source(&source, &mut self.builder);
        }
        if let Some(record) = record_of(line) {
            return self.read_record(record);
        }
        if TRAILING_FIELDS.iter().any(|field| line.starts_with(field)) {
            return self.end_sample();
        }
        let header = Header::parse(line);
        let is_in_call_graph = matches!(self.state, State::CallGraph(_) | State::Doubtful(..));
        let has_fields =
            header.as_ref().is_some_and(|h| h.fields.time.is_some() || h.fields.event.is_some());
        // Pasted text has lost its tabs, or all its indentation.
        let is_frame = || line.starts_with(' ') || FrameLine::is_whole(line);
        if is_in_call_graph && !has_fields && is_frame() {
            return self.read_frame(number, line);
        }
        match header.filter(|header| header.fields.time.is_some() || !self.log.is_timed()) {
            // perf ends each field with a space.
            Some(header)
                if header.is_certain() || (header.fields.tid.is_some() && line.ends_with(' ')) =>
            {
                self.end_sample();
                let sample = self.begin(&header);
                self.calls
                    .extend(header.frame.and_then(|f| self.cache.parse(f, &mut self.builder)));
                let is_one_line = !self.calls.is_empty();
                self.state =
                    if is_one_line { State::OneLine(sample) } else { State::CallGraph(sample) };
            }
            // A stray message does not end the call graph that it interrupts.
            _ if matches!(self.state, State::CallGraph(_)) => {
                self.malformed.add(number, line, "expected a frame or a blank line");
            }
            header => {
                self.end_sample();
                self.has_headers = true;
                match header {
                    Some(_) => self.state = State::Doubtful(number, line.into()),
                    None => self.malformed.add(number, line, NOT_A_SAMPLE),
                }
            }
        }
    }

    /// Its outer calls are missing, so its stack would have a false root.
    fn drop_cut_sample(&mut self, number: u64, line: &str) {
        self.cut_line = Some(number);
        let is_in_call_graph = matches!(self.state, State::CallGraph(_)) && !self.calls.is_empty();
        if is_in_call_graph || line.starts_with('\t') {
            self.state = State::BetweenSamples;
        }
    }

    fn read_record(&mut self, record: &str) {
        self.end_sample();
        self.state = State::Record;
        if record.starts_with("LOST") {
            let lost = record.split_whitespace().find_map(|word| word.parse().ok());
            self.lost_events = self.lost_events.saturating_add(lost.unwrap_or(1));
        }
    }

    fn begin(&mut self, header: &Header) -> Sample {
        self.has_headers = true;
        self.log.begin(&header.fields, &mut self.builder)
    }

    fn end_sample(&mut self) {
        match std::mem::take(&mut self.state) {
            State::OneLine(sample) | State::CallGraph(sample) => {
                let stack = self.recent.intern(
                    sample.thread.index(),
                    &self.calls,
                    &mut self.builder,
                    Call::frame_under,
                );
                self.log.add(&sample, stack, &mut self.builder);
            }
            State::Doubtful(number, line) => self.malformed.add(number, &line, NOT_A_SAMPLE),
            State::BetweenSamples | State::Record => {}
        }
        self.calls.clear();
    }

    fn finish(mut self, cx: &mut Context) -> Result<Profile> {
        self.end_sample();
        let mut profile = self.builder.finish();
        if let Some(number) = self.cut_line {
            let cause = format!("line {number}: the file ends in mid-line");
            if profile.sample_count() == 0 {
                return Err(Error::new(format!("{cause}, before any whole sample")));
            }
            cx.caveat(CaveatKind::LostSamples, format!("{cause}; left out the last sample"));
        }
        self.malformed.report(self.content_lines, profile.sample_count(), cx)?;
        if self.lost_events > 0 {
            cx.caveat(
                CaveatKind::LostSamples,
                format!("perf lost {} while recording", count(self.lost_events, "event")),
            );
        }
        // Inlined calls and source lines have left the frames that they refine unused.
        profile.compact();
        self.log.finish(&mut profile);
        // A sample that was cut may have been its thread's only one.
        let has_samples = |thread: &Thread| thread.tables.iter().any(|table| !table.is_empty());
        let is_kept = Vec::from_iter(profile.threads.iter().map(has_samples));
        profile.remove_threads(|thread| is_kept[thread.index()].then_some(thread));
        Ok(profile)
    }
}

/// What follows `PERF_RECORD_` in the lines that `--show-lost-events` and its like add.
fn record_of(line: &str) -> Option<&str> {
    let (before, record) = line.split_once("PERF_RECORD_")?;
    let is_in_place_of_event = before.trim().is_empty()
        || Header::parse(before).is_some_and(|h| h.fields.event.is_none() && h.frame.is_none());
    is_in_place_of_event.then_some(record)
}
