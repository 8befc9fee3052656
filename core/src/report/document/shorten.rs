//! Fits names into a number of characters.

use std::borrow::Cow;

/// Cuts the middle out, and keeps more of the end, where the function's own name is.
pub(super) fn name(name: &str, width: usize) -> Cow<'_, str> {
    let length = name.chars().count();
    if length <= width.max(1) {
        return name.into();
    }
    let kept = width.saturating_sub(1);
    let start = name.chars().take(kept * 2 / 5);
    start.chain(['…']).chain(name.chars().skip(length - (kept - kept * 2 / 5))).collect()
}

/// The width to which names must be cut to fit `total` together. Short ones leave room for others.
pub(super) fn width_of_each(names: &[Cow<str>], total: usize) -> usize {
    let mut lengths: Vec<usize> = names.iter().map(|name| name.chars().count()).collect();
    lengths.sort_unstable();
    let mut left = total;
    for (index, length) in lengths.iter().enumerate() {
        let share = left / (lengths.len() - index);
        if *length > share {
            return share;
        }
        left -= length;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_goes_at_character_boundaries() {
        assert_eq!(name("αβγδεζηθ", 8), "αβγδεζηθ");
        assert_eq!(name("αβγδεζηθ", 6), "αβ…ζηθ");
        assert_eq!(name("αβγ", 0), "…");
    }

    #[test]
    fn short_names_leave_their_room_to_long_ones() {
        let names = ["ab", "0123456789", "0123456789abc"].map(Cow::from);
        assert_eq!([18, 24, 25].map(|total| width_of_each(&names, total)), [8, 12, 25]);
    }
}
