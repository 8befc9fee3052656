//! How the viewer draws a counter. Older files leave that to its category and name.

use profpipe_core::model::Extra;
use serde_json::{Value, json};

use super::fields::members;

/// Gives a counter the `display`, with `tooltipRows`, that the viewer assumes where it has none.
pub(crate) fn complete_display(counter: &mut Extra) {
    let text = |key: &str| counter.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    let (mut assumed, rows) = assumed_display(&text("category"), &text("name"));
    if !counter.contains_key("display") {
        assumed.extend(counter.remove_entry("color").filter(|(_, color)| !color.is_null()));
    }
    if let Value::Object(display) = counter.entry("display").or_insert(assumed.into()) {
        display.entry("tooltipRows").or_insert(rows.into());
    }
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
