//! Turns the tables from sources up to frames into the model's.

use std::collections::BTreeSet;

use profpipe_core::Result;
use profpipe_core::model::{
    Builder, Category, CategoryId, Frame, FrameId, Func, FuncId, LocationId, NativeSymbol, Profile,
    Resource, ResourceId, ResourceKind, Source, SourceId, SourceLocation, StrId, SymbolId,
};

use super::super::{RESOURCE_KINDS, implied_system_names, notes};
use super::header::Header;
use super::stacks::{self, StackRange};
use super::table::{Cells, Table};
use super::wire::{WireCode, WireStacks};

/// The bits of `frameTable.flags`, from version 71.
mod frame_flag {
    pub const INLINED: u32 = 1;
    pub const ADDRESS: u32 = 2;
    pub const CATEGORY: u32 = 4;
    pub const SYMBOL: u32 = 8;
}

/// The bits of `funcTable.flags`, from version 75.
mod func_flag {
    pub const JS: u32 = 1;
    pub const RELEVANT_FOR_JS: u32 = 2;
    pub const RESOURCE: u32 = 4;
    pub const SOURCE: u32 = 8;
}

/// The bits that both tables have.
const LINE: u32 = 16;
const COLUMN: u32 = 32;
const ORIGINAL_LOCATION: u32 = 64;

/// A row's flags. In a table without them every cell counts, and is null where it has no value.
#[derive(Clone, Copy)]
struct Flags(Option<u32>);

impl Flags {
    fn is_set(self, bit: u32) -> bool {
        self.0.is_some_and(|flags| flags & bit != 0)
    }

    fn cell<T>(self, bit: u32, read: impl FnOnce() -> Result<Option<T>>) -> Result<Option<T>> {
        if self.0.is_none() || self.is_set(bit) { read() } else { Ok(None) }
    }
}

/// The model's ids for the indexes that a thread's samples and markers hold.
#[derive(Clone, Default)]
pub(super) struct Code {
    pub strings: Vec<StrId>,
    pub stacks: StackRange,
    /// The browser pages that the frames ran in.
    pub pages: BTreeSet<u64>,
    /// Whether the file gives the linker's names, or leaves them to its symbols.
    pub has_system_names: bool,
    sources: Vec<SourceId>,
}

impl Code {
    /// Reads the shared tables, or a thread's own that may refer to `shared`.
    pub(super) fn read(
        mut wire: WireCode,
        shared: Option<&Code>,
        header: &Header,
        builder: &mut Builder,
    ) -> Result<Self> {
        let strings =
            std::mem::take(&mut wire.strings).iter().map(|it| builder.string(it)).collect();
        let mut code = Self {
            strings,
            has_system_names: wire.funcs.has(notes::SYSTEM_NAME),
            ..Self::default()
        };
        let strings = shared
            .filter(|_| code.strings.is_empty())
            .map_or(&code.strings, |shared| &shared.strings);
        let mut reader =
            CodeReader { strings, header, builder, joins_equal_rows: shared.is_some() };
        code.sources = reader.sources(&mut wire.sources)?;
        let sources = shared.map_or(&code.sources, |shared| &shared.sources);
        let locations = reader.locations(&mut wire.locations, sources)?;
        let resources = reader.resources(&mut wire.resources)?;
        let symbols = reader.symbols(&mut wire.symbols)?;
        let funcs = reader.funcs(&mut wire.funcs, &resources, sources, &locations)?;
        let mut wire_stacks = wire.stacks.unwrap_or_default();
        let frames = reader.frames(&mut wire.frames, &funcs, &symbols, &locations, &wire_stacks)?;
        let profile = &mut builder.profile;
        code.pages = frames
            .iter()
            .map(|&frame| profile.frames.get(frame).page)
            .filter(|&page| page != 0)
            .collect();
        let categories = std::mem::take(&mut wire_stacks.categories);
        code.stacks = stacks::append(wire_stacks, &frames, &mut profile.stacks)?;
        if wire.frames.has("flags") {
            stacks::recover_inline_depths(profile);
        }
        stacks::keep_idleness(code.stacks, &categories, &header.categories, builder);
        Ok(code)
    }
}

struct CodeReader<'a> {
    strings: &'a [StrId],
    header: &'a Header,
    builder: &'a mut Builder,
    /// Threads repeat each other's rows. Shared tables are taken as they are, since two equal
    /// functions there are two symbols of the same name.
    joins_equal_rows: bool,
}

/// Binds each name to the cells of a column.
macro_rules! cells {
    ($table:expr, $($name:ident = $column:literal),*) => { $(let $name = $table.cells($column)?;)* };
}

impl CodeReader<'_> {
    fn sources(&mut self, table: &mut Table) -> Result<Vec<SourceId>> {
        let rows = table.rows("filename")?;
        cells!(
            table,
            file = "filename",
            line = "startLine",
            column = "startColumn",
            map = "sourceMapURL",
            content = "content"
        );
        let id = table.cells(if table.has("id") { "id" } else { "uuid" })?;
        let read = |row| {
            let mut text =
                |cells: &Cells| cells.value(row).as_str().map(|text| self.builder.string(text));
            let mut source = Source::new(file.required(row, self.strings)?);
            (source.id, source.content) = (text(&id), text(&content));
            source.start_line = line.unsigned(row)?.unwrap_or(1);
            source.start_column = column.unsigned(row)?.unwrap_or(1);
            source.source_map_url = map.optional(row, self.strings)?;
            Ok(self.builder.source(source))
        };
        (0..rows).map(read).collect()
    }

    fn locations(&mut self, table: &mut Table, sources: &[SourceId]) -> Result<Vec<LocationId>> {
        let rows = table.rows("source")?;
        cells!(table, source = "source", line = "line", column = "column");
        let read = |row| {
            let location = SourceLocation::new(
                source.required(row, sources)?,
                line.unsigned(row)?,
                column.unsigned(row)?,
            );
            Ok(self.builder.location(location))
        };
        (0..rows).map(read).collect()
    }

    fn resources(&mut self, table: &mut Table) -> Result<Vec<ResourceId>> {
        let rows = table.rows("name")?;
        cells!(table, name = "name", kind = "type", host = "host", lib = "lib");
        let read = |row| {
            let kind = kind.optional(row, &RESOURCE_KINDS)?.unwrap_or(ResourceKind::Unknown);
            let mut resource = Resource::new(kind, name.required(row, self.strings)?);
            resource.host = host.optional(row, self.strings)?;
            resource.lib = lib.optional(row, &self.header.libs)?;
            Ok(if self.joins_equal_rows {
                self.builder.resource(resource)
            } else {
                self.builder.profile.resources.push(resource)
            })
        };
        (0..rows).map(read).collect()
    }

    fn symbols(&mut self, table: &mut Table) -> Result<Vec<SymbolId>> {
        let rows = table.rows("name")?;
        cells!(table, name = "name", lib = "libIndex", address = "address", size = "functionSize");
        let read = |row| {
            let lib = lib.required(row, &self.header.libs)?;
            let mut symbol = NativeSymbol::new(
                lib,
                address.address(row)?.unwrap_or(0),
                name.required(row, self.strings)?,
            );
            symbol.size = size.unsigned(row)?;
            Ok(self.builder.symbol(symbol))
        };
        (0..rows).map(read).collect()
    }

    fn funcs(
        &mut self,
        table: &mut Table,
        resources: &[ResourceId],
        sources: &[SourceId],
        locations: &[LocationId],
    ) -> Result<Vec<FuncId>> {
        let rows = table.rows("name")?;
        cells!(
            table,
            name = "name",
            flags = "flags",
            is_js = "isJS",
            relevant = "relevantForJS",
            resource = "resource"
        );
        cells!(
            table,
            source = "source",
            file = "fileName",
            line = "lineNumber",
            column = "columnNumber",
            original = "originalLocation"
        );
        let system_name = table.cells(notes::SYSTEM_NAME)?;
        let read = |row| {
            let flags = Flags(flags.unsigned(row)?);
            let mut func = Func::new(name.required(row, self.strings)?);
            func.system_name = system_name.optional(row, self.strings)?;
            func.is_js = flags.is_set(func_flag::JS) || is_js.flag(row)?;
            func.relevant_for_js =
                flags.is_set(func_flag::RELEVANT_FOR_JS) || relevant.flag(row)?;
            func.resource =
                flags.cell(func_flag::RESOURCE, || resource.optional(row, resources))?;
            func.source = match file.optional(row, self.strings)? {
                Some(file) => Some(self.builder.source(Source::new(file))),
                None => flags.cell(func_flag::SOURCE, || source.optional(row, sources))?,
            };
            func.line = flags.cell(LINE, || line.unsigned(row))?;
            func.column = flags.cell(COLUMN, || column.unsigned(row))?;
            func.original_location =
                flags.cell(ORIGINAL_LOCATION, || original.optional(row, locations))?;
            Ok(if self.joins_equal_rows {
                self.builder.func(func)
            } else {
                self.builder.profile.funcs.push(func)
            })
        };
        (0..rows).map(read).collect()
    }

    fn frames(
        &mut self,
        table: &mut Table,
        funcs: &[FuncId],
        symbols: &[SymbolId],
        locations: &[LocationId],
        stacks: &WireStacks,
    ) -> Result<Vec<FrameId>> {
        let rows = table.rows("func")?;
        let categories = self.frame_categories(table, rows, stacks)?;
        cells!(
            table,
            func = "func",
            flags = "flags",
            address = "address",
            lib = "lib",
            symbol = "nativeSymbol",
            depth = "inlineDepth"
        );
        cells!(
            table,
            line = "line",
            column = "column",
            original = "originalLocation",
            page = "innerWindowID"
        );
        let recorded_name = table.cells(notes::RECORDED_NAME)?;
        let large_address = table.cells(notes::LARGE_ADDRESS)?;
        let has_libs = table.has("lib");
        let read = |row| {
            let flags = Flags(flags.unsigned(row)?);
            let profile = &mut self.builder.profile;
            let mut frame = Frame::new(func.required(row, funcs)?);
            frame.lib = if has_libs {
                flags.cell(frame_flag::ADDRESS, || lib.optional(row, &self.header.libs))?
            } else {
                profile
                    .funcs
                    .get(frame.func)
                    .resource
                    .and_then(|resource| profile.resources[resource].lib)
            };
            frame.address = flags.cell(frame_flag::ADDRESS, || address.address(row))?;
            frame.address =
                frame.address.or_else(|| large_address.value(row).as_str()?.parse().ok());
            frame.recorded_name = recorded_name.optional(row, self.strings)?;
            frame.symbol = flags.cell(frame_flag::SYMBOL, || symbol.optional(row, symbols))?;
            frame.inline_depth =
                depth.unsigned(row)?.unwrap_or(flags.is_set(frame_flag::INLINED).into());
            frame.line = flags.cell(LINE, || line.unsigned(row))?;
            frame.column = flags.cell(COLUMN, || column.unsigned(row))?;
            frame.original_location =
                flags.cell(ORIGINAL_LOCATION, || original.optional(row, locations))?;
            frame.category = categories[row];
            frame.page = page.number(row)?.unwrap_or(0.0) as u64;
            Ok(if self.joins_equal_rows {
                self.builder.frame(frame)
            } else {
                profile.frames.push(frame)
            })
        };
        (0..rows).map(read).collect()
    }

    fn frame_categories(
        &mut self,
        table: &Table,
        rows: usize,
        stacks: &WireStacks,
    ) -> Result<Vec<Option<CategoryId>>> {
        cells!(table, flags = "flags", category = "category", subcategory = "subcategory");
        let read = |row| {
            let number = Flags(flags.unsigned(row)?)
                .cell(frame_flag::CATEGORY, || category.unsigned(row))?;
            self.header
                .categories
                .get(number, subcategory.unsigned(row)?)
                .map_err(|error| category.at(row, error))
        };
        let mut categories = if table.has("category") {
            (0..rows).map(read).collect::<Result<_>>()?
        } else {
            stacks::frame_categories(stacks, rows, &self.header.categories)?
        };
        if self.header.version < 54 && !self.header.categories.has_subcategories() {
            self.categorize_by_jit_tier(table, &mut categories)?;
        }
        Ok(categories)
    }

    /// Before JavaScript had subcategories, `implementation` named the compiler of a frame.
    fn categorize_by_jit_tier(
        &mut self,
        table: &Table,
        categories: &mut [Option<CategoryId>],
    ) -> Result<()> {
        let known = &self.builder.profile.categories;
        let Some(mut jit): Option<Category> =
            known.iter().find(|c| c.name == "JavaScript").cloned()
        else {
            return Ok(());
        };
        cells!(table, implementation = "implementation");
        for (row, category) in categories.iter_mut().enumerate() {
            if let Some(tier) = implementation.optional(row, self.strings)? {
                jit.subcategory = format!("JIT ({})", &self.builder.profile.strings[tier]);
                *category = Some(self.builder.category(jit.clone()));
            }
        }
        Ok(())
    }
}

/// Gives each resource the library, and each function the linker's name, that only frames record.
pub(super) fn recover_links(profile: &mut Profile, has_system_names: bool) {
    for frame in profile.frames.iter() {
        let resource = profile.funcs.get(frame.func).resource;
        if let Some(resource) = resource.map(|resource| &mut profile.resources[resource])
            && resource.kind == ResourceKind::Library
        {
            resource.lib = resource.lib.or(frame.lib);
        }
    }
    if !has_system_names {
        for (id, name) in profile.funcs.ids().zip(implied_system_names(profile)) {
            let mut func = profile.funcs.get(id);
            func.system_name = name;
            profile.funcs.set(id, func);
        }
    }
}
