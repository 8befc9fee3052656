//! Hides all code that is not the program's own.

use profpipe_core::analysis::{Arguments, ExternalCode, Functions, NamePattern};
use profpipe_core::model::{Builder, Profile};
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::{Result, options, register_outside_tests};

use super::frames::hide;

register_outside_tests! {
    Plugin::transform::<OwnCode>("own-code", "Charge standard libraries, runtimes and dependencies to their callers")
        .with_options(OwnCode::OPTIONS)
        .changes_stacks()
        .reads_only_stacks()
}

options! {
    struct OwnCode {
        /// Also keep the functions that match, and those whose file or library does
        #[main]
        keep: Option<NamePattern>,
        ..external: ExternalCode,
    }
}

impl Transform for OwnCode {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let hidden = self.external_frames(profile, cx)?;
        let had_stack =
            profile.sample_tables().flat_map(|table| &table.stacks).map(Option::is_some);
        let had_stack: Vec<bool> = had_stack.collect();
        hide(profile, &hidden, "own-code", cx);

        // Such as a garbage collector's samples, which no caller can be charged with.
        let mut builder = Builder::resume(std::mem::take(profile));
        let no_own_code = builder.named_stack(["(no own code)"]);
        *profile = builder.finish();
        let stacks = profile.sample_tables_mut().flat_map(|table| &mut table.stacks);
        stacks
            .zip(had_stack)
            .filter(|(_, had_stack)| *had_stack)
            .for_each(|(it, _)| *it = it.or(no_own_code));
        profile.drop_unused();
        Ok(())
    }
}

impl OwnCode {
    fn external_frames(&self, profile: &Profile, cx: &mut Context) -> Result<Vec<bool>> {
        let functions = Functions::new(profile, false);
        let are_own = functions.spread(&self.external.own_functions(profile, &functions));
        let mut are_kept = vec![false; are_own.len()];
        if let Some(pattern) = &self.keep {
            let places = functions.all.iter().map(|it| [it.file.as_deref(), it.library]);
            let by_place = Vec::from_iter(
                places.map(|it| it.into_iter().flatten().any(|it| pattern.is_in(it))),
            );
            let by_name = pattern.matches(profile, &functions, Arguments::IfSpelledOut).by_frame;
            are_kept =
                functions.spread(&by_place).into_iter().zip(by_name).map(|(a, b)| a || b).collect();
            if !are_kept.contains(&true) {
                pattern.tell_unmatched(cx)?;
            }
        }
        Ok(are_own.into_iter().zip(are_kept).map(|(is_own, is_kept)| !is_own && !is_kept).collect())
    }
}
