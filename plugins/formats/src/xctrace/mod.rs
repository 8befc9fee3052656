//! The XML that `xctrace export` writes of a trace of Instruments.

mod cells;
mod table;
mod xml;

use profpipe_core::Result;
use profpipe_core::model::Profile;
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use serde::Deserialize;

use self::cells::Cells;
use self::table::Table;

profpipe_core::register! {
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
#[serde(deny_unknown_fields)]
struct XctraceImporter {}

impl Importer for XctraceImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut cells, mut table) = (Cells::default(), Table::default());
        xml::walk(input.lines(), |element| {
            match element.name() {
                b"schema" => table.begin(&element.attribute("name")?.unwrap_or_default()),
                b"row" => table.add_row(element.children, &mut cells.builder)?,
                b"node" => table.end(),
                _ => return cells.read(&element),
            }
            Ok(None)
        })?;
        table.finish(cells.finish(), cx)
    }
}
