//! Makes stacks of the events of one thread, which nest only nearly.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use profpipe_core::import::Calls;
use profpipe_core::model::{Builder, FrameId, LabelSetId, Quantity, Samples, Unit, WeightType};

/// Writers round starts and lengths to microseconds, each on its own. In nanoseconds.
const ROUNDING: i64 = 2000;
/// An event goes on after so many callers have ended, which bounds the work on a damaged file.
const MOST_RESUMPTIONS: u8 = 8;

/// Callers sort before their callees. Times are whole nanoseconds, from 0 up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Call {
    pub start: i64,
    pub end: Reverse<i64>,
    /// Of two with the same times, the lower is the caller.
    pub rank: i64,
    pub frame: FrameId,
    pub detail: Option<LabelSetId>,
    /// clang's reading of a header. It starts and ends in the middle of declarations, so it is
    /// expected to overlap them, and its `detail` holds for all within it.
    pub is_header: bool,
    pub resumptions: u8,
}

/// The events that outlast their callers by more than rounding.
#[derive(Default)]
pub(super) struct Overlaps {
    pub events: usize,
    pub nanoseconds: f64,
}

/// A call that has begun.
#[derive(Clone, Copy)]
struct Open {
    end: i64,
    detail: Option<LabelSetId>,
    is_in_header: bool,
}

#[derive(Default)]
struct Nest {
    /// Its times only rise, so neither entering nor leaving fails.
    calls: Calls,
    open: Vec<Open>,
}

impl Nest {
    fn leave(&mut self, at: i64, builder: &Builder) {
        self.open.pop();
        let _ = self.calls.leave(at as f64 / 1e3, builder);
        self.calls.set_labels(self.open.last().and_then(|caller| caller.detail));
    }

    /// Ends the calls that are over when this one starts, or so nearly that it is no callee of theirs.
    fn make_room(&mut self, call: &Call, builder: &Builder) {
        while let Some(&Open { end, .. }) = self.open.last() {
            let (inside, outside) = (end - call.start, call.end.0 - end);
            if inside > 0 && (inside > ROUNDING || inside >= outside) {
                break;
            }
            self.leave(end.min(call.start), builder);
        }
    }

    /// Returns when it must end: with its caller at the latest.
    fn enter(&mut self, call: &Call, builder: &mut Builder) -> Open {
        let own = Open { end: call.end.0, detail: call.detail, is_in_header: call.is_header };
        let open = self.open.last().map_or(own, |caller| Open {
            end: own.end.min(caller.end),
            detail: match caller.is_in_header && !call.is_header {
                true => caller.detail,
                false => own.detail.or(caller.detail),
            },
            is_in_header: caller.is_in_header || call.is_header,
        });
        self.open.push(open);
        let _ = self.calls.enter(call.frame, call.start as f64 / 1e3, builder);
        self.calls.set_labels(open.detail);
        open
    }
}

pub(super) fn nest(
    mut calls: Vec<Call>,
    overlaps: &mut Overlaps,
    builder: &mut Builder,
) -> Samples {
    calls.sort_unstable_by(|a, b| b.cmp(a));
    // What is left of the calls that outlast their callers.
    let mut rests: BinaryHeap<Reverse<Call>> = BinaryHeap::new();
    let mut nest = Nest::default();
    while let Some(call) = calls
        .pop_if(|call| rests.peek().is_none_or(|rest| *call < rest.0))
        .or_else(|| Some(rests.pop()?.0))
    {
        nest.make_room(&call, builder);
        let open = nest.enter(&call, builder);
        let outside = call.end.0 - open.end;
        if outside <= ROUNDING {
            continue;
        }
        if call.resumptions == 0 && !open.is_in_header {
            overlaps.events += 1;
            overlaps.nanoseconds += outside as f64;
        }
        if call.resumptions < MOST_RESUMPTIONS {
            rests.push(Reverse(Call {
                start: open.end,
                resumptions: call.resumptions + 1,
                ..call
            }));
        }
    }
    while let Some(&Open { end, .. }) = nest.open.last() {
        nest.leave(end, builder);
    }
    nest.calls
        .into_samples(WeightType::new("time", Unit::Microseconds).measuring(Quantity::WallTime))
}
