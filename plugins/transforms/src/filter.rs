//! `focus` and `drop`: keep or remove the samples whose stack holds a matching function.

use profpipe_core::analysis::Matches;
use profpipe_core::model::{Payload, Profile, StackId, Typed};
use profpipe_core::plugin::{Context, Plugin, ProfileStream, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Result, register_outside_tests};
use serde::Deserialize;
use serde_json::Value;

use super::filtering::{
    FunctionPattern, apply_alike, count_true, finish_filter, forget_source_texts, funcs_of,
    matching_frames, retain_samples,
};

register_outside_tests! {
    Plugin::transform::<Focus>("focus", "Keep only the samples with a matching function in their stack")
        .with_options(FunctionPattern::OPTIONS)
        .reads_only_stacks()
}

register_outside_tests! {
    Plugin::transform::<Drop>("drop", "Remove the samples with a matching function in their stack")
        .with_options(FunctionPattern::OPTIONS)
        .reads_only_stacks()
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Focus(FunctionPattern);

#[derive(Deserialize)]
#[serde(transparent)]
struct Drop(FunctionPattern);

impl Transform for Focus {
    fn takes_all(&self) -> bool {
        self.0.pattern.is_ambiguous()
    }

    fn apply_all(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Vec<Profile>> {
        apply_alike(self, &self.0.pattern, profiles, cx)
    }

    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let matches = matching_frames(profile, &self.0.pattern, cx)?;
        let funcs = funcs_of(profile, &matches.by_frame);
        retain_stacks(profile, &matches, true);
        cx.summarize(format!("focused on {}", count(count_true(&funcs), "function")));
        finish_filter(profile, &format!("focus={}", self.0.pattern.as_str()), cx);
        Ok(())
    }
}

impl Transform for Drop {
    fn takes_all(&self) -> bool {
        self.0.pattern.is_ambiguous()
    }

    fn apply_all(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Vec<Profile>> {
        apply_alike(self, &self.0.pattern, profiles, cx)
    }

    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let matches = matching_frames(profile, &self.0.pattern, cx)?;
        let funcs = funcs_of(profile, &matches.by_frame);
        retain_stacks(profile, &matches, false);
        forget_source_texts(profile, &funcs);
        cx.summarize(format!("dropped the samples in {}", count(count_true(&funcs), "function")));
        finish_filter(profile, &format!("drop={}", self.0.pattern.as_str()), cx);
        Ok(())
    }
}

/// Keeps the stacks that hold a match, or those that hold none. A marker outlives its stack.
fn retain_stacks(profile: &mut Profile, matches: &Matches, keeps_holders: bool) {
    let frames = &matches.by_frame;
    let mut holds: Vec<bool> = Vec::with_capacity(profile.stacks.len());
    for row in profile.stacks.iter() {
        holds.push(frames[row.frame.index()] || row.parent.is_some_and(|p| holds[p.index()]));
    }
    let keeps = |stack: Option<StackId>| {
        stack.map_or(matches.no_stack, |s| holds[s.index()]) == keeps_holders
    };
    retain_samples(profile, |samples, row| keeps(samples.stacks[row]));

    let is_removed = |value: Typed| matches!(value, Typed::Stack(stack @ Some(_)) if !keeps(stack));
    for payload in profile.payloads.iter_mut() {
        if payload.typed().iter().any(|&(_, value)| is_removed(value)) {
            let mut typed = payload.typed().to_vec();
            for (_, value) in typed.iter_mut().filter(|(_, value)| is_removed(*value)) {
                *value = Typed::Stack(None);
            }
            *payload = Payload::new(payload.to_json(|_| Value::Null), typed);
        }
    }
}
