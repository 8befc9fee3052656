//! Flame graphs, as an SVG with search and zoom.

mod graph;
mod svg;
mod weights;

use std::io::Write;
use std::num::NonZeroUsize;

use profpipe_core::model::Profile;
use profpipe_core::plugin::Part::*;
use profpipe_core::plugin::{Context, Exporter, OptionSpec, OptionType, Plugin, Takes};
use profpipe_core::{Error, Result};
use serde::{Deserialize, Deserializer};

use self::graph::{Graph, Shape};
use crate::analysis::idle::{IdleRules, with_idle_options};
use crate::shared::options::{LISTS_OF, WEIGHT};

profpipe_core::register! {
    Plugin::exporter::<FlamegraphExporter>("flamegraph", "A flame graph that can be searched and zoomed in a browser", &[".svg"])
        .with_options(with_idle_options![
            OptionSpec::new("diff", OptionType::Bool, "Take two profiles, and colour the second by its change from the first").with_default("false"),
            OptionSpec::new("icicle", OptionType::Bool, "Put the root at the top").with_default("false"),
            OptionSpec::new("idle", OptionType::Bool, "Draw idle samples too").with_default("true"),
            OptionSpec::new("inverted", OptionType::Bool, "Start where samples end, and go on to the callers").with_default("false"),
            OptionSpec::new("max_depth", OptionType::Integer, "The most levels of functions to draw; deeper weight stays with the last"),
            OptionSpec::new("min_width", OptionType::Number, "The least percentage that a frame needs to be drawn; by default 0.01, or up to 0.1 in a crowded graph"),
            OptionSpec::new("threads", OptionType::Bool, "Put each thread's name under its stacks").with_default("false"),
            OptionSpec::new("title", OptionType::Text, "The heading; by default the name of the input"),
            WEIGHT,
        ])
        .with_defaults_of(LISTS_OF)
        .holding(&[Units, SamplesWithoutStack, FractionalCounts])
}

#[derive(Deserialize)]
struct FlamegraphExporter {
    diff: bool,
    icicle: bool,
    idle: bool,
    inverted: bool,
    max_depth: Option<NonZeroUsize>,
    #[serde(default, deserialize_with = "percentage")]
    min_width: Option<f64>,
    threads: bool,
    title: Option<String>,
    weight: Option<String>,
    #[serde(flatten)]
    idle_rules: IdleRules,
}

fn percentage<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(deserializer)? {
        number @ 0.0..=100.0 => Ok(Some(number)),
        number => Err(serde::de::Error::custom(format!("{number} is not between 0 and 100"))),
    }
}

impl Exporter for FlamegraphExporter {
    fn takes(&self) -> Takes {
        if self.diff { Takes::Two } else { Takes::One }
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let name = self.weight.as_deref();
        let (before, drawn) = match profiles {
            [profile] => (None, weights::choose(profile, name, cx)?),
            [before, after] => {
                weights::choose_alike([before, after], name, cx).map(|[b, a]| (Some(b), a))?
            }
            _ => return Err(Error::usage("a flame graph shows one profile, or compares two")),
        };
        let shape = Shape {
            threads: self.threads,
            inverted: self.inverted,
            max_depth: self.max_depth.map_or(usize::MAX, NonZeroUsize::get),
            min_width: self.min_width,
            without_idle: (!self.idle).then_some(&self.idle_rules),
        };
        let mut graph = Graph::new(&drawn, shape, cx)?;
        if let Some(before) = &before {
            graph.compare_with(before, cx);
        }
        let title = self
            .title
            .clone()
            .unwrap_or_else(|| profiles.iter().map(name_of).collect::<Vec<_>>().join(" \u{2192} "));
        svg::write(&graph, &title, &drawn.shown_as, self.icicle, out)
    }
}

fn name_of(profile: &Profile) -> String {
    if let Some(title) = &profile.meta.input_title {
        return title.clone();
    }
    match profile
        .meta
        .path
        .as_ref()
        .or(profile.meta.merged_from.first())
        .and_then(|path| path.file_name())
    {
        Some(name) => name.to_string_lossy().into(),
        None if profile.meta.product.is_empty() => "Flame graph".into(),
        None => profile.meta.product.clone(),
    }
}
