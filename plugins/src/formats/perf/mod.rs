//! What perf's binary recordings and its text share, so that both give the same profile.

mod events;
mod samples;

use profpipe_core::model::{Builder, Category, CategoryId};

pub(super) use self::samples::{Sample, SampleFields, SampleLog};

pub(super) fn category(is_kernel: bool, builder: &mut Builder) -> CategoryId {
    let (name, color) = if is_kernel { ("Kernel", "orange") } else { ("User", "yellow") };
    builder.category(Category::new(name, color))
}
