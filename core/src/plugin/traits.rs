//! The three stages of a pipeline.

use std::io::Write;

use super::{Context, Input};
use crate::Result;
use crate::model::Profile;

/// Reads one format.
pub trait Importer {
    /// Reads a profile. Each sample is kept, or a warning says how many were not and why.
    fn import(&self, input: Input, cx: &mut Context) -> Result<Profile>;
}

/// Changes profiles.
pub trait Transform {
    /// Changes one profile.
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()>;

    /// Changes all profiles of a run; unless overridden, each in turn.
    fn apply_all(&self, mut profiles: Vec<Profile>, cx: &mut Context) -> Result<Vec<Profile>> {
        for profile in &mut profiles {
            let path = profile.meta.provenance.path().map(|path| path.display().to_string());
            cx.about(path, |cx| self.apply(profile, cx))?;
            cx.attach_caveats(std::slice::from_mut(profile));
        }
        Ok(profiles)
    }

    /// How many profiles [`Transform::apply_all`] makes of so many, which lets a pipeline be
    /// checked before it runs.
    fn profiles_from(&self, count: usize) -> usize {
        count
    }

    /// For a transform that [fits outputs](super::Plugin::fits_outputs): what to write in place of
    /// these profiles, if anything. `size_of` tries the output out.
    fn fit(
        &self,
        _profiles: &[Profile],
        _size_of: &OutputSize,
        _cx: &mut Context,
    ) -> Result<Option<Vec<Profile>>> {
        Ok(None)
    }

    /// The readable form of one symbol, if this transform is a demangler that knows it.
    fn demangle_name(&self, _symbol: &str) -> Option<String> {
        None
    }
}

/// How many bytes an output would have with these profiles. Counting ends once it is past the limit.
pub type OutputSize<'a> = dyn Fn(&[Profile], u64) -> Result<u64> + 'a;

/// How many profiles an exporter writes to one output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProfileCount {
    /// Exactly one.
    One,
    /// Exactly two, to compare them.
    Two,
    /// Any number, each in turn.
    Each,
    /// Two, or else any number of which each is on a [`Side`](crate::model::Side).
    TwoSides,
}

/// Writes one format or report.
pub trait Exporter {
    /// How many profiles [`Exporter::export`] is given.
    fn profile_count(&self) -> ProfileCount {
        ProfileCount::One
    }

    /// Writes the profiles. `out` is buffered, and compressed where that was asked for.
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()>;
}
