//! What perf's binary recordings and its text share, so that both give the same profile.

mod events;
mod samples;

use profpipe_core::model::{Builder, Category, CategoryId};

pub(super) use self::samples::{Sample, SampleFields, SampleLog};

/// What perf calls the time for which a thread was blocked, where it has measured that itself.
pub(super) const OFF_CPU_TIME: &str = "offcpu-time";

pub(super) fn category(is_kernel: bool, builder: &mut Builder) -> CategoryId {
    builder.category(if is_kernel { Category::kernel() } else { Category::new("User", "yellow") })
}
