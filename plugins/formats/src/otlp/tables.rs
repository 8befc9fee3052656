//! Turns a message's dictionary into pprof's tables, and its attributes into pprof's labels.

use profpipe_core::{Error, Result};

use super::key;
use super::wire::{AnyValue, Attribute, Dictionary, KeyValue};
use crate::pprof::wire as pprof;

pub(super) fn entry<'a, T>(what: &str, table: &'a [T], index: impl Into<i64>) -> Result<&'a T> {
    let index = index.into();
    let entry = usize::try_from(index).ok().and_then(|index| table.get(index));
    entry
        .ok_or_else(|| Error::new(format!("{what} {index} is beyond the table of {}", table.len())))
}

/// Each row has its index for an id.
pub(super) fn code(
    dictionary: &Dictionary,
    labels: &[pprof::Label],
    strings: &[Vec<u8>],
) -> pprof::Profile {
    let mut tables = pprof::Profile::default();
    for (id, row) in (0..).zip(&dictionary.mapping_table).skip(1) {
        let mut own = row.attribute_indices.iter().filter_map(|&index| labels.get(index as usize));
        let build_id = own.find(|label| {
            strings.get(label.key as usize).is_some_and(|it| it == key::BUILD_ID.as_bytes())
        });
        tables.mapping.push(pprof::Mapping {
            id,
            memory_start: row.memory_start,
            memory_limit: row.memory_limit,
            file_offset: row.file_offset,
            filename: row.filename_strindex.into(),
            build_id: build_id.map_or(0, |label| label.text),
            has_functions: false,
        });
    }
    for (id, row) in (0..).zip(&dictionary.function_table).skip(1) {
        let [name, system_name, filename] =
            [row.name_strindex, row.system_name_strindex, row.filename_strindex].map(i64::from);
        tables.function.push(pprof::Function {
            id,
            name,
            system_name,
            filename,
            start_line: row.start_line,
        });
    }
    // Stacks may use the empty location.
    let is_used = dictionary.stack_table.iter().any(|stack| stack.location_indices.contains(&0));
    for (id, row) in (0..).zip(&dictionary.location_table).skip(usize::from(!is_used)) {
        let line = row.lines.iter().map(|it| pprof::Line {
            function_id: it.function_index as u64,
            line: it.line,
            column: it.column,
        });
        tables.location.push(pprof::Location {
            id,
            mapping_id: row.mapping_index as u64,
            address: row.address,
            line: line.collect(),
        });
    }
    tables
}

/// Texts that stand in an attribute are added to `strings`.
pub(super) fn label(attribute: &Attribute, strings: &mut Vec<Vec<u8>>) -> pprof::Label {
    let mut label = pprof::Label { key: attribute.key_strindex.into(), ..Default::default() };
    match &attribute.value {
        Some(AnyValue { int_value: Some(number), .. }) => {
            // To pprof, a 0 without a unit is no label, and the key is the unit where there is none.
            let unit =
                Some(attribute.unit_strindex.into()).filter(|&unit| unit != 0 || *number != 0);
            (label.number, label.unit) = (*number, unit.unwrap_or(label.key));
        }
        Some(AnyValue { string_value_strindex: Some(index), .. }) => label.text = (*index).into(),
        Some(value) => label.text = added(&texts(value, strings).join(", "), strings).into(),
        None => {}
    }
    label
}

pub(super) fn label_of_resource(pair: &KeyValue, strings: &mut Vec<Vec<u8>>) -> pprof::Label {
    let key_strindex =
        if pair.key.is_empty() { pair.key_strindex } else { added(&pair.key, strings) };
    label(&Attribute { key_strindex, value: pair.value.clone(), unit_strindex: 0 }, strings)
}

fn added(text: &str, strings: &mut Vec<Vec<u8>>) -> i32 {
    strings.push(text.into());
    strings.len() as i32 - 1
}

/// A value as text; or each of a list's.
pub(super) fn texts(value: &AnyValue, strings: &[Vec<u8>]) -> Vec<String> {
    // A list could name one long text very often.
    const LONGEST_IN_LIST: usize = 256;
    let text = |value: &AnyValue, longest: usize| {
        let shared = value.string_value_strindex.and_then(|index| strings.get(index as usize));
        let shared =
            shared.map(|bytes| String::from_utf8_lossy(&bytes[..bytes.len().min(longest)]).into());
        (value.string_value.clone().or(shared))
            .or(value.int_value.map(|it| it.to_string()))
            .or(value.bool_value.map(|it| it.to_string()))
            .or(value.double_value.map(|it| it.to_string()))
    };
    match &value.array_value {
        Some(list) => list.values.iter().filter_map(|item| text(item, LONGEST_IN_LIST)).collect(),
        None => text(value, usize::MAX).into_iter().collect(),
    }
}
