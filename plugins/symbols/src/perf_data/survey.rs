//! The first pass over a recording, which reads all but the samples.

use indexmap::IndexSet;
use linux_perf_data::linux_perf_event_reader::constants::{
    PERF_RECORD_MISC_FORK_EXEC, PERF_RECORD_MISC_MMAP_BUILD_ID, PERF_RECORD_MISC_MMAP_DATA,
};
use linux_perf_data::linux_perf_event_reader::{CpuMode, EventRecord, Mmap2FileId, RawData};
use profpipe_core::{Error, Result};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::code::{Code, MappedFile};
use super::fields::Fields;
use super::header::Header;
use super::history::{Change, KERNEL, Mapping, Moment, Stamp};
use super::records::{Record, kind};
use super::sample::PERF_FORMAT_LOST;
use super::switches::{Switch, Turn};
use crate::binaries::hex;

/// Samples that a filter was asked to drop.
const PERF_RECORD_MISC_LOST_SAMPLES_BPF: u16 = 1 << 15;

#[derive(Default)]
pub(super) struct Survey {
    pub code: IndexSet<Code, FxBuildHasher>,
    changes: Vec<(Stamp, Change)>,
    pub jitdumps: Vec<Jitdump>,
    /// By cookie: the program's part of call chains, where the kernel wrote it after the sample.
    pub deferred_chains: FxHashMap<u64, Box<[u64]>>,
    pub switches: Vec<Switch>,
    pub has_hardware_trace: bool,
    lost_records: u64,
    lost_samples: u64,
}

pub(super) struct Jitdump {
    pub pid: i32,
    pub path: String,
    pub stamp: Stamp,
}

impl Survey {
    pub(super) fn read(
        &mut self,
        record: Record,
        position: u64,
        header: &mut Header,
    ) -> Result<()> {
        self.has_hardware_trace |= record.kind == kind::HARDWARE_TRACE;
        let outcome = match record.kind {
            kind::ATTRIBUTES.. => header.read_record(record),
            _ => self.read_from_kernel(record, position, header),
        };
        outcome.ok_or_else(|| Error::new(format!("it is no valid record of type {}", record.kind)))
    }

    fn read_from_kernel(&mut self, record: Record, position: u64, header: &Header) -> Option<()> {
        let event = header.events.all.get(header.events.of(record).unwrap_or(0))?;
        let (raw, mut fields) = (event.raw(record), record.fields);
        let stamp = Stamp { position, time: raw.timestamp() };
        match record.kind {
            kind::LOST => self.lost_records = self.lost_records.saturating_add(fields.nth(1)?),
            kind::LOST_SAMPLES if record.misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF == 0 => {
                self.lost_samples = self.lost_samples.saturating_add(fields.u64()?);
            }
            kind::SWITCH | kind::SWITCH_CPU_WIDE => {
                let common = raw.common_data().ok()?;
                let (ids, turn) = (common.pid.zip(common.tid), Turn::of(record.misc));
                self.switches.extend(ids.and_then(|ids| Switch::new(ids, stamp.time, turn)));
            }
            kind::EXIT => {
                let (pid, _parent, tid) = (fields.i32()?, fields.i32()?, fields.i32()?);
                self.switches.extend(Switch::new((pid, tid), stamp.time, Turn::Exit));
            }
            kind::DEFERRED_CHAIN => {
                let (cookie, length) = (fields.u64()?, fields.u64()?);
                self.deferred_chains.insert(cookie, fields.words(length)?.collect());
            }
            kind::KERNEL_SYMBOL => {
                let (start, length, _kind_and_flags) =
                    (fields.u64()?, fields.u32()?, fields.u32()?);
                let code = Code::Function { name: fields.text().into(), file: "[bpf]".into() };
                let mapping = Mapping::new(start, length.into(), 0, self.code.insert_full(code).0);
                self.changes.push((stamp, Change::Map { pid: KERNEL, mapping }));
            }
            kind::MMAP | kind::MMAP2 if record.misc & PERF_RECORD_MISC_MMAP_DATA != 0 => {}
            // The crate would panic.
            kind::MMAP2 if has_overlong_build_id(record) => return None,
            kind::MMAP | kind::MMAP2 | kind::COMM | kind::FORK => {
                self.read_change(raw.parse().ok()?, record.misc, stamp);
            }
            _ => {}
        }
        Some(())
    }

    fn read_change(&mut self, record: EventRecord, misc: u16, stamp: Stamp) {
        let mut change = |change: Change| self.changes.push((stamp, change));
        match record {
            EventRecord::Comm(it) => {
                if it.is_execve {
                    change(Change::Exec { pid: it.pid });
                }
                change(Change::Name { tid: it.tid, name: text(it.name).into() });
            }
            EventRecord::Fork(it) => {
                // perf lists the processes that ran before it as forks, and their mappings after.
                let parent = (misc & PERF_RECORD_MISC_FORK_EXEC == 0).then_some(it.ppid);
                if it.pid != it.ppid {
                    change(Change::NewProcess { pid: it.pid, parent });
                }
                change(Change::NewThread { tid: it.tid, parent: it.ptid });
            }
            EventRecord::Mmap(it) => {
                let extent = [it.address, it.length, it.page_offset];
                self.map(it.pid, it.cpu_mode, extent, mapped_file(it.path, None), stamp);
            }
            EventRecord::Mmap2(it) => {
                let extent = [it.address, it.length, it.page_offset];
                let file = mapped_file(it.path, Some(it.file_id));
                self.map(it.pid, it.cpu_mode, extent, file, stamp);
            }
            _ => {}
        }
    }

    fn map(&mut self, pid: i32, mode: CpuMode, extent: [u64; 3], file: MappedFile, stamp: Stamp) {
        let [start, length, offset] = extent;
        let end = start.saturating_add(length);
        let (pid, offset, code) = match mode {
            CpuMode::GuestKernel | CpuMode::GuestUser => return,
            // In place of an offset it has the address of the symbol that its name ends with.
            CpuMode::Kernel if file.is_kernel() => {
                (KERNEL, start.wrapping_sub(offset), Code::Kernel { file, base: offset, end })
            }
            CpuMode::Kernel => (KERNEL, 0, Code::Kernel { file, base: start, end }),
            _ if file.is_jitdump() => {
                return self.jitdumps.push(Jitdump { pid, path: file.path, stamp });
            }
            _ if file.is_anonymous() => (pid, start, Code::Anonymous { pid }),
            _ => (pid, offset, Code::File(file)),
        };
        let mapping = Mapping::new(start, length, offset, self.code.insert_full(code).0);
        self.changes.push((stamp, Change::Map { pid, mapping }));
    }

    pub(super) fn take_changes(&mut self, are_timed: bool) -> Vec<(Moment, Change)> {
        let changes = std::mem::take(&mut self.changes).into_iter();
        changes.map(|(stamp, change)| (stamp.moment(are_timed), change)).collect()
    }

    /// Since Linux 6.0 the samples that found no room are reported twice: as records, and as samples.
    pub(super) fn lost(&self, header: &Header) -> u64 {
        match header.events.all.iter().any(|event| event.read_format & PERF_FORMAT_LOST != 0) {
            true => self.lost_records.max(self.lost_samples),
            false => self.lost_records.saturating_add(self.lost_samples),
        }
    }
}

fn mapped_file(path: RawData, id: Option<Mmap2FileId>) -> MappedFile {
    let mut file = MappedFile { path: text(path), build_id: None, inode: None };
    match id {
        Some(Mmap2FileId::BuildId(id)) if !id.is_empty() => file.build_id = Some(hex(&id)),
        Some(Mmap2FileId::InodeAndVersion(it)) if it.inode != 0 => file.inode = Some(it.inode),
        _ => {}
    }
    file
}

fn text(bytes: RawData) -> String {
    Fields::new(&bytes.as_slice(), false).text().into()
}

fn has_overlong_build_id(mapping: Record) -> bool {
    const LENGTH: usize = 32;
    mapping.misc & PERF_RECORD_MISC_MMAP_BUILD_ID != 0
        && mapping.fields.rest.get(LENGTH) > Some(&20)
}
