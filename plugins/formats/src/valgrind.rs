//! A frame as DHAT and massif write it.

use profpipe_core::analysis::split_place;
use profpipe_core::model::{Builder, FrameId, Lib, is_address};

/// `0x10919E: spike (heap.c:6)`, `0x48417B4: malloc (in /lib/libc.so.6)` or dhat-rs's `0x5: f (a.rs:6:9)`.
pub(crate) fn frame(text: &str, builder: &mut Builder) -> FrameId {
    let text = text
        .split_once(": ")
        .filter(|(address, _)| is_address(address))
        .map_or(text, |(_, rest)| rest);
    // A name of C++ has brackets too, and a path may have them in pairs.
    let mut depth = 0;
    let opens = |&(at, character): &(usize, char)| {
        depth += i32::from(character == ')') - i32::from(character == '(');
        depth == 0 && text[..at].ends_with(' ')
    };
    let start = text
        .char_indices()
        .rev()
        .take_while(|_| text.ends_with(')'))
        .find(opens)
        .filter(|it| it.1 == '(');
    let Some((start, _)) = start else { return builder.named_frame(text) };
    let (name, place) = (text[..start].trim_end(), &text[start + 1..text.len() - 1]);
    if let Some(path) = place.strip_prefix("in ") {
        let lib = builder.lib(Lib::at(path));
        let frame = builder.native_frame(name, Some(lib));
        return builder.frame(frame);
    }
    let (file, line, _) = split_place(place);
    match line {
        Some(_) => builder.source_frame(name, if file == "???" { "" } else { file }, None, line),
        None => builder.named_frame(text),
    }
}
