//! Of functions that only hand the same weight on to each other, a list needs one.

use profpipe_core::analysis::Selection;
use profpipe_core::model::FrameId;

/// How much of the larger one's weight two functions must share to be links of a chain.
const SHARED: f64 = 0.9;
/// How many functions are looked at for each row of a list.
pub(super) const CANDIDATES_PER_ROW: usize = 8;
const MOST_CANDIDATES: usize = 256;

pub(super) struct Candidate {
    pub total: f64,
    pub own: f64,
    /// Whether it has a name and is the program's own code, which says most about a chain.
    pub is_telling: bool,
}

/// For two candidates, the weight that gets to the second from within the first.
pub(super) struct Nesting {
    count: usize,
    weights: Vec<f64>,
}

impl Nesting {
    /// Those beyond the first few hundred are in no chain.
    pub(super) fn new(candidates: usize) -> Self {
        let count = candidates.min(MOST_CANDIDATES);
        Self { count, weights: vec![0.0; count * count] }
    }

    /// `positions` are by function, among the candidates.
    pub(super) fn add(&mut self, selection: &Selection, positions: &[Option<u32>], factor: f64) {
        let (count, positions) = (self.count, selection.functions().spread(positions));
        let group_of =
            |frame: FrameId| positions[frame.index()].filter(|&at| (at as usize) < count);
        let sums = selection.graph().nesting(count, group_of);
        self.weights.iter_mut().zip(sums).for_each(|(weight, sum)| *weight += sum * factor);
    }

    fn weight(&self, outer: usize, inner: usize) -> f64 {
        if outer.max(inner) < self.count { self.weights[inner * self.count + outer] } else { 0.0 }
    }

    /// Of rows that have the heaviest first, keeps the one that stands for each chain. That is the
    /// innermost of the program's own, if possible one without a row among the self weights.
    pub(super) fn thin_out<T>(&self, rows: &mut Vec<T>, candidate: impl Fn(&T) -> Candidate) {
        let candidates = Vec::from_iter(rows.iter().map(candidate));
        let mut verdicts = vec![None; candidates.len()];
        for (head, Candidate { total, .. }) in candidates.iter().enumerate() {
            if verdicts[head].is_some() {
                continue;
            }
            let is_most = |weight: f64| weight / total >= SHARED;
            let is_link = |&other: &usize| {
                verdicts[other].is_none()
                    && is_most(candidates[other].total)
                    && (is_most(self.weight(head, other)) || is_most(self.weight(other, head)))
            };
            let chain: Vec<usize> =
                std::iter::once(head).chain((head + 1..self.count).filter(is_link)).collect();
            let rank = |&link: &usize| {
                let depth = chain.iter().filter(|&&it| is_most(self.weight(it, link))).count();
                (candidates[link].is_telling, !is_most(candidates[link].own), depth)
            };
            let chosen = chain.iter().copied().rev().max_by_key(rank);
            chain.iter().for_each(|&link| verdicts[link] = Some(Some(link) == chosen));
        }
        let mut verdicts = verdicts.into_iter();
        rows.retain(|_| verdicts.next().flatten() == Some(true));
    }
}
