//! For formats that say of each sample whether its thread was waiting.

use profpipe_core::model::{Builder, Category, StackId};

/// The same calls, with the last one in the idle category.
pub(crate) fn as_idle(stack: StackId, builder: &mut Builder) -> StackId {
    let row = builder.profile.stacks.get(stack);
    let mut frame = builder.profile.frames.get(row.frame);
    frame.category = Some(builder.category(Category::idle()));
    let frame = builder.frame(frame);
    builder.stack(row.parent, frame)
}
