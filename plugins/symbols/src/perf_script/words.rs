//! The words of a line. perf pads its fields, so a word's width tells what it is where its
//! text does not.

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    /// Where it starts in the line.
    pub start: usize,
    /// Its length with the spaces before it.
    width: usize,
}

pub(super) fn of(line: &str) -> impl Iterator<Item = Word<'_>> + Clone {
    let mut end = 0;
    std::iter::from_fn(move || {
        let previous_end = end;
        let bytes = line.as_bytes();
        let start = end + bytes[end..].iter().position(|byte| !byte.is_ascii_whitespace())?;
        let length = bytes[start..].iter().position(u8::is_ascii_whitespace);
        end = length.map_or(line.len(), |length| start + length);
        Some(Word { text: &line[start..end], start, width: end - previous_end })
    })
}

pub(super) fn hex(text: &str) -> Option<u64> {
    u64::from_str_radix(text, 16).ok().filter(|_| !text.starts_with('+'))
}

pub(super) fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

impl Word<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// An address fills 16 columns after a space.
    pub(super) fn is_padded_address(&self) -> bool {
        self.width > 16 && hex(self.text).is_some()
    }

    /// A period fills 10 columns, and a thread's id at most 7.
    pub(super) fn is_as_wide_as_a_period(&self) -> bool {
        self.width >= 10
    }

    /// `571.787502:`, in nanoseconds.
    pub(super) fn time(&self) -> Option<u64> {
        let (seconds, fraction) = self.text.strip_suffix(':')?.split_once('.')?;
        let scale = 10_u64.pow(9_usize.checked_sub(fraction.len())? as u32);
        decimal(seconds)?.checked_mul(1_000_000_000)?.checked_add(decimal(fraction)? * scale)
    }

    /// `42` or `41/42`. perf prints -1 for a thread that has exited.
    pub(super) fn ids(&self) -> Option<(Option<i32>, i32)> {
        match self.text.split_once('/') {
            Some((pid, tid)) => Some((Some(pid.parse().ok()?), tid.parse().ok()?)),
            None => Some((None, self.text.parse().ok()?)),
        }
    }

    /// `[003]`. perf prints -1 where the CPU was not recorded.
    pub(super) fn cpu(&self) -> Option<i32> {
        let number = self.text.strip_prefix('[')?.strip_suffix(']')?;
        number.parse().ok().filter(|_| number.len() >= 3)
    }

    pub(super) fn is_cpu(&self) -> bool {
        self.cpu().is_some()
    }

    /// The letters of the field `misc`, or either half of the date in `tod`.
    pub(super) fn is_misc_or_date(&self) -> bool {
        let only = |allowed: &[u8]| self.text.bytes().all(|byte| allowed.contains(&byte));
        only(b"KUHGgMESp") || (only(b"0123456789-:.") && self.text.matches(['-', ':']).count() == 2)
    }
}
