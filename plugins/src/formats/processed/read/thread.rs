//! One thread, with its samples and allocations.

use profpipe_core::model::{Builder, CpuDeltas, Profile, Samples, StrId, Thread, Tid};
use profpipe_core::{Error, Result};
use serde_json::Value;

use super::super::notes::{self, ALLOCATIONS, ThreadNotes};
use super::super::{labels, stretches};
use super::code::Code;
use super::header::Header;
use super::markers;
use super::stacks::StackRange;
use super::table::Table;
use super::wire::WireThread;
use crate::formats::firefox;
use crate::formats::firefox::extra::FirefoxExtra;
use crate::formats::firefox::fields::take;

/// The tables that a thread's indexes refer to, be they its own or shared.
pub(super) struct Indexes<'a> {
    pub strings: &'a [StrId],
    pub stacks: StackRange,
}

pub(super) fn read(
    mut wire: WireThread,
    shared: &Code,
    header: &mut Header,
    builder: &mut Builder,
) -> Result<Thread> {
    let has_own_stacks = wire.code.stacks.is_some();
    let mut own = Code::read(wire.code, Some(shared), header, builder)?;
    let indexes = Indexes {
        strings: if own.strings.is_empty() { &shared.strings } else { &own.strings },
        stacks: if has_own_stacks { own.stacks } else { shared.stacks },
    };
    let profile = &mut builder.profile;
    let notes: ThreadNotes = take(&mut wire.fields, notes::KEY)?.unwrap_or_default();
    let pid_is_text = wire.fields.get("pid").is_some_and(Value::is_string);
    let mut thread = firefox::thread::read(wire.fields, profile)?;
    if header.version < 46 {
        let has_pid_as_tid = thread.tid == Tid::Text(profile.processes[thread.process].pid.clone());
        thread.is_main = thread.name == "GeckoMain" || pid_is_text || has_pid_as_tid;
    }

    let mut table = wire.samples.unwrap_or_default();
    table.rows("stack")?;
    let stated_stretches = table.take_numbers(stretches::COLUMN)?;
    thread.samples = samples(table, "samples", indexes.stacks, header)?;
    thread.samples.times.take_if(|_| notes.times_are_made_up);
    notes.weight.apply_to(&mut thread, header.sampler);
    set_stretches(&mut thread.samples, stated_stretches, profile.meta.interval);
    labels::take_old_column(&mut thread.samples, builder)?;
    for (table, (_, kind)) in wire.allocations.into_iter().zip(ALLOCATIONS) {
        if let Some(table) = table {
            let mut allocations = samples(table, "bytes", indexes.stacks, header)?;
            allocations.weights[0].kind = kind();
            thread.allocations.push(allocations);
        }
    }
    thread.markers = markers::read(wire.markers, &indexes, header, &mut own.pages, builder)?;
    if header.version < 59 && !own.pages.is_empty() {
        thread
            .firefox_mut()
            .insert("usedInnerWindowIDs".into(), own.pages.iter().copied().collect());
    }
    spell_out_tracer_events(&mut thread, indexes.strings, &builder.profile)?;

    (thread.original_name, thread.description) = (notes.original_name, notes.description);
    Ok(thread)
}

fn set_stretches(samples: &mut Samples, stated: Option<Vec<f64>>, interval: Option<f64>) {
    let weights = &samples.weights[0];
    let implied =
        || stretches::implied(samples, (&weights.values, &weights.kind.unit), interval).collect();
    for (row, ms) in stated.unwrap_or_else(implied).into_iter().enumerate() {
        samples.set_stretch(row, ms);
    }
}

fn samples(
    mut table: Table,
    usual_weight: &str,
    stacks: StackRange,
    header: &Header,
) -> Result<Samples> {
    // A column of nothing but nulls is still there, so `stack` always gives the length.
    let rows = table.rows("stack")?;
    let weight_type: Option<String> = take(&mut table.scalars, "weightType")?;
    let mut samples =
        Samples::new([notes::weight_type(weight_type.as_deref().unwrap_or(usual_weight))]);
    let stack = table.cells("stack")?;
    let stack_ids =
        (0..rows).map(|row| Ok(stack.index(row, stacks.rows)?.and_then(|index| stacks.get(index))));
    samples.stacks = stack_ids.collect::<Result<_>>()?;
    samples.times = Some(table.take_times()?);
    samples.weights[0].values = table.take_numbers("weight")?.unwrap_or_else(|| vec![1.0; rows]);
    if let Some(unit) = &header.cpu_unit {
        samples.cpu = table
            .take_numbers("threadCPUDelta")?
            .map(|values| CpuDeltas::new(unit.clone(), values));
    }
    if table.has(labels::COLUMN) {
        let sets = table.cells(labels::COLUMN)?;
        for row in 0..rows {
            samples.set_labels(row, sets.optional(row, &header.label_sets)?.flatten());
        }
    }
    samples.columns = table.into_rest(&["stack", labels::COLUMN])?;
    Ok(samples)
}

/// The events of the old JavaScript tracer are string indexes; they are carried along as text.
fn spell_out_tracer_events(
    thread: &mut Thread,
    strings: &[StrId],
    profile: &Profile,
) -> Result<()> {
    let events = thread
        .firefox_mut()
        .get_mut("jsTracer")
        .and_then(|tracer| tracer.get_mut("events")?.as_array_mut());
    for event in events.into_iter().flatten() {
        let id = event.as_u64().and_then(|index| strings.get(usize::try_from(index).ok()?));
        let id = id.ok_or_else(|| {
            Error::new(format!("jsTracer.events: string index {event} is out of range"))
        })?;
        *event = profile.strings[*id].into();
    }
    Ok(())
}
