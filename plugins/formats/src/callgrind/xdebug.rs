//! Xdebug writes each call as it returns, with the calls that it made. So its file is the whole call
//! tree, children first.

use profpipe_core::import::Sums;
use profpipe_core::model::{Builder, FrameId, StackId};
use profpipe_core::plugin::Context;

struct Invocation {
    frame: FrameId,
    /// Its position, and its frame at this call.
    caller: Option<(u32, FrameId)>,
}

#[derive(Default)]
pub(super) struct Invocations {
    all: Vec<Invocation>,
    /// The same number for each.
    costs: Vec<f64>,
    /// Those whose callers have not returned yet, each with its function.
    orphans: Vec<(u32, FrameId)>,
    /// Those of the last one: its frames, and the functions called.
    calls: Vec<(FrameId, FrameId)>,
    /// As when fibers take turns.
    is_out_of_order: bool,
}

impl Invocations {
    pub(super) fn add(&mut self, function: FrameId, frame: FrameId, costs: &[f64]) {
        self.adopt();
        self.orphans.push((self.all.len() as u32, function));
        self.all.push(Invocation { frame, caller: None });
        self.costs.extend(costs);
    }

    pub(super) fn add_call(&mut self, frame: FrameId, callee: FrameId) {
        self.calls.extend((!self.all.is_empty()).then_some((frame, callee)));
    }

    /// The last one's children are those that returned before it.
    fn adopt(&mut self) {
        let Some(parent) = self.orphans.pop() else { return };
        for (frame, callee) in self.calls.drain(..).rev() {
            match self.orphans.pop().filter(|child| child.1 == callee) {
                Some((child, _)) => self.all[child as usize].caller = Some((parent.0, frame)),
                None => self.is_out_of_order = true,
            }
        }
        self.orphans.push(parent);
    }

    /// Each with its costs and its number of calls. None if the file is no such tree.
    pub(super) fn stacks(&mut self, builder: &mut Builder, cx: &mut Context) -> Option<Sums> {
        self.adopt();
        if self.is_out_of_order {
            cx.summarize("it is read as a call graph, since its calls do not nest");
            return None;
        }
        let (width, mut sums) = (self.costs.len().checked_div(self.all.len())?, Sums::default());
        let mut callers: Vec<Option<StackId>> = vec![None; self.all.len()];
        for (at, it) in self.all.iter().enumerate().rev() {
            callers[at] =
                it.caller.map(|(caller, frame)| builder.stack(callers[caller as usize], frame));
            let stack = Some(builder.stack(callers[at], it.frame));
            sums.add(stack, &self.costs[at * width..][..width]);
            sums.add_from(stack, width, &[1.0]);
        }
        Some(sums)
    }
}
