//! The files of Austin, a Python profiler: its text, and the binary MOJO that Austin 4 writes.

mod mojo;
mod recording;
mod text;

use profpipe_core::model::Profile;
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Result, register_outside_tests};
use serde::Deserialize;

register_outside_tests! {
    Plugin::importer::<AustinImporter>("austin", "The text or MOJO of Austin, a Python profiler", sniff)
        .with_endings(&[".austin", ".mojo", ".txt"])
        .with_features(&[Threads, Lines, SeveralWeights, Units, SamplesWithoutStack, NegativeWeights])
}

fn sniff(probe: &Probe) -> Match {
    (mojo::starts(probe.bytes()) || text::fits(probe)).into()
}

#[derive(Deserialize)]
struct AustinImporter {}

impl Importer for AustinImporter {
    fn import(&self, mut input: Input, cx: &mut Context) -> Result<Profile> {
        if mojo::starts(&input.peek(4)?) { mojo::read(input, cx) } else { text::read(input, cx) }
    }
}
