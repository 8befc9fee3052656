//! The functions that a runtime compiled, from the `jit-PID.dump` that it wrote.
//!
//! Their memory is used again and again, so only the time of a sample tells which one it is in.

use std::io::{self, Read};
use std::path::Path;

use linux_perf_data::jitdump::{
    JitDumpHeader, JitDumpReader, JitDumpRecord, JitDumpRecordHeader, JitDumpRecordType as Kind,
};
use linux_perf_data::linux_perf_event_reader::{ClockId, PerfClock, RawData};
use profpipe_core::plugin::{Context, open_side_file};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::events::Events;
use super::history::{Change, Mapping, Moment};
use super::survey::{Jitdump, Survey};
use crate::binaries::{RuntimeFile, Search};

/// The file's times are the processor's ticks.
const HAS_OWN_CLOCK: u64 = 1;

struct Function {
    time: u64,
    start: u64,
    size: u64,
    name: String,
}

pub(super) fn changes(
    survey: &mut Survey,
    events: &Events,
    search: &Search,
    cx: &mut Context,
) -> Vec<(Moment, Change)> {
    let is_monotonic = |clock| matches!(clock, PerfClock::ClockId(ClockId::Monotonic));
    let are_timed = events.are_timed();
    let shares_clock = are_timed && events.all.iter().all(|it| is_monotonic(it.attributes.clock));
    let (mut changes, mut files_read) = (Vec::new(), FxHashSet::default());
    for Jitdump { pid, path: recorded, stamp } in &survey.jitdumps {
        let RuntimeFile { path, is_named } = match search.runtime_file(recorded) {
            Ok(Some(file)) => file,
            Ok(None) => {
                cx.note(format!("there is no file {recorded}, in which a runtime named its code"));
                continue;
            }
            Err(doubt) => {
                cx.warn(doubt);
                continue;
            }
        };
        if !files_read.insert(path.clone()) {
            continue;
        }
        let mut functions = Vec::new();
        let has_times = read(&path, &mut functions).unwrap_or_else(|cause| {
            cx.warn(format!("cannot read all of {}: {cause}", path.display()));
            true
        }) && shares_clock;
        let reused = if has_times { FxHashSet::default() } else { reused_starts(&functions) };
        if !is_named {
            functions.retain(|function| !reused.contains(&function.start));
        }
        if !reused.is_empty() {
            let outcome = match is_named {
                true => "and the last one is taken",
                false => "so none is taken, or the last one if --symbol-dir names the file",
            };
            cx.warn(format!(
                "{} has several functions at one address, {outcome}; \
                 record with `-k mono` so that their times tell them apart",
                path.display()
            ));
        }
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        // Without its own time, a function is there from when the file was announced.
        let announced = stamp.moment(are_timed);
        for Function { time, start, size, name } in functions {
            let code = survey.code.insert_full(Code::Function { name, file: file.to_string() }).0;
            let change = Change::Compile { pid: *pid, mapping: Mapping::new(start, size, 0, code) };
            changes.push((if has_times { time } else { announced }, change));
        }
    }
    changes
}

/// Returns whether the times are of the monotonic clock. A last record may be incomplete, since the
/// runtime may still be running.
fn read(path: &Path, functions: &mut Vec<Function>) -> io::Result<bool> {
    let damaged = || io::Error::other("it is no jitdump, or a damaged one");
    let mut file = open_side_file(path)?;
    let file_size = file.metadata()?.len();
    // The reader trusts the sizes in a file, so each is checked before it gets there.
    let mut start = [0; JitDumpHeader::SIZE];
    file.read_exact(&mut start).map_err(|_| damaged())?;
    let header = JitDumpHeader::parse(RawData::Single(&start)).ok();
    let header = header.filter(|it| it.total_size as usize == start.len()).ok_or_else(damaged)?;
    let mut reader = JitDumpReader::new(start.chain(file)).map_err(|_| damaged())?;

    let mut by_index: FxHashMap<u64, usize> = FxHashMap::default();
    while let Some(next) =
        reader.next_record_header()?.filter(|it| u64::from(it.total_size) <= file_size)
    {
        if (next.total_size as usize) < JitDumpRecordHeader::SIZE {
            return Err(damaged());
        }
        let Some(record) = reader.next_record()? else { break };
        let time = record.timestamp;
        let is_wanted = [Kind::JIT_CODE_LOAD, Kind::JIT_CODE_MOVE].contains(&record.record_type);
        match is_wanted.then(|| record.parse()) {
            Some(Ok(JitDumpRecord::CodeLoad(it))) => {
                by_index.insert(it.code_index, functions.len());
                let name = String::from_utf8_lossy(&it.function_name.as_slice()).into();
                functions.push(Function {
                    time,
                    start: it.code_addr,
                    size: it.code_bytes.len() as u64,
                    name,
                });
            }
            Some(Ok(JitDumpRecord::CodeMove(it))) => {
                let name = by_index.get(&it.code_index).map(|&at| functions[at].name.clone());
                functions.extend(name.map(|name| Function {
                    time,
                    start: it.new_code_addr,
                    size: it.code_size,
                    name,
                }));
            }
            Some(Err(_)) => return Err(damaged()),
            _ => {}
        }
    }
    Ok(header.flags & HAS_OWN_CLOCK == 0)
}

/// The starts of the functions that share memory with one of another name.
fn reused_starts(functions: &[Function]) -> FxHashSet<u64> {
    let mut by_start = Vec::from_iter(functions);
    by_start.sort_by_key(|function| function.start);
    let end = |function: &Function| function.start.saturating_add(function.size);
    let mut reused = FxHashSet::default();
    let Some(mut furthest) = by_start.first().copied() else { return reused };
    for function in by_start {
        if function.start < end(furthest) && function.name != furthest.name {
            reused.extend([furthest.start, function.start]);
        }
        if end(function) > end(furthest) {
            furthest = function;
        }
    }
    reused
}
