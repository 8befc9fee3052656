//! The threads of a profile. The serialised fields are the JSON report, which is a promise.

use profpipe_core::wording::count;
use serde::Serialize;

use super::Digest;
use crate::reports::amounts::{Amount, Scale};
use crate::reports::load::Activity;
use crate::reports::outline::{Entry, read_outlines};
use crate::reports::page::{Line, Page, Report, Row, Table};
use crate::reports::subject::ThreadName;
use crate::reports::thread_choice::name_and_id;
use crate::reports::wildcards::Wildcards;

#[derive(Serialize)]
pub(super) struct ThreadList<'a> {
    input: String,
    unit: &'a str,
    threads: Vec<Listed<'a>>,
    omitted: usize,
    #[serde(skip)]
    scale: Scale,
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
    #[serde(skip)]
    label: String,
}

impl<'a> ThreadList<'a> {
    pub(super) fn new(activity: &'a Activity, options: &Digest) -> Self {
        let profile = activity.profile;
        let mut ranked = activity.ranked_threads();
        ranked.truncate(options.max_threads);
        let entries = read_outlines(activity, ranked.iter().map(|(id, _)| *id), |outline| {
            entry_function(outline, &options.entry_points)
        });
        let threads: Vec<Listed> = (ranked.iter().zip(entries))
            .map(|(&(id, load), entry)| Listed {
                name: ThreadName::new(profile, id),
                pid: &profile.processes[profile.threads[id].process].pid,
                total: Amount(load.total()),
                idle: Amount(load.idle),
                busy: Amount(load.busy),
                entry,
                label: name_and_id(&profile.threads[id]),
            })
            .collect();
        Self {
            input: activity.input(),
            unit: activity.unit.name(),
            omitted: profile.threads.len() - threads.len(),
            scale: Scale::new(&activity.unit, threads.iter().map(|it| it.total.0.abs()).sum()),
            threads,
        }
    }
}

/// The function that best says what a thread is for.
fn entry_function<'a>(
    mut outline: impl Iterator<Item = Entry<'a>>,
    entry_points: &Wildcards,
) -> Option<&'a str> {
    let first = outline.find(|entry| !entry_points.matches(entry.name))?;
    let mut rest = std::iter::once(first).chain(outline);
    let own = rest.find(|entry| entry.is_in_executable && !entry_points.matches(entry.name));
    Some(own.unwrap_or(first).name)
}

impl Report for ThreadList<'_> {
    fn page(&self) -> Page {
        let row = |thread: &Listed| {
            let name = Line::of_name(&thread.label);
            Row {
                numbers: vec![self.scale.show(thread.total.0), self.scale.show(thread.busy.0)],
                label: thread.entry.into_iter().fold(name, |line, f| line.text("  runs ").name(f)),
            }
        };
        let table = Table {
            title: "threads, busiest first",
            columns: if self.scale.is_samples() {
                &["samples", "busy", "thread"]
            } else {
                &["total", "busy", "thread"]
            },
            shows_columns: true,
            rows: self.threads.iter().map(row).collect(),
            footer: (self.omitted > 0).then(|| Line::new(format!("and {} more", self.omitted))),
        };
        let threads = Line::new(count(self.threads.len() + self.omitted, "thread"));
        Page { title: Line::of_name(&self.input), lines: vec![threads], tables: vec![table] }
    }
}
