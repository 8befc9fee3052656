//! Calls in the order of their callers, so that an inverted tree need not step through each of them.
//!
//! In a deep recursion with a sample at every depth, nearly all calls have the same next caller at
//! every level. Once they are sorted, those with the same next caller are a range, which is found
//! by bisection. The order comes from prefix doubling, as that of a suffix array does.

use std::ops::Range;
use std::sync::Arc;

use crate::model::StackId;

/// A call that an inverted tree follows.
#[derive(Clone, Copy)]
pub(super) struct Climber {
    /// Of the stack table.
    pub row: u32,
    /// The run in which its samples end.
    pub origin: u32,
    pub weight: f64,
}

struct Sorted {
    /// By row, and with one more that stands for no row: 0 for that, and else the key plus 1.
    keys: Vec<u32>,
    /// By `n` and row: its caller `2^n` levels up.
    jumps: Vec<Vec<u32>>,
    climbers: Vec<Climber>,
    /// The weight of the climbers before each position.
    sums: Vec<f64>,
}

/// The calls that have had the same keys for some steps.
pub(super) struct Ancestry {
    sorted: Arc<Sorted>,
    range: Range<usize>,
    steps: usize,
}

impl Ancestry {
    /// `parents` and `keys` are by row.
    pub(super) fn new(
        parents: &[Option<StackId>],
        keys: impl Iterator<Item = u32>,
        mut climbers: Vec<Climber>,
    ) -> Self {
        let none = parents.len() as u32;
        let keys: Vec<u32> = keys.map(|key| key + 1).chain([0]).collect();
        let callers = parents.iter().map(|parent| parent.map_or(none, |it| it.index() as u32));
        let mut jump: Vec<u32> = callers.chain([none]).collect();
        let (mut ranks, mut jumps) = (keys.clone(), Vec::new());
        while jump.iter().any(|&row| row != none) {
            let pairs = ranks.iter().zip(&jump).map(|(&rank, &up)| (rank, ranks[up as usize]));
            ranks = ranked(pairs.collect());
            let further = jump.iter().map(|&row| jump[row as usize]).collect();
            jumps.push(std::mem::replace(&mut jump, further));
        }
        climbers.sort_by_key(|climber| ranks[climber.row as usize]);
        let mut sums = vec![0.0];
        climbers.iter().for_each(|climber| sums.push(sums[sums.len() - 1] + climber.weight));
        let range = 0..climbers.len();
        Self { sorted: Arc::new(Sorted { keys, jumps, climbers, sums }), range, steps: 0 }
    }

    pub(super) fn climbers(&self) -> &[Climber] {
        &self.sorted.climbers[self.range.clone()]
    }

    /// Those that have no further caller.
    pub(super) fn outermost(&self) -> &[Climber] {
        &self.climbers()[..self.climbers().partition_point(|it| self.next_key(it) == 0)]
    }

    /// For each next caller: its key, the weight that came through it, and those calls.
    pub(super) fn callers(&self) -> impl Iterator<Item = (u32, f64, Self)> {
        let mut start = self.range.start + self.outermost().len();
        std::iter::from_fn(move || {
            let rest = &self.sorted.climbers[start..self.range.end];
            let key = self.next_key(rest.first()?);
            let range = start..start + rest.partition_point(|it| self.next_key(it) == key);
            start = range.end;
            let weight = self.sorted.sums[range.end] - self.sorted.sums[range.start];
            Some((
                key - 1,
                weight,
                Self { sorted: self.sorted.clone(), range, steps: self.steps + 1 },
            ))
        })
    }

    fn next_key(&self, climber: &Climber) -> u32 {
        let (Sorted { keys, jumps, .. }, steps) = (&*self.sorted, self.steps + 1);
        if steps >> jumps.len() != 0 {
            return 0;
        }
        let taken = jumps.iter().enumerate().filter(|(level, _)| steps >> level & 1 == 1);
        keys[taken.fold(climber.row, |row, (_, jump)| jump[row as usize]) as usize]
    }
}

/// The position of each among the distinct ones, in their order.
fn ranked(pairs: Vec<(u32, u32)>) -> Vec<u32> {
    let mut distinct = pairs.clone();
    distinct.sort_unstable();
    distinct.dedup();
    pairs.iter().map(|pair| distinct.partition_point(|other| other < pair) as u32).collect()
}
