//! A function's machine code, with the weight of each instruction.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use indexmap::IndexSet;
use profpipe_core::analysis::{FunctionId, Selection, round_sum};
use profpipe_core::model::{Frame, LibId};
use profpipe_core::plugin::Disassembler;
use profpipe_core::report::{Amount, Cell, Line, Row, Summary, Table};
use profpipe_core::{Error, Result};
use serde::Serialize;

/// How many instructions are shown on each side of a hot one, where there is no room for all.
const CONTEXT: usize = 2;

#[derive(Serialize)]
pub(super) struct HotInstruction {
    /// The function's own, or that of a function that it was inlined into.
    symbol: String,
    address: String,
    text: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(rename = "self")]
    own: Amount,
    total: Amount,
    pub source: Option<String>,
    /// Whether instructions before it were left out.
    #[serde(skip)]
    follows_gap: bool,
}

/// By library and address: the self weight and the total.
pub(super) struct AddressWeights(BTreeMap<(LibId, u64), [f64; 2]>);

fn place(frame: Frame) -> Option<(LibId, u64)> {
    frame.lib.zip(frame.address)
}

impl AddressWeights {
    pub(super) fn new(selection: &Selection) -> Self {
        let profile = selection.weighted.profile;
        let mut places = IndexSet::new();
        let group_of = |frame| Some(places.insert_full(place(frame)?).0 as u32);
        let groups: Vec<Option<u32>> = profile.frames.iter().map(group_of).collect();
        let weights = super::weigh_groups(selection, &groups, places.len());
        Self(places.into_iter().zip(weights).collect())
    }

    /// All instructions of the symbols in which the function was sampled.
    pub(super) fn instructions(
        &self,
        function: FunctionId,
        selection: &Selection,
        dirs: &[PathBuf],
    ) -> Result<Vec<HotInstruction>> {
        let (profile, functions) = (selection.weighted.profile, selection.functions());
        let mut sampled: BTreeMap<LibId, BTreeSet<u64>> = BTreeMap::new();
        let frames = profile.frames.ids().filter(|&frame| functions.of(frame) == function);
        for it in frames
            .filter_map(|frame| place(profile.frames.get(frame)))
            .filter(|it| self.0[it] != [0.0; 2])
        {
            sampled.entry(it.0).or_default().insert(it.1);
        }
        if sampled.is_empty() {
            return Err(Error::new("the profile has no addresses of it"));
        }
        let mut all = Vec::new();
        for (lib, addresses) in sampled {
            let (addresses, others) =
                (Vec::from_iter(addresses), self.0.range((lib, 0)..=(lib, u64::MAX)));
            let others = Vec::from_iter(others.map(|((_, address), _)| *address));
            for routine in Disassembler::registered()?.0(profile, lib, [&addresses, &others], dirs)?
            {
                all.extend(routine.instructions.into_iter().map(|it| {
                    let sum =
                        |way: usize| it.sampled.iter().map(|&at| self.0[&(lib, at)][way]).sum();
                    let [own, total] = [0, 1].map(|way| Amount(round_sum(sum(way))));
                    let (symbol, address) = (routine.name.clone(), format!("{:#x}", it.address));
                    HotInstruction {
                        symbol,
                        address,
                        text: it.text,
                        file: it.file,
                        line: it.line,
                        own,
                        total,
                        source: None,
                        follows_gap: false,
                    }
                }));
            }
        }
        Ok(all)
    }
}

/// Keeps the heaviest with their neighbours, and returns how many go.
pub(super) fn keep_hottest(all: &mut Vec<HotInstruction>, most: usize) -> usize {
    if all.len() <= most {
        return 0;
    }
    let mut hot = Vec::from_iter((0..all.len()).filter(|&at| all[at].total.0 != 0.0));
    hot.sort_by(|&a, &b| all[b].total.0.abs().total_cmp(&all[a].total.0.abs()));
    let around = |&at: &usize| {
        [at].into_iter().chain(at.saturating_sub(CONTEXT)..all.len().min(at + CONTEXT + 1))
    };
    let mut kept: IndexSet<usize> = hot.iter().flat_map(around).collect();
    kept.truncate(most);
    let (before, mut next) = (all.len(), 0);
    all.retain_mut(|it| {
        it.follows_gap = next > 0 && !kept.contains(&(next - 1));
        next += 1;
        kept.contains(&(next - 1))
    });
    before - all.len()
}

/// One for each symbol. A source line stands above the instructions that were made of it.
pub(super) fn tables(all: &[HotInstruction], summary: &Summary) -> Vec<Table> {
    let table = |routine: &[HotInstruction]| {
        let (mut rows, mut shown) = (Vec::new(), None);
        let without_weights = |label| Row { cells: vec![Cell::Blank; 5], label };
        for it in routine {
            rows.extend(it.follows_gap.then(|| without_weights(Line::new("  …"))));
            let place = it.file.as_deref().zip(it.line);
            if let Some((file, line)) = place.filter(|_| place != shown) {
                rows.push(without_weights(super::source_label(file, line, it.source.as_deref())));
            }
            shown = place;
            let cells = |weight: Amount| {
                if weight.0 == 0.0 { vec![Cell::Blank; 2] } else { summary.cells(weight) }
            };
            let cells =
                [cells(it.own), cells(it.total), vec![Cell::Text(it.address.clone())]].concat();
            rows.push(Row { cells, label: Line::new("  ").name(&it.text) });
        }
        let columns = ["self %", "self", "total %", "total", "address", "instruction"];
        Table::new(Line::new("the instructions of ").name(&routine[0].symbol), &columns, rows)
    };
    all.chunk_by(|a, b| a.symbol == b.symbol).map(table).collect()
}
