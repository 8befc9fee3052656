//! Takes profiles through one transform, each only when the next stage asks for it.

use std::cell::RefCell;

use super::{Setup, Stage};
use crate::Result;
use crate::analysis::{idle, names};
use crate::import::note_new_names;
use crate::model::Profile;
use crate::plugin::{Context, Effect, IdleLists, Kind, Plugin, ProfileStream, Transform};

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

    pub(super) fn does_the_same_as(&self, other: &Self) -> bool {
        let values = |step: &Self| step.stage.options.iter().map(|(key, set)| (key, &set.value));
        self.plugin.name == other.plugin.name && values(self).eq(values(other))
    }

    fn apply(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Vec<Profile>> {
        let Self { plugin, transform, .. } = self;
        let apply = |profiles: &mut ProfileStream| {
            transform.apply_all(profiles, cx).map_err(|error| error.at(plugin.name))
        };
        let mut profiles = feed(plugin, profiles, apply)?;
        cx.attach_caveats(&mut profiles);
        for profile in &mut profiles {
            note_new_names(profile);
            // Exporters trust the model, so plugins from elsewhere are held to it in their tests.
            if cfg!(debug_assertions) {
                profile.validate().map_err(|error| error.at(format!("after {}", plugin.name)))?;
            }
            if plugin.effect == Effect::ChangesStacks {
                read_names(profile, cx.idle_lists(), false);
            }
        }
        Ok(profiles)
    }
}

/// Hands a stage the profiles that it can take. An earlier stage's error comes back as it was.
pub(super) fn feed<T>(
    plugin: &Plugin,
    profiles: &mut ProfileStream,
    take: impl FnOnce(&mut ProfileStream) -> Result<T>,
) -> Result<T> {
    let mut earlier_error = None;
    let checked = |profile: Result<Profile>| {
        let profile = profile?;
        plugin.check_stacks(std::slice::from_ref(&profile)).map(|()| profile)
    };
    let remember = |outcome: &Result<Profile>| {
        earlier_error = earlier_error.take().or(outcome.as_ref().err().cloned());
    };
    let outcome = take(&mut profiles.map(checked).inspect(remember));
    earlier_error.map_or(outcome, Err)
}

/// The profiles at one point of a pipeline, still to be read.
pub(super) struct Stream<'s> {
    pub profiles: Box<ProfileStream<'s>>,
    pub has_unread_names: bool,
}

impl<'s> Stream<'s> {
    pub(super) fn new(profiles: impl Iterator<Item = Result<Profile>> + 's) -> Self {
        Self { profiles: Box::new(profiles), has_unread_names: true }
    }

    pub(super) fn with_names_read(self, cx: &Context) -> Self {
        if !self.has_unread_names {
            return self;
        }
        let lists = cx.idle_lists.clone();
        let read = move |mut profile: Profile| {
            read_names(&mut profile, &lists, true);
            profile
        };
        let profiles = Box::new(self.profiles.map(move |profile| profile.map(&read)));
        Self { profiles, has_unread_names: false }
    }

    /// Each step comes with its context.
    pub(super) fn through_all(
        mut self,
        steps: impl Iterator<Item = (&'s Step<'s>, &'s RefCell<Context>)>,
    ) -> Self {
        /// Each takes room on the stack while it waits for the one before.
        const MOST_STEPS_WAITING: usize = 50;
        for (number, (step, cx)) in (1..).zip(steps) {
            self = self.through(step, cx);
            if number % MOST_STEPS_WAITING == 0 {
                self.profiles = Box::new(each_of(self.profiles.collect()).into_iter());
            }
        }
        self
    }

    /// Each step needs a context of its own, since it runs while a later one waits for a profile.
    pub(super) fn through(self, step: &'s Step, cx: &'s RefCell<Context>) -> Self {
        let mut given = match step.plugin.effect {
            Effect::ResolvesNames => self.profiles,
            _ => self.with_names_read(&cx.borrow()).profiles,
        };
        let apply = move |it: &mut ProfileStream| each_of(step.apply(it, &mut cx.borrow_mut()));
        let profiles: Box<ProfileStream> = match step.transform.takes_all() {
            true => Box::new(std::iter::once_with(move || apply(&mut given)).flatten()),
            false => Box::new(given.flat_map(move |it| apply(&mut std::iter::once(it)))),
        };
        Self { profiles, has_unread_names: step.plugin.effect != Effect::ChangesStacks }
    }
}

fn each_of(outcome: Result<Vec<Profile>>) -> Vec<Result<Profile>> {
    match outcome {
        Ok(profiles) => profiles.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }
}

/// Concludes from names what no recorder has said otherwise: where code is, and which samples are
/// idle. That is done after names have been resolved, and before any stage that could hide one.
pub fn read_names(profile: &mut Profile, lists: &IdleLists, stacks_are_as_recorded: bool) {
    names::move_places_to_fields(profile);
    idle::decide(profile, lists, stacks_are_as_recorded);
}
