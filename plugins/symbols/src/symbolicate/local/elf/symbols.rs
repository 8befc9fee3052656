//! Finds the symbol that an address lies in.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use samply_symbols::object::elf::{SHF_EXECINSTR, STT_FUNC, STT_GNU_IFUNC, STT_NOTYPE};
use samply_symbols::object::{
    self, Architecture, Object, ObjectSection, ObjectSymbol, SectionFlags, SymbolFlags,
};

use super::plt;
use crate::binaries::elf::{Elf, unwind_ranges};

pub(super) struct Symbol<'a> {
    pub start: u64,
    pub size: Option<u64>,
    /// None where only the unwind tables tell that there is a function.
    pub name: Option<Cow<'a, [u8]>>,
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    start: u64,
    size: u64,
    is_weak: bool,
    is_local: bool,
    name: &'a [u8],
}

pub(super) struct Symbols<'a> {
    files: &'a [Elf<'a>],
    code: Vec<Range<u64>>,
    /// By start, with the best of several at one address alone. So is `labels`, which have no size.
    sized: Vec<Entry<'a>>,
    labels: Vec<Entry<'a>>,
    stubs: OnceCell<Vec<plt::Stub<'a>>>,
    unwind_ranges: OnceCell<Vec<Range<u64>>>,
}

impl<'a> Symbols<'a> {
    pub(super) fn of(files: &'a [Elf<'a>], mini_debug_info: Option<&object::File<'a>>) -> Self {
        let code: Vec<Range<u64>> = files.first().map(code_sections).unwrap_or_default();
        let mut entries = Vec::new();
        // A full table has all that the others have.
        match files.iter().find(|file| file.symbols().next().is_some()) {
            Some(file) => add_entries(file, file.symbols(), ".strtab", &code, &mut entries),
            None => mini_debug_info
                .into_iter()
                .for_each(|file| add_entries(file, file.symbols(), ".strtab", &code, &mut entries)),
        }
        if let Some(file) = files.iter().find(|file| file.dynamic_symbols().next().is_some()) {
            add_entries(file, file.dynamic_symbols(), ".dynstr", &code, &mut entries);
        }
        // Among aliases, perf's choice.
        let underscores = |name: &[u8]| name.iter().take_while(|&&byte| byte == b'_').count();
        let rank = |it: &Entry| {
            (it.size == 0, it.is_weak, it.is_local, underscores(it.name), Reverse(it.name.len()))
        };
        entries.sort_by(|a, b| a.start.cmp(&b.start).then_with(|| rank(a).cmp(&rank(b))));
        entries.dedup_by_key(|entry| entry.start);
        let (labels, sized) = entries.into_iter().partition(|entry| entry.size == 0);
        Self { files, code, sized, labels, stubs: OnceCell::new(), unwind_ranges: OnceCell::new() }
    }

    pub(super) fn at(&self, address: u64) -> Option<Symbol<'a>> {
        /// Hand-written code may have a few symbols within another.
        const MOST_NESTED: usize = 8;
        let section = self.code.iter().find(|section| section.contains(&address))?;
        let earlier = &self.sized[..self.sized.partition_point(|entry| entry.start <= address)];
        if let Some(entry) =
            earlier.iter().rev().take(MOST_NESTED).find(|entry| address - entry.start < entry.size)
        {
            return Some(Symbol {
                start: entry.start,
                size: Some(entry.size),
                name: Some(entry.name.into()),
            });
        }
        if let Some(stub) = self.stub_at(address) {
            return Some(stub);
        }

        // A label names what follows it, up to the end of the function or section that it is in.
        let ranges = self
            .unwind_ranges
            .get_or_init(|| self.files.iter().find_map(unwind_ranges).unwrap_or_default());
        let range = ranges[..ranges.partition_point(|range| range.start <= address)].last();
        let bounds = [
            earlier.last().map(|entry| entry.start.saturating_add(entry.size)),
            range.map(|range| if range.contains(&address) { range.start } else { range.end }),
        ];
        let bound = bounds.into_iter().flatten().fold(section.start, u64::max);
        let label =
            self.labels[..self.labels.partition_point(|label| label.start <= address)].last();
        match (
            label.filter(|label| label.start >= bound),
            range.filter(|range| range.contains(&address)),
        ) {
            (Some(label), _) => {
                Some(Symbol { start: label.start, size: None, name: Some(label.name.into()) })
            }
            (None, range) => range.map(|range| Symbol {
                start: range.start,
                size: Some(range.end - range.start),
                name: None,
            }),
        }
    }

    fn stub_at(&self, address: u64) -> Option<Symbol<'a>> {
        let binary = self.files.iter().find(|file| plt::holds(file, address))?;
        let stubs = self.stubs.get_or_init(|| plt::stubs(binary));
        let stub = stubs[..stubs.partition_point(|stub| stub.range.start <= address)].last()?;
        let target = match stub.target {
            plt::Target::Named(name) => name,
            plt::Target::ChosenBy(resolver) => {
                self.sized[self.sized.binary_search_by_key(&resolver, |entry| entry.start).ok()?]
                    .name
            }
        };
        let (start, size) = (stub.range.start, Some(stub.range.end - stub.range.start));
        stub.range.contains(&address).then(|| Symbol {
            start,
            size,
            name: Some([target, b"@plt"].concat().into()),
        })
    }
}

fn code_sections(file: &Elf) -> Vec<Range<u64>> {
    let is_code = |flags| matches!(flags, SectionFlags::Elf { sh_flags } if sh_flags & u64::from(SHF_EXECINSTR) != 0);
    let sections = file.sections().filter(|section| is_code(section.flags()));
    sections
        .map(|section| section.address()..section.address().saturating_add(section.size()))
        .collect()
}

fn add_entries<'a>(
    file: &impl Object<'a>,
    symbols: impl Iterator<Item: ObjectSymbol<'a>>,
    string_table: &str,
    code: &[Range<u64>],
    entries: &mut Vec<Entry<'a>>,
) {
    // Read in one piece, it then serves every name from memory.
    let _ = file.section_by_name(string_table).map(|section| section.data());
    // The lowest bit of an ARM function's address says that it is Thumb code.
    let mask = if file.architecture() == Architecture::Arm { !1 } else { !0 };
    for symbol in symbols.filter(|symbol| symbol.section_index().is_some()) {
        let SymbolFlags::Elf { st_info, .. } = symbol.flags() else { continue };
        let start = symbol.address() & mask;
        if ![STT_FUNC, STT_GNU_IFUNC, STT_NOTYPE].contains(&(st_info & 0xf))
            || !code.iter().any(|section| section.contains(&start))
        {
            continue;
        }
        // `$x` and `$d` mark where code and data begin, and `.L` is the assembler's own.
        let is_name = |name: &&[u8]| {
            st_info & 0xf != STT_NOTYPE || !(name.starts_with(b"$") || name.starts_with(b".L"))
        };
        if let Some(name) = symbol.name_bytes().ok().filter(|name| !name.is_empty()).filter(is_name)
        {
            entries.push(Entry {
                start,
                size: symbol.size(),
                is_weak: symbol.is_weak(),
                is_local: symbol.is_local(),
                name,
            });
        }
    }
}
