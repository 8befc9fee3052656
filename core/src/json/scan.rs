//! Finds where values end, many bytes at a time.

use memchr::memchr3;

pub(super) const BLOCK: usize = 64;
pub(super) const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);

/// A bit for each byte of the block that is this one, the lowest for the first.
#[inline]
pub(super) fn positions_of(wanted: u8, block: &[u8; BLOCK]) -> u64 {
    let is_wanted: [u8; BLOCK] = std::array::from_fn(|at| u8::from(block[at] == wanted));
    let words = is_wanted.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
    // The product gathers the lowest bit of each byte in its top byte.
    words.rfold(0, |all, word| all << 8 | word.wrapping_mul(0x0102_0408_1020_4080) >> 56)
}

/// Follows an object through a block, up to its end or the first backslash. Returns how many bytes
/// that was, unless it was none.
#[inline]
pub(super) fn object_block(
    block: &[u8; BLOCK],
    depth: &mut usize,
    in_string: &mut bool,
) -> Option<usize> {
    let length = positions_of(b'\\', block).trailing_zeros() as usize;
    let wanted = u64::MAX.checked_shr((BLOCK - length) as u32)?;
    // Each bit becomes the parity of the quotes up to it.
    let quotes = positions_of(b'"', block) & wanted ^ u64::from(*in_string);
    let quoted = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |bits, shift| bits ^ bits << shift);
    let mut braces = (positions_of(b'{', block) | positions_of(b'}', block)) & wanted & !quoted;
    while braces != 0 {
        let at = braces.trailing_zeros() as usize;
        *depth = if block[at] == b'{' { *depth + 1 } else { *depth - 1 };
        if *depth == 0 {
            return Some(at + 1);
        }
        braces &= braces - 1;
    }
    *in_string = quoted >> (BLOCK - 1) == 1;
    Some(length)
}

/// The length of a string of a few words that has no escapes, with its quotes.
#[inline]
pub(super) fn short_string_length(text: &[u8]) -> Option<usize> {
    const MOST_WORDS: usize = 8;
    // The top bit of the first byte that is below `limit`, and perhaps of later ones.
    let below = |word: u64, limit: u8| word.wrapping_sub(EACH_BYTE * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (EACH_BYTE * u64::from(byte)), 1);
    let inner = text.strip_prefix(b"\"")?;
    for (number, &bytes) in inner.as_chunks().0.iter().take(MOST_WORDS).enumerate() {
        let word = u64::from_le_bytes(bytes);
        let stops =
            (equal(word, b'"') | equal(word, b'\\') | below(word, b' ')) & (EACH_BYTE * 0x80);
        if stops != 0 {
            let end = number * 8 + stops.trailing_zeros() as usize / 8;
            return (inner[end] == b'"').then_some(end + 2);
        }
    }
    None
}

/// Whether a value is a string that has no escapes.
pub(super) fn is_plain_string(value: &[u8]) -> bool {
    let [b'"', inner @ .., b'"'] = value else { return false };
    !inner.iter().fold(false, |any, &byte| any | (byte == b'\\') | (byte < b' '))
}

/// The length of an object that has no objects and no escapes within it, as most markers' data.
#[inline]
pub(super) fn short_object_length(text: &[u8]) -> Option<usize> {
    const LONGEST: usize = 256;
    let inner = text.get(1..text.len().min(LONGEST))?;
    let end = memchr3(b'{', b'}', b'\\', inner).filter(|&end| inner[end] == b'}')?;
    let is_in_string = inner[..end].iter().fold(false, |is_in, &byte| is_in ^ (byte == b'"'));
    (!is_in_string).then_some(end + 2)
}

/// Whether a byte may be part of a number, or of a word such as `null`.
#[inline]
pub(super) fn is_in_word(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'+' | b'-' | b'.')
}
