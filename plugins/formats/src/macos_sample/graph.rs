//! Gathers the lines of the call graph, a thread at a time, and turns them into samples.

use profpipe_core::import::{KnownFrames, as_caller};
use profpipe_core::model::{Builder, CaveatKind, FrameId, Profile, ThreadId};
use profpipe_core::plugin::Context;
use profpipe_core::wording::{count, excerpt};
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::frames::Frames;
use super::line::Line;
use super::thread::ThreadTitle;
use crate::apple::images::Image;
use crate::apple::nesting::{Node, Row, nest, parse_count};

#[derive(Default)]
struct Call {
    /// None for the line of the thread itself.
    frame: Option<FrameId>,
    is_bare: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    builder: Builder,
    frames: Frames,
    known: KnownFrames<(FrameId, bool)>,
    threads_by_id: FxHashMap<String, usize>,
    /// The likeliest main thread so far, and how likely it is.
    main: Option<(u8, ThreadId)>,
    thread: Option<ThreadId>,
    /// The lines of that thread, starting with its own.
    rows: Vec<Row<Call>>,
    has_run_of_spaces: bool,
    /// The first line after those that is no part of a graph.
    interruption: Option<Interruption>,
}

struct Interruption {
    line: u64,
    excerpt: String,
    is_fence: bool,
}

impl Graph {
    pub(super) fn has_threads(&self) -> bool {
        self.thread.is_some()
    }

    pub(super) fn read(&mut self, number: u64, line: &Line, cx: &mut Context) -> Result<()> {
        let Some(digits) = line.count.filter(|_| !self.is_prose(line)) else {
            return self.read_words(number, line);
        };
        let at_line = |cause: &str| Error::new(cause).at(format!("line {number}"));
        let count = parse_count(digits).map_err(|error| error.at(format!("line {number}")))?;
        let Line { column, guides, .. } = *line;
        let mut row = Row { line: number, column, guides, count, call: Call::default() };
        if let Some(title) = ThreadTitle::parse(line.text).filter(|_| self.starts_thread(line)) {
            self.end_thread(self.interruption.is_none(), cx)?;
            self.begin_thread(&title);
        } else if let Some(interruption) = &self.interruption {
            if !interruption.is_fence {
                return Err(no_count(interruption.line, &interruption.excerpt));
            }
            cx.warn(format!("left out a frame after the code fence on line {}", interruption.line));
            return Ok(());
        } else if self.thread.is_none() {
            return Err(at_line(
                "this frame is in no thread; a line like `12 Thread_34` must precede it",
            ));
        } else {
            let intern = || self.frames.intern(line.text, &mut self.builder);
            let (frame, is_bare) = self.known.get(line.text, intern);
            row.call = Call { frame: Some(frame), is_bare };
            self.has_run_of_spaces = self.has_run_of_spaces || line.has_run_of_spaces();
        }
        self.rows.push(row);
        Ok(())
    }

    fn read_words(&mut self, number: u64, line: &Line) -> Result<()> {
        if line.is_blank() || self.interruption.is_some() {
            return Ok(());
        }
        let is_damaged_thread = line.text.split_once(' ').is_some_and(|(count, rest)| {
            count.contains(|c: char| c.is_ascii_digit()) && ThreadTitle::parse(rest).is_some()
        });
        if is_damaged_thread || line.names_library() && line.column > 0 {
            return Err(no_count(number, &excerpt(line.text)));
        }
        let is_fence = ["```", "~~~", "</"].iter().any(|fence| line.text.starts_with(fence));
        self.interruption =
            Some(Interruption { line: number, excerpt: excerpt(line.text), is_fence });
        Ok(())
    }

    /// Whether a line that starts with a number is a sentence below a pasted graph.
    fn is_prose(&self, line: &Line) -> bool {
        let [thread, first, ..] = &self.rows[..] else { return false };
        let is_outdented = line.column <= thread.column;
        let has_plain_frames = first.call.is_bare && first.column <= thread.column;
        is_outdented
            && (self.interruption.is_some() || !has_plain_frames)
            && !line.is_frame()
            && !line.is_thread()
    }

    /// An old report may have a bare function called `Thread_add`.
    fn starts_thread(&self, line: &Line) -> bool {
        let is_inside = matches!(&self.rows[..], [thread, first, ..]
            if first.column > thread.column && line.column >= first.column);
        line.is_thread() && (!is_inside || self.interruption.is_some())
    }

    fn begin_thread(&mut self, title: &ThreadTitle) {
        let earlier = self.threads_by_id.entry(title.id.into()).or_default();
        // The header has the real pid, if there is a header.
        let thread = title.thread(self.builder.process(0), *earlier);
        *earlier += 1;
        let thread = self.builder.profile.threads.push(thread);
        self.thread = Some(thread);
        self.nominate_main(thread, 2 * title.main_thread_score());
    }

    fn nominate_main(&mut self, thread: ThreadId, likelihood: u8) {
        if likelihood > self.main.map_or(0, |(best, _)| best) {
            self.main = Some((likelihood, thread));
        }
    }

    fn end_thread(&mut self, is_whole: bool, cx: &mut Context) -> Result<()> {
        let Some(thread) = self.thread else { return Ok(()) };
        let mut rows = std::mem::take(&mut self.rows);
        // Where the others name their library, a last line without one was cut in the middle.
        if !is_whole
            && matches!(&rows[..], [_, first, .., last] if last.call.is_bare && !first.call.is_bare)
        {
            rows.pop();
        }
        let is_indented = rows.get(1).is_some_and(|first| first.column > rows[0].column);
        let nodes = nest(&rows, std::mem::take(&mut self.has_run_of_spaces) && is_indented)?;
        self.add_samples(thread, &rows, &nodes);
        // Old reports do not mark the main thread, but only it begins at `start`.
        let root = rows.get(1).and_then(|row| row.call.frame);
        let begins_at_start = root.is_some_and(|it| self.builder.profile.frame_name(it) == "start");
        self.nominate_main(thread, begins_at_start.into());

        let interruption = self.interruption.take();
        if !is_whole {
            let callers = std::iter::successors(Some(nodes.len() - 1), |&index| {
                (index > 0).then(|| nodes[index].parent)
            });
            let unsure: u64 = callers.map(|index| nodes[index].own).sum();
            let place = match interruption {
                Some(Interruption { line, excerpt, .. }) => format!("at line {line}, {excerpt}"),
                None => format!("after line {}", rows[rows.len() - 1].line),
            };
            cx.caveat(
                CaveatKind::LostSamples,
                format!(
                    "the call graph is cut short {place}: threads may be missing, and up to {} may \
                 belong to callees that are not shown",
                    count(unsure as usize, "sample")
                ),
            );
        }
        Ok(())
    }

    fn add_samples(&mut self, thread: ThreadId, rows: &[Row<Call>], nodes: &[Node]) {
        // By row: the stack that its callees are under.
        let mut callers = Vec::with_capacity(rows.len());
        for (row, node) in rows.iter().zip(nodes) {
            let (mut as_leaf, mut under) = (None, None);
            if let Some(frame) = row.call.frame {
                as_leaf = callers[node.parent];
                // Mac OS X 10.6 shows a function's own time as a last call to itself.
                let is_own_time = row.call.is_bare
                    && !node.has_callees
                    && rows[node.parent].call.frame == row.call.frame;
                let caller = node.has_callees.then(|| as_caller(frame, &mut self.builder));
                under = caller.map(|caller| self.builder.stack(as_leaf, caller));
                if node.own > 0 && !is_own_time {
                    as_leaf = under
                        .filter(|_| caller == Some(frame))
                        .or_else(|| Some(self.builder.stack(as_leaf, frame)));
                }
            }
            callers.push(under);
            if node.own > 0 {
                self.builder.sample(thread, as_leaf, None, node.own as f64);
            }
        }
    }

    /// `has_ended` says that one of the sections below the graph was seen.
    pub(super) fn finish(
        mut self,
        has_ended: bool,
        images: &[Image],
        cx: &mut Context,
    ) -> Result<Profile> {
        self.end_thread(has_ended && self.interruption.is_none(), cx)?;
        let mut profile = self.builder.finish();
        self.frames.finish(images, &mut profile);
        if let Some((_, main)) = self.main {
            profile.threads[main].is_main = true;
            profile.meta.default_thread = Some(main);
        }
        Ok(profile)
    }
}

fn no_count(line: u64, excerpt: &str) -> Error {
    Error::new(format!("expected a count and then a frame or a thread, found {excerpt}"))
        .at(format!("line {line}"))
}
