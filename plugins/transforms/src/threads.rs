//! Keeps only the threads that match.

use indexmap::IndexSet;
use profpipe_core::model::{Profile, Thread, ThreadId};
use profpipe_core::plugin::{Context, Pattern, Plugin, Transform};
use profpipe_core::wording::{count, excerpt};
use profpipe_core::{Result, register_outside_tests};
use rustc_hash::FxHashMap;

use super::filtering::{count_true, finish_filter, whole_pattern};

const NAMES_SHOWN: usize = 10;

register_outside_tests! {
    Plugin::transform::<Threads>("threads", "Keep only the threads with a matching name, process or id")
        .with_options(Threads::OPTIONS)
        .takes_call_graphs()
}

profpipe_core::options! {
    struct Threads {
        /// Matches anywhere in a thread's or process's name, or the whole of its id
        #[main]
        pattern: Pattern,
    }
}

impl Transform for Threads {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let whole = whole_pattern(&self.pattern);
        let matches = |thread| self.matches(thread, profile, whole.as_ref());
        let keep: Vec<bool> = profile.threads.iter().map(matches).collect();
        let complaint = (!keep.contains(&true)).then(|| some_names(profile));
        cx.summarize(format!("kept {} of {}", count_true(&keep), count(keep.len(), "thread")));

        // A counter belongs to a process, and stays as long as any of its threads does.
        let pid = |id: ThreadId| &profile.processes[profile.threads[id].process].pid;
        let kept = profile.threads.ids().rev().filter(|id| keep[id.index()]);
        let heirs: FxHashMap<_, _> = kept.map(|id| (pid(id), id)).collect();
        let successor = |id: ThreadId| match keep[id.index()] {
            true => Some(id),
            false => heirs.get(pid(id)).copied(),
        };
        let successors: Vec<_> = profile.threads.ids().map(successor).collect();
        profile.meta.default_thread.take_if(|thread| !keep[thread.index()]);
        profile.remove_threads(|thread| successors[thread.index()]);

        let filter = format!("threads={}", self.pattern.as_str());
        if let Some(names) = complaint {
            profile.drop_unused();
            cx.warn(format!("`{filter}` leaves no samples: it matches none of {names}"));
        } else {
            finish_filter(profile, &filter, cx);
        }
        Ok(())
    }
}

impl Threads {
    fn matches(&self, thread: &Thread, profile: &Profile, whole: Option<&Pattern>) -> bool {
        let process = &profile.processes[thread.process];
        let further_names = [&thread.original_name, &thread.description, &process.name];
        let mut names = further_names.into_iter().flatten().chain([&thread.name]);
        // `123.1` is a later use of the id 123.
        let is_id = |id: &str| {
            let forms = [id, id.split_once('.').map_or(id, |(number, _)| number)];
            whole.is_some_and(|whole| forms.iter().any(|form| whole.is_match(form)))
        };
        names.any(|name| self.pattern.is_match(name))
            || is_id(&thread.tid.to_string())
            || is_id(&process.pid)
    }
}

fn some_names(profile: &Profile) -> String {
    let names: IndexSet<&str> = profile.threads.iter().map(|thread| &*thread.name).collect();
    let shown: Vec<String> = names.iter().take(NAMES_SHOWN).map(|name| excerpt(name)).collect();
    let more = if names.len() > NAMES_SHOWN { " and more" } else { "" };
    format!("the threads {}{more}", shown.join(", "))
}
