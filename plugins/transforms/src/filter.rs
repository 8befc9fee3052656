//! `focus` and `drop`: keep or remove the samples whose stack holds a matching function.

use profpipe_core::analysis::Matches;
use profpipe_core::model::{Payload, Profile, StackId, Typed};
use profpipe_core::plugin::{Context, Plugin};
use profpipe_core::register_outside_tests;
use profpipe_core::wording::count;
use serde_json::Value;

use super::filtering::{
    Action, FunctionPattern, OnFunctions, count_true, finish_filter, forget_source_texts, funcs_of,
    retain_samples,
};

register_outside_tests! {
    Plugin::transform::<OnFunctions<Focus>>("focus", "Keep only the samples with a matching function in their stack")
        .with_options(FunctionPattern::OPTIONS)
        .reads_only_stacks()
}

register_outside_tests! {
    Plugin::transform::<OnFunctions<Drop>>("drop", "Remove the samples with a matching function in their stack")
        .with_options(FunctionPattern::OPTIONS)
        .reads_only_stacks()
}

struct Focus;

impl Action for Focus {
    fn apply(profile: &mut Profile, matches: &Matches, pattern: &str, cx: &mut Context) {
        let funcs = funcs_of(profile, &matches.by_frame);
        retain_stacks(profile, matches, true);
        cx.summarize(format!("focused on {}", count(count_true(&funcs), "function")));
        finish_filter(profile, &format!("focus={pattern}"), cx);
    }
}

struct Drop;

impl Action for Drop {
    fn apply(profile: &mut Profile, matches: &Matches, pattern: &str, cx: &mut Context) {
        let funcs = funcs_of(profile, &matches.by_frame);
        retain_stacks(profile, matches, false);
        forget_source_texts(profile, &funcs);
        cx.summarize(format!("dropped the samples in {}", count(count_true(&funcs), "function")));
        finish_filter(profile, &format!("drop={pattern}"), cx);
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
