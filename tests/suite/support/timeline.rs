//! The events of a processed profile of version 70, for comparing two that are numbered differently.

use serde_json::{Value, json};

const PAYLOAD_TIMES: [&str; 12] = [
    "/startTime",
    "/endTime",
    "/cause/time",
    "/domainLookupStart",
    "/domainLookupEnd",
    "/connectStart",
    "/tcpConnectEnd",
    "/secureConnectionStart",
    "/connectEnd",
    "/requestStart",
    "/responseStart",
    "/responseEnd",
];

/// Each thread's samples and then its markers, with indexes resolved and `shift` added to times.
pub fn timeline(profile: &Value, shift: f64) -> Vec<Value> {
    let threads = 0..profile["threads"].as_array().unwrap().len();
    let of_thread = |thread| [samples(profile, thread, shift), markers(profile, thread, shift)];
    threads.flat_map(of_thread).flatten().collect()
}

pub fn samples(profile: &Value, thread: usize, shift: f64) -> Vec<Value> {
    let table = &profile["threads"][thread]["samples"];
    let sample = |row: usize| {
        json!({
            "stack": stack(profile, &table["stack"][row]),
            "time": shifted(&table["time"][row], shift),
            "weight": table["weight"][row].as_f64().unwrap_or(1.0),
            "unit": table["weightType"],
        })
    };
    (0..index(&table["length"])).map(sample).collect()
}

pub fn markers(profile: &Value, thread: usize, shift: f64) -> Vec<Value> {
    let table = &profile["threads"][thread]["markers"];
    let marker = |row: usize| {
        let phase = index(&table["phase"][row]);
        json!({
            "name": string(profile, &table["name"][row]),
            "phase": phase,
            "start": (phase != 3).then(|| shifted(&table["startTime"][row], shift)),
            "end": (phase % 2 == 1).then(|| shifted(&table["endTime"][row], shift)),
            "category": profile["meta"]["categories"][index(&table["category"][row])]["name"],
            "data": payload(profile, table["data"][row].clone(), shift),
        })
    };
    (0..index(&table["length"])).map(marker).collect()
}

fn payload(profile: &Value, mut data: Value, shift: f64) -> Value {
    let schemas = profile["meta"]["markerSchema"].as_array().unwrap();
    let schema = schemas.iter().find(|schema| schema["name"] == data["type"]);
    let fields = schema.into_iter().flat_map(|schema| schema["fields"].as_array().unwrap());
    let indexed = fields.filter(|field| {
        field["format"].as_str().is_some_and(|f| f == "unique-string" || f.ends_with("flow-id"))
    });
    let url = (data["type"] == "CompositorScreenshot").then_some("url");
    for key in indexed.map(|field| field["key"].as_str().unwrap()).chain(url) {
        if let Some(value) = data.get_mut(key).filter(|value| !value.is_null()) {
            *value = string(profile, value).clone();
        }
    }
    for pointer in PAYLOAD_TIMES {
        if let Some(time) = data.pointer_mut(pointer).filter(|time| time.is_number()) {
            *time = shifted(time, shift);
        }
    }
    if let Some(cause) = data.pointer_mut("/cause/stack") {
        *cause = stack(profile, cause);
    }
    data
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no index")) as usize
}

fn shifted(time: &Value, shift: f64) -> Value {
    time.as_f64().map(|time| time + shift).into()
}

fn string<'a>(profile: &'a Value, number: &Value) -> &'a Value {
    &profile["shared"]["stringArray"][index(number)]
}

/// Function names, from the leaf.
fn stack(profile: &Value, stack: &Value) -> Value {
    let shared = &profile["shared"];
    let parent = |&row: &usize| {
        Some(index(&shared["stackTable"]["prefixOffset"][row]))
            .filter(|&up| up > 0)
            .map(|up| row - up)
    };
    let name = |row: usize| {
        let func = &shared["frameTable"]["func"][index(&shared["stackTable"]["frame"][row])];
        string(profile, &shared["funcTable"]["name"][index(func)]).clone()
    };
    std::iter::successors((!stack.is_null()).then(|| index(stack)), parent).map(name).collect()
}
