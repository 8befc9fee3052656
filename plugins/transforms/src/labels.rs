//! `label` keeps the samples with a matching label, and `label-frames` shows labels in stacks.

use indexmap::IndexSet;
use profpipe_core::model::{Builder, FrameId, Label, LabelValue, Profile, StackId};
use profpipe_core::plugin::{Context, OptionType, OptionValue, Pattern, Plugin, Transform};
use profpipe_core::wording::{count, unknown};
use profpipe_core::{Result, register_outside_tests};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::filtering::{finish_filter, retain_samples, whole_pattern};

register_outside_tests! {
    Plugin::transform::<LabelFilter>("label", "Keep only the samples with a matching label")
        .with_options(LabelFilter::OPTIONS)
        .reads_only_stacks()
}

register_outside_tests! {
    Plugin::transform::<LabelFrames>("label-frames", "Put a label, as `KEY=value`, at the root of each stack")
        .with_options(LabelFrames::OPTIONS)
        .reads_only_stacks()
}

profpipe_core::options! {
    struct LabelFilter {
        /// `KEY=REGEX`, which matches anywhere in a text, or the whole of a number
        #[main]
        filter: Filter,
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Filter {
    key: String,
    pattern: Pattern,
}

impl OptionValue for Filter {
    const TYPE: OptionType = OptionType::Text;
}

impl TryFrom<String> for Filter {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parts = text.split_once('=').filter(|(key, _)| !key.is_empty());
        let (key, pattern) = parts.ok_or_else(|| format!("expected KEY=REGEX, found `{text}`"))?;
        Ok(Self { key: key.into(), pattern: Pattern::new(pattern)? })
    }
}

impl Transform for LabelFilter {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let Filter { key, pattern } = &self.filter;
        // Or else CPU 1 could not be told from CPU 12.
        let for_numbers = whole_pattern(pattern);
        let matches = |label: &Label| {
            let pattern = match label.value {
                LabelValue::Number(..) => for_numbers.as_ref().unwrap_or(pattern),
                _ => pattern,
            };
            profile.strings[label.key] == *key
                && pattern.is_match(&label.value.text(&profile.strings))
        };
        let keep: Vec<bool> =
            profile.label_sets.iter().map(|set| set.labels().iter().any(matches)).collect();
        let is_known = check_key(profile, key, cx);
        retain_samples(profile, |samples, row| {
            samples.labels(row).is_some_and(|set| keep[set.index()])
        });
        let filter = format!("label={key}={}", pattern.as_str());
        cx.summarize(format!("kept {} by `{filter}`", count(profile.sample_count(), "row")));
        if is_known {
            finish_filter(profile, &filter, cx)
        } else {
            profile.drop_unused()
        }
        Ok(())
    }
}

profpipe_core::options! {
    struct LabelFrames {
        /// The label's key
        #[main]
        key: String,
    }
}

impl Transform for LabelFrames {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        if !check_key(profile, &self.key, cx) {
            return Ok(());
        }
        let mut threads = std::mem::take(&mut profile.threads);
        let mut builder = Builder::resume(std::mem::take(profile));
        let sets = builder.profile.label_sets.ids();
        let roots: Vec<Option<FrameId>> = sets
            .map(|set| {
                let Profile { label_sets, strings, .. } = &builder.profile;
                let own =
                    label_sets[set].labels().iter().filter(|label| strings[label.key] == self.key);
                let values: Vec<_> = own.map(|label| label.value.text(strings)).collect();
                let name =
                    (!values.is_empty()).then(|| format!("{}={}", self.key, values.join(",")));
                name.map(|name| builder.named_frame(&name))
            })
            .collect();
        let mut rooted = RootedStacks::default();
        for table in threads.iter_mut().flat_map(|thread| &mut thread.tables) {
            for row in 0..table.len() {
                if let Some(root) = table.labels(row).and_then(|set| roots[set.index()]) {
                    table.stacks[row] = Some(rooted.under(root, table.stacks[row], &mut builder));
                }
            }
        }
        *profile = builder.finish();
        profile.threads = threads;
        profile.compact();
        let values: IndexSet<&FrameId> = roots.iter().flatten().collect();
        cx.summarize(format!("put {} of `{}` at the root", count(values.len(), "value"), self.key));
        Ok(())
    }
}

/// The copies of stacks under each new root.
#[derive(Default)]
struct RootedStacks(FxHashMap<(FrameId, StackId), StackId>);

impl RootedStacks {
    fn under(&mut self, root: FrameId, stack: Option<StackId>, builder: &mut Builder) -> StackId {
        let (mut missing, mut next) = (Vec::new(), stack);
        while let Some(id) = next.filter(|&id| !self.0.contains_key(&(root, id))) {
            missing.push(id);
            next = builder.profile.stacks.get(id).parent;
        }
        let mut copy = next.map_or_else(|| builder.stack(None, root), |id| self.0[&(root, id)]);
        for id in missing.into_iter().rev() {
            copy = builder.stack(Some(copy), builder.profile.stacks.get(id).frame);
            self.0.insert((root, id), copy);
        }
        copy
    }
}

/// Warns, and returns false, if no sample has a label of this key.
fn check_key(profile: &Profile, key: &str, cx: &mut Context) -> bool {
    let labels = profile.label_sets.iter().flat_map(|set| set.labels());
    let keys: IndexSet<&str> = labels.map(|label| &profile.strings[label.key]).collect();
    if !keys.contains(key) {
        cx.warn(unknown("label", key, keys.iter().copied()));
    }
    keys.contains(key)
}
