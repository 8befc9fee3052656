//! Takes functions out of every stack, which gives their weight to their callers.

mod frames;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::{Result, register};
use serde::Deserialize;

use self::frames::{hide, keep_waits_idle};
use super::reshaping::{FUNCTION_PATTERN, apply_alike, matching_frames, name_pattern_option};
use crate::analysis::functions::{Functions, library_of};
use crate::analysis::idle::{IdleRules, with_idle_options};
use crate::analysis::pattern::NamePattern;
use crate::shared::options::LISTS_OF;

register! {
    Plugin::transform::<Hide>("hide", "Remove matching functions from stacks; their callers get their weight")
        .with_options(&[FUNCTION_PATTERN])
}

register! {
    Plugin::transform::<HideFile>("hide-file", "Hide the functions of matching source files")
        .with_options(with_idle_options![name_pattern_option("Matches anywhere in a source file's path")])
        .with_defaults_of(LISTS_OF)
}

register! {
    Plugin::transform::<HideLibrary>("hide-library", "Hide the functions of matching libraries")
        .with_options(with_idle_options![name_pattern_option("Matches anywhere in a library's name")])
        .with_defaults_of(LISTS_OF)
}

register! {
    Plugin::transform::<HideInlined>("hide-inlined", "Hide inlined calls; the functions that hold their code get their weight")
        .with_options(with_idle_options![])
        .with_defaults_of(LISTS_OF)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Hide {
    pattern: NamePattern,
}

#[derive(Deserialize)]
struct ByPlace {
    pattern: NamePattern,
    #[serde(flatten)]
    idle_rules: IdleRules,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct HideFile(ByPlace);

#[derive(Deserialize)]
#[serde(transparent)]
struct HideLibrary(ByPlace);

#[derive(Deserialize)]
#[serde(transparent)]
struct HideInlined(IdleRules);

impl Transform for Hide {
    fn apply_all(&self, profiles: Vec<Profile>, cx: &mut Context) -> Result<Vec<Profile>> {
        apply_alike(self, &self.pattern, profiles, cx)
    }

    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let hidden = matching_frames(profile, &self.pattern, cx)?.by_frame;
        hide(profile, &hidden, &format!("hide={}", self.pattern.as_str()), cx);
        Ok(())
    }
}

impl ByPlace {
    fn hide(
        &self,
        plugin: &str,
        profile: &mut Profile,
        mut hidden: Vec<bool>,
        cx: &mut Context,
    ) -> Result<()> {
        if !hidden.contains(&true) {
            return self.pattern.tell_unmatched(cx);
        }
        keep_waits_idle(profile, &mut hidden, &self.idle_rules);
        hide(profile, &hidden, &format!("{plugin}={}", self.pattern.as_str()), cx);
        Ok(())
    }
}

impl Transform for HideFile {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let functions = Functions::new(profile, false);
        let files = functions.all.iter().map(|function| function.file.as_deref());
        let hidden =
            Vec::from_iter(files.map(|file| file.is_some_and(|it| self.0.pattern.is_in(it))));
        let hidden = functions.spread(&hidden);
        self.0.hide("hide-file", profile, hidden, cx)
    }
}

impl Transform for HideLibrary {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let libraries = profile.frames.iter().map(|frame| library_of(profile, &frame));
        let hidden =
            libraries.map(|name| name.is_some_and(|it| self.0.pattern.is_in(it))).collect();
        self.0.hide("hide-library", profile, hidden, cx)
    }
}

impl Transform for HideInlined {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let mut hidden = profile.frames.iter().map(|frame| frame.inline_depth > 0).collect();
        keep_waits_idle(profile, &mut hidden, &self.0);
        hide(profile, &hidden, "hide-inlined", cx);
        Ok(())
    }
}
