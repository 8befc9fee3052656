//! A fast wrong answer is no answer.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::Stdio;

use crate::measure::Job;

/// Self weight by function name.
pub type Leaves = BTreeMap<String, u64>;

fn leaves(folded: impl Read) -> Leaves {
    let mut leaves = Leaves::new();
    for line in BufReader::new(folded).lines().map(Result::unwrap) {
        let (stack, weight) = line.rsplit_once(' ').unwrap();
        *leaves.entry(stack.rsplit(';').next().unwrap().into()).or_default() +=
            weight.parse::<u64>().unwrap();
    }
    leaves
}

pub fn leaves_of_folded(path: &Path) -> Leaves {
    leaves(File::open(path).unwrap())
}

pub fn leaves_of_profile(folder: &Path, file: &str, flags: &[&str]) -> Leaves {
    let mut job =
        Job::ours(folder, &["convert", file, "--no-default-transforms", "--to", "folded"]);
    job.command.args(flags);
    let mut child = job.command.stdout(Stdio::piped()).spawn().unwrap();
    let leaves = leaves(child.stdout.take().unwrap());
    assert!(child.wait().unwrap().success());
    leaves
}

/// Reads lines of a weight, a tab and a name.
pub fn leaves_of_table(path: &Path) -> Leaves {
    let rows = std::fs::read_to_string(path).unwrap();
    let rows = rows.lines().map(|row| row.split_once('\t').unwrap());
    rows.map(|(weight, name)| (name.replace(';', ":"), weight.parse().unwrap())).collect()
}

pub fn total(leaves: &Leaves) -> u64 {
    leaves.values().sum()
}

pub fn total_of_digest(path: &Path) -> u64 {
    let digest: serde_json::Value = serde_json::from_reader(File::open(path).unwrap()).unwrap();
    digest["total"].as_u64().unwrap()
}
