//! One screen of text that says where a profile's time went.

mod call_paths;
mod dump;
mod findings;
mod inclusive;
mod off_cpu;
mod waits;

use std::io::Write;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter, Plugin, ProfileCount, ProfileStream, Wildcards};
use profpipe_core::report::{Line, Percent, Report, Settings, Style};
use profpipe_core::{Error, Result};

use self::findings::Findings;
use super::thread_list::{EntryPoints, ThreadList};
use crate::highlights::Highlights;

profpipe_core::register_outside_tests! {
    Plugin::exporter::<Digest>("digest", "Hotspots, a watchlist and the heaviest call paths, on one screen", &[".txt", ".md"])
        .with_options(Digest::OPTIONS)
        .takes_call_graphs()
        .report()
}

profpipe_core::options! {
    struct Digest {
        /// List the threads instead
        list_threads: bool = "false",
        /// The most threads to list
        max_threads: usize = "30",
        /// The most hotspots to show
        max_hotspots: usize = "15",
        /// The most inclusive functions to show where nothing is watched
        max_inclusive: usize = "10",
        /// The most call paths to show
        max_paths: usize = "8",
        /// The most places to show in which threads wait
        max_waits: usize = "8",
        /// Say where threads wait if this percentage of the weight is idle
        idle_share: Percent = "25",
        /// Inclusive functions with this percentage of busy are too common to show
        common_share: Percent = "95",
        /// Name the busiest thread if the chosen one has less than this percentage of busy
        thread_share: Percent = "50",
        /// The percentage of busy at which a callee is significant
        path_share: Percent = "2",
        /// A path goes on into its only significant callee if that has this percentage of it
        path_follow: Percent = "70",
        /// Drop a path contained in another whose weight is within this percentage
        path_tolerance: Percent = "10",
        /// How many frames of a call path to show
        path_frames: usize = "4",
        /// The functions that only carry out a wait; the outermost is said to be the call
        wait_wrappers: Wildcards = "[]",
        ..highlights: Highlights,
        ..entry_points: EntryPoints,
        ..settings: Settings,
    }
}

impl Exporter for Digest {
    fn profile_count(&self) -> ProfileCount {
        ProfileCount::Each
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        // Held back, so that a failure on a later input does not follow half a report.
        let mut reports = Vec::new();
        for (position, profile) in profiles.iter().enumerate() {
            self.write(position, profile, &mut reports, cx)?;
        }
        Ok(out.write_all(&reports)?)
    }

    fn takes_stream(&self) -> bool {
        true
    }

    fn export_as_read(
        &self,
        profiles: &mut ProfileStream,
        out: &mut dyn Write,
        cx: &mut Context,
    ) -> Result<()> {
        profiles.enumerate().try_for_each(|(position, it)| self.write(position, &it?, out, cx))
    }
}

impl Digest {
    fn write(
        &self,
        position: usize,
        profile: &Profile,
        out: &mut dyn Write,
        cx: &mut Context,
    ) -> Result<()> {
        let settings = &self.settings;
        match (position, settings.style(cx)) {
            (0, _) | (_, Style::Json) => {}
            (_, Style::Csv) => {
                return Err(Error::usage(
                    "a CSV file holds one digest; give one input, or join them with -t merge",
                ));
            }
            _ => writeln!(out)?,
        }
        if self.list_threads {
            let weighted = settings.weigh(profile, cx)?;
            let list = ThreadList::new(&weighted, self.max_threads, &self.entry_points);
            return list.write(settings, out, cx);
        }
        Findings::new(&settings.select(profile, cx)?, self, cx)?.write(settings, out, cx)
    }
}

/// Adds the names of the first few, and how many more there are.
fn with_threads(line: Line, threads: &[&str], most: usize) -> Line {
    let line = line.names(threads.iter().copied().take(most));
    match threads.len().saturating_sub(most) {
        0 => line,
        more => line.text(format!(" and {more} more")),
    }
}
