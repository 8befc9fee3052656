//! Removes what identifies people and places.

mod placeholders;
mod rules;

use profpipe_core::model::{Profile, Typed};
use profpipe_core::plugin::{
    Context, OptionType, OptionValue, Pattern, Plugin, ProfileStream, Transform,
};
use profpipe_core::{Result, register_outside_tests};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use serde_json::Value;

use self::rules::{Rules, is_picture};

register_outside_tests! {
    Plugin::transform::<Redact>("redact", "Replace folders, URLs, command lines and other private text")
        .with_options(Redact::OPTIONS)
        .takes_call_graphs()
        .changes_stacks()
}

profpipe_core::options! {
    struct Redact {
        /// What to leave in
        keep: Vec<Private> = "[]",
        /// Also replace what these match, wherever it is, in the names of functions too
        #[main]
        patterns: Vec<Pattern> = "[]",
        /// Names and values of markers that viewers go by, and that stay
        words: Vec<String> = "[]",
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Private {
    Folders,
    Urls,
    Hosts,
    Commands,
    Labels,
    Markers,
    Screenshots,
    Source,
    FormatData,
}

/// In the order of [`Private`].
const PRIVATE: [&str; 9] = [
    "folders",
    "urls",
    "hosts",
    "commands",
    "labels",
    "markers",
    "screenshots",
    "source",
    "format-data",
];

impl OptionValue for Private {
    const TYPE: OptionType = OptionType::Choice(&PRIVATE);
}

impl Transform for Redact {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        self.redact(std::slice::from_mut(profile), cx);
        Ok(())
    }

    /// All get the same placeholders, so that they can still be compared.
    fn takes_all(&self) -> bool {
        true
    }

    fn apply_all(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Vec<Profile>> {
        let mut profiles: Vec<Profile> = profiles.collect::<Result<_>>()?;
        self.redact(&mut profiles, cx);
        Ok(profiles)
    }
}

impl Redact {
    fn removes(&self, what: Private) -> bool {
        !self.keep.contains(&what)
    }

    fn redact(&self, profiles: &mut [Profile], cx: &mut Context) {
        let mut rules = Rules::new(self);
        let mut removed = indexmap::IndexSet::new();
        for profile in profiles {
            if self.removes(Private::Screenshots) && remove_screenshots(profile) {
                removed.insert("screenshots");
            }
            if self.removes(Private::Source) && remove_source(profile) {
                removed.insert("embedded source");
            }
            if self.removes(Private::FormatData) && remove_format_data(profile) {
                removed.insert("formats' own data");
            }
            profile.compact_code();
            redact_recorded_names(profile, &mut rules);
            let vocabulary = self.vocabulary(profile);
            profile.rewrite_texts(|kind, text| rules.apply(kind, text, &vocabulary));
        }

        let mut gone = rules.placeholders.counts();
        gone.extend(removed.into_iter().map(String::from));
        let gone = if gone.is_empty() { "nothing".into() } else { gone.join(", ") };
        let kept =
            String::from_iter(self.keep.iter().map(|&it| format!("{}, ", PRIVATE[it as usize])));
        cx.summarize(format!(
            "redacted {gone} (kept: {kept}numbers, and the names of functions, files, programs, threads, \
             categories and fields)"
        ));
    }

    /// What markers may say and still say nothing private. They refer to schemas and threads by these.
    fn vocabulary(&self, profile: &Profile) -> FxHashSet<String> {
        let mut words: FxHashSet<String> = self.words.iter().cloned().collect();
        words.extend(profile.marker_schemas.iter().map(|schema| schema.name.clone()));
        words.extend(profile.processes.iter().map(|process| process.pid.clone()));
        words.extend(profile.threads.iter().map(|thread| thread.tid.to_string()));
        words
    }
}

/// Each of these returns whether there was any.
fn remove_screenshots(profile: &mut Profile) -> bool {
    let holds_picture = |typed: &(_, Typed)| matches!(typed.1, Typed::String(id) if is_picture(&profile.strings[id]));
    let is_screenshot: Vec<bool> =
        profile.payloads.iter().map(|payload| payload.typed().iter().any(holds_picture)).collect();
    if !is_screenshot.contains(&true) {
        return false;
    }
    for markers in profile.threads.iter_mut().map(|thread| &mut thread.markers) {
        let stays =
            |&row: &usize| markers.get(row).payload.is_none_or(|id| !is_screenshot[id.index()]);
        let rows: Vec<usize> = (0..markers.len()).filter(stays).collect();
        markers.select(&rows);
    }
    profile.compact();
    true
}

fn remove_source(profile: &mut Profile) -> bool {
    let mut was_any = false;
    for source in profile.sources.iter_mut() {
        was_any |= source.content.take().is_some();
        was_any |= source.source_map_url.take().is_some();
    }
    was_any
}

fn remove_format_data(profile: &mut Profile) -> bool {
    let all = std::iter::once(&mut profile.meta.format_extra)
        .chain(profile.libs.iter_mut().map(|lib| &mut lib.format_extra))
        .chain(profile.threads.iter_mut().map(|thread| &mut thread.format_extra))
        .chain(profile.counters.iter_mut().map(|counter| &mut counter.format_extra));
    let members = all.flat_map(|extra| std::mem::take(extra).into_values().flatten());
    members.filter(|(_, value)| *value != Value::Null).count() > 0
}

/// `work (src/app.py:9)` holds a path that nothing marks as one, but its function knows it.
fn redact_recorded_names(profile: &mut Profile, rules: &mut Rules) {
    for id in profile.frames.ids() {
        let mut frame = profile.frames.get(id);
        let Some(recorded) = frame.recorded_name.map(|name| &profile.strings[name]) else {
            continue;
        };
        let file = profile.func_file(frame.func).filter(|&file| recorded.contains(file));
        let redacted = file.map(|file| recorded.replace(file, &rules.file(file)));
        frame.recorded_name = redacted.map(|name| profile.strings.intern(&name));
        profile.frames.set(id, frame);
    }
}
