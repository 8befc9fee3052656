//! Java Flight Recorder's files, as the JDK and async-profiler write them.
//!
//! A file is a row of chunks. Each describes its own types, and has its own pools of constants.

mod chunk;
mod cursor;
mod events;
mod layout;
mod metadata;
mod recording;
mod settings;
mod stacks;
mod survey;

use std::io::Read;

use profpipe_core::model::{CaveatKind, Profile};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Plugin};
use profpipe_core::{Error, Result, register_outside_tests};
use serde::Deserialize;

use self::chunk::{Chunk, HEADER_BYTES, Header, MAGIC};
use self::recording::Recording;

register_outside_tests! {
    Plugin::importer::<JfrImporter>("jfr", "Java Flight Recorder files of the JDK and async-profiler", |probe| {
        probe.bytes().starts_with(MAGIC).into()
    })
    .with_endings(&[".jfr"])
    .with_features(&[Threads, Times, Labels, Categories, Libraries, Lines, SeveralWeights, Units, SamplesWithoutStack])
}

#[derive(Deserialize)]
struct JfrImporter {}

impl Importer for JfrImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut source, mut bytes) = (input.bytes(), Vec::new());
        let (mut recording, mut start) = (Recording::default(), 0);
        loop {
            let place = format!("the chunk at byte {start}");
            bytes.clear();
            if (&mut source).take(HEADER_BYTES).read_to_end(&mut bytes)? == 0 && start > 0 {
                break;
            }
            let header = Header::parse(&bytes).map_err(|error| error.at(&place))?;
            let size = header.as_ref().map_or(0, |header| header.size);
            (&mut source).take(size.saturating_sub(HEADER_BYTES)).read_to_end(&mut bytes)?;
            let Some(header) = header.filter(|_| bytes.len() as u64 == size) else {
                let cause = "it is unfinished: the program was killed, or the file is cut short";
                if start == 0 {
                    return Err(Error::new(cause).at(place));
                }
                cx.caveat(CaveatKind::LostSamples, format!("left out {place}, since {cause}"));
                break;
            };
            let chunk = Chunk::read(header, &bytes);
            chunk.and_then(|chunk| recording.add(&chunk)).map_err(|error| error.at(place))?;
            start += size;
        }
        Ok(recording.finish(cx))
    }
}
