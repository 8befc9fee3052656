//! One screen of text that says where a profile's time went.

mod call_paths;
mod findings;
mod waits;

use std::io::Write;

use profpipe_core::Result;
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter, Plugin, Takes};
use serde::Deserialize;

use self::findings::Findings;
use super::page::Report;
use super::settings::{self, Highlights, Percent, Settings, Style, percentage, report_options};
use super::thread_list::ThreadList;
use crate::analysis::wildcards::Wildcards;

profpipe_core::register! {
    Plugin::exporter::<Digest>("digest", "Hotspots, a watchlist and the heaviest call paths, on one screen", &[".txt", ".md"])
        .with_options(report_options![
            settings::WATCH,
            OptionSpec::new("list_threads", OptionType::Bool, "List the threads instead").with_default("false"),
            number_of("max_threads", "The most threads to list", "30"),
            number_of("max_hotspots", "The most hotspots to show", "15"),
            number_of("max_inclusive", "The most inclusive functions to show where nothing is watched", "10"),
            number_of("max_paths", "The most call paths to show", "8"),
            number_of("max_waits", "The most places to show in which threads wait", "8"),
            settings::MIN_SHARE,
            percentage("idle_share", "Say where threads wait if this percentage of the weight is idle", "25"),
            percentage("common_share", "Inclusive functions with this percentage of busy are too common to show", "95"),
            percentage("thread_share", "Name the busiest thread if the chosen one has less than this percentage of busy", "50"),
            percentage("path_share", "The percentage of busy at which a callee is significant", "2"),
            percentage("path_follow", "A path goes on into its only significant callee if that has this percentage of it", "70"),
            percentage("path_tolerance", "Drop a path contained in another whose weight is within this percentage", "10"),
            number_of("path_frames", "How many frames of a call path to show", "4"),
            settings::BOILERPLATE,
            settings::BOILERPLATE_FILES,
            settings::ENTRY_POINTS,
            names("wait_wrappers", "The functions that only carry out a wait; the outermost is said to be the call"),
        ])
        .report()
}

#[derive(Deserialize)]
struct Digest {
    #[serde(flatten)]
    settings: Settings,
    #[serde(flatten)]
    highlights: Highlights,
    list_threads: bool,
    max_threads: usize,
    max_hotspots: usize,
    max_inclusive: usize,
    max_paths: usize,
    max_waits: usize,
    idle_share: Percent,
    common_share: Percent,
    thread_share: Percent,
    path_share: Percent,
    path_follow: Percent,
    path_tolerance: Percent,
    path_frames: usize,
    entry_points: Wildcards,
    wait_wrappers: Wildcards,
}

impl Exporter for Digest {
    fn takes(&self) -> Takes {
        Takes::Each
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let settings = &self.settings;
        // Held back, so that a failure on a later input does not follow half a report.
        let mut reports = Vec::new();
        for profile in profiles {
            if !reports.is_empty() && settings.style(cx) != Style::Json {
                reports.push(b'\n');
            }
            if self.list_threads {
                let activity = settings.activity(profile, cx)?;
                let list = ThreadList::new(&activity, self.max_threads, &self.entry_points);
                list.write(settings, &mut reports, cx)?;
            } else {
                let selection = settings.select(profile, cx)?;
                Findings::new(&selection, self, cx)?.write(settings, &mut reports, cx)?;
            }
        }
        Ok(out.write_all(&reports)?)
    }
}
