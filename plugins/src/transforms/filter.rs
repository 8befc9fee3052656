//! `focus` and `drop`: keep or remove the samples whose stack holds a matching function.

use profpipe_core::model::{Payload, Profile, StackId, Typed};
use profpipe_core::plugin::{Context, Pattern, Plugin, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Result, register};
use serde::Deserialize;
use serde_json::Value;

use super::reshaping::{
    count_true, finish_filter, forget_source_texts, matching_funcs, pattern_option, retain_samples,
};

const PATTERN_DOC: &str = "Matches anywhere in a function's name";

register! {
    Plugin::transform::<Focus>("focus", "Keep only the samples with a matching function in their stack")
        .with_options(&[pattern_option(PATTERN_DOC)])
}

register! {
    Plugin::transform::<Drop>("drop", "Remove the samples with a matching function in their stack")
        .with_options(&[pattern_option(PATTERN_DOC)])
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Focus {
    pattern: Pattern,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Drop {
    pattern: Pattern,
}

impl Transform for Focus {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let funcs = matching_funcs(profile, &self.pattern);
        retain_stacks(profile, &funcs, true);
        cx.summarize(format!("focused on {}", count(count_true(&funcs), "function")));
        finish_filter(profile, &format!("focus={}", self.pattern.as_str()), cx);
        Ok(())
    }
}

impl Transform for Drop {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let funcs = matching_funcs(profile, &self.pattern);
        retain_stacks(profile, &funcs, false);
        forget_source_texts(profile, &funcs);
        cx.summarize(format!("dropped the samples in {}", count(count_true(&funcs), "function")));
        finish_filter(profile, &format!("drop={}", self.pattern.as_str()), cx);
        Ok(())
    }
}

/// Keeps the stacks that hold one of `funcs`, or those that hold none. A marker outlives its stack.
fn retain_stacks(profile: &mut Profile, funcs: &[bool], keeps_holders: bool) {
    let frames: Vec<bool> =
        profile.frames.ids().map(|f| funcs[profile.func_of(f).index()]).collect();
    let mut holds: Vec<bool> = Vec::with_capacity(profile.stacks.len());
    for row in profile.stacks.iter() {
        holds.push(frames[row.frame.index()] || row.parent.is_some_and(|p| holds[p.index()]));
    }
    let keeps = |stack: Option<StackId>| stack.is_some_and(|s| holds[s.index()]) == keeps_holders;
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
