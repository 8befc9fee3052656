//! Turns offsets in a binary's file into addresses.

use samply_symbols::object::elf::{PF_X, SHF_ALLOC, SHF_TLS};
use samply_symbols::object::{Object, ObjectSection, ObjectSegment, SectionFlags, SegmentFlags};
use samply_symbols::relative_address_base;

use super::Elf;

struct Segment {
    offset: u64,
    address: u64,
    size: u64,
    is_code: bool,
}

#[derive(Default)]
pub struct Layout {
    /// The address from which relative addresses count.
    pub base: u64,
    segments: Vec<Segment>,
}

impl Layout {
    /// `elves` are the files of one build.
    pub fn of(elves: &[Elf]) -> Self {
        let Some(first) = elves.first() else { return Self::default() };
        let binary = elves.iter().find(|elf| has_contents(elf));
        let segments = segments(binary.unwrap_or(first), binary.is_none());
        Self { base: relative_address_base(first), segments }
    }

    /// None for an offset that lies in no code.
    #[inline]
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let holds = |it: &&Segment| {
            it.is_code && offset.checked_sub(it.offset).is_some_and(|at| at < it.size)
        };
        let segment = self.segments.iter().find(holds)?;
        segment.address.checked_add(offset - segment.offset)
    }
}

fn is_code(flags: SegmentFlags) -> bool {
    matches!(flags, SegmentFlags::Elf { p_flags } if p_flags & PF_X != 0)
}

/// Some tools leave a separate debug file with the binary's segments, but most empty them.
fn has_contents(elf: &Elf) -> bool {
    elf.segments()
        .filter(|segment| is_code(segment.flags()))
        .all(|segment| segment.file_range().1 >= segment.size())
}

/// Where the offsets are gone, they follow from how every linker lays out a file: each segment comes
/// as soon after the one before as its address allows, given its alignment.
fn segments(elf: &Elf, lacks_offsets: bool) -> Vec<Segment> {
    let mut end: u64 = 0;
    let segment = |segment: samply_symbols::object::Segment<_>| {
        let (address, size) = (segment.address(), segment.size());
        let padding = address.wrapping_sub(end) % segment.align().max(1);
        let offset =
            if lacks_offsets { end.saturating_add(padding) } else { segment.file_range().0 };
        end = offset.saturating_add(size - zeroed_tail(elf, address, size));
        Segment { offset, address, size, is_code: is_code(segment.flags()) }
    };
    elf.segments().map(segment).collect()
}

/// How much of a segment's end is `.bss`, which takes no room in the file.
fn zeroed_tail(elf: &Elf, address: u64, size: u64) -> u64 {
    let is_loaded = |flags| matches!(flags, SectionFlags::Elf { sh_flags } if sh_flags & u64::from(SHF_ALLOC | SHF_TLS) == u64::from(SHF_ALLOC));
    let bss = elf.section_by_name(".bss").filter(|section| is_loaded(section.flags()));
    bss.and_then(|section| size.checked_sub(section.address().checked_sub(address)?)).unwrap_or(0)
}
