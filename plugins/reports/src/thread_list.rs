//! The threads of a profile. The serialised fields are the JSON report, which is a promise.

use profpipe_core::analysis::{Function, WeightedProfile, in_call_order};
use profpipe_core::plugin::Wildcards;
use profpipe_core::report::{
    Amount, Document, Line, NamedWeight, Report, Row, Scale, Table, ThreadName, caveat_lines,
};
use profpipe_core::wording::count;
use rayon::prelude::*;
use serde::Serialize;

profpipe_core::options! {
    pub(super) struct EntryPoints {
        /// The functions that start any thread, which the list of threads skips; `*` is any text
        #[shared("functions")]
        entry_points: Wildcards = "[]",
    }
}

#[derive(Serialize)]
pub(super) struct Threads<'a> {
    threads: Vec<Listed<'a>>,
    omitted: usize,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    name: ThreadName<'a>,
    pid: &'a str,
    total: Amount,
    idle: Amount,
    busy: Amount,
    entry: Option<&'a str>,
}

impl<'a> Threads<'a> {
    pub(super) fn new(
        weighted: &'a WeightedProfile,
        most: usize,
        entry_points: &EntryPoints,
    ) -> Self {
        let profile = weighted.profile;
        let executable = profile.meta.main_executable.as_deref();
        let threads: Vec<Listed> = (weighted.ranked_threads().into_par_iter().take(most))
            .map(|(id, totals)| Listed {
                name: ThreadName::new(profile, id),
                pid: &profile.processes[profile.threads[id].process].pid,
                total: Amount(totals.total()),
                idle: Amount(totals.idle),
                busy: Amount(totals.busy),
                entry: in_call_order(weighted, id, |calls| entry(calls, entry_points, executable))
                    .filter(|_| profile.threads[id].call_graph.is_none()),
            })
            .collect();
        Self { omitted: profile.threads.len() - threads.len(), threads }
    }

    pub(super) fn table(&self, scale: &Scale) -> Table {
        let row = |thread: &Listed| {
            let name = Line::of_name(&thread.name.label);
            Row {
                cells: vec![scale.cell(thread.total.0), scale.cell(thread.busy.0)],
                label: thread.entry.into_iter().fold(name, |line, f| line.text("  runs ").name(f)),
            }
        };
        let columns = if scale.is_samples() {
            &["samples", "busy", "thread"]
        } else {
            &["total", "busy", "thread"]
        };
        Table::new(Line::new("threads, busiest first"), columns, self.threads.iter().map(row))
            .omitting(self.omitted)
    }
}

/// The function that best says what a thread is for: the program's own, if one comes early.
fn entry<'a>(
    calls: impl Iterator<Item = &'a Function<'a>>,
    EntryPoints { entry_points }: &EntryPoints,
    executable: Option<&str>,
) -> Option<&'a str> {
    const MOST_READ: usize = 1000;
    let mut others = calls.filter(|it| !entry_points.matches(&it.name)).peekable();
    let first = *others.peek()?;
    let own = executable.and_then(|_| others.take(MOST_READ).find(|it| it.library == executable));
    Some(&own.unwrap_or(first).name)
}

/// The threads as a report of their own.
#[derive(Serialize)]
pub(super) struct ThreadList<'a> {
    input: String,
    caveats: Vec<&'a str>,
    #[serde(flatten)]
    weight: NamedWeight<'a>,
    #[serde(flatten)]
    threads: Threads<'a>,
}

impl<'a> ThreadList<'a> {
    pub(super) fn new(
        weighted: &'a WeightedProfile,
        most: usize,
        entry_points: &EntryPoints,
    ) -> Self {
        Self {
            input: weighted.profile.input_name(),
            caveats: weighted.profile.meta.caveats.iter().map(|caveat| &*caveat.text).collect(),
            weight: NamedWeight::new(weighted.profile, &weighted.weight.kind),
            threads: Threads::new(weighted, most, entry_points),
        }
    }
}

impl Report for ThreadList<'_> {
    fn document(&self) -> Document {
        let threads = Line::new(count(self.threads.threads.len() + self.threads.omitted, "thread"));
        let mut lines = vec![threads, self.weight.after(Line::default())];
        lines.extend(caveat_lines(&self.caveats));
        Document {
            title: Line::default().input(&self.input),
            lines,
            tables: vec![self.threads.table(&Scale::new(self.weight.kind))],
        }
    }
}
