//! The stubs through which a binary calls into libraries. No symbol names them, but each jumps
//! through a slot that a relocation fills.

use std::ops::Range;

use rustc_hash::FxHashMap;
use samply_symbols::object::elf::{R_386_JMP_SLOT, R_ARM_JUMP_SLOT, R_RISCV_JUMP_SLOT};
use samply_symbols::object::{
    Architecture, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation,
    RelocationFlags, RelocationTarget,
};

use crate::binaries::elf::Elf;

const SECTIONS: [&str; 4] = [".plt", ".plt.sec", ".plt.got", ".iplt"];

pub(super) struct Stub<'a> {
    pub range: Range<u64>,
    pub target: Target<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Named(&'a [u8]),
    /// An indirect function, which the code at this address chooses when the program starts.
    ChosenBy(u64),
}

pub(super) fn holds(file: &Elf, address: u64) -> bool {
    let mut sections = SECTIONS.iter().filter_map(|name| file.section_by_name(name));
    sections.any(|section| {
        section.file_range().is_some() && address.wrapping_sub(section.address()) < section.size()
    })
}

/// By start.
pub(super) fn stubs<'a>(file: &Elf<'a>) -> Vec<Stub<'a>> {
    let mut places = Vec::new();
    for section in SECTIONS.iter().filter_map(|name| file.section_by_name(name)) {
        let (start, code) = (section.address(), section.data().unwrap_or_default());
        places.extend(match file.architecture() {
            Architecture::X86_64 => x86_64_slots(start, code),
            Architecture::Aarch64 => aarch64_slots(start, code),
            _ if section.name() == Ok(".plt") => slots_in_order(file, start, code),
            _ => Vec::new(),
        });
    }
    let mut by_slot: FxHashMap<u64, Vec<Range<u64>>> = FxHashMap::default();
    places.into_iter().for_each(|(range, slot)| by_slot.entry(slot).or_default().push(range));
    let mut stubs = Vec::new();
    for (slot, relocation) in file.dynamic_relocations().into_iter().flatten() {
        if let Some((ranges, target)) =
            by_slot.remove(&slot).and_then(|ranges| Some((ranges, target(file, &relocation)?)))
        {
            stubs.extend(ranges.into_iter().map(|range| Stub { range, target }));
        }
    }
    stubs.sort_by_key(|stub| stub.range.start);
    stubs
}

fn target<'a>(file: &Elf<'a>, relocation: &Relocation) -> Option<Target<'a>> {
    match relocation.target() {
        RelocationTarget::Symbol(index) => Some(Target::Named(
            file.dynamic_symbol_table()?.symbol_by_index(index).ok()?.name_bytes().ok()?,
        )),
        _ => Some(Target::ChosenBy(relocation.addend().cast_unsigned())),
    }
}

/// Where a stub lies, and the address of its slot.
type Slots = Vec<(Range<u64>, u64)>;

/// A stub of 8 or 16 bytes holds `jmp *slot(%rip)`, after at most a few prefixes.
fn x86_64_slots(start: u64, code: &[u8]) -> Slots {
    const JUMP: [u8; 2] = [0xff, 0x25];
    const BRANCH_TARGET: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
    const TWO_BYTE_NOP: [u8; 2] = [0x66, 0x90];
    let size =
        if code.starts_with(&JUMP) && code.get(6..8) == Some(&TWO_BYTE_NOP) { 8 } else { 16 };
    let slot = |(stub, at): (&[u8], u64)| {
        let rest = stub.strip_prefix(&BRANCH_TARGET).unwrap_or(stub);
        // The prefix `bnd`, and mold's `mov $index, %r11d`.
        let rest = rest
            .strip_prefix(&[0xf2])
            .or_else(|| rest.strip_prefix(&[0x41, 0xbb])?.get(4..))
            .unwrap_or(rest);
        let (distance, rest) = rest.strip_prefix(&JUMP)?.split_first_chunk()?;
        let next_instruction = at + (stub.len() - rest.len()) as u64;
        Some((
            at..at + size as u64,
            next_instruction.wrapping_add_signed(i32::from_le_bytes(*distance).into()),
        ))
    };
    code.chunks_exact(size).zip((start..u64::MAX - 16).step_by(size)).filter_map(slot).collect()
}

/// A stub holds `adrp x16, page` and `ldr x17, [x16, offset]`, and ends where the next begins.
fn aarch64_slots(start: u64, code: &[u8]) -> Slots {
    const BRANCH_TARGET: u32 = 0xd503_245f;
    let words: Vec<u32> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let end = start.saturating_add(code.len() as u64);
    let mut slots: Slots = Vec::new();
    for ((index, pair), at) in words.windows(2).enumerate().zip((start..end).step_by(4)) {
        let (adrp, ldr) = (pair[0], pair[1]);
        if adrp & 0x9f00_001f == 0x9000_0010 && ldr & 0xffc0_03ff == 0xf940_0211 {
            let pages = ((adrp >> 5 & 0x7ffff) << 13 | (adrp >> 29 & 3) << 11).cast_signed() >> 11;
            let slot = (at & !0xfff)
                .wrapping_add_signed(i64::from(pages) << 12)
                .wrapping_add(u64::from(ldr >> 10 & 0xfff) * 8);
            let first = if index > 0 && words[index - 1] == BRANCH_TARGET { at - 4 } else { at };
            slots.last_mut().into_iter().for_each(|(range, _)| range.end = first);
            slots.push((first..end, slot));
        }
    }
    slots
}

/// Elsewhere the stubs follow a header in the order of their slots, which is trusted only where
/// the sizes add up.
fn slots_in_order(file: &Elf, start: u64, code: &[u8]) -> Slots {
    let (kind, layouts): (u32, &[(usize, usize)]) = match file.architecture() {
        Architecture::I386 => (R_386_JMP_SLOT, &[(16, 16)]),
        Architecture::Arm => (R_ARM_JUMP_SLOT, &[(20, 12), (32, 16)]),
        Architecture::Riscv32 | Architecture::Riscv64 => (R_RISCV_JUMP_SLOT, &[(32, 16)]),
        _ => return Vec::new(),
    };
    let relocations = file.dynamic_relocations().into_iter().flatten();
    let slots: Vec<u64> = relocations
        .filter(|(_, it)| it.flags() == RelocationFlags::Elf { r_type: kind })
        .map(|(slot, _)| slot)
        .collect();
    let Some(&(header, size)) =
        layouts.iter().find(|(header, size)| header + size * slots.len() == code.len())
    else {
        return Vec::new();
    };
    let starts = (start.saturating_add(header as u64)..u64::MAX - 16).step_by(size);
    starts.map(|at| at..at + size as u64).zip(slots).collect()
}
