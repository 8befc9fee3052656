//! Which versions of a format are read. New ones come every few weeks and seldom touch the stacks.

use profpipe_core::model::Profile;
use profpipe_core::plugin::Context;
use profpipe_core::{Error, Result};

/// How many versions beyond the newest known one are tried.
const LEEWAY: u64 = 5;

pub(crate) struct Versions {
    pub format: &'static str,
    pub oldest: u64,
    pub newest: u64,
}

impl Versions {
    /// The version as which a file is read.
    pub fn read_as(&self, stated: u64) -> Result<u64> {
        let Self { format, oldest, newest } = *self;
        if (oldest..=newest + LEEWAY).contains(&stated) {
            return Ok(stated.min(newest));
        }
        let known = if oldest == 0 { "up".into() } else { oldest.to_string() };
        let advice = match stated < oldest {
            true => ". The Firefox Profiler upgrades it: open it there and save it again",
            false => "",
        };
        Err(Error::new(format!(
            "version {stated} of the {format} format is not supported; versions {known} to {newest} are{advice}"
        )))
    }

    /// Adds to the outcome of reading that the file is newer than we know, if it is.
    pub fn mention_if_newer(
        &self,
        stated: Option<u64>,
        outcome: Result<Profile>,
        cx: &mut Context,
    ) -> Result<Profile> {
        let Self { format, newest, .. } = *self;
        let Some(stated) = stated.filter(|&stated| stated > newest) else { return outcome };
        self.read_as(stated).map_err(|error| error.at("meta"))?;
        let newer = format!("version {stated} of the {format} format is newer than profpipe knows");
        let profile =
            outcome.and_then(|profile| profile.validate().map(|()| profile)).map_err(|error| {
                error.at(format!("{newer}, and cannot be read as version {newest}"))
            })?;
        cx.warn(format!("{newer}; it was read as version {newest}, so what is new may be lost"));
        Ok(profile)
    }
}
