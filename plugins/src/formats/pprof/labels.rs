//! The format has no threads, only labels on samples. These are the ones that stand for a thread.

use serde::{Deserialize, Serialize};

/// Each with the key that we write, and then those that other profilers use.
pub(super) const THREAD_KEYS: [&[&str]; 4] = [
    &["thread", "thread_name", "thread.name", "thread name", "thread_comm"],
    &["tid", "thread_id", "thread.id", "thread id"],
    &["process", "process_name", "process.executable.name", "comm"],
    &["pid", "process_id", "process.pid"],
];

/// The thread of samples that no label assigns to one.
pub(super) const UNLABELLED_THREAD: &str = "all";

/// The column of samples that holds a list of their other labels.
pub(super) const COLUMN: &str = "pprofLabels";

/// A label in that column: a key with a text, or with a number and its unit.
#[derive(Deserialize, Serialize)]
#[serde(untagged)]
pub(super) enum KeptLabel {
    Text(String, String),
    Number(String, i64, String),
}
