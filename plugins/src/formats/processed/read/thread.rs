//! One thread, with its samples and allocations.

use profpipe_core::model::{
    Builder, CpuDeltas, Profile, Samples, StrId, Thread, Tid, Unit, WeightType,
};
use profpipe_core::{Error, Result};
use serde_json::Value;

use super::super::notes::{self, ALLOCATIONS, ThreadNotes};
use super::code::Code;
use super::header::Header;
use super::markers;
use super::stacks::StackRange;
use super::table::Table;
use super::wire::WireThread;
use crate::formats::firefox;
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

    thread.samples = samples(wire.samples.unwrap_or_default(), "samples", indexes.stacks, header)?;
    for (table, (_, name)) in wire.allocations.into_iter().zip(ALLOCATIONS) {
        if let Some(table) = table {
            let mut allocations = samples(table, "bytes", indexes.stacks, header)?;
            allocations.weights[0].kind.name = name.into();
            thread.allocations.push(allocations);
        }
    }
    thread.markers = markers::read(wire.markers, &indexes, header, &mut own.pages, builder)?;
    if header.version < 59 && !own.pages.is_empty() {
        thread.extra.insert("usedInnerWindowIDs".into(), own.pages.iter().copied().collect());
    }
    spell_out_tracer_events(&mut thread, indexes.strings, &builder.profile)?;

    (thread.original_name, thread.description) = (notes.original_name, notes.description);
    thread.sampling = notes.sampling;
    thread.samples.times.take_if(|_| notes.times_are_made_up);
    if let Some((name, unit)) = notes.weight {
        thread.samples.weights[0].kind = WeightType::new(&name, Unit::named(&unit));
    }
    Ok(thread)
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
    samples.columns = table.into_rest(&["stack"])?;
    Ok(samples)
}

/// The events of the old JavaScript tracer are string indexes; they are carried along as text.
fn spell_out_tracer_events(
    thread: &mut Thread,
    strings: &[StrId],
    profile: &Profile,
) -> Result<()> {
    let events = thread
        .extra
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
