//! Inputs that are large in one way only.

use std::path::Path;

use serde_json::{Value, json};

/// Two functions that call each other, with time at every depth.
pub fn recursion(path: &Path, depth: usize) {
    let call = |level: usize| {
        let (name, length) = (["even", "odd"][level % 2], 20 * (depth - level));
        json!({"ph": "X", "name": name, "ts": 10 * level, "dur": length})
    };
    std::fs::write(path, Value::from_iter((0..depth).map(call)).to_string()).unwrap();
}

fn write_jsonl(path: &Path, lines: impl Iterator<Item = Value>) {
    let lines = [json!({"type": "profile", "version": 1})].into_iter().chain(lines);
    std::fs::write(path, String::from_iter(lines.map(|line| format!("{line}\n")))).unwrap();
}

/// Each sample has a key of its own.
pub fn label_keys(path: &Path, keys: usize) {
    let sample = |key: usize| json!({"stack": ["main"], "weights": {"samples": 1}, "labels": {format!("key{key}"): "x"}});
    write_jsonl(path, (0..keys).map(sample));
}

/// Each thread has a weight of its own.
pub fn weights(path: &Path, weights: usize) {
    let sample =
        |n: usize| json!({"stack": ["main"], "weights": {format!("w{n}"): 1}, "thread": n});
    write_jsonl(path, (0..weights).map(sample));
}

pub fn runs_with_own_names(folder: &Path, runs: usize) {
    std::fs::create_dir(folder).unwrap();
    for run in 0..runs {
        let lines = (0..10).map(|function| format!("main;run{run}_{function} 1\n"));
        std::fs::write(folder.join(format!("{run}.folded")), String::from_iter(lines)).unwrap();
    }
}
