//! Steps from a function to its caller, by a binary's unwind tables and a copy of the stack.

use std::ops::Range;

use framehop::aarch64::{CacheAarch64, PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64};
use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Module, Unwinder};
use samply_symbols::object::{Object, ObjectSection};

use super::sample::{Registers, Sample};
use crate::binaries::elf::{self, Elf, Layout};
use crate::binaries::identity::{File, Format};

/// The registers that perf saves tell the processor, also where the recording does not name it.
const X86_64_REGISTERS: u64 = 0xff_0fff;
const ARM64_REGISTERS: u64 = (1 << 33) - 1;
/// All that perf saves on ARM64 beside a chain of frame pointers.
const ARM64_LINK_REGISTER: u32 = 30;
/// Above these bits, a return address on ARM64 may hold a signature.
const ARM64_ADDRESS: PtrAuthMask = PtrAuthMask((1 << 48) - 1);
/// One cache holds 509 rules, and a large program has far more places to return to.
const CACHES: usize = 64;
/// An address that is further from the stack pointer than this is no part of the stack.
const LARGEST_STACK: u64 = 8 << 20;

/// For one binary, at the addresses of its own file. Without tables they follow frame pointers.
#[derive(Default)]
struct Unwinders {
    x86_64: UnwinderX86_64<Vec<u8>>,
    arm64: UnwinderAarch64<Vec<u8>>,
}

impl Unwinders {
    fn new(sections: ExplicitModuleSectionInfo<Vec<u8>>) -> Self {
        let base = sections.base_svma;
        let (module, mut both) =
            (Module::new(String::new(), base..u64::MAX, base, sections), Self::default());
        both.x86_64.add_module(module.clone());
        both.arm64.add_module(module);
        both
    }
}

pub(super) struct Tables {
    layout: Layout,
    eh_frame: Unwinders,
    /// What `eh_frame` is for, by start.
    described: Vec<Range<u64>>,
    /// Go describes its code here, and any C beside it in `.eh_frame`.
    debug_frame: Option<Unwinders>,
}

impl Tables {
    /// `files` are of one build. None if they are only debug files that lack the tables.
    pub(super) fn read(files: &[File]) -> Result<Option<Self>, String> {
        let files = Vec::from_iter(files.iter().filter(|file| file.format == Format::Elf));
        let storage = elf::Storage::default();
        let elves = storage.open_all(&files)?;
        let Some(binary) = files.iter().position(|file| file.has_code).map(|at| &elves[at]) else {
            return Ok(None);
        };
        let range = |name: &str| {
            let section = binary.section_by_name(name)?;
            Some(section.address()..section.address().checked_add(section.size())?)
        };
        let data = |elf: &Elf, name: &str| {
            let data = elf.section_by_name(name)?.uncompressed_data().ok()?;
            (!data.is_empty()).then(|| data.into_owned())
        };
        let layout = Layout::of(&elves);
        let common = ExplicitModuleSectionInfo {
            base_svma: layout.base,
            text_svma: range(".text"),
            got_svma: range(".got"),
            ..Default::default()
        };
        let eh_frame = Unwinders::new(ExplicitModuleSectionInfo {
            eh_frame: data(binary, ".eh_frame"),
            eh_frame_svma: range(".eh_frame"),
            eh_frame_hdr: data(binary, ".eh_frame_hdr"),
            eh_frame_hdr_svma: range(".eh_frame_hdr"),
            ..common.clone()
        });
        let debug_frame = elves.iter().find_map(|elf| data(elf, ".debug_frame")).map(|data| {
            Unwinders::new(ExplicitModuleSectionInfo { debug_frame: Some(data), ..common })
        });
        let mut described = elf::unwind_ranges(binary).unwrap_or_default();
        // Some linkers describe no stubs. framehop then takes them for what they are.
        described.extend([".plt", ".plt.got", ".plt.sec", ".iplt"].into_iter().filter_map(range));
        described.sort_by_key(|range| range.start);
        Ok(Some(Self { layout, eh_frame, described, debug_frame }))
    }

    /// None for code that no table describes, which in practice keeps frame pointers.
    fn unwinders_at(&self, address: u64, is_leaf: bool) -> Option<&Unwinders> {
        let is_described = || {
            let earlier =
                &self.described[..self.described.partition_point(|it| it.start <= address)];
            earlier.last().is_some_and(|range| range.contains(&address))
        };
        // For callers, framehop itself turns to frame pointers.
        match (!is_leaf && self.debug_frame.is_none()) || is_described() {
            true => Some(&self.eh_frame),
            false => self.debug_frame.as_ref(),
        }
    }
}

/// What one thread keeps between stacks.
#[derive(Default)]
pub(super) struct Caches {
    frame_pointers: Unwinders,
    x86_64: Vec<CacheX86_64>,
    arm64: Vec<CacheAarch64>,
}

enum State {
    X86_64(UnwindRegsX86_64),
    Arm64(UnwindRegsAarch64),
}

pub(super) enum Step {
    /// With the address to return to.
    Caller(u64),
    Root,
    /// The caller is further up the stack than the copy goes.
    BeyondCopy,
    Failed,
}

/// The unwinding of one sample.
pub(super) struct Unwinding<'a> {
    pub ip: u64,
    state: State,
    stack_pointer: u64,
    sample: &'a Sample<'a>,
}

impl<'a> Unwinding<'a> {
    /// None for a processor that is not known.
    pub(super) fn start(sample: &'a Sample, registers: Registers) -> Option<Self> {
        let has_all = |usual: u64| registers.is_64_bit && registers.mask & usual == usual;
        let get = |number| registers.get(number);
        let (ip, stack_pointer, state) = if has_all(ARM64_REGISTERS) {
            (get(32)?, get(31)?, arm64(get(ARM64_LINK_REGISTER)?, get(31)?, get(29)?))
        } else if has_all(X86_64_REGISTERS) && registers.mask & 0xf000 == 0 {
            (get(8)?, get(7)?, State::X86_64(UnwindRegsX86_64::new(get(8)?, get(7)?, get(6)?)))
        } else {
            return None;
        };
        Some(Self { ip, state, stack_pointer, sample })
    }

    /// On ARM64 a function that calls no other keeps its caller in a register, where a chain of
    /// frame pointers does not look. A step from here succeeds only for such a function.
    pub(super) fn of_link_register(sample: &'a Sample, ip: u64) -> Option<Self> {
        let registers = sample.registers.filter(|it| it.mask == 1 << ARM64_LINK_REGISTER)?;
        let state = arm64(registers.get(ARM64_LINK_REGISTER)?, 0, 0);
        Some(Self { ip, state, stack_pointer: 0, sample })
    }

    /// `place` is a binary's tables and the offset in it of the instruction that is running.
    pub(super) fn step(
        &mut self,
        place: Option<(&Tables, u64)>,
        is_leaf: bool,
        caches: &mut Caches,
    ) -> Step {
        let described = place.and_then(|(tables, offset)| {
            let address = tables.layout.address_of(offset)?;
            Some((tables.unwinders_at(address, is_leaf)?, address))
        });
        let (own, address) = described.unwrap_or((&caches.frame_pointers, 0));
        let as_caller = FrameAddress::from_return_address(address.wrapping_add(1));
        let address =
            as_caller.filter(|_| !is_leaf).unwrap_or(FrameAddress::InstructionPointer(address));
        let copy = (self.stack_pointer, self.sample);
        let blank = &caches.frame_pointers;
        match &mut self.state {
            State::X86_64(state) => {
                step([&own.x86_64, &blank.x86_64], address, state, &mut caches.x86_64, copy)
            }
            State::Arm64(state) => {
                step([&own.arm64, &blank.arm64], address, state, &mut caches.arm64, copy)
            }
        }
    }
}

fn arm64(link: u64, stack: u64, frame: u64) -> State {
    State::Arm64(UnwindRegsAarch64::new_with_ptr_auth_mask(ARM64_ADDRESS, link, stack, frame))
}

fn step<U: Unwinder<Cache: Default, UnwindRegs: Copy>>(
    [unwinder, blank]: [&U; 2],
    address: FrameAddress,
    state: &mut U::UnwindRegs,
    caches: &mut Vec<U::Cache>,
    (stack_pointer, sample): (u64, &Sample),
) -> Step {
    caches.resize_with(CACHES, Default::default);
    let cache = &mut caches[(address.address_for_lookup() >> 2) as usize % CACHES];
    let mut missed = None;
    let mut read = |at: u64| {
        let word = sample.stack.word_at(at.wrapping_sub(stack_pointer));
        word.ok_or_else(|| _ = missed.get_or_insert(at))
    };
    let outcome = unwinder.unwind_frame(address, state, cache, &mut read);
    // After a failure framehop may keep a guess as this address's rule, and later stacks would
    // depend on which thread unwound this one. Another unwinder's look-up evicts it.
    if missed.is_some() || !matches!(outcome, Ok(Some(_))) {
        let _ = blank.unwind_frame(address, &mut { *state }, cache, &mut |_| Err(()));
    }
    match (missed.and_then(|at| at.checked_sub(stack_pointer)), outcome) {
        (Some(..LARGEST_STACK), _) => Step::BeyondCopy,
        (None, Ok(Some(address @ 1..))) => Step::Caller(address),
        (None, Ok(_)) => Step::Root,
        _ => Step::Failed,
    }
}
