//! The two kinds of table: rows in a list, and columns for those that grow to millions of rows.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::ids::Id;
use super::references::{References, Table};

/// What compaction needs of a table.
pub(super) trait Rows: References {
    fn row_count(&self) -> usize;
    fn visit_row(&self, row: usize, visitor: &mut impl FnMut(Table, u32));
    fn retain_rows(&mut self, keep: &[bool]);
}

pub(super) fn retain<T>(values: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    values.retain(|_| keep.next() == Some(&true));
}

/// Moves `more` to the end of `values`, without a copy where `values` is empty.
pub(super) fn append<T>(values: &mut Vec<T>, mut more: Vec<T>) {
    if values.is_empty() {
        *values = more;
    } else {
        values.append(&mut more);
    }
}

/// A table of whole rows, indexed by a typed id.
#[derive(Clone, Debug, PartialEq)]
pub struct List<I, T> {
    pub(super) rows: Vec<T>,
    id: PhantomData<I>,
}

impl<I: Id, T> List<I, T> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Adds a row, whether or not an equal one exists.
    pub fn push(&mut self, row: T) -> I {
        self.rows.push(row);
        I::from_index(self.rows.len() - 1)
    }

    /// The ids of all rows, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + use<I, T> {
        (0..self.rows.len()).map(I::from_index)
    }

    /// All rows, in order.
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.rows.iter()
    }

    /// All rows, in order, to be changed.
    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.rows.iter_mut()
    }
}

impl<I, T> Default for List<I, T> {
    fn default() -> Self {
        Self { rows: Vec::new(), id: PhantomData }
    }
}

impl<I: Id, T> Index<I> for List<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.rows[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for List<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.rows[id.index()]
    }
}

impl<'a, I, T> IntoIterator for &'a List<I, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.rows.iter()
    }
}

impl<I, T: References> References for List<I, T> {
    fn visit(&self, visitor: &mut impl FnMut(Table, u32)) {
        self.rows.visit(visitor);
    }

    fn remap(&mut self, map: &impl Fn(Table, u32) -> u32) {
        self.rows.remap(map);
    }
}

impl<I, T: References> Rows for List<I, T> {
    fn row_count(&self) -> usize {
        self.rows.len()
    }

    fn visit_row(&self, row: usize, visitor: &mut impl FnMut(Table, u32)) {
        self.rows[row].visit(visitor);
    }

    fn retain_rows(&mut self, keep: &[bool]) {
        retain(&mut self.rows, keep);
    }
}

/// Defines a row type and the table that stores it as one column for each field.
macro_rules! columns {
    (
        $(#[$table_doc:meta])*
        table $table:ident[$id:ident];
        $(#[$row_doc:meta])*
        row $row:ident {
            $(#[$first_doc:meta])* $first:ident: $first_type:ty,
            $( $(#[$doc:meta])* $field:ident: $type:ty, )*
        }
        references { $($reference:ident),* }
    ) => {
        $(#[$row_doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub struct $row {
            $(#[$first_doc])* pub $first: $first_type,
            $( $(#[$doc])* pub $field: $type, )*
        }

        $(#[$table_doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $table {
            pub(super) $first: Vec<$first_type>,
            $( pub(super) $field: Vec<$type>, )*
        }

        impl $table {
            /// The number of rows.
            #[inline]
            pub fn len(&self) -> usize {
                self.$first.len()
            }

            /// Whether there are no rows.
            pub fn is_empty(&self) -> bool {
                self.$first.is_empty()
            }

            /// A copy of one row.
            // Always, so that the columns that a caller ignores are not read.
            #[inline(always)]
            pub fn get(&self, id: $id) -> $row {
                let row = id.index();
                $row { $first: self.$first[row], $( $field: self.$field[row], )* }
            }

            /// Replaces one row.
            pub fn set(&mut self, id: $id, row: $row) {
                self.$first[id.index()] = row.$first;
                $( self.$field[id.index()] = row.$field; )*
            }

            /// Adds a row, whether or not an equal one exists.
            #[inline]
            pub fn push(&mut self, row: $row) -> $id {
                self.$first.push(row.$first);
                $( self.$field.push(row.$field); )*
                $id::from_index(self.len() - 1)
            }

            #[allow(dead_code, reason = "not every table's size is known beforehand")]
            pub(super) fn reserve(&mut self, rows: usize) {
                self.$first.reserve(rows);
                $( self.$field.reserve(rows); )*
            }

            /// The ids of all rows, in order.
            pub fn ids(&self) -> impl DoubleEndedIterator<Item = $id> + ExactSizeIterator + use<> {
                (0..self.len()).map($id::from_index)
            }

            /// Copies of all rows, in order.
            pub fn iter(&self) -> impl DoubleEndedIterator<Item = $row> + ExactSizeIterator {
                self.ids().map(#[inline(always)] |id| self.get(id))
            }
        }

        references!($row { $($reference),* });
        references!($table { $($reference),* });

        impl $crate::model::table::Rows for $table {
            fn row_count(&self) -> usize {
                self.len()
            }

            #[inline]
            fn visit_row(
                &self,
                row: usize,
                visitor: &mut impl FnMut($crate::model::references::Table, u32),
            ) {
                $( $crate::model::references::References::visit(&self.$reference[row], visitor); )*
            }

            fn retain_rows(&mut self, keep: &[bool]) {
                $crate::model::table::retain(&mut self.$first, keep);
                $( $crate::model::table::retain(&mut self.$field, keep); )*
            }
        }
    };
}

/// Runs two passes over a table of so many rows, at the same time if that pays.
pub(super) fn run_both<A: Send, B: Send>(
    rows: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    /// Fewer take less time than waking another thread does.
    const ROWS_WORTH_A_THREAD: usize = 100_000;
    match rows {
        ..ROWS_WORTH_A_THREAD => (first(), second()),
        _ => rayon::join(first, second),
    }
}
