//! The one place that decides which samples are idle.

use rustc_hash::FxHashSet;

use super::functions::Function;
use super::names::profilers::is_script;
use crate::model::{FuncId, ProcessId, Profile, StackId, System, Thread};
use crate::plugin::IdleLists;

/// How many native frames may lie under a script's function that waits.
const MOST_NATIVE_FRAMES: usize = 32;

/// Whether a thread blocks in this function. Where the system is unknown, as in folded stacks,
/// every system's list counts.
pub fn is_blocking(function: &Function, system: Option<System>, lists: &IdleLists) -> bool {
    let of_systems = [
        (System::MacOs, &lists.macos),
        (System::Linux, &lists.linux),
        (System::Windows, &lists.windows),
    ];
    let name = unversioned(&function.name);
    let mut applying = of_systems.into_iter().filter(|(of, _)| system.is_none_or(|own| own == *of));
    lists.runtimes.matches(&function.qualified_name())
        || !function.is_script && applying.any(|(_, list)| list.matches(name))
}

/// Whether some process of an unknown system has frames of the Linux kernel, and so no idle.
pub fn shows_kernel(profile: &Profile, lists: &IdleLists) -> bool {
    !processes_in_kernel(profile, lists).is_empty()
}

/// Decides the samples that are still undecided and look like a wait. They become idle if
/// `stacks_are_as_recorded`. Otherwise it is a transform that has made them look so, and they stay busy.
pub(crate) fn decide(profile: &mut Profile, lists: &IdleLists, stacks_are_as_recorded: bool) {
    if !profile.sample_tables().any(|table| table.can_be_idle()) {
        return;
    }
    let in_kernel = processes_in_kernel(profile, lists);
    let in_idle_category = stacks_in_idle_category(profile);
    let mut waits = Waits::new(profile, lists);
    for id in profile.threads.ids() {
        let process = profile.threads[id].process;
        let system = profile.processes[process].system;
        let names_tell = stacks_are_as_recorded && !in_kernel.contains(&process);
        let mut tables = std::mem::take(&mut profile.threads[id].tables);
        for table in tables.iter_mut().filter(|table| table.can_be_idle()) {
            for row in 0..table.len() {
                let (Some(stack), None) = (table.stacks[row], table.idle(row)) else { continue };
                if in_idle_category.get(stack.index()) == Some(&true) {
                    table.set_idle(row, Some(stacks_are_as_recorded));
                } else if waits.ends_in_wait(profile, stack, system) {
                    table.set_idle(row, Some(names_tell));
                }
            }
        }
        profile.threads[id].tables = tables;
    }
}

/// Looks each function up in the lists only once.
struct Waits<'a> {
    lists: &'a IdleLists,
    /// By function, for each system and for none.
    blocks: Vec<[Option<bool>; 4]>,
    /// By function; empty if there is no script.
    is_script: Vec<bool>,
}

impl<'a> Waits<'a> {
    fn new(profile: &Profile, lists: &'a IdleLists) -> Self {
        let in_script = |func: FuncId| profile.func_file(func).is_some_and(is_script);
        let mut is_script: Vec<bool> = profile.funcs.ids().map(in_script).collect();
        if !is_script.contains(&true) {
            is_script.clear();
        }
        Self { lists, blocks: vec![[None; 4]; profile.funcs.len()], is_script }
    }

    /// Some profilers also show the built-in and native code in which a script's function blocks.
    fn ends_in_wait(&mut self, profile: &Profile, stack: StackId, system: Option<System>) -> bool {
        let funcs = profile.stacks.frames(stack).map(|frame| profile.func_of(frame));
        let reach = if self.is_script.is_empty() { 0 } else { MOST_NATIVE_FRAMES };
        let script = funcs.take(reach).find(|func| self.is_script[func.index()]);
        let leaf = profile.func_of(profile.stacks.get(stack).frame);
        std::iter::once(leaf).chain(script).any(|func| {
            let known = &mut self.blocks[func.index()][system.map_or(3, |it| it as usize)];
            *known.get_or_insert_with(|| {
                !profile.funcs.get(func).is_unresolved
                    && is_blocking(&Function::of(profile, func, None, false), system, self.lists)
            })
        })
    }
}

/// `poll@@GLIBC_2.2.5` and `poll$UNIX2003` are `poll`; the stub `poll@plt` is not.
fn unversioned(name: &str) -> &str {
    let is_version = |text: &str| text.trim_start_matches('@').starts_with(char::is_uppercase);
    let split = name.split_once(['@', '$']).filter(|(_, version)| is_version(version));
    split.map_or(name, |(name, _)| name)
}

/// Folded stacks do not say that they hold only time on the CPU, but kernel frames do.
fn processes_in_kernel(profile: &Profile, lists: &IdleLists) -> FxHashSet<ProcessId> {
    if profile.processes.iter().all(|process| process.system.is_some()) {
        return FxHashSet::default();
    }
    let is_entry = |func| lists.kernel_entries.matches(profile.func_name(func));
    let entries: Vec<bool> = profile.funcs.ids().map(is_entry).collect();
    if !entries.contains(&true) {
        return FxHashSet::default();
    }
    let mut in_kernel: Vec<bool> = Vec::new();
    for stack in profile.stacks.iter() {
        let inherited = stack.parent.is_some_and(|parent| in_kernel[parent.index()]);
        in_kernel.push(inherited || entries[profile.func_of(stack.frame).index()]);
    }
    let enters = |thread: &&Thread| {
        let mut stacks = thread.tables[0].stacks.iter().flatten();
        profile.processes[thread.process].system.is_none() && stacks.any(|it| in_kernel[it.index()])
    };
    profile.threads.iter().filter(enters).map(|thread| thread.process).collect()
}

/// By stack: whether the innermost frame that has a category has an idle one. Empty if none is.
fn stacks_in_idle_category(profile: &Profile) -> Vec<bool> {
    let of_frames: Vec<Option<bool>> = (profile.frames.iter())
        .map(|frame| frame.category.map(|category| profile.categories[category].idle))
        .collect();
    let mut marked: Vec<bool> = Vec::new();
    if of_frames.contains(&Some(true)) {
        for stack in profile.stacks.iter() {
            let inherited = stack.parent.is_some_and(|parent| marked[parent.index()]);
            marked.push(of_frames[stack.frame.index()].unwrap_or(inherited));
        }
    }
    marked
}
