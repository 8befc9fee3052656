//! Keeps what each thread did while one of its markers lasted.

use profpipe_core::analysis::{Events, NamePattern, Occurrence};
use profpipe_core::model::{Profile, nanoseconds_since};
use profpipe_core::plugin::{Context, Plugin, Transform};
use profpipe_core::wording::count;
use profpipe_core::{Result, options, register_outside_tests};

use super::windows::{Window, Windows, keep_windows};

register_outside_tests! {
    Plugin::transform::<During>("during", "Keep only the samples within matching markers of their thread")
        .with_options(During::OPTIONS)
}

options! {
    struct During {
        /// Matches anywhere in a marker's name; if in none, in the texts of its details
        #[main]
        pattern: NamePattern,
    }
}

impl Transform for During {
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()> {
        let (events, origin) = (Events::new(profile), profile.extent().0);
        let wanted = events.matching(&self.pattern, cx)?;
        let window = |it: &Occurrence| {
            let [start, end] = [it.start, it.end?].map(|time| nanoseconds_since(origin, time));
            wanted.holds(it).then_some(Window { start, end })
        };
        let by_thread =
            profile.threads.ids().map(|id| Vec::from_iter(events.of(id).iter().filter_map(window)));
        let by_thread: Vec<Vec<Window>> = by_thread.collect();
        let all = by_thread.concat();
        let by_thread =
            Vec::from_iter(by_thread.into_iter().map(|it| Windows::covering(origin, it)));
        keep_windows(profile, "during", |thread| &by_thread[thread.index()], cx)?;

        cx.summarize(format!("kept the time of {}", count(all.len(), "marker")));
        if profile.sample_tables().all(|samples| samples.is_empty()) {
            let cause = if all.is_empty() { ": no marker that lasts matches" } else { "" };
            cx.warn(format!("`during={}` leaves no samples{cause}", self.pattern.as_str()));
        }
        let covered = Windows::covering(origin, all).all.into_iter();
        profile.meta.duration = Some(covered.fold(0.0, |sum, it| sum + it.end - it.start) / 1e6);
        Ok(())
    }
}
