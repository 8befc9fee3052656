//! The functions that a runtime compiled, from the `jit-PID.dump` that it wrote.
//!
//! Their memory is used again and again, so only the time of a sample tells which one it is in.

use std::io::{self, BufReader, Read};
use std::path::Path;

use linux_perf_data::linux_perf_event_reader::{ClockId, PerfClock};
use profpipe_core::plugin::{Context, open_side_file};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::events::Events;
use super::fields::Fields;
use super::history::{Change, Mapping, Moment};
use super::survey::{Jitdump, Survey};
use crate::binaries::{RuntimeFile, Search};

const LOAD: u32 = 0;
const MOVE: u32 = 1;
/// The file's times are the processor's ticks.
const HAS_OWN_CLOCK: u64 = 1;
/// The rest of a record is machine code.
const MOST_BYTES_READ: u64 = 4096;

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
    let (mut file, mut bytes) = (BufReader::new(open_side_file(path)?), Vec::new());
    let damaged = || io::Error::other("it is no jitdump, or a damaged one");
    file.by_ref().take(40).read_to_end(&mut bytes)?;
    let order = [b"DTiJ", b"JiTD"].iter().position(|magic| bytes.starts_with(*magic));
    let is_big_endian = order.ok_or_else(damaged)? == 1;
    let mut header = Fields::new(&bytes, is_big_endian);
    let flags = header.word_at(32).ok_or_else(damaged)?;
    let size = header.bytes(8).and(header.u32()).filter(|&size| size >= 40).ok_or_else(damaged)?;
    file.seek_relative((size - 40).into())?;
    let mut by_index: FxHashMap<u64, usize> = FxHashMap::default();
    let mut head = [0; 16];
    while file.read_exact(&mut head).is_ok() {
        let mut head = Fields::new(&head, is_big_endian);
        let (kind, size) = head.u32().zip(head.u32()).unwrap_or_default();
        let (time, length) = head.u64().zip(size.checked_sub(16)).ok_or_else(damaged)?;
        bytes.clear();
        file.by_ref().take(MOST_BYTES_READ.min(length.into())).read_to_end(&mut bytes)?;
        file.seek_relative(i64::from(length) - bytes.len() as i64)?;
        let mut fields = Fields::new(&bytes, is_big_endian);
        // Both start with the ids of the process and the thread, and an address of no use.
        let count = if kind == MOVE { 6 } else { 5 };
        match (kind, &Vec::from_iter(fields.words(count).into_iter().flatten())[..]) {
            (LOAD, &[_, _, start, size, index]) => {
                by_index.insert(index, functions.len());
                functions.push(Function { time, start, size, name: fields.text().into() });
            }
            (MOVE, &[_, _, _, start, size, index]) => {
                let name = by_index.get(&index).map(|&at| functions[at].name.clone());
                functions.extend(name.map(|name| Function { time, start, size, name }));
            }
            _ => {}
        }
    }
    Ok(flags & HAS_OWN_CLOCK == 0)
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
