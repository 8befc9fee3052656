//! One HTML file in which a profile can be explored. The script in `page/` does the rest.

mod columns;
mod explorer;

use std::io::Write;

use profpipe_core::model::{Profile, Start, WeightChoice};
use profpipe_core::plugin::{Context, Exporter, OptionSpec, OptionType, Plugin};
use profpipe_core::wording::{count, listed};
use profpipe_core::{Error, Result};
use serde::Deserialize;

pub(super) use self::explorer::{Explorer, Recording, Weight};
use super::amounts::Scale;
use super::page::{Line, Page};
use super::settings::{self, Boilerplate};
use crate::analysis::idle::with_idle_options;
use crate::analysis::load::Activity;
use crate::analysis::selection::Criteria;
use crate::analysis::thread_choice::{ThreadChoice, name_and_id};
use crate::shared::extent::{elapsed, extent};
use crate::shared::options::{LISTS_OF, WEIGHT};

/// Each has its own copy of the samples.
const MOST_WEIGHTS: usize = 16;

profpipe_core::register! {
    Plugin::exporter::<Html>("html", "One page with a flame graph and tables, to explore offline", &[".html", ".htm"])
        .with_options(with_idle_options![
            OptionSpec::new("title", OptionType::Text, "The heading; by default the name of the input"),
            settings::THREAD,
            WEIGHT,
            settings::IDLE,
            settings::FULL_NAMES,
            settings::THREAD_FRAMES,
            settings::BOILERPLATE,
            settings::BOILERPLATE_FILES,
        ])
        .with_defaults_of(LISTS_OF)
        .report()
}

#[derive(Deserialize)]
struct Html {
    title: Option<String>,
    #[serde(flatten)]
    criteria: Criteria,
    #[serde(flatten)]
    boilerplate: Boilerplate,
}

impl Exporter for Html {
    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let [profile] = profiles else {
            return Err(Error::usage("a page shows one profile; `profpipe diff` compares two"));
        };
        let at_input = |error: Error| error.at(profile.input_name());
        let activities: Vec<Activity> = (self.weights(profile, cx).map_err(at_input)?.into_iter())
            .map(|weight| Activity::new(profile, weight, &self.criteria))
            .collect();
        let functions = &activities[0].functions;
        let named = (0..).zip(&functions.all).map(|(id, it)| (functions.name(id), it));
        let weights = activities.iter().map(|it| Weight::new(profile, &it.weight.kind));
        let mut explorer = Explorer::new(named, &self.boilerplate, weights.collect());

        let thread = ThreadChoice::new(&activities[0], &self.criteria).map_err(at_input)?.thread;
        let (origin, end) = extent(profile);
        let header = &mut explorer.header;
        header.threads = profile.threads.iter().map(name_and_id).collect();
        header.first_thread = thread.map(|id| id.index());
        header.counts_idle = self.criteria.idle;
        header.duration = Some(elapsed(origin, end));
        if let Start::Date(ms) = profile.meta.start {
            header.date = Some(ms + origin);
        }
        explorer.add(Recording {
            activities: &Vec::from_iter(&activities),
            functions: &Vec::from_iter(0..functions.len()),
            threads: &Vec::from_iter(profile.threads.ids().map(|id| (id, id.index()))),
            origin: Some(origin),
            side: 0,
            factor: 1.0,
        });
        explorer.write(&self.page(profile), out, cx)
    }
}

impl Html {
    /// The one that the page opens with comes first.
    fn weights(&self, profile: &Profile, cx: &mut Context) -> Result<Vec<WeightChoice>> {
        let first = profile.find_weight(self.criteria.weight.as_deref())?;
        let mut others = profile.weight_types();
        others.retain(|&kind| *kind != first.kind);
        let left_out = others.split_off(others.len().min(MOST_WEIGHTS - 1));
        if !left_out.is_empty() {
            let names = listed(left_out.iter().map(|kind| &*kind.name));
            cx.warn(format!("a page holds {MOST_WEIGHTS} weights; left out {names}, of which --weight chooses one"));
        }
        let choice = |kind| {
            let mut choice = first.clone();
            choice.kind = profile.summed(kind);
            choice
        };
        Ok(std::iter::once(first.clone()).chain(others.into_iter().map(choice)).collect())
    }

    fn page(&self, profile: &Profile) -> Page {
        let meta = &profile.meta;
        let title = match &self.title {
            Some(title) => Line::new(title),
            None => Line::default().input(profile.input_name()),
        };
        let facts = [
            Some(meta.product.clone()).filter(|it| !it.is_empty() && *it != profile.input_name()),
            meta.format.map(|format| format!("{format} format")),
            profile.duration().map(|ms| Scale::MILLISECONDS.show(ms)),
            Some(count(profile.threads.len(), "thread")),
        ];
        let facts = Vec::from_iter(facts.into_iter().flatten()).join(" · ");
        Page { title, lines: vec![Line::new(facts)], tables: Vec::new() }
    }
}
