//! The constant by which a plugin is listed, chosen and made.

use std::fmt::{self, Display};

use serde::de::DeserializeOwned;

use super::{Context, Exporter, Importer, OptionSpec, Part, Pattern, Probe, Transform};
use crate::model::Profile;
use crate::{Error, Result};

/// Which stage of a pipeline a plugin is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[doc(hidden)]
pub enum Kind {
    /// See [`Importer`].
    Importer,
    /// See [`Transform`].
    Transform,
    /// See [`Exporter`].
    Exporter,
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Importer => "importer",
            Self::Transform => "transform",
            Self::Exporter => "exporter",
        })
    }
}

/// How sure a sniffer is that an input has its format. The surest wins; a tie is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Match {
    /// It does not.
    No,
    /// It fits, but so might a stricter format.
    Likely,
    /// It shows what only this format has.
    Certain,
}

impl From<bool> for Match {
    fn from(is_certain: bool) -> Self {
        if is_certain { Self::Certain } else { Self::No }
    }
}

#[doc(hidden)]
pub enum Instance {
    Importer(Box<dyn Importer>),
    Transform(Box<dyn Transform>),
    Exporter(Box<dyn Exporter>),
}

#[doc(hidden)]
pub type Constructor = &'static (dyn Fn(toml::Table) -> Result<Instance> + Sync);

/// Describes a plugin; hand it to [`register!`](crate::register).
///
/// The plugin's type is deserialised from its options, after each has been checked against its
/// [`OptionSpec`] and defaults have been filled in.
#[derive(Clone, Copy)]
pub struct Plugin {
    pub(crate) kind: Kind,
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) aliases: &'static [&'static str],
    pub(crate) options: &'static [OptionSpec],
    pub(crate) defaults_of: Option<&'static str>,
    pub(crate) endings: &'static [&'static str],
    pub(crate) companions: &'static [&'static str],
    parts: Option<&'static [Part]>,
    is_report: bool,
    sniff: fn(&Probe) -> Match,
    /// What an external importer has in place of a sniffer.
    pub(crate) signature: Option<&'static Pattern>,
    pub(crate) is_plain_text: bool,
    pub(crate) is_gzipped: bool,
    pub(crate) construct: Constructor,
}

inventory::collect!(Plugin);

impl Plugin {
    #[doc(hidden)]
    pub const fn new(
        kind: Kind,
        name: &'static str,
        summary: &'static str,
        construct: Constructor,
    ) -> Self {
        Self {
            kind,
            name,
            summary,
            aliases: &[],
            options: &[],
            defaults_of: None,
            endings: &[],
            companions: &[],
            parts: None,
            is_report: false,
            sniff: |_| Match::No,
            signature: None,
            is_plain_text: false,
            is_gzipped: false,
            construct,
        }
    }

    /// An importer, which is chosen for the inputs that `sniff` recognises.
    pub const fn importer<T: Importer + DeserializeOwned + 'static>(
        name: &'static str,
        summary: &'static str,
        sniff: fn(&Probe) -> Match,
    ) -> Self {
        let construct = &|options| Ok(Instance::Importer(configured::<T>(options)?));
        Self { sniff, ..Self::new(Kind::Importer, name, summary, construct) }
    }

    /// A transform.
    pub const fn transform<T: Transform + DeserializeOwned + 'static>(
        name: &'static str,
        summary: &'static str,
    ) -> Self {
        let construct = &|options| Ok(Instance::Transform(configured::<T>(options)?));
        Self::new(Kind::Transform, name, summary, construct)
    }

    /// An exporter, which is chosen for output paths with one of these endings, such as `.json`.
    pub const fn exporter<T: Exporter + DeserializeOwned + 'static>(
        name: &'static str,
        summary: &'static str,
        endings: &'static [&'static str],
    ) -> Self {
        let construct = &|options| Ok(Instance::Exporter(configured::<T>(options)?));
        Self::new(Kind::Exporter, name, summary, construct).with_endings(endings)
    }

    /// For an importer, the endings that its files usually have. They never choose the importer,
    /// but they tell a profile's name from other words.
    #[doc(hidden)]
    pub const fn with_endings(self, endings: &'static [&'static str]) -> Self {
        Self { endings, ..self }
    }

    /// The endings of the files that it reads beside a profile, and that are none themselves.
    #[doc(hidden)]
    pub const fn with_companions(self, companions: &'static [&'static str]) -> Self {
        Self { companions, ..self }
    }

    /// Says what it reads or writes beyond stacks and one weight. The note on what an output
    /// loses, the manual's tables and the tests of every format follow from this.
    #[doc(hidden)]
    pub const fn holding(self, parts: &'static [Part]) -> Self {
        Self { parts: Some(parts), ..self }
    }

    /// Says that an exporter writes findings for people, and not every stack.
    #[doc(hidden)]
    pub const fn report(self) -> Self {
        Self { is_report: true, ..self.plain_text() }
    }

    /// Declares its options.
    pub const fn with_options(self, options: &'static [OptionSpec]) -> Self {
        Self { options, ..self }
    }

    /// Lets its options fall back on what plugins.toml sets for another plugin. An importer's also
    /// fall back on that plugin's stage in the pipeline.
    #[doc(hidden)]
    pub const fn with_defaults_of(self, plugin: &'static str) -> Self {
        Self { defaults_of: Some(plugin), ..self }
    }

    /// Gives it further names.
    pub const fn with_aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// Lets an exporter write to a terminal, because people can read its output.
    pub const fn plain_text(self) -> Self {
        Self { is_plain_text: true, ..self }
    }

    /// Has an exporter's output compressed whatever its path, because its format requires that.
    pub const fn gzipped(self) -> Self {
        Self { is_gzipped: true, ..self }
    }

    /// Which stage it is.
    #[doc(hidden)]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its name.
    #[doc(hidden)]
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in one line.
    #[doc(hidden)]
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Its further names.
    #[doc(hidden)]
    pub fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }

    /// Its options.
    #[doc(hidden)]
    pub fn options(&self) -> &'static [OptionSpec] {
        self.options
    }

    /// What its format holds, if it says.
    #[doc(hidden)]
    pub fn parts(&self) -> Option<&'static [Part]> {
        self.parts
    }

    #[doc(hidden)]
    pub fn is_report(&self) -> bool {
        self.is_report
    }

    /// Names, in one note, those parts of the profiles that an exporter has no place for.
    pub(crate) fn note_losses(&self, profiles: &[Profile], cx: &mut Context) {
        let Some(held) = self.parts else { return };
        let is_lost = |part: &Part| !held.contains(part) && profiles.iter().any(|p| part.is_in(p));
        let lost: Vec<&str> = Part::CONTEXT.into_iter().filter(is_lost).map(Part::name).collect();
        if !lost.is_empty() {
            cx.note(format!("{} cannot hold this profile's {}", self.name, lost.join(", ")));
        }
    }

    /// The endings of its files. An exporter is chosen by them.
    #[doc(hidden)]
    pub fn endings(&self) -> &'static [&'static str] {
        self.endings
    }

    #[doc(hidden)]
    pub fn sniff(&self, probe: &Probe) -> Match {
        match self.signature {
            Some(signature) => signature.is_match(probe.text()).into(),
            None => (self.sniff)(probe),
        }
    }

    pub(crate) fn option(&self, key: &str) -> Option<&'static OptionSpec> {
        self.options.iter().find(|option| option.name() == key)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }
}

fn configured<T: DeserializeOwned>(options: toml::Table) -> Result<Box<T>> {
    serde_path_to_error::deserialize(toml::Value::Table(options)).map_err(|error| {
        let mut cause = Error::usage(error.inner().message());
        cause.option = error.path().iter().next().map(ToString::to_string);
        cause
    })
}

/// A format that is recognised only in order to say that it is not read. Register it likewise.
#[doc(hidden)]
pub struct UnreadFormat {
    /// Completes "this is ...".
    pub name: &'static str,
    /// The workaround, if there is one.
    pub advice: Option<&'static str>,
    pub sniff: fn(&Probe) -> bool,
}

inventory::collect!(UnreadFormat);

impl UnreadFormat {
    /// Of several that fit, the same one whatever the order of linking.
    pub(crate) fn of(probe: &Probe) -> Option<&'static Self> {
        let fitting = inventory::iter::<Self>.into_iter().filter(|format| (format.sniff)(probe));
        fitting.min_by_key(|format| format.name)
    }

    pub(crate) fn refusal(&self) -> Error {
        let advice = self.advice.map(|advice| format!("; {advice}")).unwrap_or_default();
        Error::new(format!("this is {}, which profpipe does not read{advice}", self.name))
    }
}

/// The endings of profiles that are not read, which still tell a file's name from other words.
/// Register them likewise.
#[doc(hidden)]
pub struct UnreadEndings(pub &'static [&'static str]);

inventory::collect!(UnreadEndings);

/// An unread format that comes as a folder. Register it likewise.
#[doc(hidden)]
pub struct UnreadFolder {
    pub format: UnreadFormat,
    pub sniff: fn(&std::path::Path) -> bool,
}

inventory::collect!(UnreadFolder);

/// A folder that is one recording, which is read through its main file. Register it likewise.
#[doc(hidden)]
pub struct RecordingFolder {
    pub main_file: &'static str,
    pub sniff: fn(&Probe) -> Match,
}

inventory::collect!(RecordingFolder);
