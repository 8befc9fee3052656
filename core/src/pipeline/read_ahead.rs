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

impl<T> Queue<T> {
    /// The position to read next, if there is one and room for it.
    fn begin(&mut self, count: usize) -> Option<usize> {
        let position = self.next;
        let may_begin = position < count && self.rows_waiting < MOST_ROWS_WAITING;
        self.next += usize::from(may_begin);
        may_begin.then_some(position)
    }
}

struct Readers<'a, T> {
    queue: Mutex<Queue<T>>,
    has_changed: Condvar,
    count: usize,
    read: &'a (dyn Fn(usize) -> T + Sync),
    rows_of: &'a (dyn Fn(&T) -> usize + Sync),
}

impl<T> Readers<'_, T> {
    fn lock(&self) -> MutexGuard<'_, Queue<T>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads inputs, or waits, until the queue is as wanted.
    fn work_until(&self, is_done: impl Fn(&Queue<T>) -> bool) -> MutexGuard<'_, Queue<T>> {
        let mut queue = self.lock();
        while !is_done(&queue) {
            let Some(position) = queue.begin(self.count) else {
                queue = self.has_changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            drop(queue);
            let result = catch_unwind(AssertUnwindSafe(|| (self.read)(position)));
            let rows = result.as_ref().map_or(0, self.rows_of);
            queue = self.lock();
            queue.waiting.insert(position, (result, rows));
            queue.rows_waiting += rows;
            self.has_changed.notify_all();
        }
        queue
    }

    fn take(&self, position: usize) -> Option<T> {
        let mut queue = self.work_until(|queue| queue.waiting.contains_key(&position));
        let (result, rows) = queue.waiting.remove(&position)?;
        queue.rows_waiting -= rows;
        drop(queue);
        self.has_changed.notify_all();
        Some(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

/// Ends the helpers however the taker ends.
struct Closing<'a, T>(&'a Readers<'a, T>);

impl<T> Drop for Closing<'_, T> {
    fn drop(&mut self) {
        self.0.lock().next = self.0.count;
        self.0.has_changed.notify_all();
    }
}

/// Gives `take` what `read` makes of each position up to `count`. Its thread reads too, whenever
/// it would otherwise wait.
pub(super) fn read_ahead<T: Send, R>(
    count: usize,
    read: impl Fn(usize) -> T + Sync,
    rows_of: impl Fn(&T) -> usize + Sync,
    take: impl FnOnce(&mut dyn Iterator<Item = T>) -> R,
) -> R {
    let queue = Mutex::new(Queue { next: 0, waiting: BTreeMap::new(), rows_waiting: 0 });
    let readers =
        Readers { queue, has_changed: Condvar::new(), count, read: &read, rows_of: &rows_of };
    // Not rayon's threads: an importer may block on work that it has given to those.
    std::thread::scope(|scope| {
        let _closing = Closing(&readers);
        for _ in 1..rayon::current_num_threads().min(count) {
            scope.spawn(|| drop(readers.work_until(|queue| queue.next == count)));
        }
        take(&mut (0..count).filter_map(|position| readers.take(position)))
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
        assert!(begun.into_inner() <= 5 * (1 + rayon::current_num_threads()));
    }
}
