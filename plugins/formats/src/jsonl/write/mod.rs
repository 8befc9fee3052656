//! Writes what the other lines refer to, and then each thread's samples, markers and counters.

mod code;
mod events;

use std::io::Write;

use indexmap::IndexSet;
use profpipe_core::Result;
use profpipe_core::analysis::{WeightOption, name_and_id};
use profpipe_core::model::{Profile, Start, ThreadId, WeightType};
use profpipe_core::plugin::{Context, Exporter};
use profpipe_core::report::Amount;
use profpipe_core::wording::printable_json;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::code::Code;
use super::wire::{self, Key};

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct JsonlExporter(WeightOption);

impl Exporter for JsonlExporter {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let (profile, lines) = (&profiles[0], &mut Lines { out, is_terminal: cx.is_terminal() });
        let default = profile.find_weight(self.0.name())?.kind;
        let writer = Writer::new(profile, &default)?;
        lines.typed("profile", writer.header())?;
        for (kind, name) in writer.kinds.iter().zip(&writer.weight_names) {
            lines.typed("weight", weight(name, kind, None))?;
        }
        for id in profile.threads.ids() {
            writer.declare_thread(id, self.0.name().is_none(), lines)?;
        }
        writer.code.declare(lines)?;
        for schema in &profile.marker_schemas {
            let (name, definition) = (schema.name.clone(), schema.definition.clone());
            lines.typed("schema", wire::Schema { name, definition })?;
        }
        writer.write_events(lines)
    }
}

struct Lines<'a> {
    out: &'a mut dyn Write,
    is_terminal: bool,
}

impl Lines<'_> {
    fn write(&mut self, object: impl Serialize) -> Result<()> {
        let json = serde_json::to_string(&object)?;
        let json = if self.is_terminal { printable_json(&json) } else { json };
        Ok(writeln!(self.out, "{json}")?)
    }

    fn typed(&mut self, kind: &str, object: impl Serialize) -> Result<()> {
        #[derive(Serialize)]
        struct Typed<'a, T> {
            r#type: &'a str,
            #[serde(flatten)]
            object: T,
        }
        self.write(Typed { r#type: kind, object })
    }
}

struct Writer<'a> {
    profile: &'a Profile,
    code: Code<'a>,
    /// By thread.
    threads: Vec<String>,
    /// The default first.
    kinds: IndexSet<&'a WeightType>,
    weight_names: Vec<String>,
}

impl<'a> Writer<'a> {
    fn new(profile: &'a Profile, default: &'a WeightType) -> Result<Self> {
        let mut namesakes: FxHashMap<&str, usize> = FxHashMap::default();
        profile.threads.iter().for_each(|thread| *namesakes.entry(&thread.name).or_default() += 1);
        let threads = profile.threads.iter().map(|thread| match namesakes[&*thread.name] {
            1 => thread.name.clone(),
            _ => name_and_id(thread),
        });
        let firsts = profile.threads.iter().map(|thread| &thread.tables[0].weights[0].kind);
        let kinds =
            IndexSet::from_iter([default].into_iter().chain(profile.weight_types()).chain(firsts));
        let weight_names = distinct(kinds.iter().map(|kind| kind.name.clone()));
        Ok(Self {
            profile,
            code: Code::new(profile)?,
            threads: distinct(threads),
            kinds,
            weight_names,
        })
    }

    fn thread(&self, id: ThreadId) -> Key {
        Key(self.threads[id.index()].clone())
    }

    fn weight_name(&self, kind: &WeightType) -> &str {
        self.kinds.get_index_of(kind).map_or("", |position| &self.weight_names[position])
    }

    fn header(&self) -> wire::Header {
        let meta = &self.profile.meta;
        let start = Some(Amount(meta.start.ms()));
        wire::Header {
            version: Amount(wire::VERSION.into()),
            product: meta.product.clone(),
            main_executable: meta.main_executable.clone(),
            date: start.filter(|_| matches!(meta.start, Start::Date(_))),
            clock: start.filter(|_| matches!(meta.start, Start::Clock(_))),
            start: meta.recording_start.map(Amount),
            end: meta.recording_end.map(Amount),
            duration: meta.duration.map(Amount),
            interval: meta.interval.map(Amount),
            elapsed: meta.outcome.elapsed_ms.map(Amount),
            failure: meta.outcome.failure,
            symbolicated: meta.symbolicated,
            default_thread: meta.default_thread.map(|id| self.thread(id)),
            caveats: meta.caveats.clone(),
        }
    }

    fn declare_thread(&self, id: ThreadId, keeps_default: bool, lines: &mut Lines) -> Result<()> {
        let thread = &self.profile.threads[id];
        let process = &self.profile.processes[thread.process];
        let default = &thread.tables[0].weights[0].kind;
        let has_own_default = keeps_default && default != self.kinds[0];
        let declaration = wire::Thread {
            thread: self.thread(id),
            name: Some(thread.name.clone()),
            tid: Some(Key(thread.tid.to_string())),
            pid: Some(Key(process.pid.clone())),
            process: process.name.clone(),
            system: process.system,
            main: thread.is_main,
            original_name: thread.original_name.clone(),
            description: thread.description.clone(),
            start: thread.start.map(Amount),
            end: thread.end.map(Amount),
            default_weight: has_own_default.then(|| self.weight_name(default).into()),
            cpu_unit: thread.tables.iter().find_map(|table| Some(table.cpu.as_ref()?.unit.clone())),
        };
        lines.typed("thread", declaration)?;
        let filled = thread.tables.iter().filter(|table| !table.is_empty());
        for kind in filled.flat_map(|table| &table.weights).map(|weights| &weights.kind) {
            if self.kinds.get(kind).is_some_and(|usual| !usual.is_exactly(kind)) {
                lines
                    .typed("weight", weight(self.weight_name(kind), kind, Some(self.thread(id))))?;
            }
        }
        Ok(())
    }
}

fn weight(name: &str, kind: &WeightType, thread: Option<Key>) -> wire::Weight {
    let WeightType { unit, quantity, period, .. } = kind.clone();
    wire::Weight { name: name.into(), unit: Some(unit), measures: Some(quantity), period, thread }
}

/// Numbers the later ones of equal names, so that lines can refer to each.
fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let (mut taken, mut uses) = (IndexSet::new(), FxHashMap::default());
    for name in names {
        let number: &mut usize = uses.entry(name.clone()).or_insert(1);
        let mut key = name.clone();
        while !taken.insert(key) {
            *number += 1;
            key = format!("{name} #{number}");
        }
    }
    Vec::from_iter(taken)
}
