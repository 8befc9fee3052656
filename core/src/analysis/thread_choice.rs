//! Finds the thread that the user means.

use super::call_order::in_call_order;
use super::selection::Criteria;
use super::weighted::WeightedProfile;
use crate::model::{Thread, ThreadId};
use crate::{Error, Result};

/// What users call all threads together.
pub const ALL_THREADS: &str = "all";

const THREADS_IN_ERROR: usize = 30;

/// The thread that a report is about.
#[derive(Clone)]
pub struct ThreadChoice {
    /// None for all of them.
    pub thread: Option<ThreadId>,
    /// The other threads that the user's words fit.
    pub also_matching: Vec<ThreadId>,
}

impl ThreadChoice {
    /// It is an error if no thread fits the criteria.
    pub fn new(weighted: &WeightedProfile, criteria: &Criteria) -> Result<Self> {
        let only = |thread| Ok(Self { thread, also_matching: Vec::new() });
        let Some(words) = &criteria.thread else {
            return only(weighted.profile.meta.default_thread);
        };
        let wanted = words.to_lowercase();
        if wanted == ALL_THREADS {
            return only(None);
        }
        let threads = &weighted.profile.threads;
        let fits = |text: &str| text.to_lowercase().contains(&wanted);
        let is_meant = |&id: &ThreadId| {
            identities(&threads[id]).any(|text| fits(&text))
                || in_call_order(weighted, id, |calls| {
                    calls.take(criteria.thread_frames).any(|it| fits(&it.name))
                })
        };
        let mut matching: Vec<ThreadId> = threads.ids().filter(is_meant).collect();
        if matching.is_empty() {
            return Err(no_match(weighted, words));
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
pub fn name_and_id(thread: &Thread) -> String {
    let id = thread.tid.to_string();
    let has_id = thread.name.split_once(&id).is_some_and(|(before, after)| {
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    });
    if has_id { thread.name.clone() } else { format!("{} ({id})", thread.name) }
}

fn no_match(weighted: &WeightedProfile, words: &str) -> Error {
    let ranked = weighted.ranked_threads();
    let list = if ranked.is_empty() { "there are none" } else { "these are the threads:" };
    let shown = ranked.iter().take(THREADS_IN_ERROR);
    let others = ranked.len() - shown.len();
    Error::new(format!("no thread matches `{words}`; {list}"))
        .followed_by(shown.map(|(id, _)| name_and_id(&weighted.profile.threads[*id])))
        .followed_by((others > 0).then(|| format!("and {others} that are less busy")))
}
