//! A caller's address is the one to return to, which may lie in the next line or even the next
//! function. It is moved back by one byte, into the call. Its name still shows the recorded one.

use profpipe_core::model::{Builder, FrameId, is_address};

/// The frame to use where this one has a callee. Only what is still to be looked up changes.
pub(crate) fn as_caller(id: FrameId, builder: &mut Builder) -> FrameId {
    let mut frame = builder.profile.frames.get(id);
    match frame.lib.and(frame.address) {
        Some(address @ 1..) if is_address(builder.profile.func_name(frame.func)) => {
            frame.address = Some(address - 1);
            builder.frame(frame)
        }
        _ => id,
    }
}
