//! Finds the strings, stacks and times that hide in marker payloads as plain numbers.

use profpipe_core::model::{MarkerSchema, Payload, StackId, StrId, Typed};
use profpipe_core::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::schema::string_fields;

const TIMES: [&str; 3] = ["/startTime", "/endTime", "/cause/time"];
const NETWORK_TIMES: [&str; 9] = [
    "/domainLookupStart",
    "/domainLookupEnd",
    "/connectStart",
    "/tcpConnectEnd",
    "/secureConnectionStart",
    "/connectEnd",
    "/requestStart",
    "/responseStart",
    "/responseEnd",
];
const CAUSE_STACK: &str = "/cause/stack";
/// The type and key of the one string index that no schema declares.
pub(crate) const SCREENSHOT_URL: (&str, &str) = ("CompositorScreenshot", "url");

/// The JSON pointer to a field of a payload.
pub(crate) fn pointer_to(key: &str) -> String {
    match key.contains(['~', '/']) {
        true => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
        false => ["/", key].concat(),
    }
}

pub(crate) struct PayloadReader {
    /// By payload type: the keys of its string indexes.
    string_keys: FxHashMap<String, FxHashSet<String>>,
}

impl PayloadReader {
    pub(crate) fn new(schemas: &[MarkerSchema]) -> Self {
        let mut string_keys: FxHashMap<String, FxHashSet<String>> = FxHashMap::default();
        let declared = schemas.iter().flat_map(|s| string_fields(s).map(|key| (&*s.name, key)));
        for (name, key) in declared.chain([SCREENSHOT_URL]) {
            string_keys.entry(name.into()).or_default().insert(key.into());
        }
        Self { string_keys }
    }

    /// Goes by the payload's keys, so that a long schema does not slow down every payload.
    fn string_fields<'a>(&self, json: &'a Value) -> impl Iterator<Item = (String, &'a Value)> {
        let declared = json["type"].as_str().and_then(|kind| self.string_keys.get(kind));
        let fields = json.as_object().into_iter().flatten();
        let is_declared = move |key: &String| declared.is_some_and(|keys| keys.contains(key));
        fields.filter(move |(key, _)| is_declared(key)).map(|(key, value)| (pointer_to(key), value))
    }

    /// Replaces text that stands where a string index belongs by the index that `index` gives.
    pub(crate) fn index_texts(&self, json: &mut Value, mut index: impl FnMut(&str) -> usize) {
        for pointer in Vec::from_iter(self.string_fields(json).map(|(pointer, _)| pointer)) {
            if let Some(value) = json.pointer_mut(&pointer)
                && let Some(text) = value.as_str()
            {
                *value = index(text).into();
            }
        }
    }

    /// `strings` and `stack` give the model's ids for the file's indexes.
    pub(crate) fn read(
        &self,
        json: Value,
        strings: &[StrId],
        stack: impl Fn(usize) -> Option<StackId>,
    ) -> Result<Payload> {
        let kind = json["type"].as_str().unwrap_or_default();
        // Unlike `Value::pointer`, this allocates nothing; our constants have no escapes.
        let number_at = |pointer: &str| {
            let mut keys = pointer[1..].split(['/']);
            keys.try_fold(&json, |value, key| value.get(key)).filter(|value| value.is_number())
        };
        let index = |number: &Value| number.as_u64().and_then(|index| usize::try_from(index).ok());
        let out_of_range = |pointer: &str, table: &str, number: &Value| {
            Error::new(format!("{table} index {number} is out of range")).at(&pointer[1..])
        };
        let mut typed: Vec<(Box<str>, Typed)> = Vec::new();
        for (pointer, number) in self.string_fields(&json).filter(|(_, it)| it.is_number()) {
            let id = index(number).and_then(|index| strings.get(index));
            let id = id.ok_or_else(|| out_of_range(&pointer, "string", number))?;
            typed.reserve_exact(1);
            typed.push((pointer.into(), Typed::String(*id)));
        }
        if let Some(number) = number_at(CAUSE_STACK) {
            let id = index(number)
                .and_then(stack)
                .ok_or_else(|| out_of_range(CAUSE_STACK, "stack", number))?;
            typed.push((CAUSE_STACK.into(), Typed::Stack(Some(id))));
        }
        let network_times = if kind == "Network" { &NETWORK_TIMES[..] } else { &[] };
        for &pointer in TIMES.iter().chain(network_times) {
            let is_string = typed.iter().any(|(taken, _)| **taken == *pointer);
            if let Some(time) = number_at(pointer).and_then(Value::as_f64).filter(|_| !is_string) {
                typed.push((pointer.into(), Typed::Time(time)));
            }
        }
        Ok(Payload::new(json, typed))
    }
}
