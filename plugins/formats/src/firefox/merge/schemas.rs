//! Unites marker schemas such that every payload still means what it meant.
//!
//! Inputs share a type of payload where they agree on each of its fields. Where one disagrees, its
//! type gets a name of its own.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use profpipe_core::model::{MarkerSchema, Profile, Typed};
use profpipe_core::plugin::Context;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::payloads;
use crate::firefox::payload::{SCREENSHOT_URL, pointer_to};
use crate::firefox::schema;

const INDEXED_TEXT: &str = "unique-string";

/// What is known of one field of one type.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Field {
    /// As its schema declares it.
    format: Option<Value>,
    holds_more_than_text: bool,
}

impl Field {
    /// Whether its values mean the same when they are read in another format.
    fn fits(&self, format: &Value) -> bool {
        let is_text = |format: &Value| {
            let name = format.as_str().unwrap_or_default();
            matches!(name, "string" | INDEXED_TEXT | "url" | "file-path" | "sanitized-string")
        };
        match &self.format {
            Some(own) if own == format => true,
            Some(own) if !is_text(own) => false,
            None if self.holds_more_than_text && (format == "integer" || format == "decimal") => {
                true
            }
            _ if self.holds_more_than_text => format == "string",
            _ => is_text(format),
        }
    }
}

type Fields = BTreeMap<String, Field>;

/// A type of payload, in one input or in the result.
#[derive(Default)]
struct Kind {
    schema: Option<MarkerSchema>,
    fields: Fields,
}

impl Kind {
    fn admits(&self, fields: &Fields) -> bool {
        fields.iter().all(|(key, theirs)| {
            let Some(ours) = self.fields.get(key) else { return true };
            let format = ours.format.as_ref().or(theirs.format.as_ref());
            format.is_none_or(|format| ours.fits(format) && theirs.fits(format))
        })
    }

    fn add(&mut self, name: &str, other: &Kind) {
        match (&mut self.schema, &other.schema) {
            (None, Some(theirs)) => {
                self.schema = Some(MarkerSchema::new(name, theirs.definition.clone()))
            }
            (Some(ours), Some(theirs)) => {
                let is_new = |field: &&Value| {
                    let known = field["key"].as_str().map(|key| self.fields.get(key));
                    known.is_some_and(|known| known.is_none_or(|known| known.format.is_none()))
                };
                if let Some(Value::Array(fields)) = ours.definition.get_mut("fields") {
                    fields.extend(schema::fields(theirs).filter(is_new).cloned());
                }
            }
            (_, None) => {}
        }
        for (key, theirs) in &other.fields {
            let ours = self.fields.entry(key.clone()).or_default();
            ours.format = ours.format.take().or_else(|| theirs.format.clone());
            ours.holds_more_than_text |= theirs.holds_more_than_text;
        }
    }
}

/// Returns the schemas of the result, and rewrites the payloads that they would misread.
pub(super) fn unite(profiles: &mut [Profile], cx: &mut Context) -> Vec<MarkerSchema> {
    if profiles.iter().all(|profile| profile.marker_schemas.is_empty()) {
        return Vec::new();
    }
    let inputs: Vec<IndexMap<String, Kind>> = profiles.iter_mut().map(take_kinds).collect();
    let recorded: FxHashSet<&String> = inputs.iter().flat_map(IndexMap::keys).collect();
    let mut united: IndexMap<String, Kind> = IndexMap::new();
    let mut other_names: FxHashMap<(&str, &Fields), String> = FxHashMap::default();
    let mut last_numbers: FxHashMap<&str, usize> = FxHashMap::default();
    let mut new_names: Vec<Vec<String>> = vec![Vec::new(); inputs.len()];
    for (kinds, new_names) in inputs.iter().zip(&mut new_names) {
        for (name, kind) in kinds {
            let mut new_name = name.clone();
            if !united.get(name).is_none_or(|first| first.admits(&kind.fields)) {
                let other = other_names.entry((name, &kind.fields)).or_insert_with(|| {
                    let number = last_numbers.entry(name).or_insert(1);
                    while recorded.contains(&new_name) {
                        *number += 1;
                        new_name = format!("{name}-{number}");
                    }
                    cx.note(format!(
                        "inputs disagree on the fields of `{name}` markers, so some became `{new_name}`"
                    ));
                    new_name.clone()
                });
                new_name.clone_from(other);
            }
            united.entry(new_name.clone()).or_default().add(&new_name, kind);
            new_names.push(new_name);
        }
    }
    for ((profile, kinds), new_names) in profiles.iter_mut().zip(&inputs).zip(&new_names) {
        let changes = kinds.iter().zip(new_names).filter_map(|((name, kind), new_name)| {
            Some((&**name, Change::between((name, kind), (new_name, &united[new_name]))?))
        });
        rewrite(profile, &changes.collect());
    }
    united.into_values().filter_map(|kind| kind.schema).collect()
}

fn take_kinds(profile: &mut Profile) -> IndexMap<String, Kind> {
    let mut kinds: IndexMap<String, Kind> = IndexMap::new();
    for schema in std::mem::take(&mut profile.marker_schemas) {
        let field = |(key, format): (&str, &Value)| {
            (key.to_owned(), Field { format: Some(format.clone()), ..Field::default() })
        };
        let (name, fields) = (schema.name.clone(), schema::formats(&schema).map(field).collect());
        let kind = Kind { schema: Some(schema), fields };
        kinds.entry(name.clone()).or_default().add(&name, &kind);
    }
    for payload in &profile.payloads {
        let json = payload.to_json(|typed| match typed {
            Typed::String(_) => "".into(),
            _ => 0.into(),
        });
        let (Some(name), Some(values)) = (json["type"].as_str(), json.as_object()) else {
            continue;
        };
        let fields = &mut kinds.entry(name.into()).or_default().fields;
        for (key, value) in values.iter().filter(|(_, value)| !value.is_null()) {
            fields.entry(key.clone()).or_default().holds_more_than_text |= !value.is_string();
        }
    }
    kinds
}

/// What must happen to one input's payloads of one type.
struct Change<'a> {
    name: &'a str,
    /// By key: whether the text becomes a string index, or the string index becomes text.
    becomes_index: FxHashMap<&'a str, bool>,
}

impl<'a> Change<'a> {
    fn between((name, old): (&str, &'a Kind), (new_name, new): (&'a str, &Kind)) -> Option<Self> {
        let is_index = |name: &str, key: &str, kind: &Kind| {
            (name, key) == SCREENSHOT_URL
                || kind.fields[key].format.as_ref().is_some_and(schema::is_string_index)
        };
        let becomes_index: FxHashMap<&str, bool> = (old.fields.keys())
            .map(|key| (&**key, is_index(new_name, key, new)))
            .filter(|&(key, will_be)| will_be != is_index(name, key, old))
            .collect();
        (name != new_name || !becomes_index.is_empty())
            .then_some(Self { name: new_name, becomes_index })
    }
}

fn rewrite(profile: &mut Profile, changes: &FxHashMap<&str, Change>) {
    if changes.is_empty() {
        return;
    }
    let strings = &mut profile.strings;
    for payload in profile.payloads.iter_mut() {
        payloads::edit(payload, |name, values, typed| {
            let Some(change) = changes.get(name) else { return };
            let mut by_pointer: BTreeMap<Box<str>, Typed> = typed.drain(..).collect();
            for (key, value) in values.iter_mut() {
                let Some(&becomes_index) = change.becomes_index.get(&**key) else { continue };
                let pointer = pointer_to(key).into_boxed_str();
                match (value.as_str(), by_pointer.get(&pointer)) {
                    (Some(text), _) if becomes_index => {
                        by_pointer.insert(pointer, Typed::String(strings.intern(text)));
                    }
                    (_, Some(&Typed::String(text))) if !becomes_index => {
                        *value = strings[text].into();
                        by_pointer.remove(&pointer);
                    }
                    _ => {}
                }
            }
            typed.extend(by_pointer);
            values.insert("type".into(), change.name.into());
        });
    }
}
