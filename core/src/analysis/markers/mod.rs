//! Markers as the Firefox Profiler shows them: halves joined, and Jank derived.

mod ipc;
mod jank;
mod thread;

use serde_json::Value;

pub use self::thread::partners;
use super::NamePattern;
use crate::Result;
use crate::model::{Extra, Marker, PayloadId, Profile, ThreadId, Typed};
use crate::plugin::Context;

/// One thing that happened, which may have been recorded as two markers or as none.
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    /// Where it happened.
    pub thread: ThreadId,
    /// Its name.
    pub name: &'a str,
    /// When it began.
    pub start: f64,
    /// When it ended, unless it is an instant.
    pub end: Option<f64>,
    /// Whether it began before the recording or ended after it, so that it lasted longer.
    pub is_incomplete: bool,
    /// Those of its start and of its end.
    payloads: [Option<PayloadId>; 2],
}

impl Occurrence<'_> {
    /// In milliseconds, unless it is an instant.
    pub fn duration(&self) -> Option<f64> {
        self.end.map(|end| super::round_sum(end - self.start))
    }

    /// Its payload. A stack is a list of names from the root on, and times count from `origin`.
    pub fn details(&self, profile: &Profile, origin: f64) -> Extra {
        let mut details = Extra::new();
        for &payload in self.payloads.iter().flatten() {
            match rendered(profile, payload, origin) {
                Value::Object(fields) => details.extend(fields),
                other => _ = details.insert("value".into(), other),
            }
        }
        details
    }
}

fn rendered(profile: &Profile, payload: PayloadId, origin: f64) -> Value {
    profile.payloads[payload].to_json(|typed| match typed {
        Typed::String(string) => profile.strings[string].into(),
        Typed::Time(time) => (time - origin).into(),
        Typed::Stack(stack) => stack.map(|stack| profile.stack_names(stack)).into(),
    })
}

/// A marker's payload, if it has this `type`.
fn fields_of_type(profile: &Profile, marker: &Marker, kind: &str) -> Option<Value> {
    let payload = marker.payload.filter(|&it| profile.payloads[it].mentions(kind))?;
    Some(rendered(profile, payload, 0.0)).filter(|fields| fields["type"] == kind)
}

/// All that happened in a profile.
pub struct Events<'a> {
    profile: &'a Profile,
    messages: ipc::Messages,
}

/// What a pattern is tried on.
pub enum MarkerMatch<'p> {
    /// The name.
    Name(&'p NamePattern),
    /// Since no name matches: the texts among the details, such as the name of a `UserTiming`. By payload.
    Details(Vec<bool>),
}

impl MarkerMatch<'_> {
    /// Whether the pattern means this one.
    pub fn holds(&self, occurrence: &Occurrence) -> bool {
        match self {
            Self::Name(pattern) => pattern.is_in(occurrence.name),
            Self::Details(verdicts) => {
                occurrence.payloads.iter().flatten().any(|it| verdicts[it.index()])
            }
        }
    }
}

impl<'a> Events<'a> {
    /// Those of this profile.
    pub fn new(profile: &'a Profile) -> Self {
        Self { profile, messages: ipc::Messages::new(profile) }
    }

    /// Those of a thread, in no order.
    pub fn of(&self, thread: ThreadId) -> Vec<Occurrence<'a>> {
        let mut all = thread::occurrences(self.profile, thread, &self.messages);
        all.extend(jank::of(self.profile, thread));
        all
    }

    /// How a pattern of the user's applies. Says so if it matches only details, or nothing.
    pub fn matching<'p>(
        &self,
        pattern: &'p NamePattern,
        cx: &mut Context,
    ) -> Result<MarkerMatch<'p>> {
        let (profile, by_name) = (self.profile, MarkerMatch::Name(pattern));
        if profile.threads.ids().any(|thread| self.of(thread).iter().any(|it| by_name.holds(it))) {
            return Ok(by_name);
        }
        let is_match = |payload| {
            let fields = rendered(profile, payload, 0.0);
            let fields = fields.as_object().into_iter().flatten();
            fields.filter_map(|(_, value)| value.as_str()).any(|text| pattern.is_in(text))
        };
        let verdicts = Vec::from_iter(profile.payloads.ids().map(is_match));
        if verdicts.contains(&true) {
            cx.summarize(format!(
                "`{}` matched the details of markers, and no name",
                pattern.as_str()
            ));
        } else {
            pattern.tell_unmatched(cx)?;
        }
        Ok(MarkerMatch::Details(verdicts))
    }
}
