//! Our JSON reader beside serde_json, on the stack tables that are most of a large profile.

use std::io::{BufReader, Read};
use std::path::Path;
use std::time::Instant;

use profpipe::plugin::Input;
use serde::Deserialize;

use crate::peers::large_recording;

#[derive(Deserialize)]
struct Profile {
    threads: Vec<Thread>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    stack_table: Stacks,
}

#[derive(Deserialize)]
struct Stacks {
    frame: Vec<u32>,
    prefix: Vec<Option<u32>>,
}

fn cells_of(profile: Profile) -> usize {
    let tables = profile.threads.iter().map(|thread| &thread.stack_table);
    tables.map(|table| table.frame.len() + table.prefix.len()).sum()
}

fn ours(text: Vec<u8>) -> usize {
    let mut cells = 0;
    let read = Input::from_bytes(text).json().object(|json, key| match key {
        "threads" => json.array(|json| {
            json.object(|json, key| match key {
                "stackTable" => json.object(|json, key| match key {
                    "frame" | "prefix" => json.indexes().map(|column| cells += column.len()),
                    _ => json.skip(),
                }),
                _ => json.skip(),
            })
        }),
        _ => json.skip(),
    });
    read.map(|()| cells).unwrap()
}

type Reader = (&'static str, fn(Vec<u8>) -> usize);

const READERS: [Reader; 3] = [
    ("ours, streaming", ours),
    ("serde_json, streaming", |text| {
        cells_of(serde_json::from_reader(BufReader::new(&text[..])).unwrap())
    }),
    ("serde_json, all in memory", |text| cells_of(serde_json::from_slice(&text).unwrap())),
];

/// It holds the file in memory, so it runs after the parts that measure a child's.
pub fn readers(folder: &Path) {
    let mut text = Vec::new();
    let file = std::fs::File::open(large_recording(folder)).unwrap();
    flate2::read::GzDecoder::new(file).read_to_end(&mut text).unwrap();
    let expected = READERS[2].1(text.clone());
    let mut times = READERS.map(|_| Vec::new());
    for _ in 0..5 {
        for ((_, read), times) in READERS.iter().zip(&mut times) {
            let (text, start) = (text.clone(), Instant::now());
            assert_eq!(read(text), expected);
            times.push(start.elapsed());
        }
    }
    times.iter_mut().for_each(|times| times.sort());
    println!("\nReading the large recording's stack tables, and skipping the rest");
    for ((name, _), own) in READERS.iter().zip(&times) {
        let ratio = own[2].div_duration_f64(times[0][2]);
        println!("  {name:28} {:7.3} s {ratio:6.2} x", own[2].as_secs_f64());
    }
}
