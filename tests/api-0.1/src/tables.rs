//! Ids, and the tables that they index.

use std::convert::identity;
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Index, IndexMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::slice::{Iter, IterMut};

use profpipe::model::{
    CategoryId, Extra, Frame, FrameId, Frames, Func, FuncId, Funcs, LibId, List, LocationId,
    PayloadId, ProcessId, ResourceId, SourceId, Stack, StackId, Stacks, StrId, Strings, SymbolId,
    ThreadId,
};
use profpipe::serde_json::{Map, Value};

use crate::Auto;

fn ids() {
    macro_rules! ids {
        ($($id:ident),+) => {$(
            functions! { $id {
                from_index: fn(usize) -> $id,
                index: fn($id) -> usize,
            }}
            implements! { $id: Auto + Copy + Debug + Hash + Ord }
        )+};
    }
    ids!(CategoryId, FrameId, FuncId, LibId, LocationId, PayloadId, ProcessId, ResourceId);
    ids!(SourceId, StackId, StrId, SymbolId, ThreadId);
}

fn strings() {
    functions! { Strings {
        intern: fn(&mut Strings, &str) -> StrId,
        len: fn(&Strings) -> usize,
        is_empty: fn(&Strings) -> bool,
    }}
    fn iter(strings: &Strings) -> impl ExactSizeIterator<Item = &str> {
        Strings::iter(strings)
    }
    implements! { Strings: Auto + Clone + Debug + Default + PartialEq + Index<StrId, Output = str> }
}

fn code_tables() {
    macro_rules! table {
        ($table:ident, $id:ident, $row:ident) => {{
            functions! { $table {
                len: fn(&$table) -> usize,
                is_empty: fn(&$table) -> bool,
                get: fn(&$table, $id) -> $row,
                set: fn(&mut $table, $id, $row),
                push: fn(&mut $table, $row) -> $id,
            }}
            fn ids(t: &$table) -> impl DoubleEndedIterator<Item = $id> + ExactSizeIterator + use<> {
                $table::ids(t)
            }
            fn iter(t: &$table) -> impl DoubleEndedIterator<Item = $row> + ExactSizeIterator {
                $table::iter(t)
            }
            implements! { $table: Auto + Clone + Debug + Default + PartialEq }
        }};
    }
    table!(Funcs, FuncId, Func);
    table!(Frames, FrameId, Frame);
    table!(Stacks, StackId, Stack);

    fn frames(stacks: &Stacks, stack: StackId) -> impl Iterator<Item = FrameId> {
        Stacks::frames(stacks, stack)
    }
}

/// The trait that bounds the id is hidden, so this names each id by which a profile has a list.
fn lists<T>() {
    macro_rules! lists {
        ($($id:ident),+) => {$({
            functions! { List<$id, T> {
                len: fn(&List<$id, T>) -> usize,
                is_empty: fn(&List<$id, T>) -> bool,
                push: fn(&mut List<$id, T>, T) -> $id,
                iter: fn(&List<$id, T>) -> Iter<'_, T>,
                iter_mut: fn(&mut List<$id, T>) -> IterMut<'_, T>,
            }}
            fn ids<T>(
                list: &List<$id, T>,
            ) -> impl DoubleEndedIterator<Item = $id> + ExactSizeIterator + use<T> {
                List::ids(list)
            }
            fn index<T>(list: List<$id, T>) -> impl IndexMut<$id, Output = T> {
                list
            }
        })+};
    }
    lists!(CategoryId, LibId, LocationId, PayloadId, ProcessId, ResourceId, SourceId, SymbolId);
    lists!(ThreadId);
}

fn list_traits<I, T>() {
    macro_rules! inherits {
        ($($trait:ident),+) => {$({
            fn inherits<I: $trait, T: $trait>() {
                implements! { List<I, T>: $trait }
            }
        })+};
    }
    inherits!(Clone, Debug, PartialEq, Send, Sync, Unpin, UnwindSafe, RefUnwindSafe);
    implements! { List<I, T>: Default }
    fn into_iter<I, T>(list: &List<I, T>) -> impl IntoIterator<Item = &T, IntoIter = Iter<'_, T>> {
        list
    }
}

fn extra() {
    let _: fn(Extra) -> Map<String, Value> = identity;
}
