//! Finds when threads were blocked, from the records of `perf record --switch-events`.

use linux_perf_data::linux_perf_event_reader::constants::{
    PERF_RECORD_MISC_SWITCH_OUT, PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
};
use profpipe_core::model::StackId;
use rustc_hash::FxHashMap;

use super::history::Moment;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    In,
    Blocked,
    /// It could have gone on. That tells of the machine's load, and not of the program.
    Preempted,
    Exit,
}

impl Turn {
    pub(super) fn of(misc: u16) -> Self {
        match (misc & PERF_RECORD_MISC_SWITCH_OUT, misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) {
            (0, _) => Self::In,
            (_, 0) => Self::Blocked,
            _ => Self::Preempted,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Switch {
    pub pid: i32,
    pub tid: i32,
    pub time: u64,
    pub turn: Turn,
}

impl Switch {
    /// None without a time, for the idle task, and for a thread that has given up its id.
    pub(super) fn new((pid, tid): (i32, i32), time: Option<u64>, turn: Turn) -> Option<Self> {
        (tid > 0).then_some(Self { pid, tid, time: time?, turn })
    }
}

pub(super) struct Wait {
    pub start: Switch,
    pub nanoseconds: u64,
    pub stack: Option<StackId>,
}

/// Whether a sample of this event is taken as a thread leaves its CPU.
pub(super) fn is_taken_at_switch(event: &str) -> bool {
    let name = event.split(['/', ':']).next();
    matches!(name, Some("context-switches" | "cs")) || event.starts_with("sched:sched_switch")
}

/// By thread: when it was sampled at a switch, in order, and where.
pub(super) type SwitchStacks = FxHashMap<i32, Vec<(Moment, Option<StackId>)>>;

/// A wait that the recording does not see to its end lasts until `last_time`.
pub(super) fn waits(switches: &[Switch], stacks: &SwitchStacks, last_time: u64) -> Vec<Wait> {
    let mut switches = switches.to_vec();
    switches.sort_by_key(|it| (it.tid, it.time));
    let mut waits = Vec::new();
    for of_thread in switches.chunk_by(|a, b| a.tid == b.tid) {
        let sampled = stacks.get(&of_thread[0].tid).map_or(&[][..], Vec::as_slice);
        for (at, &start) in of_thread.iter().enumerate().filter(|(_, it)| it.turn == Turn::Blocked)
        {
            let before = at.checked_sub(1).map(|before| of_thread[before]);
            let end = match of_thread.get(at + 1) {
                _ if before.is_some_and(|it| it.turn == Turn::Exit) => continue,
                Some(next) if next.turn == Turn::In => next.time,
                // Its return was lost.
                Some(_) => continue,
                None => last_time,
            };
            let latest = sampled[..sampled.partition_point(|it| it.0 <= start.time)].last();
            let fresh = latest.filter(|it| before.is_none_or(|before| it.0 > before.time));
            let stack = fresh.and_then(|it| it.1);
            waits.push(Wait { start, nanoseconds: end.saturating_sub(start.time), stack });
        }
    }
    waits.retain(|wait| wait.nanoseconds > 0);
    waits
}
