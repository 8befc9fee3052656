//! What the formats of Apple's tools share.

pub(super) mod date;
pub(super) mod images;
pub(super) mod nesting;
pub(super) mod sources;

/// Stands for a name that is not known.
pub(super) const UNRESOLVED: &str = "???";

pub(super) const MAIN_QUEUE: &str = "com.apple.main-thread";

/// The number `0x...` that `text` starts with.
pub(super) fn hex(text: &str) -> Option<u64> {
    hex_digits(text.strip_prefix("0x")?)
}

pub(super) fn hex_digits(text: &str) -> Option<u64> {
    u64::from_str_radix(&text[..text.bytes().take_while(u8::is_ascii_hexdigit).count()], 16).ok()
}
