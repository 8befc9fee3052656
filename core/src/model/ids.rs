//! Typed row numbers. Each takes four bytes, in an `Option` too.

use std::fmt;
use std::num::NonZeroU32;

use super::references::{References, Table};

/// A row number in one of a profile's tables.
pub trait Id: Copy {
    /// The id of the row at this position.
    fn from_index(index: usize) -> Self;
    /// The position of the row, counted from 0.
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($name:ident: $table:ident, $field:literal;)*) => {$(
        #[doc = concat!("A row of [`Profile::", $field, "`](super::Profile::", $field, ").")]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(NonZeroU32);

        impl $name {
            /// The id of the row at this position.
            #[inline]
            pub fn from_index(index: usize) -> Self {
                // Saturating is safe: validation refuses a table that has reached the last id.
                Self(NonZeroU32::MIN.saturating_add(u32::try_from(index).unwrap_or(u32::MAX)))
            }

            /// The position of the row, counted from 0.
            #[inline]
            pub fn index(self) -> usize {
                self.row() as usize
            }

            #[inline]
            fn row(self) -> u32 {
                self.0.get() - 1
            }
        }

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self::from_index(index)
            }

            #[inline]
            fn index(self) -> usize {
                self.index()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({})", stringify!($name), self.row())
            }
        }

        impl References for $name {
            #[inline]
            fn visit(&self, visitor: &mut impl FnMut(Table, u32)) {
                visitor(Table::$table, self.row());
            }

            #[inline]
            fn remap(&mut self, map: &impl Fn(Table, u32) -> u32) {
                *self = Self::from_index(map(Table::$table, self.row()) as usize);
            }
        }

        impl References for Option<$name> {
            #[inline]
            fn visit(&self, visitor: &mut impl FnMut(Table, u32)) {
                if let Some(id) = self {
                    id.visit(visitor);
                }
            }

            #[inline]
            fn remap(&mut self, map: &impl Fn(Table, u32) -> u32) {
                if let Some(id) = self {
                    // `GONE` wraps round to zero, which is `None`.
                    *self = NonZeroU32::new(map(Table::$table, id.row()).wrapping_add(1)).map($name);
                }
            }
        }
    )*};
}

ids! {
    StrId: String, "strings";
    LibId: Lib, "libs";
    ResourceId: Resource, "resources";
    SourceId: Source, "sources";
    LocationId: Location, "locations";
    SymbolId: Symbol, "symbols";
    FuncId: Func, "funcs";
    FrameId: Frame, "frames";
    StackId: Stack, "stacks";
    CategoryId: Category, "categories";
    PayloadId: Payload, "payloads";
    LabelSetId: LabelSet, "label_sets";
    ProcessId: Process, "processes";
    ThreadId: Thread, "threads";
}
