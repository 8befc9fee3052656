//! Takes functions out of every stack, which gives their weight to their callers.

mod frames;
mod own_code;

use profpipe_core::analysis::{Functions, Matches, NamePattern, library_of};
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::{Result, options, register_outside_tests};
use serde::Deserialize;

use self::frames::hide;
use super::filtering::{Action, FunctionPattern, OnFunctions};

register_outside_tests! {
    Plugin::transform::<OnFunctions<Hide>>("hide", "Remove matching functions from stacks; their callers get their weight")
        .with_options(FunctionPattern::OPTIONS)
        .changes_stacks()
        .reads_only_stacks()
}

register_outside_tests! {
    Plugin::transform::<HideFile>("hide-file", "Hide the functions of matching source files")
        .with_options(HideFile::OPTIONS)
        .changes_stacks()
        .reads_only_stacks()
}

register_outside_tests! {
    Plugin::transform::<HideLibrary>("hide-library", "Hide the functions of matching libraries")
        .with_options(HideLibrary::OPTIONS)
        .changes_stacks()
        .reads_only_stacks()
}

register_outside_tests! {
    Plugin::transform::<HideInlined>("hide-inlined", "Hide inlined calls; the functions that hold their code get their weight")
        .changes_stacks()
        .reads_only_stacks()
}

struct Hide;

options! {
    struct HideFile {
        /// Matches anywhere in a source file's path
        #[main]
        pattern: NamePattern,
    }
}

options! {
    struct HideLibrary {
        /// Matches anywhere in a library's name
        #[main]
        pattern: NamePattern,
    }
}

#[derive(Deserialize)]
struct HideInlined {}

impl Action for Hide {
    fn apply(profile: &mut Profile, matches: &Matches, pattern: &str, cx: &mut Context) {
        hide(profile, &matches.by_frame, &format!("hide={pattern}"), cx);
    }
}

fn hide_by_place(
    plugin: &str,
    pattern: &NamePattern,
    profile: &mut Profile,
    hidden: &[bool],
    cx: &mut Context,
) -> Result<()> {
    if !hidden.contains(&true) {
        return pattern.tell_unmatched(cx);
    }
    hide(profile, hidden, &format!("{plugin}={}", pattern.as_str()), cx);
    Ok(())
}

impl Transform for HideFile {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let functions = Functions::new(profile, false);
        let files = functions.all.iter().map(|function| function.file.as_deref());
        let hidden =
            Vec::from_iter(files.map(|file| file.is_some_and(|it| self.pattern.is_in(it))));
        let hidden = functions.spread(&hidden);
        hide_by_place("hide-file", &self.pattern, profile, &hidden, cx)
    }
}

impl Transform for HideLibrary {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let libraries = profile.frames.iter().map(|frame| library_of(profile, &frame));
        let hidden =
            Vec::from_iter(libraries.map(|name| name.is_some_and(|it| self.pattern.is_in(it))));
        hide_by_place("hide-library", &self.pattern, profile, &hidden, cx)
    }
}

impl Transform for HideInlined {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let hidden = Vec::from_iter(profile.frames.iter().map(|frame| frame.inline_depth > 0));
        hide(profile, &hidden, "hide-inlined", cx);
        Ok(())
    }
}
