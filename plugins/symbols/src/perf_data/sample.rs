//! The fields of a sample. The crate's parser misreads the counters of a group, and skips branches.

use linux_perf_data::linux_perf_event_reader::constants::{
    PERF_FORMAT_GROUP, PERF_FORMAT_ID, PERF_FORMAT_TOTAL_TIME_ENABLED,
    PERF_FORMAT_TOTAL_TIME_RUNNING, PERF_SAMPLE_REGS_ABI_64,
};
use linux_perf_data::linux_perf_event_reader::{BranchSampleFormat, SampleFormat, SamplingPolicy};

use super::events::Event;
use super::fields::Fields;
use crate::perf::OFF_CPU_TIME;

/// Whether counters also say how many of their samples were lost.
pub(super) const PERF_FORMAT_LOST: u64 = 1 << 4;
const PERF_SAMPLE_BRANCH_COUNTERS: u64 = 1 << 19;

#[derive(Default)]
pub(super) struct Sample<'a> {
    pub ip: Option<u64>,
    pub pid: i32,
    pub tid: i32,
    pub time: Option<u64>,
    pub cpu: Option<u32>,
    pub period: u64,
    /// With `:S`, the id and the running total of each event of the group.
    pub counters: Vec<(u64, u64)>,
    /// Leaf first, with marks where it passes from the kernel to the program.
    pub chain: Fields<'a>,
    /// With `--call-graph lbr`, the open calls: from, to and flags of each, innermost first.
    pub calls: Fields<'a>,
    pub registers: Option<Registers<'a>>,
    /// The copy of the stack, from the stack pointer up.
    pub stack: Fields<'a>,
    /// Whether the stack goes on beyond the copy.
    pub is_copy_full: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Registers<'a> {
    /// Which of the processor's registers were saved.
    pub mask: u64,
    pub is_64_bit: bool,
    values: Fields<'a>,
}

impl Registers<'_> {
    pub(super) fn get(&self, number: u32) -> Option<u64> {
        let position = (self.mask & ((1 << number) - 1)).count_ones();
        self.values.word_at(8 * u64::from(position)).filter(|_| self.mask >> number & 1 == 1)
    }
}

impl<'a> Sample<'a> {
    /// None if the record ends before its fields do.
    pub(super) fn parse(mut fields: Fields<'a>, event: &Event) -> Option<Self> {
        use SampleFormat as F;
        let (attributes, mut sample) = (&event.attributes, Self::default());
        let has = |field: F| attributes.sample_format.contains(field);
        let word = |fields: &mut Fields, field: F| match has(field) {
            true => fields.u64().map(Some),
            false => Some(None),
        };
        word(&mut fields, F::IDENTIFIER)?;
        sample.ip = word(&mut fields, F::IP)?;
        if has(F::TID) {
            (sample.pid, sample.tid) = (fields.i32()?, fields.i32()?);
        }
        sample.time = word(&mut fields, F::TIME)?;
        for field in [F::ADDR, F::ID, F::STREAM_ID] {
            word(&mut fields, field)?;
        }
        if has(F::CPU) {
            sample.cpu = fields.bytes(8)?.u32();
        }
        sample.period = word(&mut fields, F::PERIOD)?.unwrap_or(match attributes.sampling_policy {
            SamplingPolicy::Period(period) => period.get(),
            _ => 1,
        });
        if has(F::READ) {
            sample.counters = counters(&mut fields, event.read_format)?;
        }
        if has(F::CALLCHAIN) {
            let length = fields.u64()?;
            sample.chain = fields.words(length)?;
        }
        if has(F::RAW) {
            let length = fields.u32()?;
            let raw = fields.bytes(length.into())?;
            if event.name == OFF_CPU_TIME && sample.chain.rest.is_empty() {
                sample.read_wait(raw);
            }
        }
        if has(F::BRANCH_STACK) {
            sample.calls = open_calls(&mut fields, event)?;
        }
        if let Some(abi @ 1..) = word(&mut fields, F::REGS_USER)? {
            let (mask, is_64_bit) = (attributes.sample_regs_user, abi == PERF_SAMPLE_REGS_ABI_64);
            let values = fields.words(mask.count_ones().into())?;
            sample.registers = Some(Registers { mask, is_64_bit, values });
        }
        if let Some(room @ 1..) = word(&mut fields, F::STACK_USER)? {
            let (mut copy, length) = (fields.bytes(room)?, fields.u64()?);
            (sample.stack, sample.is_copy_full) = (copy.bytes(length)?, length == room);
        }
        Some(sample)
    }

    /// Since Linux 6.16, a wait is told in the raw field. The other fields are of whoever ended it.
    fn read_wait(&mut self, mut raw: Fields<'a>) -> Option<()> {
        let (pid, tid, period) = (raw.i32()?, raw.i32()?, raw.u64()?);
        let length = raw.u64()?;
        self.chain = raw.words(length)?;
        (self.pid, self.tid, self.period, self.ip) = (pid, tid, period, None);
        Some(())
    }
}

fn counters(fields: &mut Fields, format: u64) -> Option<Vec<(u64, u64)>> {
    let words = |bits: u64| u64::from((format & bits).count_ones());
    let times = words(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    // A group gives its times once, before its members; a lone counter gives them after its value.
    let (count, own_times) = match format & PERF_FORMAT_GROUP {
        0 => (1, times),
        _ => (fields.words(1 + times)?.next()?, 0),
    };
    let mut counters = Vec::new();
    for _ in 0..count {
        let total = fields.words(1 + own_times)?.next()?;
        counters.extend(fields.words(words(PERF_FORMAT_ID))?.map(|id| (id, total)));
        fields.words(words(PERF_FORMAT_LOST))?;
    }
    Some(counters)
}

/// Other branch stacks are the latest jumps, which make no stack.
fn open_calls<'a>(fields: &mut Fields<'a>, event: &Event) -> Option<Fields<'a>> {
    let (format, count) = (event.attributes.branch_sample_format, fields.u64()?);
    fields.words(format.contains(BranchSampleFormat::HW_INDEX).into())?;
    let branches = fields.words(count.checked_mul(3)?)?;
    fields.words(if event.branch_format & PERF_SAMPLE_BRANCH_COUNTERS == 0 { 0 } else { count })?;
    Some(if format.contains(BranchSampleFormat::CALL_STACK) { branches } else { Fields::default() })
}
