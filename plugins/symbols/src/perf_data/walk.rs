//! Turns a sample into the places in the code that its stack passes through.

use linux_perf_data::linux_perf_event_reader::CpuMode;
use linux_perf_data::linux_perf_event_reader::constants::{
    PERF_CONTEXT_KERNEL, PERF_CONTEXT_MAX, PERF_CONTEXT_USER,
};

use super::code::Code;
use super::events::Event;
use super::history::{AddressSpace, History, KERNEL, Mapping, Moment};
use super::libraries::Libraries;
use super::losses::Cut;
use super::sample::Sample;
use super::survey::Survey;
use super::unwind::{Caches, Step, Unwinding};

/// A cookie follows, by which a later record gives the rest of the chain.
const PERF_CONTEXT_USER_DEFERRED: u64 = -640_i64 as u64;
/// The default of `kernel.perf_event_max_stack`.
const USUAL_LONGEST_CHAIN: u16 = 127;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    /// None where nothing was mapped. `offset` is then the address itself.
    pub code: Option<u32>,
    pub offset: u64,
    /// Whether it is an address to return to, just after a call.
    pub is_caller: bool,
    pub is_kernel: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Walker<'a, 'b> {
    pub history: &'a History,
    pub libraries: &'a Libraries<'b>,
    pub survey: &'a Survey,
}

/// The stack of one sample, as it is found.
struct Walk<'a, 'b> {
    walker: Walker<'a, 'b>,
    kernel: Option<&'a AddressSpace>,
    process: Option<&'a AddressSpace>,
    is_in_exec: bool,
    /// Most frames are in the file of the frame before them.
    last_file: Option<Mapping>,
    places: Vec<Place>,
}

impl Walker<'_, '_> {
    /// Leaf first; and why it may not reach the root.
    pub(super) fn stack(
        &self,
        sample: &Sample,
        mode: CpuMode,
        event: &Event,
        moment: Moment,
        caches: &mut Caches,
    ) -> (Vec<Place>, Option<Cut>) {
        let [kernel, process] = [KERNEL, sample.pid].map(|pid| self.history.space(pid, moment));
        let mut walk = Walk {
            walker: *self,
            kernel,
            process,
            is_in_exec: false,
            last_file: None,
            places: Vec::with_capacity(64),
        };
        let user_leaf = walk.follow_chain(sample, mode);
        let limit = Some(event.attributes.sample_max_stack)
            .filter(|&it| it > 0)
            .unwrap_or(USUAL_LONGEST_CHAIN);
        let mut cut = (walk.places.len() == usize::from(limit)).then_some(Cut::ChainLimit(limit));
        match user_leaf {
            Some((position, _)) if !sample.calls.rest.is_empty() => {
                walk.places.truncate(position + 1);
                sample.calls.step_by(3).for_each(|call| _ = walk.push(call, CpuMode::User, false));
                cut = None;
            }
            Some((position, ip)) => walk.add_caller_in_register(sample, position, ip, caches),
            None if !sample.stack.rest.is_empty() => cut = walk.unwind(sample, caches).or(cut),
            None => {}
        }
        if let Some(ip) = sample.ip.filter(|_| walk.places.is_empty()) {
            walk.push(ip, mode, false);
        }
        (walk.places, cut)
    }
}

impl Walk<'_, '_> {
    #[inline]
    fn locate(&mut self, address: u64, mode: CpuMode, is_caller: bool) -> Place {
        let running = address.wrapping_sub(is_caller.into());
        let mapping = match mode {
            CpuMode::User => self
                .last_file
                .filter(|it| it.contains(running))
                .or_else(|| self.in_process(running, is_caller)),
            CpuMode::Kernel => self.kernel.and_then(|kernel| kernel.mapped.at(running)),
            _ => None,
        };
        let offset = address.wrapping_add(mapping.map_or(0, |mapping| mapping.shift));
        let is_kernel = !matches!(mode, CpuMode::User | CpuMode::GuestUser);
        Place { code: mapping.map(|mapping| mapping.code), offset, is_caller, is_kernel }
    }

    fn in_process(&mut self, address: u64, is_caller: bool) -> Option<Mapping> {
        let (process, mapped) = (self.process?, self.process?.mapped.at(address));
        if !is_caller && mapped.is_none() && self.places.last().is_some_and(|it| it.is_kernel) {
            self.is_in_exec = process.before_exec.at(address).is_some();
        }
        let mapped = if self.is_in_exec { process.before_exec.at(address) } else { mapped };
        if mapped.is_some_and(|mapping| self.is_file(mapping.code)) {
            self.last_file = mapped;
            return mapped;
        }
        process.compiled.at(address).or(mapped)
    }

    fn is_file(&self, code: u32) -> bool {
        matches!(self.walker.libraries.code[code as usize], Code::File(_))
    }

    fn push(&mut self, address: u64, mode: CpuMode, is_caller: bool) -> Place {
        let place = self.locate(address, mode, is_caller);
        self.places.push(place);
        place
    }

    /// Returns where the program's part of the chain starts, and its first address.
    fn follow_chain(&mut self, sample: &Sample, mut mode: CpuMode) -> Option<(usize, u64)> {
        let at_once = sample.chain.take_while(|&word| word != PERF_CONTEXT_USER_DEFERRED);
        let cookie = sample.chain.skip_while(|&word| word != PERF_CONTEXT_USER_DEFERRED).nth(1);
        let deferred = cookie.and_then(|cookie| self.walker.survey.deferred_chains.get(&cookie));
        let deferred =
            deferred.into_iter().flat_map(|chain| [&PERF_CONTEXT_USER].into_iter().chain(chain));
        let (mut user_leaf, mut is_caller) = (None, false);
        for word in at_once.chain(deferred.copied()) {
            match word {
                PERF_CONTEXT_KERNEL => mode = CpuMode::Kernel,
                PERF_CONTEXT_USER => mode = CpuMode::User,
                PERF_CONTEXT_MAX.. => mode = CpuMode::Unknown,
                address => {
                    if mode == CpuMode::User {
                        user_leaf.get_or_insert((self.places.len(), address));
                    }
                    self.push(address, mode, is_caller);
                }
            }
            is_caller = word < PERF_CONTEXT_MAX;
        }
        user_leaf
    }

    fn add_caller_in_register(
        &mut self,
        sample: &Sample,
        leaf: usize,
        ip: u64,
        caches: &mut Caches,
    ) {
        let Place { code, offset, .. } = self.places[leaf];
        if let Some(mut unwinding) = Unwinding::of_link_register(sample, ip)
            && let Some(Ok(tables)) =
                code.filter(|&it| self.is_file(it)).map(|it| self.walker.libraries.tables(it))
            && let Step::Caller(address) = unwinding.step(Some((tables, offset)), true, caches)
        {
            let caller = self.locate(address, CpuMode::User, true);
            if self.places.get(leaf + 1) != Some(&caller) {
                self.places.insert(leaf + 1, caller);
            }
        }
    }

    fn unwind(&mut self, sample: &Sample, caches: &mut Caches) -> Option<Cut> {
        let Some(mut unwinding) = Unwinding::start(sample, sample.registers?) else {
            return Some(Cut::Processor);
        };
        let mut place = self.push(unwinding.ip, CpuMode::User, false);
        // Each call but the last takes a word of the stack.
        for _ in 0..sample.stack.rest.len() / 8 + 2 {
            let Some(code) = place.code else { break };
            let tables = match self.is_file(code).then(|| self.walker.libraries.tables(code)) {
                // Frame pointers that the binary may not keep would give callers that never were.
                Some(Err(_)) => return Some(Cut::Binary(code)),
                tables => tables.and_then(Result::ok),
            };
            let running = place.offset.wrapping_sub(place.is_caller.into());
            match unwinding.step(tables.map(|it| (it, running)), !place.is_caller, caches) {
                Step::Caller(address) => place = self.locate(address, CpuMode::User, true),
                Step::Root => return None,
                Step::BeyondCopy if sample.is_copy_full => {
                    return Some(Cut::Copy(sample.stack.rest.len()));
                }
                Step::BeyondCopy | Step::Failed => break,
            }
            self.places.extend(place.code.map(|_| place));
        }
        Some(Cut::Unwinding)
    }
}
