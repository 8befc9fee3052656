//! What a counter is, and how the viewer draws it. Older files leave that to its category and name.

use profpipe_core::model::{Column, Columns, Counter, CounterKind, Extra, ThreadId, Unit};
use serde_json::{Value, json};

use super::fields::{FirefoxExtra, members};

/// Each kind with its category and its unit.
const KINDS: [(CounterKind, &str, &str); 4] = [
    (CounterKind::Memory, "Memory", "bytes"),
    (CounterKind::Bandwidth, "Bandwidth", "bytes"),
    (CounterKind::Energy, "power", "pWh"),
    (CounterKind::Cpu, "CPU", "count"),
];

/// An entry of `counters`, from its members and the columns of its samples.
pub(crate) fn read(
    thread: ThreadId,
    mut fields: Extra,
    times: Vec<f64>,
    mut columns: Columns,
) -> Counter {
    let mut text = |key: &str| match fields.remove(key) {
        Some(Value::String(text)) => text,
        _ => String::new(),
    };
    let (name, description, stated_unit) = (text("name"), text("description"), text(UNIT_KEY));
    let category = fields.get("category").and_then(Value::as_str);
    let known = KINDS.into_iter().find(|&(_, own, _)| Some(own) == category);
    let (kind, _, unit) = known.unwrap_or((CounterKind::Other, "", "count"));
    let unit = Unit::named(if stated_unit.is_empty() { unit } else { &stated_unit });
    let mut counter = Counter::new(thread, &name, kind, unit);
    let changes = columns.remove("count").unwrap_or_default();
    counter.changes = match changes {
        Column::Numbers(numbers) if numbers.len() == times.len() => numbers,
        other => (0..times.len()).map(|row| other.get(row).as_f64().unwrap_or(f64::NAN)).collect(),
    };
    (counter.description, counter.times, counter.columns) = (description, times, columns);
    fields.retain(|key, _| key != "category" || known.is_none());
    // It is made again on writing.
    fields.retain(|key, display| key != "display" || *display != assumed(&counter));
    *counter.firefox_mut() = fields;
    counter
}

/// An entry of `profilerOverhead`.
pub(crate) fn read_overhead(
    thread: ThreadId,
    fields: Extra,
    times: Vec<f64>,
    columns: Columns,
) -> Counter {
    let mut counter =
        Counter::new(thread, "profiler overhead", CounterKind::Overhead, Unit::count());
    counter.changes = vec![f64::NAN; times.len()];
    (counter.times, counter.columns) = (times, columns);
    *counter.firefox_mut() = fields;
    counter
}

/// Our own key, which the viewer passes over.
const UNIT_KEY: &str = "profpipeUnit";

/// The members of an entry of `counters`, with the `display` that the viewer needs.
pub(crate) fn write(counter: &Counter) -> Extra {
    let mut fields = counter.firefox().clone();
    let (category, unit) = category_and_unit(counter);
    fields.extend(members(
        json!({"name": counter.name, "description": counter.description, "category": category}),
    ));
    fields.extend(
        (counter.unit.name() != unit).then(|| (UNIT_KEY.into(), counter.unit.name().into())),
    );
    let (mut assumed, rows) = assumed_display(category, &counter.name);
    if !fields.contains_key("display") {
        assumed.extend(fields.remove_entry("color").filter(|(_, color)| !color.is_null()));
    }
    if let Value::Object(display) = fields.entry("display").or_insert(assumed.into()) {
        display.entry("tooltipRows").or_insert(rows.into());
    }
    fields
}

fn category_and_unit(counter: &Counter) -> (&str, &str) {
    match KINDS.into_iter().find(|&(kind, ..)| kind == counter.kind) {
        Some((_, category, unit)) => (category, unit),
        None => {
            (counter.firefox().get("category").and_then(Value::as_str).unwrap_or("Other"), "count")
        }
    }
}

fn assumed(counter: &Counter) -> Value {
    let (mut display, rows) = assumed_display(category_and_unit(counter).0, &counter.name);
    display.insert("tooltipRows".into(), rows.into());
    display.into()
}

fn assumed_display(category: &str, name: &str) -> (Extra, Vec<Value>) {
    let (unit, color, order, label, rows) = match (category, name) {
        ("Bandwidth", _) => ("bytes", "blue", 10, "Bandwidth", bandwidth_rows()),
        ("Memory", _) => ("bytes", "orange", 20, "Memory", memory_rows()),
        ("power", _) => ("pWh", "grey", 30, name, power_rows()),
        ("CPU", "processCPU") => (
            "percent",
            "grey",
            40,
            "Process CPU",
            vec![row("cpu-ratio", json!({"unit": "percent"}), "cpu", "CPU")],
        ),
        _ => {
            let count = json!({"type": "value", "source": "count", "format": {"unit": "number"}, "label": name});
            ("", "grey", 50, name, vec![count])
        }
    };
    let is_memory = category == "Memory";
    let display = json!({
        "graphType": if is_memory { "line-accumulated" } else { "line-rate" },
        "markerSchemaLocation": is_memory.then_some("timeline-memory"),
        "unit": unit,
        "color": color,
        "sortWeight": order,
        "label": label,
    });
    (members(display), rows)
}

/// The keys and labels are the viewer's: it shows and translates a counter by them.
fn row(source: &str, format: Value, key: &str, label: &str) -> Value {
    let mut row = json!({"type": "value", "source": source, "format": format, "label": label, "labelKey": key});
    if source.starts_with("selection-") {
        row["requiresPreviewSelection"] = true.into();
    }
    row
}

fn bandwidth_rows() -> Vec<Value> {
    let data = |unit: &str| json!({"unit": unit, "co2": "per-byte"});
    vec![
        row("rate", data("bytes-per-second"), "bandwidth-speed", "Transfer speed for this sample"),
        row(
            "sample-number",
            json!({"unit": "number"}),
            "bandwidth-operations",
            "read/write operations since the previous sample",
        ),
        json!({"type": "separator"}),
        row(
            "accumulated",
            data("bytes"),
            "bandwidth-cumulative",
            "Data transferred up to this time",
        ),
        row(
            "count-range",
            data("bytes"),
            "bandwidth-total-graph",
            "Data transferred in the visible range",
        ),
        row(
            "selection-total",
            data("bytes"),
            "bandwidth-total-selection",
            "Data transferred in the current selection",
        ),
    ]
}

fn memory_rows() -> Vec<Value> {
    vec![
        row(
            "accumulated",
            json!({"unit": "bytes"}),
            "memory-relative",
            "relative memory at this time",
        ),
        row("count-range", json!({"unit": "bytes"}), "memory-range", "memory range in graph"),
        row(
            "sample-number",
            json!({"unit": "number"}),
            "memory-operations",
            "allocations and deallocations since the previous sample",
        ),
    ]
}

fn power_rows() -> Vec<Value> {
    let scaled = |scale: &str| json!({"unit": "number", "co2": "per-watthour", "scale": scale});
    vec![
        row("count", scaled("power"), "power", "Power"),
        row(
            "selection-total",
            scaled("energy"),
            "power-energy-preview",
            "Energy used in the current selection",
        ),
        row(
            "selection-rate",
            scaled("power"),
            "power-average-preview",
            "Average power in the current selection",
        ),
        row(
            "committed-range-total",
            scaled("energy"),
            "power-energy-range",
            "Energy used in the visible range",
        ),
    ]
}
