//! Takes the profiles that are held through the transforms of each output.

use std::cell::RefCell;
use std::rc::Rc;

use super::RunOptions;
use super::plan::Output;
use super::step::{Step, Stream, read_names};
use crate::Result;
use crate::model::Profile;
use crate::plugin::{Context, Effect};

/// The profiles at one point of a pipeline, all in memory.
#[derive(Clone)]
pub(super) struct Flow {
    pub profiles: Vec<Profile>,
    pub has_unread_names: bool,
}

impl Flow {
    pub(super) fn of(Stream { profiles, has_unread_names }: Stream) -> Result<Self> {
        Ok(Self { profiles: profiles.collect::<Result<_>>()?, has_unread_names })
    }

    fn read_names(&mut self, cx: &Context) {
        if std::mem::take(&mut self.has_unread_names) {
            self.profiles.iter_mut().for_each(|it| read_names(it, cx.idle_lists(), true));
        }
    }

    pub(super) fn apply(
        &mut self,
        step: &Step,
        options: &RunOptions,
        cx: &mut Context,
    ) -> Result<()> {
        let forked = RefCell::new(cx.fork());
        let profiles = Box::new(std::mem::take(&mut self.profiles).into_iter().map(Ok));
        let stream = Stream { profiles, has_unread_names: self.has_unread_names };
        let apply = || Self::of(stream.through(step, &forked));
        let outcome = options.observed(step.plugin.name, None, apply);
        cx.join_stage(forked.into_inner());
        *self = outcome?;
        Ok(())
    }
}

/// Outputs whose first so many transforms are the same, and the profiles before the last of those.
struct Fork<'o, 'a> {
    flow: Rc<Flow>,
    outputs: Vec<&'o Output<'a>>,
    steps: usize,
}

/// Hands each output its profiles. Transforms with which several branches start run once, and
/// profiles are copied only to change them while another branch still waits for them.
pub(super) fn for_each_branch<'o, 'a>(
    flow: Flow,
    outputs: Vec<&'o Output<'a>>,
    options: &RunOptions,
    cx: &mut Context,
    mut write: impl FnMut(&'o Output<'a>, &[Profile], &mut Context) -> Result<()>,
) -> Result<()> {
    let mut waiting = vec![Fork { flow: Rc::new(flow), outputs, steps: 0 }];
    while let Some(Fork { mut flow, outputs, steps }) = waiting.pop() {
        if steps > 0 {
            Rc::make_mut(&mut flow).apply(&outputs[0].branch[steps - 1], options, cx)?;
        }
        let (ready, further): (Vec<_>, _) =
            outputs.into_iter().partition(|it| it.branch.len() == steps);
        if further.iter().all(|it| it.branch[steps].plugin.effect != Effect::ResolvesNames) {
            Rc::make_mut(&mut flow).read_names(cx);
        }
        for outputs in by_step(further, steps).into_iter().rev() {
            waiting.push(Fork { flow: flow.clone(), outputs, steps: steps + 1 });
        }
        for output in ready {
            if flow.has_unread_names {
                Rc::make_mut(&mut flow).read_names(cx);
            }
            write(output, &flow.profiles, cx)?;
        }
        // Freeing a large profile takes a while, and the program may end without waiting for that.
        if let Some(last) = Rc::into_inner(flow).filter(|_| waiting.is_empty()) {
            rayon::spawn(|| drop(last));
        }
    }
    Ok(())
}

/// Groups the outputs whose transforms at this position do the same.
fn by_step<'o, 'a>(mut outputs: Vec<&'o Output<'a>>, position: usize) -> Vec<Vec<&'o Output<'a>>> {
    let mut groups = Vec::new();
    while let Some(&first) = outputs.first() {
        let (same, others) = outputs
            .into_iter()
            .partition(|it| it.branch[position].does_the_same_as(&first.branch[position]));
        groups.push(same);
        outputs = others;
    }
    groups
}
