//! The perf.data that Linux's `perf record` writes.
//!
//! It is read twice. `survey` reads all but the samples, from which `history` tells what was mapped
//! when. `rows` then takes the samples in batches, so copies of the stack never pile up in memory.

mod code;
mod events;
mod fields;
mod header;
mod history;
mod jitdump;
mod libraries;
mod losses;
mod records;
mod rows;
mod sample;
mod survey;
mod switches;
mod unwind;
mod walk;
mod zstd;

use std::path::{Path, PathBuf};

use profpipe_core::import::recorded::Recorded;
use profpipe_core::import::warn_of_replaced_text;
use profpipe_core::model::Profile;
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{
    Context, Importer, Input, Match, Plugin, Probe, RecordingFolder, SeekableInput, is_file,
};
use profpipe_core::{Error, Result, register_outside_tests};

use self::header::{Header, MAGIC};
use self::history::History;
use self::libraries::Libraries;
use self::records::{DataFile, kind};
use self::rows::Rows;
use self::survey::Survey;
use self::walk::Walker;
use crate::binaries::Search;

register_outside_tests! {
    Plugin::importer::<PerfDataImporter>("perf-data", "The perf.data of Linux's `perf record`", sniff)
        .with_endings(&["perf.data"])
        .with_options(PerfDataImporter::OPTIONS)
        .with_features(&[Threads, Times, Labels, Categories, Libraries, SeveralWeights, Units, SamplesWithoutStack])
}

// What `perf record` writes with `--threads` or `--kcore`.
register_outside_tests!(RecordingFolder {
    main_file: "data",
    sniff: |probe| sniff(probe) == Match::Certain
});

fn sniff(probe: &Probe) -> Match {
    MAGIC.iter().any(|magic| probe.bytes().starts_with(magic)).into()
}

profpipe_core::options! {
    struct PerfDataImporter {
        /// Further folders with binaries and debug files
        #[shared("symbolicate")]
        dirs: Vec<PathBuf> = "[]",
    }
}

impl Importer for PerfDataImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let path = input.path().map(Path::to_owned);
        let mut bytes = input.seekable()?;
        let mut header = Header::read(&mut bytes)?;
        let mut files = data_files(bytes, path.as_deref(), &header, cx.max_input_bytes())?;

        let (mut survey, mut position, mut is_whole) = (Survey::default(), 0, true);
        for file in &mut files {
            let visit = |record: records::Record, at| survey.read(record, at, &mut header);
            is_whole &= file.for_each(|it| it != kind::SAMPLE, &mut position, visit)?;
        }
        if header.events.all.is_empty() {
            return Err(Error::new("the recording describes no event"));
        }
        let search = Search::new(&self.dirs, Recorded::in_files(&path));
        let mut changes = survey.take_changes(header.events.are_timed());
        changes.extend(jitdump::changes(&mut survey, &header.events, &search, cx));
        let history = History::new(changes);

        let libraries = Libraries::new(&survey.code, &header, search, path.as_deref());
        let walker = Walker { history: &history, libraries: &libraries, survey: &survey };
        let (profile, losses) = Rows::read(&mut files, &header.events, walker)?;
        losses.tell(&survey, &header, is_whole, &libraries, cx)?;
        warn_of_replaced_text(&profile, cx);
        libraries.tell_of_doubts(cx);
        Ok(profile)
    }
}

/// With `--threads`, the samples are in `data.0`, `data.1` and so on, beside `data`.
fn data_files(
    bytes: SeekableInput,
    path: Option<&Path>,
    header: &Header,
    max_bytes: u64,
) -> Result<Vec<DataFile>> {
    let is_big_endian = header.is_big_endian;
    let mut files =
        vec![DataFile { bytes, range: header.data.clone(), name: None, is_big_endian, max_bytes }];
    if !header.has_more_files {
        return Ok(files);
    }
    let paths = (0..).map_while(|number| Some(path?.with_file_name(format!("data.{number}"))));
    for path in paths.take_while(|path| is_file(path)) {
        let name = path.display().to_string();
        let bytes =
            Input::open(&path, max_bytes).and_then(Input::seekable).map_err(|e| e.at(&name))?;
        let (range, name) = (0..bytes.size(), Some(name));
        files.push(DataFile { bytes, range, name, is_big_endian, max_bytes });
    }
    if files.len() == 1 {
        return Err(Error::new(
            "this is only the header of what `perf record --threads` wrote; \
             name its whole folder, with data.0 and the files after it",
        ));
    }
    Ok(files)
}
