//! The constant by which a plugin is listed, chosen and made.

use std::fmt::{self, Display};

use serde::de::DeserializeOwned;

use super::{Context, Exporter, Feature, Importer, OptionSpec, Pattern, Probe, Transform};
use crate::model::Profile;
use crate::{Error, Result};

/// Which stage of a pipeline a plugin is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

/// What a transform means for the decision on which samples are idle.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    ResolvesNames,
    ChangesStacks,
    Other,
}

pub(crate) enum Instance {
    Importer(Box<dyn Importer>),
    Transform(Box<dyn Transform>),
    Exporter(Box<dyn Exporter>),
}

pub(crate) type Constructor = &'static (dyn Fn(toml::Table) -> Result<Instance> + Sync);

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
    pub(crate) endings: &'static [&'static str],
    pub(crate) companions: &'static [&'static str],
    features: Option<&'static [Feature]>,
    is_report: bool,
    pub(crate) needs_stacks: bool,
    pub(crate) effect: Effect,
    pub(crate) fits_outputs: bool,
    pub(crate) reads_only_stacks: bool,
    sniff: fn(&Probe) -> Match,
    /// What an external importer has in place of a sniffer.
    pub(crate) signature: Option<&'static Pattern>,
    pub(crate) is_plain_text: bool,
    pub(crate) is_gzipped: bool,
    pub(crate) construct: Constructor,
}

inventory::collect!(Plugin);

impl Plugin {
    pub(crate) const fn new(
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
            endings: &[],
            companions: &[],
            features: None,
            is_report: false,
            needs_stacks: true,
            effect: Effect::Other,
            fits_outputs: false,
            reads_only_stacks: false,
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
    pub const fn with_endings(self, endings: &'static [&'static str]) -> Self {
        Self { endings, ..self }
    }

    /// The endings of the files that it reads beside a profile, and that are none themselves.
    pub const fn with_companions(self, companions: &'static [&'static str]) -> Self {
        Self { companions, ..self }
    }

    /// Says what it reads or writes beyond stacks and one weight. The note on what an output
    /// loses, the manual's tables and the tests of every format follow from this.
    pub const fn with_features(self, features: &'static [Feature]) -> Self {
        Self { features: Some(features), ..self }
    }

    /// Says that an exporter writes findings for people, and not every stack.
    pub const fn report(self) -> Self {
        Self { is_report: true, ..self.plain_text() }
    }

    /// Declares its options.
    pub const fn with_options(self, options: &'static [OptionSpec]) -> Self {
        Self { options, ..self }
    }

    /// Says that a transform only finds or improves the names of functions, as a demangler does.
    /// Nothing is concluded from names until a row of such stages has ended.
    pub const fn resolves_names(self) -> Self {
        Self { effect: Effect::ResolvesNames, ..self }
    }

    /// Says that a transform hides or renames frames, or joins threads. A sample that was busy
    /// then stays busy, even if it now ends in a blocking call.
    pub const fn changes_stacks(self) -> Self {
        Self { effect: Effect::ChangesStacks, ..self }
    }

    /// Says that a transform looks at neither times nor threads, so that several inputs can be
    /// summed before it.
    pub const fn reads_only_stacks(self) -> Self {
        Self { reads_only_stacks: true, ..self }
    }

    /// Has a transform run last, and for each output by itself, through [`Transform::fit`].
    pub const fn fits_outputs(self) -> Self {
        Self { fits_outputs: true, ..self }
    }

    /// Says that a transform or an exporter is right also for a
    /// [call graph](crate::model::Thread::call_graph). Any other needs stacks, and is never given one.
    pub const fn takes_call_graphs(self) -> Self {
        Self { needs_stacks: false, ..self }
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
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in one line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Its further names.
    pub fn aliases(&self) -> &'static [&'static str] {
        self.aliases
    }

    /// Its options.
    pub fn options(&self) -> &'static [OptionSpec] {
        self.options
    }

    /// What its format holds, if it says.
    pub fn features(&self) -> Option<&'static [Feature]> {
        self.features
    }

    /// Whether it writes findings for people.
    pub fn is_report(&self) -> bool {
        self.is_report
    }

    /// Whether people can read what it writes.
    pub fn is_plain_text(&self) -> bool {
        self.is_plain_text
    }

    /// An error if it needs stacks and one of the profiles has none.
    pub fn check_stacks(&self, profiles: &[Profile]) -> Result<()> {
        if self.needs_stacks { require_stacks(self.name, profiles) } else { Ok(()) }
    }

    /// Names, in one note, those parts of the profiles that an exporter has no place for.
    pub(crate) fn note_losses(&self, profiles: &[Profile], cx: &mut Context) {
        let lost = self.lost_of(profiles, &Feature::CONTEXT);
        if !lost.is_empty() {
            cx.note(format!("{} cannot hold this profile's {}", self.name, lost.join(", ")));
        }
    }

    /// The names of those of these features that the profiles have and it has no place for.
    pub(crate) fn lost_of(&self, profiles: &[Profile], features: &[Feature]) -> Vec<&'static str> {
        let is_lost = |feature: &&Feature| {
            self.features.is_some_and(|held| !held.contains(feature))
                && profiles.iter().any(|profile| feature.is_in(profile))
        };
        features.iter().filter(is_lost).map(|feature| feature.name()).collect()
    }

    /// The endings of its files. An exporter is chosen by them.
    pub fn endings(&self) -> &'static [&'static str] {
        self.endings
    }

    /// How sure an importer is that an input has its format.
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

/// An error that says what to do, if one of the profiles is a call graph.
pub fn require_stacks(stage: &str, profiles: &[Profile]) -> Result<()> {
    let Some(graph) = profiles.iter().find(|profile| profile.has_call_graph()) else {
        return Ok(());
    };
    let cause = format!(
        "`{stage}` needs stacks, and this is a call graph, which knows only each function's direct \
         callers; put `-t estimate-stacks` before it to guess them"
    );
    Err(Error::new(cause).at(graph.input_name()))
}

fn configured<T: DeserializeOwned>(options: toml::Table) -> Result<Box<T>> {
    serde_path_to_error::deserialize(toml::Value::Table(options)).map_err(|error| {
        let mut cause = Error::usage(error.inner().message());
        cause.option = error.path().iter().next().map(ToString::to_string);
        cause
    })
}
