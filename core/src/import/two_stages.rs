//! Parses records on one core while another makes a profile of them.

use std::sync::mpsc;

use crate::Result;

/// Enough to make handing them over cheap, and few enough to stay in the cache.
const BATCH: usize = 256;
const BATCHES_AHEAD: usize = 4;

/// Has `read` fill in records until it says that there are no more, and hands each to `take`, in
/// order. Records are used again, so that their texts need no new memory. The error is the first
/// that taking turns would give.
pub fn in_two_stages<T: Default + Send>(
    mut read: impl FnMut(&mut T) -> Result<bool>,
    mut take: impl FnMut(&T) -> Result<()> + Send,
) -> Result<()> {
    let (to_taker, full) = mpsc::sync_channel::<Vec<T>>(BATCHES_AHEAD);
    let (to_reader, used) = mpsc::channel();
    std::thread::scope(|scope| {
        let taker = scope.spawn(move || {
            full.into_iter().try_for_each(|batch| {
                batch.iter().try_for_each(&mut take)?;
                drop(to_reader.send(batch));
                Ok(())
            })
        });
        let mut has_more = Ok(true);
        while has_more == Ok(true) {
            let mut batch = used.try_recv().unwrap_or_default();
            batch.resize_with(BATCH, T::default);
            let is_read = |record: &mut T| {
                has_more = read(record);
                has_more == Ok(true)
            };
            let length = batch.iter_mut().map(is_read).take_while(|&is_read| is_read).count();
            batch.truncate(length);
            if to_taker.send(batch).is_err() {
                break;
            }
        }
        drop(to_taker);
        let taken: Result<()> =
            taker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        taken.and(has_more.map(drop))
    })
}

#[test]
fn the_earlier_error_wins() {
    let run = |unreadable: usize, untakable: usize| {
        let fail_at = |at: usize, number: usize| match at == number {
            true => Err(crate::Error::new(number)),
            false => Ok(number < 1000),
        };
        let (mut next, mut taken) = (0.., 0);
        let read = |record: &mut usize| {
            *record = next.next().unwrap();
            fail_at(unreadable, *record)
        };
        let take = |record: &usize| fail_at(untakable, *record).map(|_| taken += 1);
        (in_two_stages(read, take).map_err(|error| error.to_string()), taken)
    };
    assert_eq!(run(2000, 2000), (Ok(()), 1000));
    assert_eq!(run(700, 699), (Err("699".into()), 699));
    assert_eq!(run(700, 701), (Err("700".into()), 700));
}
