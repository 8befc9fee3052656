//! The timeline format, in which each frame ends with the numbers of its samples.

use crate::apple::nesting::Node;

/// The numbers of a first and a last sample, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub first: u64,
    pub last: u64,
}

impl Span {
    /// Of `1-49` or `2`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let [first, last] = [first, last].map(|it| it.parse::<u32>().ok().map(u64::from));
        Some(Self { first: first?, last: last? }).filter(|it| (1..=it.last).contains(&it.first))
    }

    pub(super) fn len(self) -> u64 {
        self.last + 1 - self.first
    }
}

/// When each row was the leaf, and for how many samples: in the parts of its span that no callee
/// has. If the thread was missing from some of those, its samples are spread over all of them.
pub(super) fn own_spans(nodes: &[Node], spans: &[Span]) -> Vec<(usize, Span, u64)> {
    let mut gaps: Vec<Vec<Span>> = vec![Vec::new(); nodes.len()];
    let mut next: Vec<u64> = spans.iter().map(|span| span.first).collect();
    for (node, span) in nodes.iter().zip(spans).skip(1) {
        let first = std::mem::replace(&mut next[node.parent], span.last + 1);
        gaps[node.parent]
            .extend((first < span.first).then(|| Span { first, last: span.first - 1 }));
    }
    let mut own = Vec::new();
    for (index, mut gaps) in gaps.into_iter().enumerate().filter(|(at, _)| nodes[*at].own > 0) {
        let (first, last) = (next[index], spans[index].last);
        gaps.extend((first <= last).then_some(Span { first, last }));
        if gaps.iter().map(|gap| gap.len()).sum::<u64>() == nodes[index].own {
            own.extend(gaps.into_iter().map(|gap| (index, gap, gap.len())));
        } else {
            own.push((index, spans[index], nodes[index].own));
        }
    }
    own
}
