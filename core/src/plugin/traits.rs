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

/// The profiles of a run. Each is read only when it is asked for, so a stage that lets each go
/// needs no more memory for many than for a few.
pub type ProfileStream<'a> = dyn Iterator<Item = Result<Profile>> + 'a;

/// Changes profiles.
pub trait Transform {
    /// Changes one profile.
    fn apply(&self, profile: &mut Profile, cx: &mut Context) -> Result<()>;

    /// Whether one input has a bearing on another, so that it needs [`Transform::apply_all`].
    fn takes_all(&self) -> bool {
        false
    }

    /// Changes all profiles of a run; unless overridden, each in turn.
    fn apply_all(&self, profiles: &mut ProfileStream, cx: &mut Context) -> Result<Vec<Profile>> {
        let apply = |profile: Result<Profile>| {
            let mut profile = profile?;
            let path = profile.meta.provenance.path().map(|path| path.display().to_string());
            cx.about(path, |cx| self.apply(&mut profile, cx))?;
            cx.attach_caveats(std::slice::from_mut(&mut profile));
            Ok(profile)
        };
        profiles.map(apply).collect()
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

    /// Whether it can let each profile go, so that it needs [`Exporter::export_as_read`].
    fn takes_stream(&self) -> bool {
        false
    }

    /// The same as [`Exporter::export`], where it is the only output of many inputs. The runs of
    /// two sides arrive in turn, unless an input has transforms of its own.
    fn export_as_read(
        &self,
        profiles: &mut ProfileStream,
        out: &mut dyn Write,
        cx: &mut Context,
    ) -> Result<()> {
        self.export(&profiles.collect::<Result<Vec<Profile>>>()?, out, cx)
    }

    /// Whether it looks at neither times nor threads, so that several inputs can be summed for it.
    fn reads_only_stacks(&self) -> bool {
        false
    }

    /// Whether it is about all threads together, so that many inputs without times can be summed for it.
    fn is_overview(&self) -> bool {
        false
    }
}
