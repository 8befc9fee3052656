//! A line of a stack: `function+12`, perhaps with `[inlined]` before it and `@file:line` after.
//! In perf's style, an address stands before it and a `(file)` after; in raw mode there is only that.

use profpipe_core::model::{Builder, Frame, FrameId, Lib, is_hex};

pub(super) fn is_bare_address(word: &str) -> bool {
    word.len() >= 4 && is_hex(word)
}

/// Raw mode, alone, does not indent.
pub(super) fn is_frame(line: &str) -> bool {
    match line.starts_with([' ', '\t']) {
        true => !line.trim_end().is_empty(),
        false => is_bare_address(line.trim()),
    }
}

pub(super) fn parse(line: &str, builder: &mut Builder) -> FrameId {
    let text = line.trim();
    if !line.starts_with([' ', '\t']) {
        return builder.named_frame(&format!("0x{text}"));
    }
    let in_perf_style =
        text.split_once(' ').filter(|(address, _)| is_bare_address(address)).map(|(_, rest)| rest);
    let (text, path) =
        match in_perf_style.and_then(|rest| rest.strip_suffix(')')?.rsplit_once(" (")) {
            Some((name, path)) => (name, Some(path).filter(|&path| path != "[unknown]")),
            None => (in_perf_style.unwrap_or(text), None),
        };
    let inlined = text.strip_prefix("[inlined] ");
    let (name, place) = split_place(inlined.unwrap_or(text));
    let offset = name.rsplit_once('+').filter(|(_, offset)| offset.parse::<u64>().is_ok());
    let lib = path.map(|path| builder.lib(Lib::at(path)));
    let mut frame: Frame = builder.native_frame(offset.map_or(name, |(name, _)| name), lib);
    if let Some((file, line)) = place {
        let mut func = builder.profile.funcs.get(frame.func);
        func.source = Some(builder.source_file(file));
        (frame.func, frame.line) = (builder.func(func), Some(line).filter(|&line| line > 0));
    }
    builder.frame(frame)
}

/// A symbol's version follows an `@` too, and a path may hold one.
fn split_place(text: &str) -> (&str, Option<(&str, u32)>) {
    let split = || {
        let (rest, line) = text.rsplit_once(':')?;
        let ends_offset =
            |&at: &usize| rest[..at].trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('+');
        let mut signs = rest.match_indices('@').map(|(at, _)| at);
        let at = signs.clone().find(ends_offset).or_else(|| signs.next())?;
        Some((&rest[..at], Some((&rest[at + 1..], line.parse().ok()?))))
    };
    split().unwrap_or((text, None))
}
