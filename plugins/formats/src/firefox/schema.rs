//! Marker schemas, brought from any version's shape to today's.

use profpipe_core::Result;
use profpipe_core::model::{Extra, MarkerSchema};
use serde_json::{Value, json};

use super::fields::take;

pub(crate) fn read(mut definition: Extra) -> Result<MarkerSchema> {
    let name: String = take(&mut definition, "name")?.unwrap_or_default();
    let old_rows: Vec<Extra> = take(&mut definition, "data")?.unwrap_or_default();
    let (old_fields, fixed): (Vec<_>, Vec<_>) =
        old_rows.into_iter().partition(|row| row.contains_key("key"));
    // Rows of fixed text are gone from the format; one of them lives on as the description.
    let description =
        fixed.iter().find(|row| row.get("label").is_some_and(|label| label == "Description"));
    if let Some(text) = description.or(fixed.first()).and_then(|row| row.get("value")) {
        definition.insert("description".into(), text.clone());
    }
    let mut fields: Vec<Extra> = take(&mut definition, "fields")?.unwrap_or(old_fields);
    fields.iter_mut().for_each(|field| drop(field.remove("searchable")));
    definition.insert("fields".into(), fields.into());
    definition.entry("display").or_insert(Value::Array(Vec::new()));
    Ok(MarkerSchema::new(&name, definition))
}

pub(crate) fn write(schema: &MarkerSchema) -> Extra {
    let mut definition = schema.definition.clone();
    definition.insert("name".into(), schema.name.as_str().into());
    definition
}

/// Adds the fields that the viewer searched of its own accord until schemas came to list them.
pub(crate) fn add_searchable_fields(schemas: &mut [MarkerSchema]) {
    for (name, key, label) in
        [("FileIO", "threadId", "Thread ID"), ("DOMEvent", "eventType", "Event Type")]
    {
        add_item(schemas, name, "fields", &json!({"key": key, "label": label, "format": "string"}));
    }
}

/// Adds an item to the list `display` or `fields` of the schema of this name, unless it is there.
pub(crate) fn add_item(schemas: &mut [MarkerSchema], name: &str, list: &str, item: &Value) {
    let named = schemas.iter_mut().filter(|schema| schema.name == name);
    for items in named.filter_map(|schema| schema.definition.get_mut(list)?.as_array_mut()) {
        if !items.contains(item) {
            items.push(item.clone());
        }
    }
}

/// The descriptions of a schema's fields.
pub(crate) fn fields(schema: &MarkerSchema) -> impl Iterator<Item = &Value> {
    schema.definition.get("fields").and_then(Value::as_array).into_iter().flatten()
}

/// The key and the format of each field.
pub(crate) fn formats(schema: &MarkerSchema) -> impl Iterator<Item = (&str, &Value)> {
    fields(schema).filter_map(|field| Some((field["key"].as_str()?, &field["format"])))
}

/// Whether values of this format are indexes into the string table.
pub(crate) fn is_string_index(format: &Value) -> bool {
    matches!(format.as_str(), Some("unique-string" | "flow-id" | "terminating-flow-id"))
}

/// The keys of the fields whose values are such indexes.
pub(crate) fn string_fields(schema: &MarkerSchema) -> impl Iterator<Item = &str> {
    formats(schema).filter(|(_, format)| is_string_index(format)).map(|(key, _)| key)
}
