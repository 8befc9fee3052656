//! py-spy and Python's own sampler put a sample's process and thread at the root of its stack, as
//! frames. They become processes and threads.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::program_of;
use crate::model::{FrameId, Process, ProcessId, Profile, Thread, ThreadId, Tid};

/// An id, and a name that may be empty.
type Identity = Option<(String, String)>;

/// What the frames at the root of a stack say.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Owner {
    process: Identity,
    thread: Identity,
}

impl Owner {
    /// `process 12:"python"`, `thread (12): MainThread` or `tid:12`.
    fn of_frame(name: &str) -> Option<Self> {
        let identity = |id: &str, name: &str| is_id(id).then(|| (id.into(), name.into()));
        if let Some((pid, program)) = process_of(name) {
            return Some(Self { process: Some(identity(pid, program)?), thread: None });
        }
        let (tid, rest) = match name.strip_prefix("tid:") {
            Some(tid) => (tid, ""),
            None => name.strip_prefix("thread (")?.split_once(')')?,
        };
        let thread = identity(tid, rest.trim_start_matches(':').trim())?;
        Some(Self { process: None, thread: Some(thread) })
    }

    fn ids(&self) -> [Option<&str>; 2] {
        [&self.process, &self.thread].map(|it| it.as_ref().map(|(id, _)| &**id))
    }
}

fn is_id(id: &str) -> bool {
    id.parse::<u64>().is_ok() || crate::model::is_address(id)
}

fn process_of(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix("process ")?.strip_suffix('"')?.split_once(":\"")
}

/// py-spy names a process by its whole command line, also in the markers of its traces.
pub(super) fn without_arguments(name: &str) -> Option<String> {
    let (pid, command) = process_of(name)?;
    Some(format!("process {pid}:\"{}\"", program_of(command)))
}

pub(super) fn make_threads(profile: &mut Profile) {
    let of_func = |id| Some((id, Owner::of_frame(profile.func_name(id))?));
    let by_func: FxHashMap<_, Owner> = profile.funcs.ids().filter_map(of_func).collect();
    if by_func.is_empty() {
        return;
    }
    // By stack: its owner's position. A child process follows its parent.
    let mut owners = IndexSet::from([Owner::default()]);
    let mut by_stack: Vec<usize> = Vec::with_capacity(profile.stacks.len());
    for stack in profile.stacks.iter() {
        let above = stack.parent.map_or(0, |parent| by_stack[parent.index()]);
        by_stack.push(match by_func.get(&profile.func_of(stack.frame)).cloned() {
            None => above,
            Some(Owner { process, thread }) => {
                let process = process.or_else(|| owners[above].process.clone());
                let thread = thread.or_else(|| owners[above].thread.clone());
                owners.insert_full(Owner { process, thread }).0
            }
        });
    }

    let mut processes = FxHashMap::default();
    for id in profile.threads.ids() {
        // An owner may gain its name only after its first samples.
        let mut groups: IndexMap<_, (&Owner, Vec<Vec<usize>>)> = IndexMap::new();
        let tables = std::mem::take(&mut profile.threads[id].tables);
        for (position, table) in tables.iter().enumerate() {
            for (row, stack) in table.stacks.iter().enumerate() {
                let owner = &owners[stack.map_or(0, |stack| by_stack[stack.index()])];
                let new = || (owner, vec![Vec::new(); tables.len()]);
                let (known, rows) = groups.entry(owner.ids()).or_insert_with(new);
                if known.thread.as_ref().is_some_and(|(_, name)| name.is_empty()) {
                    *known = owner;
                }
                rows[position].push(row);
            }
        }
        let original = &profile.threads[id];
        let mut blank = Thread::new(original.process, original.tid.clone(), &original.name);
        blank.tables.clear();
        profile.threads[id].tables = tables.iter().map(|table| table.subset(&[])).collect();
        for (number, (owner, rows)) in groups.into_values().enumerate() {
            // The first keeps the thread's markers.
            let id = if number == 0 { id } else { profile.threads.push(blank.clone()) };
            let subsets = tables.iter().zip(&rows).map(|(table, rows)| table.subset(rows));
            profile.threads[id].tables = subsets.collect();
            identify(profile, id, owner, &mut processes);
        }
    }

    let is_owner = |frame: FrameId| by_func.contains_key(&profile.func_of(frame));
    let kept = Vec::from_iter(profile.frames.ids().map(|id| Some(id).filter(|&id| !is_owner(id))));
    profile.replace_frames(|frame| kept[frame.index()].as_slice());
    profile.compact();
}

fn identify(
    profile: &mut Profile,
    id: ThreadId,
    owner: &Owner,
    processes: &mut FxHashMap<String, ProcessId>,
) {
    let thread = &mut profile.threads[id];
    if let Some((pid, name)) = &owner.process {
        let new =
            || profile.processes.push(Process { name: Some(name.clone()), ..Process::new(pid) });
        thread.process = *processes.entry(pid.clone()).or_insert_with(new);
        if owner.thread.is_none() && thread.tid == Tid::Number(0) {
            (thread.tid, thread.name) = (Tid::parse(pid), name.clone());
        }
    }
    if let Some((tid, name)) = &owner.thread {
        thread.tid = Tid::parse(tid);
        thread.name = if name.is_empty() { format!("Thread {tid}") } else { name.clone() };
    }
}
