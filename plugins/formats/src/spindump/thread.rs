//! The line that starts a thread, such as
//! `Thread 0x1a  DispatchQueue "files"(7)  Thread name "io"  3 samples (2-4)  priority 31`.

use super::timeline::Span;
use crate::apple::MAIN_QUEUE;

pub(super) struct ThreadTitle {
    /// A queue that ran on several threads has all their ids.
    pub id: String,
    pub name: Option<String>,
    pub queue: Option<String>,
    /// The digits of its number of samples.
    pub count: String,
    pub span: Option<Span>,
    /// The kernel's idle threads are marked as running.
    pub is_idle: bool,
}

impl ThreadTitle {
    pub(super) fn starts(text: &str) -> bool {
        text.starts_with("Thread 0x") || text.starts_with("Thread <multiple>")
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let rest = text.strip_prefix("Thread ").filter(|_| Self::starts(text))?;
        let (before, after) = rest.rsplit_once(" sample")?;
        let (before, count) = before.rsplit_once(' ')?;
        let (id, labels) = before.split_once(' ').unwrap_or((before, ""));
        let (queue, name) = labels.split_once("Thread name ").unwrap_or((labels, ""));
        let queue = queue.trim().strip_prefix("DispatchQueue ").map(|queue| match queue {
            "1" => MAIN_QUEUE.into(),
            _ => chief_queue(queue).unwrap_or_else(|| format!("DispatchQueue {queue}")),
        });
        let span =
            after.trim_start_matches('s').strip_prefix(" (").and_then(|it| it.split_once(')'));
        let is_count = !count.is_empty() && count.bytes().all(|byte| byte.is_ascii_digit());
        is_count.then(|| Self {
            id: id.into(),
            name: quoted(name),
            queue,
            count: count.into(),
            span: span.and_then(|(span, _)| Span::parse(span)),
            is_idle: after.contains(" idle time "),
        })
    }

    pub(super) fn is_main(&self) -> bool {
        self.queue.as_deref() == Some(MAIN_QUEUE)
    }
}

fn quoted(text: &str) -> Option<String> {
    Some(text.strip_prefix('"')?.rsplit_once('"')?.0.into())
}

/// Of `"a"(7),"b"(9)`, the queues that a thread ran: the main one, or else the first.
fn chief_queue(list: &str) -> Option<String> {
    if list.contains(&format!("\"{MAIN_QUEUE}\"")) {
        return Some(MAIN_QUEUE.into());
    }
    quoted(list.split("),").next()?)
}
