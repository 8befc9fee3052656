//! Hermes's bytecode, as React Native's release builds run it. A profile names no script for it,
//! and its map takes it for one line, with a column for each byte.

use std::collections::BTreeMap;
use std::path::Path;

use oxc_sourcemap::Token;
use profpipe_core::{Error, Result};
use serde::Deserialize;

use super::script::{MapText, Script};

/// Stands in for the script's URL.
pub(super) const BYTECODE: &str = "Hermes's bytecode";
const MARK: &str = "\"x_hermes_function_offsets\"";

#[derive(Deserialize)]
struct Wire {
    /// By segment.
    x_hermes_function_offsets: BTreeMap<String, Vec<u32>>,
    /// By source; a list's first item is the table of its functions.
    #[serde(default)]
    x_facebook_sources: Vec<Option<Vec<serde_json::Value>>>,
}

#[derive(Deserialize)]
struct WireFunctions {
    names: Vec<String>,
    mappings: String,
}

pub(super) struct Bytecode {
    /// Where its functions start, in order.
    starts: Vec<u32>,
    /// By source: from which line and column on the code belongs to which function. All count from 0.
    functions: Vec<BTreeMap<(i64, i64), String>>,
}

/// The only map of bytecode in a folder.
pub(super) fn find(dir: &Path, max_bytes: u64) -> Result<Option<(Script, MapText)>> {
    let mut found = Vec::new();
    for entry in dir.read_dir()? {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "map") {
            // The file of that name is bytecode, and no text.
            let script = Script { path: path.with_extension(""), lines: Vec::new() };
            let map = script.map(max_bytes)?.filter(|map| map.json.contains(MARK));
            found.extend(map.map(|map| (script, map)));
        }
    }
    if found.len() > 1 {
        return Err(Error::new("holds several maps of bytecode; keep one").at(dir.display()));
    }
    Ok(found.pop())
}

impl Bytecode {
    pub(super) fn parse(map: &MapText) -> Result<Self> {
        let wire: Wire = serde_json::from_str(&map.json)
            .map_err(|cause| Error::new(cause).at(map.file.display()))?;
        let mut starts = wire.x_hermes_function_offsets.into_values().next().unwrap_or_default();
        starts.sort_unstable();
        let table = |items: Option<Vec<_>>| {
            functions(&serde_json::from_value(items?.into_iter().next()?).ok()?)
        };
        let functions = wire.x_facebook_sources.into_iter().map(table);
        Ok(Self { starts, functions: functions.map(Option::unwrap_or_default).collect() })
    }

    /// The tokens of the function at this place, or none if no function starts there.
    pub(super) fn tokens_of<'t>(&self, start: u32, tokens: &'t [Token]) -> Option<&'t [Token]> {
        // Tools differ in whether they count the bytes from 0 or from 1.
        let next = self.starts.partition_point(|&other| other <= start);
        let own = *self.starts[..next].last().filter(|&&own| start - own <= 1)?;
        let end = self.starts.get(next).copied().unwrap_or(u32::MAX);
        let position = |column| {
            tokens.partition_point(|it| (it.get_dst_line(), it.get_dst_col()) < (0, column))
        };
        tokens.get(position(own)..position(end))
    }

    /// That of the function around a token's place in its source.
    pub(super) fn name(&self, token: &Token) -> Option<&str> {
        let place = (token.get_src_line().into(), token.get_src_col().into());
        let functions = self.functions.get(token.get_source_id()? as usize)?;
        functions.range(..=place).next_back().map(|(_, name)| &**name)
    }
}

/// An entry holds the changes of the column, the name and perhaps the line.
fn functions(wire: &WireFunctions) -> Option<BTreeMap<(i64, i64), String>> {
    let (mut functions, mut line, mut name) = (BTreeMap::new(), 0, 0);
    for group in wire.mappings.split(';') {
        let mut column = 0;
        for entry in group.split(',').filter(|entry| !entry.is_empty()) {
            let changes = numbers(entry)?;
            column += changes.first()?;
            name += changes.get(1)?;
            line += changes.get(2).unwrap_or(&0);
            functions.insert((line, column), wire.names.get(usize::try_from(name).ok()?)?.clone());
        }
    }
    Some(functions)
}

/// As all source maps write them: in base 64, five bits at a time, with the sign in the lowest.
fn numbers(text: &str) -> Option<Vec<i64>> {
    let (mut numbers, mut value, mut shift) = (Vec::new(), 0, 0);
    for letter in text.chars() {
        let digit = base64::alphabet::STANDARD.as_str().find(letter).filter(|_| shift < 32)? as i64;
        value |= (digit & 31) << shift;
        shift += 5;
        if digit < 32 {
            numbers.push(if value & 1 == 1 { -(value >> 1) } else { value >> 1 });
            (value, shift) = (0, 0);
        }
    }
    Some(numbers)
}
