//! The JSON of Valgrind's DHAT, and of the crate dhat.

use profpipe_core::import::{NO_SAMPLES, Sums, program_of};
use profpipe_core::model::{Builder, Profile, Unit, WeightType};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use crate::valgrind;

const VERSION: u32 = 2;
/// What stands for the allocator at the inner end of a stack. Its caller is what a reader wants.
const ALLOCATORS: [&str; 7] = [
    "vgpreload_dhat",
    "vg_replace_malloc.c",
    "dhat::",
    "__rust_alloc",
    "__rust_realloc",
    "__rg_",
    "GlobalAlloc",
];

register_outside_tests! {
    Plugin::importer::<DhatImporter>("dhat", "Heap profiles of Valgrind's DHAT and of dhat-rs", sniff)
        .with_endings(&[".json"])
        .with_features(&[Libraries, Lines, SeveralWeights, Units, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    probe.json()["dhatFileVersion"].is_number().into()
}

#[derive(Deserialize)]
struct File {
    #[serde(rename = "dhatFileVersion")]
    version: u32,
    #[serde(default)]
    mode: String,
    /// Whether it followed each block to its end.
    #[serde(default, rename = "bklt")]
    has_lifetimes: bool,
    #[serde(default)]
    cmd: String,
    #[serde(default)]
    pid: u64,
    #[serde(default, rename = "pps")]
    points: Vec<Point>,
    #[serde(default, rename = "ftbl")]
    frames: Vec<String>,
}

/// A stack's bytes in all, at the end and at the program's peak. Its own peak adds up to nothing.
#[derive(Deserialize)]
struct Point {
    tb: f64,
    tbk: f64,
    #[serde(default)]
    eb: f64,
    #[serde(default)]
    gb: f64,
    /// Innermost first.
    fs: Vec<usize>,
}

#[derive(Deserialize)]
struct DhatImporter {}

impl Importer for DhatImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let file: File = input.parse_json()?;
        if file.version != VERSION {
            return Err(Error::new(format!(
                "this is version {} of DHAT's format, and only version {VERSION} is read",
                file.version
            )));
        }
        let (mut builder, mut sums) = (Builder::new(), Sums::default());
        let frames =
            Vec::from_iter(file.frames.iter().map(|text| valgrind::frame(text, &mut builder)));
        let is_allocator = |text: &String| ALLOCATORS.iter().any(|it| text.contains(it));
        let are_allocators = Vec::from_iter(file.frames.iter().map(is_allocator));
        for (number, point) in file.points.iter().enumerate() {
            if let Some(unknown) = point.fs.iter().find(|&&frame| frame >= frames.len()) {
                return Err(Error::new(format!("`ftbl` has no frame {unknown}"))
                    .at(format!("pps[{number}].fs")));
            }
            let allocators = point.fs.iter().take_while(|&&frame| are_allocators[frame]).count();
            let stack =
                builder.stack_of(point.fs[allocators..].iter().rev().map(|&frame| frames[frame]));
            sums.add(stack, &[point.tb, point.tbk, point.eb, point.gb]);
        }
        let samples = sums.into_samples(&file.weights());
        if samples.is_empty() {
            cx.warn(NO_SAMPLES);
        }
        builder.only_thread(file.pid, samples);
        let mut profile = builder.finish_named(program_of(&file.cmd));
        profile.compact();
        Ok(profile)
    }
}

impl File {
    fn weights(&self) -> Vec<WeightType> {
        let (bytes, count) = (
            |name| WeightType::new(name, Unit::Bytes),
            |name| WeightType::new(name, Unit::count()),
        );
        match &*self.mode {
            "copy" => vec![bytes("copied"), count("copies")],
            mode if mode.ends_with("ad-hoc") => vec![count("units"), count("events")],
            _ if self.has_lifetimes => vec![
                bytes("alloc_space"),
                count("alloc_objects"),
                bytes("inuse_space"),
                bytes("peak_space"),
            ],
            _ => vec![bytes("alloc_space"), count("alloc_objects")],
        }
    }
}
