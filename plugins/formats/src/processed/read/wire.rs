//! The parts of a file, read without yet knowing its version.

use indexmap::IndexSet;
use profpipe_core::Result;
use profpipe_core::json::{JsonReader, NO_INDEX};
use profpipe_core::model::{Column, Extra};
use profpipe_core::plugin::Context;
use rustc_hash::FxBuildHasher;

use super::super::notes::{ALLOCATIONS, TABLES};
use super::table::Table;

/// The tables that each thread had at first, and that later versions have moved to `shared`.
#[derive(Default)]
pub(super) struct WireCode {
    pub strings: WireStrings,
    pub stacks: Option<WireStacks>,
    pub frames: Table,
    pub funcs: Table,
    pub resources: Table,
    pub symbols: Table,
    pub sources: Table,
    pub locations: Table,
}

impl WireCode {
    pub(super) fn read_shared(
        json: &mut JsonReader,
        may_be_idle: bool,
        cx: &mut Context,
    ) -> Result<Self> {
        let mut code = Self::default();
        json.object(|json, key| {
            if !code.read_member(json, key, may_be_idle)? {
                cx.warn(format!("left out `shared.{key}`, which is no table of a known version"));
                json.skip()?;
            }
            Ok(())
        })?;
        Ok(code)
    }

    /// Returns whether the member was one of these tables.
    fn read_member(&mut self, json: &mut JsonReader, key: &str, may_be_idle: bool) -> Result<bool> {
        match key {
            "stringArray" | "stringTable" => self.strings = WireStrings::read(json)?,
            "stackTable" => {
                let wants_categories = may_be_idle || !self.frames.has("category");
                self.stacks = Some(WireStacks::read(json, wants_categories)?)
            }
            "frameTable" => self.frames = Table::read(json, key)?,
            "funcTable" => self.funcs = Table::read(json, key)?,
            "resourceTable" => self.resources = Table::read(json, key)?,
            "nativeSymbols" => self.symbols = Table::read(json, key)?,
            "sources" => self.sources = Table::read(json, key)?,
            "sourceLocationTable" => self.locations = Table::read(json, key)?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

/// End to end, which saves an allocation for each.
#[derive(Default)]
pub(super) struct WireStrings {
    text: String,
    ends: Vec<usize>,
}

impl WireStrings {
    fn read(json: &mut JsonReader) -> Result<Self> {
        if json.peek()? != Some(b'{') {
            return Self::read_array(json);
        }
        // The viewer once saved its string table's internals by mistake.
        let mut strings = Self::default();
        json.object(|json, key| match key {
            "_array" => Self::read_array(json).map(|read| strings = read),
            _ => json.skip(),
        })?;
        Ok(strings)
    }

    fn read_array(json: &mut JsonReader) -> Result<Self> {
        let mut text = String::new();
        let ends = json.list(|json| json.string(|it| text.push_str(it)).map(|()| text.len()))?;
        Ok(Self { text, ends })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.text[start..end])
    }
}

/// Four bytes a cell, since this is the one table with millions of rows.
#[derive(Default)]
pub(super) struct WireStacks {
    pub length: Option<usize>,
    pub frames: Vec<u32>,
    pub prefixes: Vec<u32>,
    pub prefixes_are_offsets: bool,
    pub categories: Vec<u32>,
    pub subcategories: Vec<u32>,
}

impl WireStacks {
    fn read(json: &mut JsonReader, wants_categories: bool) -> Result<Self> {
        let mut stacks = Self::default();
        json.object(|json, key| {
            match key {
                "length" => stacks.length = json.parse()?,
                "frame" => stacks.frames = json.indexes()?,
                "prefix" | "prefixOffset" => {
                    stacks.prefixes = json.indexes()?;
                    stacks.prefixes_are_offsets = key == "prefixOffset";
                }
                "category" if wants_categories => stacks.categories = json.indexes()?,
                "subcategory" if wants_categories => stacks.subcategories = json.indexes()?,
                _ => json.skip()?,
            }
            Ok(())
        })?;
        Ok(stacks)
    }
}

#[derive(Default)]
pub(super) struct WireMarkers {
    pub table: Table,
    /// For each marker, a position in `payloads` or [`NO_INDEX`].
    pub data: Vec<u32>,
    /// Each distinct payload once, as text: they recur, and their meaning needs the schemas.
    pub payloads: IndexSet<Box<[u8]>, FxBuildHasher>,
    /// Whether the start times came as a slab of numbers, and whether the end times did.
    pub are_times_typed: [bool; 2],
}

impl WireMarkers {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut markers = Self { table: Table::named("markers"), ..Self::default() };
        json.object(|json, key| match key {
            "data" => json.list(|json| markers.read_payload(json)).map(|data| markers.data = data),
            "startTime" | "endTime" => markers.read_times(json, key),
            _ => markers.table.read_member(json, key),
        })?;
        Ok(markers)
    }

    /// A slab has no null, so a time that the phase does not use may be anything, even NaN.
    fn read_times(&mut self, json: &mut JsonReader, key: &str) -> Result<()> {
        let Some(times) = json.typed_numbers()? else { return self.table.read_member(json, key) };
        self.are_times_typed[usize::from(key == "endTime")] = true;
        self.table.insert(key, Column::Numbers(times));
        Ok(())
    }

    fn read_payload(&mut self, json: &mut JsonReader) -> Result<u32> {
        json.raw(|text| match self.payloads.get_index_of(text) {
            Some(position) => position as u32,
            None if text == b"null" => NO_INDEX,
            None => self.payloads.insert_full(text.into()).0 as u32,
        })
    }
}

#[derive(Default)]
pub(super) struct WireThread {
    pub code: WireCode,
    pub samples: Option<Table>,
    /// In the order of [`ALLOCATIONS`].
    pub allocations: [Option<Table>; 2],
    pub further_tables: Vec<Table>,
    pub markers: WireMarkers,
    pub fields: Extra,
}

impl WireThread {
    pub(super) fn read(json: &mut JsonReader, may_be_idle: bool) -> Result<Self> {
        json.spend(size_of::<Self>())?;
        let mut thread = Self::default();
        json.object(|json, key| {
            match (key, ALLOCATIONS.iter().position(|(table, _)| *table == key)) {
                ("samples", _) if thread.samples.is_some() => {
                    return Err(json.error("this key appears twice"));
                }
                ("samples", _) => thread.samples = Some(Table::read(json, key)?),
                (TABLES, _) => {
                    thread.further_tables = json.list(|json| {
                        json.spend(size_of::<Table>())?;
                        Table::read(json, TABLES)
                    })?;
                }
                ("markers", _) => thread.markers = WireMarkers::read(json)?,
                (_, Some(_)) if json.null()? => {}
                (_, Some(kind)) => thread.allocations[kind] = Some(Table::read(json, key)?),
                _ if thread.code.read_member(json, key, may_be_idle)? => {}
                _ => drop(thread.fields.insert(key.into(), json.carried()?)),
            }
            Ok(())
        })?;
        Ok(thread)
    }
}

/// A counter, or an entry of `profilerOverhead`.
#[derive(Default)]
pub(super) struct WireCounter {
    pub samples: Table,
    pub fields: Extra,
}

impl WireCounter {
    pub(super) fn read(json: &mut JsonReader, cx: &mut Context) -> Result<Self> {
        let mut counter = Self::default();
        json.object(|json, key| {
            match key {
                "samples" => counter.samples = Table::read(json, key)?,
                "sampleGroups" => {
                    let mut groups = json.list(Self::read_group)?.into_iter();
                    counter.samples = groups.next().unwrap_or_default();
                    if groups.next().is_some() {
                        cx.warn(
                            "kept only the first of a counter's `sampleGroups`, as the viewer does",
                        );
                    }
                }
                _ => drop(counter.fields.insert(key.into(), json.carried()?)),
            }
            Ok(())
        })?;
        Ok(counter)
    }

    fn read_group(json: &mut JsonReader) -> Result<Table> {
        let mut samples = Table::default();
        json.object(|json, key| {
            if key == "samples" {
                Table::read(json, key).map(|read| samples = read)
            } else {
                json.skip()
            }
        })?;
        Ok(samples)
    }
}
