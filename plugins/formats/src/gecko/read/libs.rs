//! Where one process had its libraries.

use profpipe_core::model::{Builder, Extra, Lib, LibId};
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::super::location;
use super::header::Header;
use crate::firefox::fields::take_text;
use crate::firefox::libs;

struct Mapping {
    start: u64,
    end: u64,
    /// How far `start` is into the library.
    offset: u64,
    lib: Lib,
    /// Once a frame has needed it.
    id: Option<LibId>,
}

impl Mapping {
    fn id(&mut self, builder: &mut Builder) -> LibId {
        *self.id.get_or_insert_with(|| builder.lib(self.lib.clone()))
    }
}

pub(super) struct Libs {
    /// Sorted by start.
    mappings: Vec<Mapping>,
    /// None for a name that different libraries have.
    by_name: FxHashMap<String, Option<usize>>,
}

impl Libs {
    pub(super) fn read(entries: Vec<Extra>, header: &Header) -> Result<Self> {
        let read = |(at, entry)| mapping(entry, header).map_err(|e| e.at(format!("libs[{at}]")));
        let mut mappings = entries.into_iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
        mappings.sort_by_key(|mapping| (mapping.start, mapping.end));
        let mut by_name: FxHashMap<String, Option<usize>> = FxHashMap::default();
        for (at, Mapping { lib, .. }) in mappings.iter().enumerate() {
            let first = by_name.entry(lib.name.clone()).or_insert(Some(at));
            first.take_if(|first| mappings[*first].lib != *lib);
        }
        Ok(Self { mappings, by_name })
    }

    /// The library that holds an address, and the address relative to it.
    pub(super) fn locate(&mut self, address: u64, builder: &mut Builder) -> Option<(LibId, u64)> {
        let after = self.mappings.partition_point(|mapping| mapping.start <= address);
        let mapping = self.mappings[..after].last_mut().filter(|mapping| address < mapping.end)?;
        let relative = (address - mapping.start).checked_add(mapping.offset)?;
        Some((mapping.id(builder), relative))
    }

    pub(super) fn named(&mut self, name: &str, builder: &mut Builder) -> LibId {
        match self.by_name.get(name) {
            Some(&Some(at)) => self.mappings[at].id(builder),
            _ => builder.lib(Lib::at(name)),
        }
    }
}

fn mapping(mut fields: Extra, header: &Header) -> Result<Mapping> {
    let start = take_address(&mut fields, "start")?;
    let end = take_address(&mut fields, "end")?;
    let offset = take_address(&mut fields, "offset")?;
    let is_old = !fields.contains_key("debugName") && !fields.contains_key("path");
    let lib = if is_old { old_lib(fields, header)? } else { libs::read(fields)? };
    Ok(Mapping { start, end, offset, lib, id: None })
}

fn take_address(fields: &mut Extra, key: &str) -> Result<u64> {
    let address = match fields.remove(key).unwrap_or_default() {
        Value::Null => Some(0),
        Value::String(text) => location::address(&text).or_else(|| text.parse().ok()),
        // JavaScript rounds large numbers, and 32-bit systems wrote high addresses as negative.
        number => number.as_u64().or_else(|| match number.as_f64()? {
            positive @ 0.0.. => Some(positive as u64),
            negative => Some(i32::try_from(negative as i64).ok()?.cast_unsigned().into()),
        }),
    };
    address.ok_or_else(|| Error::new("this is no address").at(key))
}

/// Before version 4, `name` was a path, and Windows gave the parts of the debug id.
fn old_lib(mut fields: Extra, header: &Header) -> Result<Lib> {
    let mut text = |key| take_text(&mut fields, key).map(Option::unwrap_or_default);
    let mut lib = Lib::at(&text("name")?);
    lib.debug_path.clear();
    lib.arch.clone_from(&header.abi);
    lib.breakpad_id = text("breakpadId")?;
    let pdb = text("pdbName")?;
    if lib.breakpad_id.is_empty() && !pdb.is_empty() {
        let signature = text("pdbSignature")?.replace(['{', '}', '-'], "").to_uppercase();
        lib.breakpad_id = signature + &text("pdbAge")?;
        lib.debug_name = pdb;
    }
    if let Some(stem) = lib.debug_name.strip_suffix(".pdb") {
        lib.name = stem.into();
    }
    Ok(lib)
}
