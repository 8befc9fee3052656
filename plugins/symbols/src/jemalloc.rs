//! jemalloc's heap profiles: sampled allocations by their addresses, and then the process's mappings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use profpipe_core::import::recorded::{Recorded, modified};
use profpipe_core::import::{NO_SAMPLES, Sums, as_caller};
use profpipe_core::model::{Builder, Lib, Profile, System, Unit, WeightType};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Plugin};
use profpipe_core::wording::excerpt;
use profpipe_core::{Error, Result, register_outside_tests};

use crate::binaries::Search;
use crate::binaries::without_id::{self, Mapping};

const MAGIC: &str = "heap_v2/";

register_outside_tests! {
    Plugin::importer::<JemallocImporter>("jemalloc", "jemalloc's heap profiles", |probe| {
        probe.text().trim_start().starts_with(MAGIC).into()
    })
    .with_endings(&[".heap"])
    .with_options(JemallocImporter::OPTIONS)
    .with_features(&[Libraries, SeveralWeights, Units, SamplesWithoutStack])
}

profpipe_core::options! {
    struct JemallocImporter {
        /// Further folders with binaries and debug files
        #[shared("symbolicate")]
        dirs: Vec<PathBuf> = "[]",
    }
}

struct MappedCode {
    end: u64,
    offset: u64,
    inode: u64,
    path: String,
}

#[derive(Default)]
struct Dump {
    /// The mean number of bytes between samples.
    period: Option<f64>,
    /// Addresses from the innermost on, with bytes and objects: in use, and in all.
    records: Vec<(Vec<u64>, Option<[f64; 4]>)>,
    /// By start, once their list has begun.
    mappings: Option<BTreeMap<u64, MappedCode>>,
}

impl Importer for JemallocImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let path = input.path().map(PathBuf::from);
        let (mut lines, mut dump) = (input.lines(), Dump::default());
        while let Some((number, line)) = lines.next_line()? {
            let cause =
                || format!("expected addresses, counts or a mapping, found {}", excerpt(line));
            dump.read(line.trim())
                .ok_or_else(|| Error::new(cause()).at(format!("line {number}")))?;
        }
        let mappings = dump.mappings.ok_or_else(|| {
            Error::new("the file ends before MAPPED_LIBRARIES, so it is cut short")
        })?;
        let (search, recorded) = (
            Search::new(&self.dirs, Recorded::in_files(&path)),
            path.as_deref().and_then(modified),
        );
        let (mut builder, mut sums, mut libs) = (Builder::new(), Sums::default(), IndexMap::new());
        let code_at = |address: u64| {
            mappings.range(..=address).next_back().filter(|(_, code)| address < code.end)
        };
        for (addresses, weights) in &dump.records {
            // What a reader wants is the allocator's caller.
            let is_allocator = |address: &&u64| {
                code_at(**address).is_some_and(|(_, code)| code.path.contains("libjemalloc"))
            };
            let mut frames = Vec::new();
            for &address in addresses.iter().skip_while(is_allocator) {
                let (offset, lib) = code_at(address).map_or((address, None), |(start, code)| {
                    let (lib, _) = *libs.entry(&code.path).or_insert_with(|| {
                        let mut lib = Lib::at(&code.path);
                        lib.has_file_offsets = true;
                        let mapping = Mapping {
                            inode: Some(code.inode),
                            is_of_this_machine: false,
                            recorded,
                        };
                        let evidence = without_id::identify(&mut lib, &mapping, &search);
                        (builder.lib(lib), evidence)
                    });
                    ((address - start).wrapping_add(code.offset), Some(lib))
                });
                let frame = builder.address_frame(offset, lib);
                let frame = builder.frame(frame);
                frames.push(as_caller(frame, &mut builder));
            }
            sums.add(builder.stack_of(frames.into_iter().rev()), &weights.unwrap_or_default());
        }
        let builds = Vec::from_iter(
            libs.values().map(|&(lib, evidence)| (&*builder.profile.libs[lib].name, evidence)),
        );
        without_id::tell_of_doubts(&builds, "", true, cx);

        let units = [
            ("inuse_space", Unit::Bytes),
            ("inuse_objects", Unit::count()),
            ("alloc_space", Unit::Bytes),
            ("alloc_objects", Unit::count()),
        ];
        // The last two are counted only with `prof_accum`.
        let columns = if sums.iter().any(|(_, weights)| weights[2] > 0.0) { 4 } else { 2 };
        let samples =
            sums.into_samples(&units.map(|(name, unit)| WeightType::new(name, unit))[..columns]);
        if samples.is_empty() {
            cx.warn(NO_SAMPLES);
        }
        builder.only_thread(0, samples);
        let mut profile = builder.finish();
        profile.set_system(Some(System::Linux));
        (profile.meta.product, profile.meta.symbolicated) = ("jemalloc".into(), Some(false));
        profile.compact();
        Ok(profile)
    }
}

fn hex(word: &str) -> Option<u64> {
    u64::from_str_radix(word.trim_start_matches("0x"), 16).ok()
}

impl Dump {
    fn read(&mut self, line: &str) -> Option<()> {
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        match (first, &mut self.mappings) {
            ("", _) => {}
            (_, Some(mappings)) => {
                let ((start, end), mut words) = (first.split_once('-')?, rest.splitn(5, ' '));
                let (access, offset, inode) =
                    (words.next()?, hex(words.next()?)?, words.nth(1)?.parse().ok()?);
                let path = words.next().unwrap_or_default().trim().trim_end_matches(" (deleted)");
                if access.contains('x') && !path.is_empty() {
                    mappings.insert(
                        hex(start)?,
                        MappedCode { end: hex(end)?, offset, inode, path: path.into() },
                    );
                }
            }
            ("MAPPED_LIBRARIES:", _) => self.mappings = Some(BTreeMap::new()),
            _ if self.period.is_none() => {
                self.period = Some(line.strip_prefix(MAGIC)?.parse::<u64>().ok()? as f64)
            }
            ("@", _) => {
                self.records.push((rest.split_whitespace().map(hex).collect::<Option<_>>()?, None))
            }
            ("t*:", _) => {
                let numbers = rest.split([':', '[', ']', ' ']).filter(|word| !word.is_empty());
                let numbers = numbers
                    .map(|word| Some(word.parse::<u64>().ok()? as f64))
                    .collect::<Option<Vec<f64>>>()?;
                let [live, live_bytes, all, all_bytes] = numbers[..] else { return None };
                let [[a, b], [c, d]] = [self.scaled(live_bytes, live), self.scaled(all_bytes, all)];
                // The first such line is the sum of all.
                self.records
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, weights)| *weights = Some([a, b, c, d]));
            }
            // The same again for each thread, or the age of a live allocation.
            _ if first.starts_with(['t', 'f']) && first.ends_with(':') => {}
            _ => return None,
        }
        Some(())
    }

    /// An allocation is sampled with a chance that grows with its size.
    fn scaled(&self, bytes: f64, objects: f64) -> [f64; 2] {
        let period = self.period.filter(|&period| period > 0.0 && bytes > 0.0 && objects > 0.0);
        let chance = period.map_or(1.0, |period| -(-bytes / objects / period).exp_m1());
        [bytes, objects].map(|sampled| (sampled / chance).round())
    }
}
