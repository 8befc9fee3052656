//! Turns the trees of each process into threads and samples.

use profpipe_core::model::{CaveatKind, FrameId, ProcessId, Quantity, Thread, ThreadId, Tid};
use profpipe_core::plugin::Context;
use profpipe_core::wording::{count, excerpt};
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::code::{Code, Images};
use super::frame::FrameText;
use super::header::Header;
use super::process::{Call, Section, Tree};
use super::timeline::{Span, own_spans};
use crate::apple::nesting::{Row, nest};

#[derive(Default)]
pub(super) struct Recording {
    pub code: Code,
    /// How often each pid and thread id has been seen.
    uses: FxHashMap<String, usize>,
    /// The first frame decides.
    is_timeline: Option<bool>,
}

impl Recording {
    pub(super) fn add(
        &mut self,
        mut section: Section,
        header: &Header,
        cx: &mut Context,
    ) -> Result<()> {
        if let Some(tree) = section.trees.last_mut().filter(|_| section.is_in_tree) {
            let (line, has_frames) = (tree.rows[tree.rows.len() - 1].line, tree.rows.len() > 1);
            cx.caveat(CaveatKind::LostSamples, format!(
                "the report is cut short after line {line}: threads and libraries may be missing, \
                 and samples of missing callees stay with their callers"
            ));
            let span =
                |row: &Row<Call>| FrameText::parse(&row.call.text).map(|it| it.span.is_some());
            let usual = self.is_timeline.or(tree.rows.get(1).and_then(span));
            tree.rows.pop_if(|last| has_frames && (usual.is_none() || span(last) != usual));
        }
        if section.trees.is_empty() {
            return Ok(());
        }
        let pid = self.distinct(section.pid.as_deref().unwrap_or("0"));
        let process = self.code.builder.process(pid);
        self.code.builder.profile.processes[process].name.clone_from(&section.name);
        let mut images = Images::new(&section.images);
        let is_main = |tree: &Tree| tree.title.as_ref().is_some_and(|title| title.is_main());
        // Where no thread is on the main queue, only the main one begins at `start`.
        let starts =
            |tree: &Tree| tree.rows.get(1).is_some_and(|it| it.call.text.starts_with("start + "));
        let main = section
            .trees
            .iter()
            .position(is_main)
            .or_else(|| section.trees.iter().position(starts));
        for (index, tree) in section.trees.iter().enumerate() {
            let thread = self.thread(process, tree, header);
            self.code.builder.profile.threads[thread].is_main =
                main == Some(index) || tree.title.is_none();
            self.add_samples(thread, tree, &mut images, header, cx)?;
        }
        Ok(())
    }

    /// An id that appears again, as a thread's does for each queue, gets a suffix.
    fn distinct(&mut self, id: &str) -> String {
        match *self.uses.entry(id.into()).and_modify(|uses| *uses += 1).or_default() {
            0 => id.into(),
            earlier => format!("{id}.{earlier}"),
        }
    }

    /// A report may hold hundreds of processes, so a thread's name starts with that of its own.
    fn thread(&mut self, process: ProcessId, tree: &Tree, header: &Header) -> ThreadId {
        let owner = self.code.builder.profile.processes[process].clone();
        let (tid, label, quantity) = match &tree.title {
            Some(title) => {
                let label = title.name.clone().or_else(|| title.queue.clone());
                let label = label.unwrap_or_else(|| format!("Thread {}", title.id));
                (self.distinct(&title.id), Some(label), Quantity::WallTime)
            }
            None => (owner.pid, None, header.resource()),
        };
        let name = Vec::from_iter(owner.name.into_iter().chain(label)).join(": ");
        let mut thread = Thread::new(process, Tid::Text(tid), &name);
        thread.description =
            tree.title.as_ref().and_then(|it| it.name.as_ref().and(it.queue.clone()));
        thread.tables[0].weights[0].kind.quantity = quantity;
        self.code.builder.profile.threads.push(thread)
    }

    fn add_samples<'a>(
        &mut self,
        thread: ThreadId,
        Tree { title, rows }: &'a Tree,
        images: &mut Images<'a>,
        header: &Header,
        cx: &mut Context,
    ) -> Result<()> {
        let nodes = nest(rows, true)?;
        if nodes[0].own > 0 {
            let lacking = count(nodes[0].own as usize, "sample");
            cx.warn(format!("line {}: no stack is shown for {lacking}", rows[0].line));
        }
        let whole = title.as_ref().and_then(|title| title.span);
        let mut spans = vec![whole.unwrap_or(Span { first: 1, last: rows[0].count.max(1) })];
        // From the root to the row at hand: each row's position, frame, and whether it is the kernel's.
        let mut path: Vec<(usize, FrameId, bool)> = Vec::new();
        let mut stacks = vec![None];
        for (index, row) in rows.iter().enumerate().skip(1) {
            let text = self.parse(row)?;
            spans.extend(text.span);
            while path.pop_if(|(above, ..)| *above != nodes[index].parent).is_some() {}
            path.push((index, self.code.frame(&text, images), row.call.is_kernel));
            let waits = title.as_ref().is_some_and(|title| title.is_idle || !text.is_runnable);
            stacks.push(if nodes[index].own > 0 { self.code.stack(&path, waits) } else { None });
        }
        let samples = &mut self.code.builder.profile.threads[thread].tables[0];
        let Some(interval) = header.interval.filter(|_| self.is_timeline == Some(true)) else {
            for (node, &stack) in nodes.iter().zip(&stacks).filter(|(node, _)| node.own > 0) {
                samples.push(stack, None, &[node.own as f64]);
            }
            return Ok(());
        };
        for (index, span, weight) in own_spans(&nodes, &spans) {
            samples.push(stacks[index], Some((span.first - 1) as f64 * interval), &[weight as f64]);
            samples.set_stretch(samples.len() - 1, span.len() as f64 * interval);
        }
        samples.sort_by_time();
        Ok(())
    }

    fn parse<'a>(&mut self, row: &'a Row<Call>) -> Result<FrameText<'a>> {
        let fault = match FrameText::parse(&row.call.text) {
            Some(text)
                if *self.is_timeline.get_or_insert(text.span.is_some()) == text.span.is_some() =>
            {
                return Ok(text);
            }
            Some(_) => "either all frames end with the numbers of their samples, or none",
            None => "expected a frame like `main + 8 (App + 4104) [0x101008]`",
        };
        let cause = format!("{fault}; found {}", excerpt(&row.call.text));
        Err(Error::new(cause).at(format!("line {}", row.line)))
    }
}
