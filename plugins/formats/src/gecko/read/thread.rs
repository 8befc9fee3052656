//! One thread and its samples.

use profpipe_core::Result;
use profpipe_core::model::{Builder, Column, CpuDeltas, Extra, Samples, Thread, WeightType};
use profpipe_core::plugin::Context;

use super::super::notes::{self, ThreadNotes};
use super::super::wire::WireThread;
use super::code::Code;
use super::header::Header;
use super::markers;
use super::pages::Pages;
use super::stacks::Stacks;
use crate::firefox;
use crate::firefox::fields::{FirefoxExtra, take};
use crate::firefox::meta::OwnSystems;
use crate::notes::set_marks;

/// The further members that mean the same in a processed profile.
const CARRIED: [&str; 5] =
    ["eTLD+1", "isPrivateBrowsing", "userContextId", "tracedValuesBuffer", "tracedObjectShapes"];

pub(super) fn read(
    mut wire: WireThread,
    code: &mut Code,
    pages: &Pages,
    builder: &mut Builder,
    own_systems: &mut OwnSystems,
    cx: &mut Context,
) -> Result<Thread> {
    let mut fields = std::mem::take(&mut wire.fields);
    let notes: ThreadNotes = take(&mut fields, notes::KEY)?.unwrap_or_default();
    if fields.contains_key("jsTracerEvents") {
        cx.warn("left out the events of the JavaScript tracer, which are not read");
    }
    upgrade(&mut fields, code.header);
    let mut thread = firefox::thread::read(fields, &mut builder.profile)?;
    thread.firefox_mut().retain(|key, _| CARRIED.contains(&key.as_str()));

    let mut stacks = Stacks::new(&wire, code, builder);
    thread.tables[0] = samples(&wire, &mut stacks)?;
    markers::read(&wire, &mut stacks, pages, &mut thread, cx)?;
    stacks.pages.remove(&0);
    if !stacks.pages.is_empty() {
        thread
            .firefox_mut()
            .insert("usedInnerWindowIDs".into(), stacks.pages.into_iter().collect());
    }

    (thread.original_name, thread.description) = (notes.original_name, notes.description);
    let samples = &mut thread.tables[0];
    samples.times.take_if(|_| notes.has_no_times);
    set_marks(samples, notes.idle);
    own_systems.extend(notes.weight.own_system().map(|system| (thread.process, system)));
    let kinds = notes.weight.weights(WeightType::samples(), code.header.sampler);
    samples.weights.iter_mut().zip(kinds).for_each(|(weights, kind)| weights.kind = kind);
    Ok(thread)
}

fn upgrade(fields: &mut Extra, header: &Header) {
    if header.version < 4 && !header.is_legacy && !fields.contains_key("processType") {
        if fields["name"] == "Content" {
            fields.insert("name".into(), "GeckoMain".into());
            fields.insert("processType".into(), "tab".into());
        } else if fields["name"] == "Plugin" {
            fields.insert("processType".into(), "plugin".into());
        }
    }
    let is_main = fields["name"] == "GeckoMain";
    fields.entry("isMainThread").or_insert(is_main.into());
    fields.entry("registerTime").or_insert(0.into());
    // Some writers put the number of `meta.processType` here.
    fields.retain(|key, value| key != "processType" || value.is_string());
    if let Some(values) = fields.remove("tracedValues").filter(|values| values != "") {
        fields.insert("tracedValuesBuffer".into(), values);
    }
}

fn samples(wire: &WireThread, stacks: &mut Stacks) -> Result<Samples> {
    let header = stacks.code.header;
    let mut samples = Samples::default();
    let mut previous = None;
    for row in wire.samples.rows() {
        let stack =
            row.index("stack", stacks.len())?.map_or(Ok(None), |row| stacks.sampled(row))?;
        let next = previous.map_or(0.0, |previous| previous + header.interval);
        let time = row.number("time")?.unwrap_or(next);
        let weight = row.number("weight")?;
        samples.push(stack, Some(time), &[weight.unwrap_or(1.0)]);
        previous = Some(time);
    }
    for name in ["eventDelay", "responsiveness", "argumentValues", "threadCPUDelta"] {
        let column = wire.samples.column(name)?;
        match (column, &header.cpu_unit) {
            (Column::Numbers(numbers), _) if numbers.iter().all(|number| number.is_nan()) => {}
            (Column::Numbers(deltas), Some(unit)) if name == "threadCPUDelta" => {
                samples.cpu = Some(CpuDeltas::new(unit.clone(), deltas));
            }
            (column, _) => drop(samples.columns.insert(name.into(), column)),
        }
    }
    Ok(samples)
}
