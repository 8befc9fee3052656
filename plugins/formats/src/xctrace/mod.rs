//! The XML that `xctrace export` writes of a trace of Instruments.

mod cells;
mod table;
mod xml;

use profpipe_core::Result;
use profpipe_core::model::Profile;
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use serde::Deserialize;

use self::cells::{Cell, Cells};
use self::table::Table;

profpipe_core::register_outside_tests! {
    Plugin::importer::<XctraceImporter>("xctrace", "The XML that `xctrace export` writes of Instruments' profiles", sniff)
        .with_endings(&[".xml"])
        .with_features(&[Threads, Times, Labels, Libraries, Lines, SeveralWeights, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let text = probe.text().trim_start();
    let declared = text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>"));
    declared.map_or(text, |(_, rest)| rest.trim_start()).starts_with("<trace-query-result").into()
}

#[derive(Deserialize)]
struct XctraceImporter {}

impl Importer for XctraceImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let mut export = Export::default();
        xml::walk(input.lines(), &mut export)?;
        export.table.finish(export.cells.finish(), cx)
    }
}

#[derive(Default)]
struct Export {
    cells: Cells,
    table: Table,
}

impl Export {
    /// Children come first. The cell is shown with the parent.
    fn element(&mut self, element: xml::Element) -> Result<Option<Cell>> {
        match element.name() {
            b"schema" => self.table.begin(&element.attribute("name")?.unwrap_or_default()),
            b"row" => self.table.add_row(element.children, &mut self.cells.builder)?,
            b"node" => self.table.end(),
            _ => return self.cells.read(&element),
        }
        Ok(None)
    }
}
