//! Each type declares its references once; validation, compaction and merging all follow them.

/// The table that a reference points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Table {
    String,
    Lib,
    Resource,
    Source,
    Location,
    Symbol,
    Func,
    Frame,
    Stack,
    Category,
    Payload,
    LabelSet,
    Process,
    Thread,
}

impl Table {
    pub(super) const COUNT: usize = Table::Thread as usize + 1;
}

/// What a row number is mapped to when its row no longer exists.
pub(super) const GONE: u32 = u32::MAX;

pub(super) trait References {
    fn visit(&self, visitor: &mut impl FnMut(Table, u32));

    /// Whether each reference is below the number of rows that its table has.
    #[inline]
    fn is_within(&self, rows: &[u32; Table::COUNT]) -> bool {
        let mut is_within = true;
        self.visit(&mut |table, row| is_within &= row < rows[table as usize]);
        is_within
    }

    /// An optional reference that maps to [`GONE`] becomes `None`; a required one must not.
    fn remap(&mut self, map: &impl Fn(Table, u32) -> u32);
}

impl<T: References> References for Vec<T> {
    #[inline]
    fn visit(&self, visitor: &mut impl FnMut(Table, u32)) {
        self.iter().for_each(|item| item.visit(visitor));
    }

    /// Without an early exit, it checks many at once.
    fn is_within(&self, rows: &[u32; Table::COUNT]) -> bool {
        self.iter().fold(true, |all, item| all & item.is_within(rows))
    }

    #[inline]
    fn remap(&mut self, map: &impl Fn(Table, u32) -> u32) {
        self.iter_mut().for_each(|item| item.remap(map));
    }
}

impl References for Option<super::Samples> {
    fn visit(&self, visitor: &mut impl FnMut(Table, u32)) {
        self.iter().for_each(|table| table.visit(visitor));
    }

    fn remap(&mut self, map: &impl Fn(Table, u32) -> u32) {
        self.iter_mut().for_each(|table| table.remap(map));
    }
}

/// Declares the fields of a type that hold references.
macro_rules! references {
    ($type:ty { $($field:ident),* }) => {
        impl $crate::model::references::References for $type {
            #[inline]
            fn visit(&self, _visitor: &mut impl FnMut($crate::model::references::Table, u32)) {
                $( $crate::model::references::References::visit(&self.$field, _visitor); )*
            }

            #[inline]
            fn is_within(&self, _rows: &[u32; $crate::model::references::Table::COUNT]) -> bool {
                true $( && $crate::model::references::References::is_within(&self.$field, _rows) )*
            }

            #[inline]
            fn remap(&mut self, _map: &impl Fn($crate::model::references::Table, u32) -> u32) {
                $( $crate::model::references::References::remap(&mut self.$field, _map); )*
            }
        }
    };
}
