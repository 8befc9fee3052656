//! Marks libraries whose addresses are offsets in the file, and not distances from where it was
//! loaded. With some linkers, such as lld, the two differ, and only the binary tells by how much.

use profpipe_core::model::Lib;

const KEY: &str = "addressesAreFileOffsets";

pub(crate) fn mark(lib: &mut Lib) {
    lib.extra.insert(KEY.into(), true.into());
}

pub(crate) fn is_marked(lib: &Lib) -> bool {
    lib.extra.contains_key(KEY)
}
