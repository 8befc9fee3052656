//! The tables under `shared`.

use profpipe_core::Result;
use profpipe_core::json::{Element, JsonWriter};
use profpipe_core::model::{Id, Profile};

use super::super::{RESOURCE_KINDS, implied_system_names, notes};
use super::strings::StringIndexes;
use crate::firefox::categories::CategoryList;

/// Writes a table, given each column as an expression of one row, and its type if it may be a slab.
/// Our own columns follow, each with whether it is needed.
macro_rules! table {
    ($json:ident, $name:literal, $row:ident in $rows:expr, { $($column:literal $(as $element:ident)?: $value:expr,)* } $(, if $is_needed:expr => $own:path: $own_value:expr)*) => {
        $json.key($name)?.object(|json| {
            json.field("length", $rows.len())?;
            $( table!(@column json, $column $(as $element)?, $rows.iter().map(|$row| $value)); )*
            $( if $is_needed { json.column($own, $rows.iter().map(|$row| $own_value))?; } )*
            Ok(())
        })?
    };
    (@column $json:ident, $column:literal, $values:expr) => { $json.column($column, $values)? };
    (@column $json:ident, $column:literal as $element:ident, $values:expr) => {
        $json.typed($column, Element::$element, $values.map(|value| value as f64))?
    };
}

fn or_null(id: Option<impl Id>) -> Option<usize> {
    id.map(Id::index)
}

fn or_minus_one(id: Option<impl Id>) -> i64 {
    id.map_or(-1, |id| id.index() as i64)
}

/// JavaScript would round a larger address, such as an absolute one in the kernel.
fn is_large(address: Option<u64>) -> bool {
    address >= Some(1 << f64::MANTISSA_DIGITS)
}

fn exact_address(address: Option<u64>) -> i64 {
    address.filter(|_| !is_large(address)).map_or(-1, u64::cast_signed)
}

pub(super) fn write<'p>(
    json: &mut JsonWriter<'p>,
    profile: &'p Profile,
    categories: &CategoryList,
    strings: &mut StringIndexes,
) -> Result<()> {
    json.key("stackTable")?.object(|json| {
        let (parents, frames) = profile.stacks.columns();
        json.field("length", frames.len())?;
        json.indexes("frame", frames.iter().map(|frame| frame.index() as u32))?;
        let offsets = (parents.iter().enumerate())
            .map(|(row, parent)| parent.map_or(0, |parent| row - parent.index()));
        json.indexes("prefixOffset", offsets.map(|offset| offset as u32))
    })?;
    table!(json, "frameTable", frame in profile.frames, {
        "func" as I32: frame.func.index(),
        "lib" as I32: or_minus_one(frame.lib),
        "address" as I32: exact_address(frame.address),
        "nativeSymbol": or_null(frame.symbol),
        "inlineDepth" as U8: frame.inline_depth,
        "line": frame.line,
        "column": frame.column,
        "originalLocation": or_null(frame.original_location),
        "category": frame.category.map(|id| categories.numbers(id).0),
        "subcategory": frame.category.map(|id| categories.numbers(id).1),
        "innerWindowID": frame.page,
    }, if profile.frames.iter().any(|frame| frame.recorded_name.is_some())
        => notes::RECORDED_NAME: frame.recorded_name.map(|name| strings.of(name)),
    if profile.frames.iter().any(|frame| is_large(frame.address))
        => notes::LARGE_ADDRESS: frame.address.filter(|_| is_large(frame.address)).map(|it| it.to_string()));
    table!(json, "funcTable", func in profile.funcs, {
        "name": strings.of(func.name),
        "isJS": func.is_js,
        "relevantForJS": func.relevant_for_js,
        "resource": or_minus_one(func.resource),
        "source": or_null(func.source),
        "lineNumber": func.line,
        "columnNumber": func.column,
        "originalLocation": or_null(func.original_location),
    }, if !implied_system_names(profile).into_iter().eq(profile.funcs.iter().map(|it| it.system_name))
        => notes::SYSTEM_NAME: func.system_name.map(|name| strings.of(name)));
    table!(json, "resourceTable", resource in profile.resources, {
        "name": strings.of(resource.name),
        "host": resource.host.map(|host| strings.of(host)),
        "type": RESOURCE_KINDS.iter().position(|&kind| kind == resource.kind).unwrap_or(0),
    });
    table!(json, "nativeSymbols", symbol in profile.symbols, {
        "name": strings.of(symbol.name),
        "libIndex": symbol.lib.index(),
        "address": exact_address(Some(symbol.address)),
        "functionSize": symbol.size,
    });
    table!(json, "sources", source in profile.sources, {
        "filename": strings.of(source.file),
        "id": source.id.map(|id| &profile.strings[id]),
        "startLine": source.start_line,
        "startColumn": source.start_column,
        "sourceMapURL": source.source_map_url.map(|url| strings.of(url)),
        "content": source.content.map(|content| &profile.strings[content]),
    });
    table!(json, "sourceLocationTable", location in profile.locations, {
        "source": location.source.index(),
        "line": location.line,
        "column": location.column,
    });
    json.column("stringArray", &strings.used)
}
