//! Takes profiles through transforms: those of each input, the shared ones, and those of each output.

use std::rc::Rc;

use rayon::prelude::*;

use super::plan::{Output, Plan};
use super::{RunOptions, Setup, Stage};
use crate::Result;
use crate::analysis::{idle, names};
use crate::import::note_new_names;
use crate::model::Profile;
use crate::plugin::{Context, Effect, IdleLists, Kind, Plugin, Transform};

/// A transform that has been built.
pub(super) struct Step<'a> {
    stage: &'a Stage,
    pub plugin: &'a Plugin,
    pub transform: Box<dyn Transform>,
}

impl<'a> Step<'a> {
    pub(super) fn build_all(setup: &'a Setup, stages: &'a [Stage]) -> Result<Vec<Self>> {
        let build = |stage| {
            let plugin = setup.plugin_of(Kind::Transform, stage)?;
            Ok(Self { stage, plugin, transform: setup.transform(plugin, stage)? })
        };
        stages.iter().map(build).collect()
    }

    fn does_the_same_as(&self, other: &Self) -> bool {
        let values = |step: &Self| step.stage.options.iter().map(|(key, set)| (key, &set.value));
        self.plugin.name == other.plugin.name && values(self).eq(values(other))
    }
}

/// The profiles at one point of a pipeline.
#[derive(Clone)]
pub(super) struct Flow {
    profiles: Vec<Profile>,
    has_unread_names: bool,
}

impl Flow {
    fn new(profiles: Vec<Profile>) -> Self {
        Self { profiles, has_unread_names: true }
    }

    fn read_names(&mut self, cx: &Context) {
        if std::mem::take(&mut self.has_unread_names) {
            read_names(&mut self.profiles, cx.idle_lists(), true);
        }
    }

    fn apply(&mut self, step: &Step, options: &RunOptions, cx: &mut Context) -> Result<()> {
        let Step { plugin, transform, .. } = step;
        plugin.check_stacks(&self.profiles)?;
        if plugin.effect != Effect::ResolvesNames {
            self.read_names(cx);
        }
        let profiles = std::mem::take(&mut self.profiles);
        let transformed = options.observed(plugin.name, None, || transform.apply_all(profiles, cx));
        self.profiles = transformed.map_err(|error| error.at(plugin.name))?;
        cx.attach_caveats(&mut self.profiles);
        self.profiles.iter_mut().for_each(note_new_names);
        // Exporters trust the model, so plugins from elsewhere are held to it in their tests.
        if cfg!(debug_assertions) {
            let valid = self.profiles.iter().try_for_each(Profile::validate);
            valid.map_err(|error| error.at(format!("after {}", plugin.name)))?;
        }
        self.has_unread_names = plugin.effect != Effect::ChangesStacks;
        if !self.has_unread_names {
            read_names(&mut self.profiles, cx.idle_lists(), false);
        }
        Ok(())
    }
}

/// Concludes from names what no recorder has said otherwise: where code is, and which samples are
/// idle. That is done after names have been resolved, and before any stage that could hide one.
pub fn read_names(profiles: &mut [Profile], lists: &IdleLists, stacks_are_as_recorded: bool) {
    profiles.par_iter_mut().for_each(|profile| {
        names::move_places_to_fields(profile);
        idle::decide(profile, lists, stacks_are_as_recorded);
    });
}

/// Outputs whose first so many transforms are the same, and the profiles before the last of those.
struct Fork<'o, 'a> {
    flow: Rc<Flow>,
    outputs: Vec<&'o Output<'a>>,
    steps: usize,
}

impl<'a> Plan<'a> {
    /// Applies each input's own transforms, and then the shared ones.
    pub(super) fn transform(
        &self,
        imported: Vec<Profile>,
        options: &RunOptions,
        cx: &mut Context,
    ) -> Result<Flow> {
        let (mut imported, mut all) = (imported.into_iter(), Flow::new(Vec::new()));
        for (files, branch) in &self.input_branches {
            let mut flow = Flow::new(imported.by_ref().take(files.len()).collect());
            branch.iter().try_for_each(|step| flow.apply(step, options, cx))?;
            if let Some(amend) = self.amendment.as_ref().filter(|_| !branch.is_empty()) {
                flow.profiles.iter_mut().for_each(amend);
            }
            all.profiles.append(&mut flow.profiles);
        }
        self.transforms.iter().try_for_each(|step| all.apply(step, options, cx))?;
        Ok(all)
    }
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
