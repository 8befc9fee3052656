//! One screen of text that says where a profile's time went.

mod call_paths;
mod findings;
mod thread_list;

use std::io::Write;

use profpipe_core::Result;
use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter, OptionSpec, OptionType, Plugin, Takes};
use serde::Deserialize;

use self::findings::Findings;
use self::thread_list::ThreadList;
use super::load::{Activity, input_of};
use super::page::Report;
use super::settings::{self, Percent, Settings, Style, names, number_of, percentage};
use super::subject::Subject;
use super::wildcards::Wildcards;
use crate::options::WEIGHT;

pub(super) const NAME: &str = "digest";

profpipe_core::register! {
    Plugin::exporter::<Digest>(NAME, "Hotspots, a watchlist and the heaviest call paths, on one screen", &[".txt"])
        .with_options(&[
            settings::THREAD,
            settings::WATCH,
            settings::STYLE,
            WEIGHT,
            OptionSpec::new("list_threads", OptionType::Bool, "List the threads instead").with_default("false"),
            number_of("max_threads", "The most threads to list", "30"),
            number_of("max_hotspots", "The most hotspots to show", "15"),
            number_of("max_inclusive", "The most inclusive functions to show where nothing is watched", "10"),
            number_of("max_paths", "The most call paths to show", "8"),
            settings::MIN_SHARE,
            percentage("common_share", "Inclusive functions with this percentage of busy are too common to show", "95"),
            percentage("thread_share", "Name the busiest thread if the chosen one has less than this percentage of busy", "50"),
            percentage("path_share", "The percentage of busy at which a callee is significant", "2"),
            percentage("path_follow", "A path goes on into its only significant callee if that has this percentage of it", "70"),
            percentage("path_tolerance", "Drop a path contained in another whose weight is within this percentage", "10"),
            number_of("path_frames", "How many frames of a call path to show", "4"),
            settings::THREAD_FRAMES,
            settings::NAME_WIDTH,
            settings::IDLE_MACOS,
            settings::IDLE_LINUX,
            settings::IDLE_WINDOWS,
            settings::KERNEL_ENTRIES,
            settings::BOILERPLATE,
            names("entry_points", "The functions that start any thread, which the list of threads skips; `*` is any text"),
        ])
        .plain_text()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Digest {
    #[serde(flatten)]
    settings: Settings,
    list_threads: bool,
    max_threads: usize,
    max_hotspots: usize,
    max_inclusive: usize,
    max_paths: usize,
    common_share: Percent,
    thread_share: Percent,
    path_share: Percent,
    path_follow: Percent,
    path_tolerance: Percent,
    path_frames: usize,
    entry_points: Wildcards,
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
            if !reports.is_empty() && settings.style != Style::Json {
                reports.push(b'\n');
            }
            if self.list_threads {
                let activity = Activity::new(profile, settings, cx);
                let activity = activity.map_err(|error| error.at(input_of(profile)))?;
                ThreadList::new(&activity, self).write(settings, &mut reports, cx)?;
            } else {
                let subject = Subject::new(profile, settings, cx)?;
                Findings::new(&subject, self).write(settings, &mut reports, cx)?;
            }
        }
        Ok(out.write_all(&reports)?)
    }
}
