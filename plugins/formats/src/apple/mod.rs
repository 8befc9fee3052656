//! What the formats of Apple's tools share.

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

/// Milliseconds since 1970 of a report's `2026-03-02 09:15:00.250 +0100`.
pub(crate) fn date(text: &str) -> Option<f64> {
    let time = jiff::Timestamp::strptime("%Y-%m-%d %H:%M:%S%.f %z", text.trim()).ok()?;
    Some(time.as_millisecond() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_those_of_gnu_date() {
        assert_eq!(date(" 2026-03-02 09:15:00.250 +0100"), Some(1_772_439_300_250.0));
        assert_eq!(date("2024-02-29 23:59:59 -0330"), Some(1_709_263_799_000.0));
        assert_eq!(date("yesterday at noon"), None);
    }
}
