//! Reads inputs on all cores and hands them over in order, without getting far ahead.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// How large the results may be that wait to be taken, in rows. That is a few megabytes, and keeps
/// the cores busy with small inputs while a later stage works.
const MOST_ROWS_WAITING: usize = 50_000;

struct Queue<T> {
    /// The first position that no thread has begun.
    next: usize,
    /// By position, each with its size.
    waiting: BTreeMap<usize, (std::thread::Result<T>, usize)>,
    rows_waiting: usize,
}

struct Shared<T> {
    queue: Mutex<Queue<T>>,
    has_changed: Condvar,
    count: usize,
}

impl<T> Shared<T> {
    fn when(&self, is_ready: impl Fn(&Queue<T>) -> bool) -> MutexGuard<'_, Queue<T>> {
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.has_changed.wait_while(queue, |queue| !is_ready(queue));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    fn begin(&self) -> Option<usize> {
        let mut queue =
            self.when(|it| it.next == self.count || it.rows_waiting < MOST_ROWS_WAITING);
        let position = Some(queue.next).filter(|&next| next < self.count)?;
        queue.next += 1;
        Some(position)
    }

    fn put(&self, position: usize, result: std::thread::Result<T>, rows: usize) {
        let mut queue = self.when(|_| true);
        queue.waiting.insert(position, (result, rows));
        queue.rows_waiting += rows;
        self.has_changed.notify_all();
    }

    fn take(&self, position: usize) -> Option<T> {
        let mut queue = self.when(|it| it.waiting.contains_key(&position));
        let (result, rows) = queue.waiting.remove(&position)?;
        queue.rows_waiting -= rows;
        drop(queue);
        self.has_changed.notify_all();
        Some(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

/// Ends the threads however the taker ends.
struct Closing<'a, T>(&'a Shared<T>);

impl<T> Drop for Closing<'_, T> {
    fn drop(&mut self) {
        self.0.when(|_| true).next = self.0.count;
        self.0.has_changed.notify_all();
    }
}

/// Gives `take` what `read` makes of each position up to `count`.
pub(super) fn read_ahead<T: Send, R>(
    count: usize,
    read: impl Fn(usize) -> T + Sync,
    rows_of: impl Fn(&T) -> usize + Sync,
    take: impl FnOnce(&mut dyn Iterator<Item = T>) -> R,
) -> R {
    let queue = Mutex::new(Queue { next: 0, waiting: BTreeMap::new(), rows_waiting: 0 });
    let shared = Shared { queue, has_changed: Condvar::new(), count };
    let work = || {
        while let Some(position) = shared.begin() {
            let result = catch_unwind(AssertUnwindSafe(|| read(position)));
            let rows = result.as_ref().map_or(0, &rows_of);
            shared.put(position, result, rows);
        }
    };
    // Not rayon's threads: an importer may block on work that it has given to those.
    std::thread::scope(|scope| {
        let _closing = Closing(&shared);
        for _ in 0..rayon::current_num_threads().min(count) {
            scope.spawn(work);
        }
        take(&mut (0..count).filter_map(|position| shared.take(position)))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_come_in_order_and_reading_stops_with_the_taker() {
        let begun = AtomicUsize::new(0);
        let read = |position| {
            begun.fetch_add(1, Ordering::Relaxed);
            position
        };
        let taken =
            read_ahead(10_000, read, |_| MOST_ROWS_WAITING, |it| Vec::from_iter(it.take(5)));
        assert_eq!(taken, [0, 1, 2, 3, 4]);
        assert!(begun.into_inner() <= 6 + rayon::current_num_threads());
    }
}
