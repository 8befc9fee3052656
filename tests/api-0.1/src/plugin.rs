//! The three traits, what they are handed, and how a plugin is described and registered.

use std::fmt::{Debug, Display};
use std::io::{Read, Write};
use std::path::Path;

use profpipe::model::Profile;
use profpipe::plugin::{
    Context, Exporter, Importer, Input, Lines, Match, OptionSpec, OptionType, Pattern, Plugin,
    Probe, Takes, Transform,
};
use profpipe::serde_json::Value;
use profpipe::{Result, register};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{Auto, any};

/// Has only the required methods. Since `T` may be anything, a new supertrait is not met.
#[derive(Deserialize)]
struct Least<T: ?Sized>(T);

impl<T: ?Sized> Importer for Least<T> {
    fn import(&self, _: Input, _: &mut Context) -> Result<Profile> {
        any()
    }
}

impl<T: ?Sized> Transform for Least<T> {
    fn apply(&self, _: &mut Profile, _: &mut Context) -> Result<()> {
        any()
    }
}

impl<T: ?Sized> Exporter for Least<T> {
    fn export(&self, _: &[Profile], _: &mut dyn Write, _: &mut Context) -> Result<()> {
        any()
    }
}

/// Overrides every provided method. [`Importer`] has none.
struct Most;

impl Transform for Most {
    fn apply(&self, _: &mut Profile, _: &mut Context) -> Result<()> {
        any()
    }

    fn apply_all(&self, _: Vec<Profile>, _: &mut Context) -> Result<Vec<Profile>> {
        any()
    }

    fn profiles_from(&self, _: usize) -> usize {
        any()
    }
}

impl Exporter for Most {
    fn takes(&self) -> Takes {
        any()
    }

    fn export(&self, _: &[Profile], _: &mut dyn Write, _: &mut Context) -> Result<()> {
        any()
    }
}

fn traits<I: Importer + ?Sized, T: Transform + ?Sized, E: Exporter + ?Sized>() {
    functions! { I { import: fn(&I, Input, &mut Context) -> Result<Profile> } }
    functions! { T {
        apply: fn(&T, &mut Profile, &mut Context) -> Result<()>,
        apply_all: fn(&T, Vec<Profile>, &mut Context) -> Result<Vec<Profile>>,
        profiles_from: fn(&T, usize) -> usize,
    }}
    functions! { E {
        takes: fn(&E) -> Takes,
        export: fn(&E, &[Profile], &mut dyn Write, &mut Context) -> Result<()>,
    }}
}

fn trait_objects() {
    traits::<dyn Importer, dyn Transform, dyn Exporter>();
}

fn takes() {
    variants! { Takes { One, Two, Each } }
    constant_patterns!(Takes::One);
    implements! { Takes: Auto + Copy + Debug + Eq }
}

fn context<Text: Display>() {
    functions! { Context {
        warn: fn(&mut Context, Text),
        note: fn(&mut Context, Text),
        summarize: fn(&mut Context, Text),
        trip_gate: fn(&mut Context, Text),
        is_terminal: fn(&Context) -> bool,
        wants_color: fn(&Context) -> bool,
        warnings: fn(&Context) -> Vec<String>,
        notes: fn(&Context) -> Vec<String>,
    }}
    implements! { Context: Auto + Debug + Default }
}

fn input<Bytes: Into<Vec<u8>>, T: DeserializeOwned>() {
    functions! { Input {
        from_bytes: fn(Bytes) -> Input,
        path: fn(&Input) -> Option<&Path>,
        lines: fn(Input) -> Lines,
    }}
    let _: fn(Input) -> Result<T> = Input::parse_json::<T>;
    fn bytes(input: Input) -> impl Read + Send + 'static {
        Input::bytes(input)
    }
    functions! { Lines { next_line: fn(&mut Lines) -> Result<Option<(u64, &str)>> } }
    implements! { Input, Lines: Send + Unpin }
}

fn probe<Bytes: Into<Vec<u8>>>() {
    functions! { Probe {
        from_bytes: fn(Bytes) -> Probe,
        bytes: fn(&Probe) -> &[u8],
        text: fn(&Probe) -> &str,
        json: fn(&Probe) -> &Value,
        shows_json: fn(&Probe) -> bool,
    }}
    implements! { Probe: Auto + Debug }
    variants! { Match { No, Likely, Certain } }
    constant_patterns!(Match::No);
    implements! { Match: Auto + Copy + Debug + Ord + From<bool> }
}

type Str = &'static str;
type Sniff = fn(&Probe) -> Match;

fn options() {
    functions! { OptionSpec {
        new: fn(Str, OptionType, Str) -> OptionSpec,
        with_default: fn(OptionSpec, Str) -> OptionSpec,
        main: fn(OptionSpec) -> OptionSpec,
        required: fn(OptionSpec) -> OptionSpec,
    }}
    implements! { OptionSpec: Auto + Copy + Debug }
    variants! { OptionType {
        Bool, Integer, Number, Text, Regex, Path, Choice(&'static [Str]), List(&'static OptionType),
    }}
    constant_patterns!(OptionType::Bool);
    implements! { OptionType: Auto + Copy + Debug + Display + PartialEq }
}

fn pattern() {
    functions! { Pattern {
        new: fn(&str) -> Result<Pattern, String>,
        is_match: fn(&Pattern, &str) -> bool,
        as_str: fn(&Pattern) -> &str,
    }}
    implements! { Pattern: Auto + Clone + Debug + DeserializeOwned }
}

fn plugin<I, T, E>()
where
    I: Importer + DeserializeOwned + 'static,
    T: Transform + DeserializeOwned + 'static,
    E: Exporter + DeserializeOwned + 'static,
{
    let _: fn(Str, Str, Sniff) -> Plugin = Plugin::importer::<I>;
    let _: fn(Str, Str) -> Plugin = Plugin::transform::<T>;
    let _: fn(Str, Str, &'static [Str]) -> Plugin = Plugin::exporter::<E>;
    functions! { Plugin {
        with_options: fn(Plugin, &'static [OptionSpec]) -> Plugin,
        with_aliases: fn(Plugin, &'static [Str]) -> Plugin,
        plain_text: fn(Plugin) -> Plugin,
        gzipped: fn(Plugin) -> Plugin,
    }}
    implements! { Plugin: Copy + Send + Sync + Unpin }
}

// Between them, these call every `const fn`.
const OPTIONS: &[OptionSpec] = &[
    OptionSpec::new("first", OptionType::Text, "").main().required(),
    OptionSpec::new("second", OptionType::Bool, "").with_default("false"),
];
const IMPORTER: Plugin = Plugin::importer::<Least<()>>("in", "", |_| Match::No).plain_text();
const TRANSFORM: Plugin = Plugin::transform::<Least<()>>("change", "").with_options(OPTIONS);
const EXPORTER: Plugin = Plugin::exporter::<Least<()>>("out", "", &[]).with_aliases(&[]).gzipped();

register!(IMPORTER);
register! { Plugin::transform::<Least<()>>("inline", "") }
