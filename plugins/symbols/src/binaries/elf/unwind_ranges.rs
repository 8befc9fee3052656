//! A stripped binary's unwind tables still tell where each function starts and ends.

use std::ops::Range;

use addr2line::gimli::{BaseAddresses, CieOrFde, EhFrame, UnwindSection};
use samply_symbols::object::{Object, ObjectSection};

use super::{Elf, endian_of};

/// By start; none if the file has no such tables, as a separate debug file has not.
pub fn unwind_ranges(file: &Elf) -> Option<Vec<Range<u64>>> {
    let section = file.section_by_name(".eh_frame")?;
    let mut tables =
        EhFrame::new(section.data().ok().filter(|data| !data.is_empty())?, endian_of(file));
    tables.set_address_size(if file.is_64() { 8 } else { 4 });
    let address_of = |name: &str| file.section_by_name(name).map_or(0, |section| section.address());
    let bases = BaseAddresses::default()
        .set_eh_frame(section.address())
        .set_text(address_of(".text"))
        .set_got(address_of(".got"));
    let (mut entries, mut ranges) = (tables.entries(&bases), Vec::new());
    while let Ok(Some(entry)) = entries.next() {
        if let CieOrFde::Fde(partial) = entry
            && let Ok(function) = partial.parse(EhFrame::cie_from_offset)
        {
            ranges.push(
                function.initial_address()
                    ..function.initial_address().saturating_add(function.len()),
            );
        }
    }
    ranges.sort_by_key(|range| range.start);
    Some(ranges)
}
