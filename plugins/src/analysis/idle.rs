//! Which samples are idle. After a merge, the rules differ from thread to thread.

use profpipe_core::model::{Profile, StackId, System, Thread, WeightType};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::functions::{Function, FunctionId, Functions};
use super::wildcards::Wildcards;

/// Declares a plugin's options, followed by those of [`IdleRules`].
macro_rules! with_idle_options {
    ($($option:expr),* $(,)?) => {{
        use $crate::shared::options::names;
        &const { [
            $($option,)*
            names("idle_macos", "The functions in which a thread blocks on macOS; `*` is any text"),
            names("idle_linux", "Likewise on Linux"),
            names("idle_windows", "Likewise on Windows"),
            names("idle_runtimes", "Likewise in a language's runtime; a script's function is `FILE:NAME`"),
            names("kernel_entries", "A process on an unknown system that has one of these is taken for perf's, and has no idle"),
        ] }
    }};
}
pub(crate) use with_idle_options;

#[derive(Deserialize)]
pub(crate) struct IdleRules {
    idle_macos: Wildcards,
    idle_linux: Wildcards,
    idle_windows: Wildcards,
    idle_runtimes: Wildcards,
    kernel_entries: Wildcards,
}

impl IdleRules {
    /// Where the system is unknown, as in folded stacks, every system's list counts.
    pub(crate) fn is_blocking(&self, function: &Function, system: Option<System>) -> bool {
        let lists = [
            (System::MacOs, &self.idle_macos),
            (System::Linux, &self.idle_linux),
            (System::Windows, &self.idle_windows),
        ];
        let name = unversioned(&function.name);
        let blocks = |(of, list): &(System, &Wildcards)| {
            system.is_none_or(|own| own == *of) && list.matches(name)
        };
        self.idle_runtimes.matches(&function.qualified_name())
            || !function.is_script && lists.iter().any(blocks)
    }
}

pub(crate) struct Idleness<'a> {
    profile: &'a Profile,
    functions: &'a Functions<'a>,
    rules: &'a IdleRules,
    marked: Vec<bool>,
    pids_from_perf: FxHashSet<&'a str>,
    /// For the leaves met so far.
    waits: FxHashMap<(FunctionId, Option<System>), bool>,
}

impl<'a> Idleness<'a> {
    pub(crate) fn new(
        profile: &'a Profile,
        functions: &'a Functions,
        rules: &'a IdleRules,
    ) -> Self {
        let marked = stacks_marked_idle(profile);
        let pids_from_perf = pids_with_kernel_frames(profile, functions, rules);
        Self { profile, functions, rules, marked, pids_from_perf, waits: FxHashMap::default() }
    }

    /// Whether it is only by frames of the kernel that some samples are known not to be idle.
    pub(crate) fn goes_by_kernel_frames(&self) -> bool {
        !self.pids_from_perf.is_empty()
    }

    pub(crate) fn can_idle(&self, thread: &Thread, weight: &WeightType) -> bool {
        self.profile.meta.describe(weight).can_be_idle()
            && !self.pids_from_perf.contains(&*self.profile.processes[thread.process].pid)
    }

    pub(crate) fn is_idle(&mut self, thread: &Thread, stack: StackId) -> bool {
        let system = self.profile.system_of(thread);
        let mut leaf = self.functions.of_leaf(Some(stack));
        // pyinstrument also shows the built-in function that a script's function blocks in.
        if self.functions.get(leaf).file.as_deref() == Some("<built-in>") {
            leaf = self.functions.of_leaf(self.profile.stacks.get(stack).parent);
        }
        let waits = || self.rules.is_blocking(self.functions.get(leaf), system);
        self.marked.get(stack.index()) == Some(&true)
            || *self.waits.entry((leaf, system)).or_insert_with(waits)
    }
}

/// `poll@@GLIBC_2.2.5` and `poll$UNIX2003` are `poll`; the stub `poll@plt` is not.
fn unversioned(name: &str) -> &str {
    let is_version = |text: &str| text.trim_start_matches('@').starts_with(char::is_uppercase);
    let split = name.split_once(['@', '$']).filter(|(_, version)| is_version(version));
    split.map_or(name, |(name, _)| name)
}

/// Folded stacks do not say that they hold only time on the CPU, but kernel frames do.
fn pids_with_kernel_frames<'a>(
    profile: &'a Profile,
    functions: &Functions,
    rules: &IdleRules,
) -> FxHashSet<&'a str> {
    let is_unknown = |thread: &&Thread| profile.system_of(thread).is_none();
    let unknown: Vec<&Thread> = profile.threads.iter().filter(is_unknown).collect();
    if unknown.is_empty() {
        return FxHashSet::default();
    }
    let entries: Vec<bool> =
        functions.all.iter().map(|it| rules.kernel_entries.matches(&it.name)).collect();
    if !entries.contains(&true) {
        return FxHashSet::default();
    }
    let mut in_kernel: Vec<bool> = Vec::new();
    for stack in profile.stacks.iter() {
        let inherited = stack.parent.is_some_and(|parent| in_kernel[parent.index()]);
        in_kernel.push(inherited || entries[functions.of(stack.frame) as usize]);
    }
    let enters = |thread: &&Thread| {
        thread.samples.stacks.iter().flatten().any(|stack| in_kernel[stack.index()])
    };
    unknown.into_iter().filter(enters).map(|t| &*profile.processes[t.process].pid).collect()
}

/// By stack: whether the innermost frame that has a category has an idle one. Empty if none is.
fn stacks_marked_idle(profile: &Profile) -> Vec<bool> {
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
