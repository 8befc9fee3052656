//! The line that starts a thread, such as `Thread_12: io   DispatchQueue_3: files  (serial)`.

use profpipe_core::model::{ProcessId, Thread, Tid, is_hex};

use crate::apple::MAIN_QUEUE;

const MAIN_NAME: &str = "Main Thread";

pub(super) struct ThreadTitle<'a> {
    pub id: &'a str,
    name: Option<&'a str>,
    queue: Option<&'a str>,
    whole: &'a str,
}

impl<'a> ThreadTitle<'a> {
    pub(super) fn parse(whole: &'a str) -> Option<Self> {
        let rest = whole.strip_prefix("Thread_")?;
        let end = rest.find(|c: char| c == ':' || c.is_whitespace()).unwrap_or(rest.len());
        let (id, rest) = rest.split_at(end);
        let (name, queue) = rest.rsplit_once("DispatchQueue_").unwrap_or((rest, ""));
        let name = name.strip_prefix(':').map(str::trim).filter(|name| !name.is_empty());
        let queue = queue.split_once(':').map(|(_, label)| {
            label.trim_end_matches("(serial)").trim_end_matches("(concurrent)").trim()
        });
        (is_hex(id) || id == "<multiple>").then_some(Self { id, name, queue, whole })
    }

    /// How surely this is the main thread: 0 for not at all.
    pub(super) fn main_thread_score(&self) -> u8 {
        2 * u8::from(self.name == Some(MAIN_NAME)) + u8::from(self.queue == Some(MAIN_QUEUE))
    }

    /// `earlier` counts the threads before it with the same id, from which it must stay apart.
    pub(super) fn thread(&self, process: ProcessId, earlier: usize) -> Thread {
        let tid = match (self.id.parse(), earlier) {
            (Ok(number), 0) => Tid::Number(number),
            (_, 0) => self.id.into(),
            _ => Tid::Text(format!("{}.{earlier}", self.id)),
        };
        let name = match (self.name, self.queue) {
            (Some(name), _) => name.into(),
            (None, Some(queue)) => format!("Thread_{} ({queue})", self.id),
            (None, None) => format!("Thread_{}", self.id),
        };
        let mut thread = Thread::new(process, tid, &name);
        thread.description = (name != self.whole).then(|| self.whole.into());
        thread
    }
}
