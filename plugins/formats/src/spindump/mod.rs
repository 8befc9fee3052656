//! The text of macOS's `spindump`, which is also that of reports of hangs and of resource use.

mod code;
mod frame;
mod header;
mod process;
mod samples;
mod thread;
mod timeline;

use profpipe_core::model::Profile;
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Importer, Input, Match, Plugin, Probe};
use profpipe_core::{Error, Result};
use serde::Deserialize;

use self::header::Header;
use self::process::Section;
use self::samples::Recording;
use self::thread::ThreadTitle;

/// That stack repeats a part of a tree.
const HEAVIEST_TITLE: &str = "Heaviest stack for ";
const BINARY_TITLE: &str = "Spindump binary format";
/// What follows these may look like frames and processes.
const TITLES_AFTER_STACKS: [&str; 3] = ["Kextstat:", "Custom Output:", BINARY_TITLE];

profpipe_core::register_outside_tests! {
    Plugin::importer::<SpindumpImporter>("spindump", "macOS's `spindump`, and its reports of hangs and resource use", sniff)
        .with_endings(&[".spindump", ".spin", ".hang", ".diag", ".ips", ".txt"])
        .with_features(&[Threads, Times, Categories, Libraries, Lines, SamplesWithoutStack])
}

fn sniff(probe: &Probe) -> Match {
    let is_evidence = |line: &str| {
        let source = line.strip_prefix("Data Source:").map(str::trim);
        matches!(source, Some("Stackshots" | "Microstackshots"))
            || line == BINARY_TITLE
            || line.starts_with(HEAVIEST_TITLE) && line.ends_with(':')
            || ThreadTitle::parse(line).is_some_and(|title| title.span.is_some())
    };
    let words = ["Data Source:", BINARY_TITLE, HEAVIEST_TITLE, "Thread "];
    words.into_iter().flat_map(|word| probe.lines_with(word)).map(str::trim).any(is_evidence).into()
}

#[derive(Deserialize)]
struct SpindumpImporter {}

impl Importer for SpindumpImporter {
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile> {
        let (mut header, mut recording) = (Header::default(), Recording::default());
        let mut section: Option<Section> = None;
        let mut lines = input.lines();
        while let Some((number, line)) = lines.next_line()? {
            // A report that was copied from a web page has no-break spaces.
            let line: &str = &line.replace('\u{a0}', " ");
            let text = line.trim();
            if TITLES_AFTER_STACKS.iter().any(|title| text.starts_with(title)) {
                section.iter_mut().for_each(Section::end_tree);
                break;
            } else if section.is_some() && text.starts_with("Date/Time:") {
                cx.warn(format!("line {number}: left out a second report; give it its own file"));
                break;
            } else if let Some(next) = Section::starting_at(text) {
                if let Some(mut ended) = section.replace(next) {
                    ended.end_tree();
                    recording.add(ended, &header, cx)?;
                }
            } else if section.is_some() || ThreadTitle::starts(text) {
                let section = section.get_or_insert_default();
                section.read(number, line).map_err(|error| error.at(format!("line {number}")))?;
            } else {
                header.read(text, cx);
            }
        }
        if let Some(last) = section {
            recording.add(last, &header, cx)?;
        }
        let mut profile = recording.code.finish();
        if profile.threads.is_empty() {
            return Err(Error::new(
                "there are no stacks: no line is like `Thread 0x1a  12 samples`, or `Num samples:` \
                 under `Powerstats for:`. On a Mac, `spindump -i FILE` turns the binary format into text",
            ));
        }
        header.describe(&mut profile);
        Ok(profile)
    }
}
