//! The format has no threads, only labels on samples. These are the ones that stand for a thread.

use profpipe_core::model::{Label, Strings};

/// Each with the key that we write, and then those that other profilers use.
pub(super) const THREAD_KEYS: [&[&str]; 4] = [
    &["thread", "thread_name", "thread.name", "thread name", "thread_comm"],
    &["tid", "thread_id", "thread.id", "thread id"],
    &["process", "process_name", "process.executable.name", "comm"],
    &["pid", "process_id", "process.pid"],
];

/// The thread of samples that no label assigns to one.
const UNLABELLED_THREAD: &str = "all";

/// What a sample's labels say for each of [`THREAD_KEYS`].
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Identity(pub [Option<String>; 4]);

impl Identity {
    pub(super) fn of(labels: &[Label], strings: &Strings) -> Self {
        let value = |key: &&str| labels.iter().find(|label| strings[label.key] == **key);
        Self(THREAD_KEYS.map(|keys| Some(keys.iter().find_map(value)?.value.text(strings).into())))
    }

    pub(super) fn thread_name(&self) -> String {
        let [name, tid, process, _] = &self.0;
        let by_id = || tid.as_ref().map(|tid| format!("Thread {tid}"));
        name.clone()
            .or_else(by_id)
            .or_else(|| process.clone())
            .unwrap_or_else(|| UNLABELLED_THREAD.into())
    }
}
