//! What the transforms that filter and reshape a profile share.

use std::marker::PhantomData;

use profpipe_core::Result;
use profpipe_core::analysis::{Arguments, Functions, Matches, NamePattern};
use profpipe_core::model::{Frame, FrameId, Frames, Profile, Samples};
use profpipe_core::plugin::{Context, Pattern, ProfileStream, Transform};
use rustc_hash::FxHashMap;
use serde::Deserialize;

/// The pattern that matches only where this one covers the whole text.
pub(super) fn whole_pattern(pattern: &Pattern) -> Option<Pattern> {
    Pattern::new(&format!("^(?:{})$", pattern.as_str())).ok()
}

profpipe_core::options! {
    pub(super) struct FunctionPattern {
        /// A function's name as any report prints it, or a regular expression that matches anywhere in it
        #[main]
        pub pattern: NamePattern,
    }
}

/// What a transform does with the functions that its pattern matches.
pub(super) trait Action {
    fn apply(profile: &mut Profile, matches: &Matches, pattern: &str, cx: &mut Context);
}

/// The transform that takes this action, with a pattern that means the same in all profiles.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct OnFunctions<A>(FunctionPattern, PhantomData<A>);

impl<A: Action> Transform for OnFunctions<A> {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let pattern = &self.0.pattern;
        let matches = pattern.matches(profile, &Functions::new(profile, false), Arguments::Always);
        if !matches.any() {
            pattern.tell_unmatched(cx)?;
        }
        A::apply(profile, &matches, pattern.as_str(), cx);
        Ok(())
    }

    fn takes_all(&self) -> bool {
        self.0.pattern.is_ambiguous()
    }

    fn apply_all(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Vec<Profile>> {
        struct InTurn<'a>(&'a dyn Transform);
        impl Transform for InTurn<'_> {
            fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
                self.0.apply(profile, cx)
            }
        }
        let profiles: Vec<Profile> = profiles.collect::<Result<_>>()?;
        for profile in profiles.iter().filter(|_| profiles.len() > 1 && self.takes_all()) {
            self.0.pattern.look_for_name(profile, &Functions::new(profile, false));
        }
        InTurn(self).apply_all(&mut profiles.into_iter().map(Ok), cx)
    }
}

/// By function: whether one of these frames is in it.
pub(super) fn funcs_of(profile: &Profile, frames: &[bool]) -> Vec<bool> {
    let mut funcs = vec![false; profile.funcs.len()];
    for (frame, is_meant) in profile.frames.ids().zip(frames) {
        funcs[profile.func_of(frame).index()] |= is_meant;
    }
    funcs
}

pub(super) fn count_true(flags: &[bool]) -> usize {
    flags.iter().filter(|&&flag| flag).count()
}

/// A script's embedded text would give away the names of these functions.
pub(super) fn forget_source_texts(profile: &mut Profile, funcs: &[bool]) {
    for (func, _) in profile.funcs.iter().zip(funcs).filter(|(_, is_gone)| **is_gone) {
        let original = func.original_location.map(|location| profile.locations[location].source);
        for source in func.source.into_iter().chain(original) {
            profile.sources[source].content = None;
        }
    }
}

/// Keeps the samples for whose table and row `keep` holds.
pub(super) fn retain_samples(profile: &mut Profile, keep: impl Fn(&Samples, usize) -> bool) {
    for samples in profile.sample_tables_mut() {
        let rows: Vec<usize> = (0..samples.len()).filter(|&row| keep(samples, row)).collect();
        samples.select(&rows);
    }
}

/// Leaves out what a filter has orphaned. `filter` is written as on the command line.
pub(super) fn finish_filter(profile: &mut Profile, filter: &str, cx: &mut Context) {
    profile.drop_unused();
    if profile.sample_tables().all(Samples::is_empty) {
        cx.warn(format!("`{filter}` leaves no samples"));
    }
}

/// Frames that stand in for others in some stacks only, each added once.
#[derive(Default)]
pub(super) struct FrameVariants(FxHashMap<Frame, FrameId>);

impl FrameVariants {
    pub(super) fn of(&mut self, frames: &mut Frames, original: FrameId, variant: Frame) -> FrameId {
        if frames.get(original) == variant {
            return original;
        }
        *self.0.entry(variant).or_insert_with(|| frames.push(variant))
    }
}
