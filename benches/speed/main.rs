//! Runs profpipe and its peers in turn, checks their results, and prints medians, ratios and peak
//! memory: `cargo bench --bench speed`, followed by `-- perf scaling` for only some parts.
//!
//! `PROFPIPE_CORPUS` names a folder with real inputs; without it, inputs of like size are made.
//! The peers are `gzip`, perf, samply, pprof, `callgrind_annotate`, the programs of the `inferno`
//! crate, and the earlier release of profpipe that `PROFPIPE_BASELINE` names, if any.

mod check;
mod ecosystems;
mod fleets;
mod go;
mod graphs_heaps_dumps;
mod json;
mod measure;
mod peers;
mod scaling;
mod shapes;
mod synthetic;

use std::path::{Path, PathBuf};
use std::process::Command;

/// A part's name, and what runs it in a scratch folder.
type Part = (&'static str, fn(&Path));

const PARTS: [Part; 15] = [
    ("samply", peers::samply),
    ("markers", peers::markers),
    ("pprof", go::pprof),
    ("html", peers::html),
    ("perf", peers::perf),
    ("perf-data", peers::perf_data),
    ("jfr", peers::jfr),
    ("macos", peers::macos),
    ("trace", peers::trace),
    ("callgrind", peers::callgrind),
    ("fleets", fleets::tenfold),
    ("scaling", scaling::importers),
    ("outputs", scaling::outputs),
    ("gigabyte", scaling::gigabyte),
    ("json", json::readers),
];

fn corpus(name: &str) -> Option<PathBuf> {
    std::env::var_os("PROFPIPE_CORPUS")
        .map(|folder| std::path::absolute(Path::new(&folder).join(name)).unwrap())
}

fn main() {
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let names = PARTS.map(|(name, _)| name);
    assert!(chosen.iter().all(|name| names.contains(&name.as_str())), "the parts are {names:?}");
    let parts =
        PARTS.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|it| it == name));
    if let [(_, run)] = Vec::from_iter(parts.clone())[..] {
        return run(tempfile::tempdir().unwrap().path());
    }
    println!("{} cores", std::thread::available_parallelism().unwrap());
    // Each in a process of its own, since one part's peak of memory would be the next one's floor.
    for (name, _) in parts {
        let status = Command::new(std::env::current_exe().unwrap()).arg(name).status().unwrap();
        assert!(status.success(), "the part `{name}` failed");
    }
}
