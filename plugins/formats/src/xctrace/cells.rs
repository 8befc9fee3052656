//! The elements within a row. Each is given once with an `id`, and from then on as a `ref`.

use std::str::FromStr;

use profpipe_core::import::{RecentStacks, as_caller};
use profpipe_core::model::{
    Builder, FrameId, LibId, Profile, SourceId, StackId, StrId, is_address,
};
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result};
use rustc_hash::FxHashMap;

use super::xml::Element;
use crate::apple::hex;
use crate::apple::images::mach_o;
use crate::apple::sources::Sources;

#[derive(Clone, Copy)]
pub(super) enum Cell {
    /// In nanoseconds.
    Time(u64),
    /// In nanoseconds or cycles.
    Weight(u64),
    Core(u32),
    State(StrId),
    /// A pid or a thread's id.
    Id(i64),
    Process(Named),
    /// With its process.
    Thread(Named, Option<Named>),
    /// With its load address.
    Binary(LibId, Option<u64>),
    Path(SourceId),
    Source(SourceId, u32),
    Frame(FrameId),
    Backtrace(Option<StackId>),
    /// What Xcode wrote for a backtrace before it wrote frames.
    Addresses,
}

#[derive(Clone, Copy)]
pub(super) struct Named {
    pub id: i64,
    pub name: StrId,
}

/// What is in the first of the cells that fits the pattern.
macro_rules! find {
    ($cells:expr, $pattern:pat => $value:expr) => {
        $cells.iter().find_map(|cell| if let $pattern = *cell { Some($value) } else { None })
    };
}
pub(super) use find;

#[derive(Default)]
pub(super) struct Cells {
    pub builder: Builder,
    by_id: FxHashMap<u64, Option<Cell>>,
    sources: Sources,
    recent_callers: RecentStacks<FrameId>,
    has_names: bool,
}

impl Cells {
    /// None for an element that is of no use here.
    pub(super) fn read(&mut self, element: &Element) -> Result<Option<Cell>> {
        if let Some(id) = element.attribute("ref")? {
            return self.earlier(number(&id)?);
        }
        let cell = self.define(element)?;
        if let Some(id) = element.attribute("id")? {
            self.by_id.insert(number(&id)?, cell);
        }
        Ok(cell)
    }

    pub(super) fn earlier(&self, id: u64) -> Result<Option<Cell>> {
        let known = self.by_id.get(&id).copied();
        known.ok_or_else(|| Error::new(format!("no earlier element has the id {id}")))
    }

    fn define(&mut self, element: &Element) -> Result<Option<Cell>> {
        let Element { text, children, .. } = *element;
        let attribute = |name| Ok::<_, Error>(element.attribute(name)?.unwrap_or_default());
        let builder = &mut self.builder;
        let id = find!(children, Cell::Id(id) => id);
        Ok(match element.name() {
            b"sample-time" => Some(Cell::Time(number(text)?)),
            b"weight" | b"cycle-weight" => Some(Cell::Weight(number(text)?)),
            b"core" => Some(Cell::Core(number(text)?)),
            b"thread-state" => Some(Cell::State(builder.string(text))),
            b"pid" | b"tid" => Some(Cell::Id(number(text)?)),
            b"process" => {
                let shown = attribute("fmt")?;
                let name = builder.string(shown.rsplit_once(" (").map_or(&shown, |it| it.0));
                id.map(|id| Cell::Process(Named { id, name }))
            }
            b"thread" => {
                let (shown, process) =
                    (attribute("fmt")?, find!(children, Cell::Process(it) => it));
                id.map(|id| {
                    // As in `Main Thread 0x1a (App, pid: 7)`, where the id may be in brackets.
                    let name = shown.split_once(&format!("{id:#x}")).map_or(&*shown, |it| it.0);
                    let name = builder.string(name.trim_end_matches([' ', '(']));
                    Cell::Thread(Named { id, name }, process)
                })
            }
            b"binary" => {
                let (name, path) = (attribute("name")?, attribute("path")?);
                let mut lib =
                    mach_o(if path.is_empty() { &name } else { &path }, &attribute("UUID")?);
                lib.arch = element.attribute("arch")?.map(Into::into);
                Some(Cell::Binary(builder.lib(lib), hex(&attribute("load-addr")?)))
            }
            b"path" => Some(Cell::Path(builder.source_file(text))),
            b"source" => {
                let line = element.attribute("line")?.map_or(Ok(0), |line| number(&line))?;
                find!(children, Cell::Path(source) => Cell::Source(source, line))
            }
            b"frame" => Some(self.frame(&attribute("name")?, hex(&attribute("addr")?), children)),
            b"text-addresses" => Some(Cell::Addresses),
            b"backtrace" | b"tagged-backtrace" => {
                let inner =
                    find!(children, inner @ (Cell::Backtrace(_) | Cell::Addresses) => inner);
                inner.or_else(|| Some(Cell::Backtrace(self.stack(children))))
            }
            _ => None,
        })
    }

    fn frame(&mut self, name: &str, address: Option<u64>, children: &[Cell]) -> Cell {
        let (lib, start) = find!(children, Cell::Binary(lib, start) => (lib, start)).unzip();
        let offset = address.zip(start.flatten()).and_then(|(at, start)| at.checked_sub(start));
        let is_named = !name.is_empty() && !is_address(name);
        self.has_names |= is_named;
        let mut frame = match (is_named, offset, address) {
            (false, Some(offset), _) => self.builder.address_frame(offset, lib),
            (false, _, Some(address)) if lib.is_none() => self.builder.address_frame(address, None),
            _ => self.builder.native_frame(if name.is_empty() { "???" } else { name }, lib),
        };
        frame.address = frame.address.or(offset);
        if let Some((source, line)) = find!(children, Cell::Source(source, line) => (source, line))
        {
            self.sources.place(&mut frame, source, line);
        }
        Cell::Frame(self.builder.frame(frame))
    }

    /// The frames come leaf first.
    fn stack(&mut self, cells: &[Cell]) -> Option<StackId> {
        let frames = cells.chunks(1).filter_map(|cell| find!(cell, Cell::Frame(it) => it));
        let (frames, builder) = (Vec::from_iter(frames), &mut self.builder);
        let (&leaf, callers) = frames.split_first()?;
        let callers = self
            .recent_callers
            .intern(0, callers, builder, |&it, _, builder| as_caller(it, builder));
        Some(builder.stack(callers, leaf))
    }

    pub(super) fn finish(self) -> Profile {
        let mut profile = self.builder.finish();
        self.sources.finish(&mut profile);
        profile.meta.symbolicated = Some(self.has_names);
        profile
    }
}

fn number<T: FromStr>(text: &str) -> Result<T> {
    text.parse()
        .map_err(|_| Error::new(format!("expected a whole number, found {}", excerpt(text))))
}
