//! Which samples are idle. After a merge, the rules differ from thread to thread.

use profpipe_core::model::{FuncId, Profile, Sampling, StackId, System, Thread};
use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::Labels;
use super::settings::Settings;

/// V8's name for it, which outlives the category in formats that have none.
const IDLE_NAME: &str = "(idle)";
const SCRIPT_ENDINGS: [&str; 14] =
    ["py", "pyw", "rb", "js", "mjs", "cjs", "jsx", "ts", "tsx", "php", "lua", "pl", "pm", "tcl"];

pub(super) struct Idleness<'a> {
    profile: &'a Profile,
    labels: &'a Labels<'a>,
    settings: &'a Settings,
    marked: Vec<bool>,
    pids_from_perf: FxHashSet<&'a str>,
    /// For the leaves met so far.
    waits: FxHashMap<(FuncId, Option<System>), bool>,
}

impl<'a> Idleness<'a> {
    pub(super) fn new(profile: &'a Profile, labels: &'a Labels, settings: &'a Settings) -> Self {
        let marked = stacks_marked_idle(profile);
        let pids_from_perf = pids_with_kernel_frames(profile, labels, settings);
        Self { profile, labels, settings, marked, pids_from_perf, waits: FxHashMap::default() }
    }

    pub(super) fn can_idle(&self, thread: &Thread) -> bool {
        !sampling(self.profile, thread).on_cpu_only
            && !self.pids_from_perf.contains(&*self.profile.processes[thread.process].pid)
    }

    pub(super) fn is_idle(&mut self, thread: &Thread, stack: StackId) -> bool {
        let (profile, system) = (self.profile, sampling(self.profile, thread).system);
        let leaf = profile.stacks.get(stack).frame;
        let func = profile.func_of(leaf);
        let waits = || {
            let name = self.labels.name(self.labels.of(leaf));
            name == IDLE_NAME
                || self.settings.is_blocking(unversioned(name), system) && !is_script(profile, func)
        };
        self.marked.get(stack.index()) == Some(&true)
            || *self.waits.entry((func, system)).or_insert_with(waits)
    }
}

fn sampling(profile: &Profile, thread: &Thread) -> Sampling {
    thread.sampling.unwrap_or(profile.meta.sampling())
}

/// `poll@@GLIBC_2.2.5` and `poll$UNIX2003` are `poll`; the stub `poll@plt` is not.
fn unversioned(name: &str) -> &str {
    let is_version = |text: &str| text.trim_start_matches('@').starts_with(char::is_uppercase);
    let split = name.split_once(['@', '$']).filter(|(_, version)| is_version(version));
    split.map_or(name, |(name, _)| name)
}

/// A script's `accept` is its author's own. In folded stacks it reads `accept (a.py:3)`.
fn is_script(profile: &Profile, id: FuncId) -> bool {
    let func = profile.funcs.get(id);
    let source = func.source.map(|source| &profile.strings[profile.sources[source].file]);
    let in_name = || profile.func_name(id).strip_suffix(')')?.rsplit_once(" (");
    let file = source.or_else(|| Some(in_name()?.1));
    let ending = file.and_then(|file| file.rsplit_once('.')?.1.split(':').next());
    func.is_js || ending.is_some_and(|ending| SCRIPT_ENDINGS.contains(&ending))
}

/// Folded stacks do not say that they hold only time on the CPU, but kernel frames do.
fn pids_with_kernel_frames<'a>(
    profile: &'a Profile,
    labels: &Labels,
    settings: &Settings,
) -> FxHashSet<&'a str> {
    let is_unknown = |thread: &&Thread| sampling(profile, thread).system.is_none();
    let unknown: Vec<&Thread> = profile.threads.iter().filter(is_unknown).collect();
    if unknown.is_empty() {
        return FxHashSet::default();
    }
    let entries: Vec<bool> =
        labels.names().map(|name| settings.kernel_entries.matches(name)).collect();
    if !entries.contains(&true) {
        return FxHashSet::default();
    }
    let mut in_kernel: Vec<bool> = Vec::new();
    for stack in profile.stacks.iter() {
        let inherited = stack.parent.is_some_and(|parent| in_kernel[parent.index()]);
        in_kernel.push(inherited || entries[labels.of(stack.frame) as usize]);
    }
    let enters = |thread: &&Thread| {
        thread.samples.stacks.iter().flatten().any(|stack| in_kernel[stack.index()])
    };
    unknown.into_iter().filter(enters).map(|t| &*profile.processes[t.process].pid).collect()
}

/// By stack: whether the innermost frame that has a category has an idle one. Empty if none is.
fn stacks_marked_idle(profile: &Profile) -> Vec<bool> {
    let of_frames: Vec<Option<bool>> = (profile.frames.iter())
        .map(|frame| frame.category.map(|category| profile.categories[category].is_idle()))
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
