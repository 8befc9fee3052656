//! Flame graphs, as an SVG with search and zoom.

mod graph;
mod searchable;
mod svg;
mod weights;

use std::io::Write;
use std::num::NonZeroUsize;

use profpipe_core::analysis::WeightOption;
use profpipe_core::model::{Caveat, Meta, Profile};
use profpipe_core::plugin::Feature::*;
use profpipe_core::plugin::{Context, Exporter, Plugin, ProfileCount};
use profpipe_core::report::Percent;
use profpipe_core::{Error, Result};

use self::graph::{Graph, Shape};

profpipe_core::register_outside_tests! {
    Plugin::exporter::<FlamegraphExporter>("flamegraph", "A flame graph that can be searched and zoomed in a browser", &[".svg"])
        .with_options(FlamegraphExporter::OPTIONS)
        .with_features(&[Units, SamplesWithoutStack, FractionalCounts])
}

profpipe_core::options! {
    struct FlamegraphExporter {
        /// Take two profiles, and colour the second by its change from the first
        diff: bool = "false",
        /// Put the root at the top
        icicle: bool = "false",
        /// Draw idle samples too
        idle: bool = "true",
        /// Start where samples end, and go on to the callers
        inverted: bool = "false",
        /// The most levels of functions to draw; deeper weight stays with the last
        max_depth: Option<NonZeroUsize>,
        /// The least percentage that a frame needs to be drawn; by default 0.01, or up to 0.1 in a crowded graph
        min_width: Option<Percent>,
        /// Put each thread's name under its stacks
        threads: bool = "false",
        /// The heading; by default the name of the input
        title: Option<String>,
        ..weight: WeightOption,
    }
}

impl Exporter for FlamegraphExporter {
    fn reads_only_stacks(&self) -> bool {
        !self.threads
    }

    fn profile_count(&self) -> ProfileCount {
        if self.diff { ProfileCount::Two } else { ProfileCount::One }
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let name = self.weight.name();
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
            min_width: self.min_width.map(|percent| percent.0),
            without_idle: !self.idle,
        };
        let mut graph = Graph::new(&drawn, shape, cx)?;
        if let Some(before) = &before {
            graph.compare_with(before, cx);
        }
        let title = self
            .title
            .clone()
            .unwrap_or_else(|| profiles.iter().map(name_of).collect::<Vec<_>>().join(" \u{2192} "));
        let caveats =
            Caveat::of_all(&Vec::from_iter(profiles.iter().map(|it| &it.meta.caveats[..])));
        svg::write(&graph, &title, &caveats, &drawn.shown_as, self.icicle, out)
    }
}

fn name_of(profile: &Profile) -> String {
    let Meta { provenance, product, .. } = &profile.meta;
    match provenance.title.is_some() || !provenance.files.is_empty() {
        true => provenance.short_name(),
        false if product.is_empty() => "Flame graph".into(),
        false => product.clone(),
    }
}
