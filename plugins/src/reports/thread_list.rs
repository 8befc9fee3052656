//! The threads of a profile. The serialised fields are the JSON report, which is a promise.

use profpipe_core::wording::count;
use rayon::prelude::*;
use serde::Serialize;

use super::amounts::{Amount, Scale};
use super::page::{Line, Page, Report, Row, Table};
use super::summary::ThreadName;
use super::weight::NamedWeight;
use crate::analysis::functions::Function;
use crate::analysis::load::Activity;
use crate::analysis::outline::read_outline;
use crate::analysis::wildcards::Wildcards;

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
    pub(super) fn new(activity: &'a Activity, most: usize, entry_points: &Wildcards) -> Self {
        let profile = activity.profile;
        let executable = profile.meta.main_executable.as_deref();
        let threads: Vec<Listed> = (activity.ranked_threads().into_par_iter().take(most))
            .map(|(id, load)| Listed {
                name: ThreadName::new(profile, id),
                pid: &profile.processes[profile.threads[id].process].pid,
                total: Amount(load.total()),
                idle: Amount(load.idle),
                busy: Amount(load.busy),
                entry: read_outline(activity, id, |outline| {
                    entry(outline, entry_points, executable)
                }),
            })
            .collect();
        Self { omitted: profile.threads.len() - threads.len(), threads }
    }

    pub(super) fn table(&self, scale: &Scale) -> Table {
        let row = |thread: &Listed| {
            let name = Line::of_name(&thread.name.label);
            Row {
                numbers: vec![scale.show(thread.total.0), scale.show(thread.busy.0)],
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
    outline: impl Iterator<Item = &'a Function<'a>>,
    entry_points: &Wildcards,
    executable: Option<&str>,
) -> Option<&'a str> {
    const MOST_READ: usize = 1000;
    let mut others = outline.filter(|it| !entry_points.matches(&it.name)).peekable();
    let first = *others.peek()?;
    let own = executable.and_then(|_| others.take(MOST_READ).find(|it| it.library == executable));
    Some(&own.unwrap_or(first).name)
}

/// The threads as a report of their own.
#[derive(Serialize)]
pub(super) struct ThreadList<'a> {
    input: String,
    #[serde(flatten)]
    weight: NamedWeight<'a>,
    #[serde(flatten)]
    threads: Threads<'a>,
}

impl<'a> ThreadList<'a> {
    pub(super) fn new(activity: &'a Activity, most: usize, entry_points: &Wildcards) -> Self {
        Self {
            input: activity.profile.input_name(),
            weight: NamedWeight::new(activity.profile, &activity.weight.kind),
            threads: Threads::new(activity, most, entry_points),
        }
    }
}

impl Report for ThreadList<'_> {
    fn page(&self) -> Page {
        let threads = Line::new(count(self.threads.threads.len() + self.threads.omitted, "thread"));
        Page {
            title: Line::default().input(&self.input),
            lines: vec![threads, self.weight.after(Line::default())],
            tables: vec![self.threads.table(&Scale::new(self.weight.kind))],
        }
    }
}
