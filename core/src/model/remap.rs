//! Renumbering: compaction, joining profiles, replacing frames and removing threads are each a
//! [`Renumbering`] that is applied to every declared reference.

use rayon::prelude::*;

use super::references::{GONE, References, Table};
use super::table::{Rows, append, retain};
use super::{Builder, FrameId, Id, Profile, Samples, Stack, StackId, Stacks, StrId, ThreadId};

#[derive(Clone)]
enum NewRows {
    Shifted(u32),
    Listed(Vec<u32>),
}

/// The new number of each row of each table.
struct Renumbering([NewRows; Table::COUNT]);

impl Renumbering {
    fn unchanged() -> Self {
        Self([const { NewRows::Shifted(0) }; Table::COUNT])
    }

    fn shift(&mut self, table: Table, rows_before: usize) {
        self.0[table as usize] = NewRows::Shifted(u32::try_from(rows_before).unwrap_or(GONE));
    }

    fn list<I: Id>(&mut self, table: Table, ids: impl Iterator<Item = Option<I>>) {
        let rows = ids.map(|id| id.map_or(GONE, |id| id.index() as u32));
        self.0[table as usize] = NewRows::Listed(rows.collect());
    }

    /// Removes the rows that are not kept, and numbers the others afresh.
    fn retain(&mut self, table: Table, rows: &mut impl Rows, keep: &[bool]) {
        if keep.contains(&false) {
            rows.retain_rows(keep);
            let mut kept = 0..;
            let numbers = keep.iter().map(|&keep| keep.then(|| kept.next()).flatten());
            self.0[table as usize] = NewRows::Listed(numbers.map(|n| n.unwrap_or(GONE)).collect());
        }
    }

    fn apply(&self, to: &mut impl References) {
        to.remap(&|table, row| match &self.0[table as usize] {
            NewRows::Shifted(by) => row.saturating_add(*by),
            NewRows::Listed(rows) => rows[row as usize],
        });
    }

    fn applied<T: References>(&self, mut row: T) -> T {
        self.apply(&mut row);
        row
    }
}

/// Runs a macro for each table, such that a table comes before those that it refers to.
macro_rules! for_each_table {
    ($action:ident) => {
        $action!(Thread, threads);
        $action!(Process, processes);
        $action!(Payload, payloads);
        $action!(LabelSet, label_sets);
        $action!(Stack, stacks);
        $action!(Frame, frames);
        $action!(Func, funcs);
        $action!(Symbol, symbols);
        $action!(Location, locations);
        $action!(Source, sources);
        $action!(Resource, resources);
        $action!(Lib, libs);
        $action!(Category, categories);
        $action!(String, strings);
    };
}

impl Profile {
    pub(super) fn row_counts(&self) -> [usize; Table::COUNT] {
        let mut counts = [0; Table::COUNT];
        macro_rules! count {
            ($table:ident, $field:ident) => {
                counts[Table::$table as usize] = self.$field.row_count();
            };
        }
        for_each_table!(count);
        counts
    }

    /// Removes every row that no thread uses. Ids from before the call are void.
    pub fn compact(&mut self) {
        self.compact_all_but(&[Table::Thread, Table::Category]);
    }

    /// Removes only the functions, symbols, sources and strings that no frame or marker uses,
    /// which saves walking the stacks. Ids of those tables from before the call are void.
    pub fn compact_code(&mut self) {
        use Table::{Category, Frame, LabelSet, Lib, Payload, Process, Stack, Thread};
        self.compact_all_but(&[Thread, Category, Process, Payload, LabelSet, Stack, Frame, Lib]);
    }

    fn compact_all_but(&mut self, whole: &[Table]) {
        let mut used = self.row_counts().map(|rows| vec![false; rows]);
        let mut renumbering = Renumbering::unchanged();
        // Stacks refer only to stacks and frames. Where both stay, the largest table is set aside.
        let stacks_stay = whole.contains(&Table::Stack) && whole.contains(&Table::Frame);
        let set_aside = stacks_stay.then(|| std::mem::take(&mut self.stacks));
        macro_rules! compact {
            ($table:ident, $field:ident) => {
                if whole.contains(&Table::$table) {
                    self.$field.visit(&mut |table, row| used[table as usize][row as usize] = true);
                } else {
                    mark_what_is_used_by(Table::$table, &self.$field, &mut used);
                    let keep = &used[Table::$table as usize];
                    renumbering.retain(Table::$table, &mut self.$field, keep);
                }
            };
        }
        for_each_table!(compact);
        renumbering.apply(self);
        if let Some(stacks) = set_aside {
            self.stacks = stacks;
        }
    }

    /// Replaces a text wherever it is used, if `replacement` gives another for it. Ids of strings and
    /// functions from before the call are void.
    pub(crate) fn replace_strings(&mut self, replacement: impl Fn(&str) -> Option<String>) {
        let replaced = |(row, text)| Some((row, replacement(text)?));
        let changes: Vec<(usize, String)> =
            (0..).zip(self.strings.iter()).filter_map(replaced).collect();
        if changes.is_empty() {
            return;
        }
        let mut new_ids: Vec<StrId> = (0..self.strings.len()).map(StrId::from_index).collect();
        for (row, text) in changes {
            new_ids[row] = self.strings.intern(&text);
        }
        let mut renumbering = Renumbering::unchanged();
        renumbering.list(Table::String, new_ids.into_iter().map(Some));
        renumbering.apply(self);
        self.compact_code();
    }

    /// Replaces each frame in every stack by the frames that `replacement` gives for it, outermost
    /// first: by several to expand inlined calls, or by none to hide it. Stack ids from before
    /// the call are void.
    pub fn replace_frames<'a>(&mut self, replacement: impl FnMut(FrameId) -> &'a [FrameId]) {
        let replacements: Vec<&[FrameId]> = self.frames.ids().map(replacement).collect();
        if replacements.iter().all(|frames| frames.len() == 1) {
            let single: Vec<FrameId> = replacements.iter().map(|frames| frames[0]).collect();
            self.stacks.frame.iter_mut().for_each(|frame| *frame = single[frame.index()]);
            return;
        }
        self.rebuild_stacks(|stacks, parent, frame| {
            let frames = replacements[frame.index()].iter();
            frames.fold(parent, |parent, &frame| Some(stacks.push(Stack::new(parent, frame))))
        });
    }

    /// Makes the stack table anew. For each old row, parents first, `rebuild` gets the new table,
    /// the new id of the row's parent and the row's frame, and returns the stack that takes the
    /// row's place. Stack ids from before the call are void.
    pub fn rebuild_stacks(
        &mut self,
        mut rebuild: impl FnMut(&mut Stacks, Option<StackId>, FrameId) -> Option<StackId>,
    ) {
        // A row's parent is needed only until the row is rebuilt, so its new id takes that place.
        let Stacks { parent: mut new_ids, frame: frames } = std::mem::take(&mut self.stacks);
        let mut stacks = Stacks::default();
        for (row, frame) in frames.into_iter().enumerate() {
            let parent = new_ids[row].and_then(|parent| new_ids[parent.index()]);
            new_ids[row] = rebuild(&mut stacks, parent, frame);
        }
        let mut renumbering = Renumbering::unchanged();
        renumbering.list(Table::Stack, new_ids.into_iter());
        renumbering.apply(self);
        self.stacks = stacks;
    }

    /// Removes threads. `successor` gives, for each thread, itself to keep it, another kept thread
    /// to inherit its counters, or none. Thread ids from before the call are void.
    pub fn remove_threads(&mut self, successor: impl FnMut(ThreadId) -> Option<ThreadId>) {
        let successors: Vec<Option<ThreadId>> = self.threads.ids().map(successor).collect();
        let ids = self.threads.ids();
        let keep: Vec<bool> = ids.map(|id| successors[id.index()] == Some(id)).collect();
        let mut kept = (0..).map(ThreadId::from_index);
        let new_ids: Vec<_> = keep.iter().map(|keep| keep.then(|| kept.next()).flatten()).collect();
        let new_id = |old: ThreadId| new_ids[successors[old.index()]?.index()];

        self.counters.retain(|counter| new_id(counter.thread).is_some());
        for listed in [&mut self.meta.visible_threads, &mut self.meta.selected_threads] {
            let mut seen = rustc_hash::FxHashSet::default();
            listed.retain(|&thread| new_id(thread).is_some_and(|new| seen.insert(new)));
        }
        let mut renumbering = Renumbering::unchanged();
        renumbering.list(Table::Thread, self.threads.ids().map(new_id));
        retain(&mut self.threads.rows, &keep);
        renumbering.apply(self);
    }
}

/// Goes backwards, because a stack refers to earlier rows of its own table.
#[inline]
fn mark_what_is_used_by(table: Table, rows: &impl Rows, used: &mut [Vec<bool>; Table::COUNT]) {
    for row in (0..rows.row_count()).rev() {
        if used[table as usize][row] {
            rows.visit_row(row, &mut |table, row| used[table as usize][row as usize] = true);
        }
    }
}

impl Builder {
    /// Absorbs each in order. Of many, batches are first joined on all cores, to the same effect.
    pub fn absorb_all(&mut self, others: Vec<Profile>) -> Vec<Profile> {
        const BATCH: usize = 64;
        if others.len() <= BATCH {
            return others.into_iter().map(|other| self.absorb(other)).collect();
        }
        let join = |batch: Vec<Profile>| {
            let mut builder = Self::new();
            let metadata = builder.absorb_all(batch);
            (builder.finish(), metadata)
        };
        let batches: Vec<_> = others.into_par_iter().chunks(BATCH).map(join).collect();
        let mut all = Vec::new();
        for (batch, metadata) in batches {
            let mut new = Renumbering::unchanged();
            new.shift(Table::Thread, self.profile.threads.len());
            all.extend(metadata.into_iter().map(|it| new.applied(it)));
            self.absorb(batch);
        }
        all
    }

    /// Adds the threads and counters of a valid profile, with all that they refer to, at a cost
    /// that depends on its size alone. Clocks and ids stay as they are. Returns what is left for
    /// the caller to reconcile: a profile that holds only `meta` and `marker_schemas`.
    pub fn absorb(&mut self, mut other: Profile) -> Profile {
        let mut new = self.intern_code(&other);
        // They have been interned, so renumbering them would be wasted.
        (other.funcs, other.frames, other.symbols) = Default::default();
        let profile = &mut self.profile;
        new.shift(Table::Stack, profile.stacks.len());
        new.shift(Table::Payload, profile.payloads.len());
        new.shift(Table::Process, profile.processes.len());
        new.shift(Table::Thread, profile.threads.len());
        new.apply(&mut other);
        profile.stacks.append(other.stacks.parent, other.stacks.frame);
        append(&mut profile.payloads.rows, other.payloads.rows);
        append(&mut profile.processes.rows, other.processes.rows);
        append(&mut profile.threads.rows, other.threads.rows);
        append(&mut profile.counters, other.counters);

        let Profile { meta, marker_schemas, .. } = other;
        Profile { meta, marker_schemas, ..Profile::default() }
    }

    /// Interns the stacks and labels of another profile, and has these tables of its samples refer
    /// to them. The profile grows only by what is new to it.
    pub fn adopt(&mut self, other: &Profile, tables: &mut Vec<Samples>) {
        let mut new = self.intern_code(other);
        let mut ids: Vec<StackId> = Vec::with_capacity(other.stacks.len());
        for row in other.stacks.iter() {
            let parent = row.parent.map(|parent| ids[parent.index()]);
            ids.push(self.stack(parent, new.applied(row.frame)));
        }
        new.list(Table::Stack, ids.into_iter().map(Some));
        new.apply(tables);
    }

    fn intern_code(&mut self, other: &Profile) -> Renumbering {
        let mut new = Renumbering::unchanged();
        new.list(Table::String, other.strings.iter().map(|text| Some(self.string(text))));
        macro_rules! intern {
            ($($table:ident: $field:ident by $method:ident,)*) => {$(
                let rows = other.$field.iter().map(|row| new.applied(row.to_owned()));
                let ids: Vec<_> = rows.map(|row| Some(self.$method(row))).collect();
                new.list(Table::$table, ids.into_iter());
            )*};
        }
        intern! {
            Category: categories by category,
            LabelSet: label_sets by label_set,
            Lib: libs by lib,
            Resource: resources by resource,
            Source: sources by source,
            Location: locations by location,
            Symbol: symbols by symbol,
            Func: funcs by func,
            Frame: frames by frame,
        }
        new
    }
}
