//! What a dump of threads is read for: which threads are at the same place, and who waits for whom.

use std::ops::Range;

use indexmap::IndexMap;
use profpipe_core::analysis::{FunctionId, Selection};
use profpipe_core::model::{Label, Quantity, ThreadId};
use profpipe_core::report::{Amount, Line, Row, Summary, Table, keep_heaviest};
use serde::Serialize;

use super::{Digest, with_threads};

const THREADS_NAMED: usize = 3;

#[derive(Default, Serialize)]
pub(super) struct Dump<'a> {
    stacks: Vec<EqualStacks<'a>>,
    locks: Vec<Lock<'a>>,
}

#[derive(Serialize)]
struct EqualStacks<'a> {
    /// Callers first.
    frames: Vec<&'a str>,
    state: Option<String>,
    count: Amount,
    threads: Vec<&'a str>,
    /// From the program's first frame to its last call into other code, if any is the program's.
    #[serde(skip)]
    telling: Option<Range<usize>>,
}

#[derive(Serialize)]
struct Lock<'a> {
    lock: String,
    owner: Option<String>,
    count: Amount,
    waiters: Vec<&'a str>,
    deadlock: bool,
}

type Members = (f64, Vec<ThreadId>);

impl<'a> Dump<'a> {
    /// Empty for any other profile.
    pub(super) fn of(selection: &'a Selection, are_telling: &[bool]) -> Self {
        let (profile, functions) = (selection.weighted.profile, selection.functions());
        let is_dump = selection.weighted.weight.kind.quantity == Quantity::Threads;
        let mut stacks: IndexMap<(Vec<FunctionId>, Option<String>), Members> = IndexMap::new();
        let mut locks: IndexMap<(String, Option<String>, bool), Members> = IndexMap::new();
        for (thread, row, sample) in selection.rows().take_while(|_| is_dump) {
            let labels = profile
                .labels(selection.weighted.table(thread).and_then(|table| table.labels(row)));
            let label = |key: &str| {
                let found = labels.iter().find(|label| &profile.strings[label.key] == key);
                found.map(|label| label.value.text(&profile.strings).into_owned())
            };
            let join = |members: &mut Members| {
                members.0 += sample.weight;
                members.1.extend((members.1.last() != Some(&thread)).then_some(thread));
            };
            let frames = sample.stack.into_iter().flat_map(|stack| profile.stacks.frames(stack));
            join(
                stacks
                    .entry((frames.map(|it| functions.of(it)).collect(), label(Label::STATE)))
                    .or_default(),
            );
            if let Some(lock) = label(Label::LOCK) {
                join(
                    locks
                        .entry((lock, label(Label::LOCK_OWNER), label(Label::DEADLOCK).is_some()))
                        .or_default(),
                );
            }
        }

        let names = |threads: Vec<ThreadId>| {
            Vec::from_iter(threads.into_iter().map(|id| &*profile.threads[id].name))
        };
        let equal = |((mut frames, state), (count, threads)): ((Vec<FunctionId>, _), Members)| {
            frames.reverse();
            let is_own = |it: &FunctionId| are_telling[*it as usize];
            let own = frames.iter().position(is_own).zip(frames.iter().rposition(is_own));
            EqualStacks {
                telling: own.map(|(first, last)| first..frames.len().min(last + 2)),
                frames: frames.into_iter().map(|it| functions.name(it)).collect(),
                state,
                count: Amount(count),
                threads: names(threads),
            }
        };
        let lock = |((lock, owner, deadlock), (count, threads)): (_, Members)| Lock {
            lock,
            owner,
            deadlock,
            count: Amount(count),
            waiters: names(threads),
        };
        let mut dump = Self {
            stacks: stacks.into_iter().map(equal).collect(),
            locks: locks.into_iter().map(lock).collect(),
        };
        keep_heaviest(&mut dump.stacks, usize::MAX, |it| (it.count.0, ""));
        // The runtime's own threads are in every dump.
        dump.stacks.sort_by_key(|it| it.telling.is_none());
        keep_heaviest(&mut dump.locks, usize::MAX, |it| (it.count.0, ""));
        dump.locks.sort_by_key(|it| (!it.deadlock, it.owner.is_none()));
        dump
    }

    pub(super) fn is_empty(&self) -> bool {
        self.stacks.is_empty()
    }

    pub(super) fn tables(&self, options: &Digest, summary: &Summary) -> [Table; 2] {
        let named = |line, threads: &[&str]| with_threads(line, threads, THREADS_NAMED);
        let lock = |it: &Lock| {
            let start = if it.deadlock {
                Line::default().strong("DEADLOCK").text(": ")
            } else {
                Line::default()
            };
            let label = named(start, &it.waiters).text(if it.waiters.len() > 1 {
                " wait for "
            } else {
                " waits for "
            });
            let label = it
                .owner
                .iter()
                .fold(label.name(&it.lock), |label, owner| label.text(", held by ").name(owner));
            Row { cells: summary.cells(it.count), label }
        };
        let has_threads = summary.selection.weighted.profile.threads.len() > 1;
        let equal = |it: &EqualStacks| {
            let frames = &it.frames[it.telling.clone().unwrap_or(0..it.frames.len())];
            let mut label = it
                .state
                .iter()
                .fold(Line::default(), |label, state| label.text("[").name(state).text("] "));
            label = match frames.len() {
                0 => label.text("no stack"),
                length => label.path(&frames[length.saturating_sub(options.path_frames.max(1))..]),
            };
            Row {
                cells: summary.cells(it.count),
                label: if has_threads { named(label.text("  in "), &it.threads) } else { label },
            }
        };
        let locks = self.locks.iter().take(options.max_waits).map(lock);
        let stacks = self.stacks.iter().take(options.max_hotspots).map(equal);
        [
            Table::new(Line::new("who waits for whose lock"), &["share", "threads", "lock"], locks)
                .omitting(self.locks.len().saturating_sub(options.max_waits)),
            Table::new(Line::new("equal stacks"), &["share", "threads", "stack"], stacks)
                .omitting(self.stacks.len().saturating_sub(options.max_hotspots)),
        ]
    }
}
