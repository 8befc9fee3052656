//! One thread, with its samples and allocations.

use profpipe_core::model::{
    Builder, CpuDeltas, Profile, Samples, StrId, Thread, Tid, Unit, WeightType, Weights,
};
use profpipe_core::{Error, Result};
use serde_json::Value;

use super::super::notes::{self, ALLOCATIONS, TableNotes, ThreadNotes};
use super::super::{labels, stretches};
use super::code::Code;
use super::header::Header;
use super::markers;
use super::stacks::StackRange;
use super::table::Table;
use super::wire::WireThread;
use crate::firefox;
use crate::firefox::fields::{FirefoxExtra, take};
use crate::notes::set_marks;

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
    wire.fields.retain(|key, _| !notes.made_up.contains(key));
    let pid_is_text = wire.fields.get("pid").is_some_and(Value::is_string);
    let mut thread = firefox::thread::read(wire.fields, profile)?;
    if header.version < 46 {
        let has_pid_as_tid = thread.tid == Tid::Text(profile.processes[thread.process].pid.clone());
        thread.is_main = thread.name == "GeckoMain" || pid_is_text || has_pid_as_tid;
    }

    thread.format_extra.extend(notes.other_formats);
    header.own_systems.extend(notes.weight.own_system().map(|system| (thread.process, system)));
    let kinds = |plain| notes.weight.weights(plain, header.sampler);
    thread.tables[0] = samples(
        wire.samples.unwrap_or_default(),
        kinds,
        notes.times_are_made_up,
        indexes.stacks,
        header,
    )?;
    labels::take_old_column(&mut thread.tables[0], builder)?;
    if !wire.further_tables.is_empty() && header.notes.stacks != Some(indexes.stacks.rows) {
        header.has_stale_tables = true;
        wire.further_tables.clear();
    }
    let allocations = wire.allocations.into_iter().zip(ALLOCATIONS);
    let allocations = allocations.filter_map(|(table, (_, kind))| Some((table?, Some(kind()))));
    for (mut table, usual) in
        allocations.chain(wire.further_tables.into_iter().map(|it| (it, None)))
    {
        let TableNotes { weights, times_are_made_up } =
            take(&mut table.scalars, notes::KEY)?.unwrap_or_default();
        if usual.is_some() {
            table.scalars.insert("weightType".into(), "bytes".into());
        }
        let kinds = |plain| if weights.is_empty() { vec![usual.unwrap_or(plain)] } else { weights };
        thread.tables.push(samples(table, kinds, times_are_made_up, indexes.stacks, header)?);
    }
    let has_categories = !notes.markers_lack_categories;
    thread.markers =
        markers::read(wire.markers, has_categories, &indexes, header, &mut own.pages, builder)?;
    if header.version < 59 && !own.pages.is_empty() {
        thread
            .firefox_mut()
            .insert("usedInnerWindowIDs".into(), own.pages.iter().copied().collect());
    }
    spell_out_tracer_events(&mut thread, indexes.strings, &builder.profile)?;

    (thread.original_name, thread.description) = (notes.original_name, notes.description);
    Ok(thread)
}

/// `kinds` gives the table's weights, from what the table by itself says of the first.
fn samples(
    mut table: Table,
    kinds: impl FnOnce(WeightType) -> Vec<WeightType>,
    times_are_made_up: bool,
    stacks: StackRange,
    header: &Header,
) -> Result<Samples> {
    // A column of nothing but nulls is still there, so `stack` always gives the length.
    let rows = table.rows("stack")?;
    let weight_type: Option<String> = take(&mut table.scalars, "weightType")?;
    let plain = notes::weight_type(weight_type.as_deref().unwrap_or("samples"));
    let written_unit = plain.unit.clone();
    let mut kinds = kinds(plain).into_iter();
    let mut samples = Samples::new(kinds.next());
    let stack = table.cells("stack")?;
    let stack_ids =
        (0..rows).map(|row| Ok(stack.index(row, stacks.rows)?.and_then(|index| stacks.get(index))));
    samples.stacks = stack_ids.collect::<Result<_>>()?;
    samples.times = Some(table.take_times()?).filter(|_| !times_are_made_up);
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
    let first = &samples.weights[0];
    // A count of events is written as one of samples.
    let unit =
        if first.kind.unit.in_nanoseconds().is_some() { &written_unit } else { &first.kind.unit };
    let implied =
        || stretches::implied(&samples, (&first.values, unit), header.sampler.interval).collect();
    for (row, ms) in
        table.take_numbers(stretches::COLUMN)?.unwrap_or_else(implied).into_iter().enumerate()
    {
        samples.set_stretch(row, ms);
    }
    restore_unit(&mut samples.weights[0], &written_unit);
    // The viewer drops our columns from a table that it cuts.
    for (position, kind) in (1..).zip(kinds) {
        let values = table.take_numbers(&format!("{}{position}", notes::WEIGHT))?;
        let values = values.or((rows == 0).then(Vec::new));
        samples.weights.extend(values.map(|values| Weights::new(kind, values)));
    }
    let marks = table.take_numbers(notes::IDLE)?.unwrap_or_default();
    set_marks(&mut samples, marks.into_iter().map(|mark| mark as u8));
    samples.columns = table.into_rest(&["stack", labels::COLUMN])?;
    Ok(samples)
}

/// The viewer's weight of time is in milliseconds, whatever it was recorded in.
fn restore_unit(weights: &mut Weights, written: &Unit) {
    let Some(factor) = written.factor_to(&weights.kind.unit).filter(|&it| it != 1.0) else {
        return;
    };
    for value in &mut weights.values {
        let exact = *value * factor;
        let is_whole = (exact - exact.round()).abs() <= 4.0 * f64::EPSILON * exact.abs();
        *value = if is_whole { exact.round() } else { exact };
    }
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
