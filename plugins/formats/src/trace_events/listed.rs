//! The list `samples`, and the `stackFrames` that it refers to.

use indexmap::IndexSet;
use profpipe_core::analysis::split_place;
use profpipe_core::json::JsonReader;
use profpipe_core::model::{Builder, Samples};
use profpipe_core::{Error, Result};
use rustc_hash::FxBuildHasher;

use super::wire::{Place, Sample, StackFrame};
use crate::v8::nodes::{CallFrame, Node, Nodes};
use crate::v8::tree::Tree;

/// Above every id that is a number.
const FIRST_NAMED_ID: i64 = 1 << 40;

struct Row {
    time: f64,
    weight: f64,
    /// 0 for none.
    frame: i64,
    place: usize,
}

#[derive(Default)]
pub(super) struct Listed {
    rows: Vec<Row>,
    places: IndexSet<Place, FxBuildHasher>,
    frames: Nodes,
    /// The ids of frames that are no plain numbers.
    named_ids: IndexSet<String>,
}

impl Listed {
    pub(super) fn read_sample(&mut self, json: &mut JsonReader) -> Result<()> {
        let Sample { ts, place, sf, weight } = Sample::read(json)?;
        let time = ts.ok_or_else(|| json.error("missing field `ts`"))?;
        let (frame, place) =
            (sf.map_or(0, |id| self.node_id(&id.0)), self.places.insert_full(place).0);
        self.rows.push(Row { time, weight: weight.unwrap_or(1.0), frame, place });
        Ok(())
    }

    pub(super) fn read_frame(&mut self, id: &str, json: &mut JsonReader) -> Result<()> {
        let frame = StackFrame::read(json)?;
        let (id, parent) = (self.node_id(id), frame.parent.as_ref().map(|it| self.node_id(&it.0)));
        self.frames.push(Node { id: Some(id), parent, call: call_of(frame), ..Node::default() });
        Ok(())
    }

    /// From 1 up.
    fn node_id(&mut self, id: &str) -> i64 {
        let is_plain = id == "0" || !id.starts_with(['0', '+']);
        match id.parse::<u32>().ok().filter(|_| is_plain) {
            Some(number) => i64::from(number) + 1,
            None => FIRST_NAMED_ID + self.named_ids.insert_full(id.into()).0 as i64,
        }
    }

    fn spelled(&self, node_id: i64) -> String {
        let named = usize::try_from(node_id - FIRST_NAMED_ID);
        named.map_or_else(|_| (node_id - 1).to_string(), |at| self.named_ids[at].clone())
    }

    pub(super) fn times(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().map(|row| row.time)
    }

    pub(super) fn tables(
        self,
        origin: f64,
        builder: &mut Builder,
    ) -> Result<Vec<(Place, Samples)>> {
        let tree = Tree::new(&self.frames).map_err(|error| error.at("stackFrames"))?;
        let stacks = tree.stacks(builder).map_err(|error| error.at("stackFrames"))?;
        let mut tables = vec![Samples::default(); self.places.len()];
        for (number, row) in self.rows.iter().enumerate() {
            let unknown = || {
                Error::new(format!(
                    "samples[{number}]: no frame has the id {}",
                    self.spelled(row.frame)
                ))
            };
            let stack = match row.frame {
                0 => None,
                id => stacks[tree.find(id).ok_or_else(unknown)?],
            };
            tables[row.place].push(stack, Some((row.time - origin) / 1e3), &[row.weight]);
        }
        Ok(self.places.into_iter().zip(tables).collect())
    }
}

/// The place in one of Hermes's names is where the function was running, and not where it starts.
fn call_of(frame: StackFrame) -> CallFrame {
    let mut call = call_named(frame.name);
    call.running = call.line_number.zip(call.column_number);
    let whole = |number: Option<f64>| number.map(|number| i64::from(number as i32));
    if let Some((line, column)) = whole(frame.func_line).zip(whole(frame.func_column)) {
        (call.line_number, call.column_number) = (Some(line - 1), Some(column - 1));
    } else if let Some(start) = whole(frame.func_virt_addr) {
        // Source maps take the bytecode for one long line.
        (call.line_number, call.column_number) = (Some(0), Some(start));
        call.running = Some((0, start + whole(frame.offset).unwrap_or(0)));
    }
    call
}

/// Hermes writes `name(url:line:column)`, counting from 1.
fn call_named(text: String) -> CallFrame {
    let parts = text.strip_suffix(')').and_then(|text| text.split_once('('));
    let from_zero = |number: u32| Some(i64::from(number) - 1);
    match parts.map(|(name, place)| (name, split_place(place))) {
        Some((name, (url, Some(line), Some(column)))) => CallFrame {
            function_name: Some(name.into()),
            url: Some(url.into()),
            line_number: from_zero(line),
            column_number: from_zero(column),
            running: None,
        },
        _ => CallFrame { function_name: Some(text), ..CallFrame::default() },
    }
}
