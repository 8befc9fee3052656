//! When and by whom a profile was recorded, to tell whether a file without an id belongs to it.

use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::model::{Profile, Start};
use crate::plugin::is_isolated;

/// Some file systems round a file's time to two seconds.
pub const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// A profile without a date goes by the time of its file. A copy only makes that later, so a file
/// that is newer still was certainly written after the recording.
#[derive(Clone, Default)]
pub struct Recorded {
    /// When it began.
    pub start: Option<SystemTime>,
    /// When it ended.
    pub end: Option<SystemTime>,
    /// The users who own the profile's files.
    owners: Vec<u32>,
}

impl Recorded {
    /// By its date, or else by its files.
    pub fn of(profile: &Profile) -> Self {
        let meta = &profile.meta;
        let mut recorded = Self::in_files(&meta.provenance.files);
        if let Start::Date(date) = meta.start {
            let (first, last) = profile.extent();
            let last = last.max(first + profile.duration().unwrap_or(0.0));
            // Files that were joined have the date of the earliest alone.
            let latest_file = recorded.end.filter(|_| meta.provenance.is_joined);
            recorded.start = time_at(date + first);
            recorded.end = time_at(date + last).max(latest_file);
        }
        recorded
    }

    /// By the times and owners of its files alone.
    pub fn in_files(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let mut recorded = Self::default();
        for path in paths {
            let written = modified(path.as_ref());
            recorded.start = recorded.start.into_iter().chain(written).min();
            recorded.end = recorded.end.max(written);
            recorded.owners.extend(path.as_ref().metadata().ok().as_ref().and_then(owner));
        }
        recorded
    }

    /// Who owns this file or this link, unless that is the user, root or the profile's owner.
    pub fn stranger_owning(&self, path: &Path) -> Option<u32> {
        const ROOT: u32 = 0;
        let files = [path.symlink_metadata(), path.metadata()];
        let is_known =
            |user: &u32| *user == ROOT || Some(*user) == own_user() || self.owners.contains(user);
        files.iter().flatten().filter_map(owner).find(|user| !is_known(user))
    }
}

/// Whether the file was last written more than `slack` after `moment`.
pub fn is_newer(path: &Path, moment: Option<SystemTime>, slack: Duration) -> bool {
    let Some((written, moment)) = modified(path).zip(moment) else { return false };
    written.duration_since(moment).is_ok_and(|later| later > slack)
}

/// None for a pipe, in a snapshot test, and for the made-up times of 1970 or 1980 that reproducible
/// builds give files.
pub fn modified(path: &Path) -> Option<SystemTime> {
    let file = path.metadata().ok().filter(|file| file.is_file() && !is_isolated())?;
    let time = file.modified().ok()?;
    let ms = time.duration_since(UNIX_EPOCH).ok()?.as_secs_f64() * 1e3;
    matches!(Start::from_ms(ms), Start::Date(_)).then_some(time)
}

fn time_at(ms: f64) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(ms / 1e3).ok()?)
}

#[cfg(unix)]
fn owner(file: &std::fs::Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::uid(file))
}

#[cfg(not(unix))]
fn owner(_: &std::fs::Metadata) -> Option<u32> {
    None
}

#[cfg(unix)]
fn own_user() -> Option<u32> {
    Some(rustix::process::geteuid().as_raw())
}

#[cfg(not(unix))]
fn own_user() -> Option<u32> {
    None
}
