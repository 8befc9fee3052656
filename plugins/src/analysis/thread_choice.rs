//! Finds the thread that the user means.

use profpipe_core::model::{Thread, ThreadId};
use profpipe_core::{Error, Result};

use super::load::Activity;
use super::outline::read_outline;
use super::selection::Criteria;

pub(crate) const ALL: &str = "all";

const THREADS_IN_ERROR: usize = 30;

pub(crate) struct ThreadChoice {
    /// None for all of them.
    pub thread: Option<ThreadId>,
    /// The other threads that the user's words fit.
    pub also_matching: Vec<ThreadId>,
}

impl ThreadChoice {
    pub(crate) fn new(activity: &Activity, criteria: &Criteria) -> Result<Self> {
        let only = |thread| Ok(Self { thread, also_matching: Vec::new() });
        let Some(words) = &criteria.thread else {
            return only(activity.profile.meta.default_thread);
        };
        let wanted = words.to_lowercase();
        if wanted == ALL {
            return only(None);
        }
        let threads = &activity.profile.threads;
        let fits = |text: &str| text.to_lowercase().contains(&wanted);
        let is_meant = |&id: &ThreadId| {
            identities(&threads[id]).any(|text| fits(&text))
                || read_outline(activity, id, |outline| {
                    outline.take(criteria.thread_frames).any(|it| fits(&it.name))
                })
        };
        let mut matching: Vec<ThreadId> = threads.ids().filter(is_meant).collect();
        if matching.is_empty() {
            return Err(no_match(activity, words));
        }
        // Or else thread 12 could not be chosen where thread 123 comes first.
        let is_exact =
            |&id: &ThreadId| identities(&threads[id]).any(|t| t.to_lowercase() == wanted);
        let chosen = matching.remove(matching.iter().position(is_exact).unwrap_or(0));
        Ok(Self { thread: Some(chosen), also_matching: matching })
    }
}

fn identities(thread: &Thread) -> impl Iterator<Item = String> {
    let more = thread.original_name.iter().chain(&thread.description).cloned();
    [thread.name.clone(), thread.tid.to_string(), name_and_id(thread)].into_iter().chain(more)
}

/// Tells threads of one name apart.
pub(crate) fn name_and_id(thread: &Thread) -> String {
    let id = thread.tid.to_string();
    let has_id = thread.name.split_once(&id).is_some_and(|(before, after)| {
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    });
    if has_id { thread.name.clone() } else { format!("{} ({id})", thread.name) }
}

fn no_match(activity: &Activity, words: &str) -> Error {
    let ranked = activity.ranked_threads();
    let list = if ranked.is_empty() { "there are none" } else { "these are the threads:" };
    let shown = ranked.iter().take(THREADS_IN_ERROR);
    let others = ranked.len() - shown.len();
    Error::new(format!("no thread matches `{words}`; {list}"))
        .followed_by(shown.map(|(id, _)| name_and_id(&activity.profile.threads[*id])))
        .followed_by((others > 0).then(|| format!("and {others} that are less busy")))
}
