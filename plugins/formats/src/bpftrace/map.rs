//! The entries of one map, which a script may print again and again.

use indexmap::IndexMap;
use profpipe_core::model::{CaveatKind, StackId};
use profpipe_core::plugin::Context;
use rustc_hash::FxBuildHasher;

/// All that stands between an entry's brackets.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// Equal lines have equal numbers.
    pub frame_lines: Box<[u32]>,
    pub rest: String,
}

/// What the prints say of one key.
struct Values {
    thread: String,
    stack: Option<StackId>,
    /// The last print that has it.
    print: usize,
    previous: f64,
    last: f64,
    sum: f64,
}

#[derive(Default)]
pub(super) struct Map {
    /// One print can have the same key twice, for two processes.
    entries: IndexMap<Key, Values, FxBuildHasher>,
    print: usize,
    has_repeats: bool,
    has_fallen: bool,
}

impl Map {
    pub(super) fn start_print(&mut self) {
        self.print += 1;
    }

    pub(super) fn add(&mut self, key: Key, thread: String, stack: Option<StackId>, value: f64) {
        let new =
            Values { thread, stack, print: self.print, previous: f64::MIN, last: 0.0, sum: 0.0 };
        let values = self.entries.entry(key).or_insert(new);
        if values.print != self.print {
            self.has_repeats = true;
            self.has_fallen |= values.last < values.previous;
            (values.print, values.previous, values.last) = (self.print, values.last, 0.0);
        }
        values.last += value;
        values.sum += value;
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn has_stacks(&self) -> bool {
        self.entries.values().any(|values| values.stack.is_some())
    }

    /// A count that falls from one print to the next shows that the map was cleared in between.
    pub(super) fn totals(
        self,
        name: &str,
        cx: &mut Context,
    ) -> impl Iterator<Item = (String, Option<StackId>, f64)> + use<> {
        let was_cleared = self.has_fallen || self.entries.values().any(|it| it.last < it.previous);
        let printed = format!("the map @{name} was printed several times");
        if was_cleared {
            cx.summarize(format!("{printed} and cleared in between, so the prints were added up"));
        } else if self.has_repeats {
            let text = format!(
                "{printed} and no count ever falls, so each stack has its last count; \
                 if the script clears the map in between, these are too low"
            );
            cx.caveat(CaveatKind::Estimate, text);
        }
        let total =
            move |it: Values| (it.thread, it.stack, if was_cleared { it.sum } else { it.last });
        self.entries.into_values().map(total)
    }
}
