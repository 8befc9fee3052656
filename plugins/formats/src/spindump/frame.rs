//! The text of a frame, such as `f(int) + 8 (f.cpp:3,1 in App + 4104) [0x101008] (running) 1-4`.

use super::timeline::Span;
use crate::apple::hex;

#[derive(Debug, Default, PartialEq)]
pub(super) struct FrameText<'a> {
    pub name: &'a str,
    /// The image's name or `<UUID>`, and the frame's distance from its start.
    pub image: Option<(&'a str, u64)>,
    pub place: Option<(&'a str, u32)>,
    pub address: Option<u64>,
    /// Whether the thread ran, or lacked only a CPU. Only a leaf says so.
    pub is_runnable: bool,
    /// Only in the timeline format.
    pub span: Option<Span>,
}

impl<'a> FrameText<'a> {
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let timed = text.rsplit_once(' ').and_then(|(rest, span)| Some((rest, Span::parse(span)?)));
        let (text, span) = timed.map_or((text, None), |(rest, span)| (rest, Some(span)));
        let (head, address, state) = match text.rfind(" [0x").or_else(|| text.rfind(" [0]")) {
            Some(at) => {
                let (address, state) = text[at + 2..].split_once(']')?;
                (&text[..at], Some(if address == "0" { 0 } else { hex(address)? }), state)
            }
            None => (text, None, ""),
        };
        let is_runnable = state.contains("(running") || state.contains("(runnable");
        let mut frame = Self { name: head, address, is_runnable, span, ..Self::default() };
        if let Some((symbol, location, offset)) = split_location(head) {
            let is_file = |(file, _): &(&str, &str)| file.contains(['.', ':', '<']);
            let (place, image) =
                location.split_once(" in ").filter(is_file).unwrap_or(("", location));
            frame.place = place
                .rsplit_once(':')
                .and_then(|(file, numbers)| Some((file, numbers.split(',').next()?.parse().ok()?)));
            (frame.name, frame.image) = (symbol, Some((image, offset)));
        } else if address.is_none() && !head.ends_with(" backtrace>") {
            return None;
        }
        frame.name = split_offset(frame.name).map_or(frame.name, |(name, _)| name);
        Some(frame)
    }
}

/// Whether it is a state, such as `<Kernel mode>`, which is shown like a callee.
pub(super) fn is_state(text: &str) -> bool {
    let text = text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == ' ');
    text.starts_with('<') && text.ends_with('>') && !text.ends_with(" backtrace>")
}

fn split_offset(text: &str) -> Option<(&str, u64)> {
    let name = text.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((name.strip_suffix(" + ")?, text[name.len()..].parse().ok()?))
}

/// Of `symbol (location + offset)`. Both may hold brackets.
fn split_location(text: &str) -> Option<(&str, &str, u64)> {
    let (text, offset) = split_offset(text.strip_suffix(')')?)?;
    let mut depth = 1_usize;
    let open = text.bytes().rposition(|byte| {
        depth = depth + usize::from(byte == b')') - usize::from(byte == b'(');
        depth == 0
    })?;
    Some((text[..open].trim_end(), &text[open + 1..], offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_images_may_hold_brackets_and_plus_signs() {
        assert_eq!(
            FrameText::parse(
                "+[A b:] (c + 1) + 8 (e f.m:7,2 in D (GPU) + 24) [0x118] (running) 2-3"
            ),
            Some(FrameText {
                name: "+[A b:] (c + 1)",
                image: Some(("D (GPU)", 24)),
                place: Some(("e f.m", 7)),
                address: Some(0x118),
                is_runnable: true,
                span: Some(Span { first: 2, last: 3 }),
            })
        );
        let frame =
            FrameText::parse("??? (Sign in + 9) [0x9] (blocked by wait4 on a [5])").unwrap();
        assert_eq!((frame.image, frame.is_runnable), (Some(("Sign in", 9)), false));
        assert_eq!(FrameText::parse("main + 12"), None);
    }
}
