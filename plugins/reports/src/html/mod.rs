//! One HTML file in which a profile can be explored. The script in `page/` does the rest.

mod columns;
mod explorer;

use std::io::Write;

use profpipe_core::analysis::{Criteria, ThreadChoice, WeightChoice, WeightedProfile, name_and_id};
use profpipe_core::model::{Profile, Start, nanoseconds_since};
use profpipe_core::plugin::{Context, Exporter, Plugin};
use profpipe_core::report::{Boilerplate, Document, Line, Scale, caveat_lines};
use profpipe_core::wording::{count, listed};
use profpipe_core::{Error, Result};

pub(super) use self::explorer::{Explorer, Judgement, Recording, Weight};

/// Each has its own copy of the samples.
const MOST_WEIGHTS: usize = 16;

profpipe_core::register_outside_tests! {
    Plugin::exporter::<Html>("html", "One page with a flame graph and tables, to explore offline", &[".html", ".htm"])
        .with_options(Html::OPTIONS)
        .report()
}

profpipe_core::options! {
    struct Html {
        /// The heading; by default the name of the input
        title: Option<String>,
        /// Count idle samples too; by default only where the thread is mostly blocked
        idle: Option<bool>,
        ..criteria: Criteria,
        ..boilerplate: Boilerplate,
    }
}

impl Exporter for Html {
    fn is_overview(&self) -> bool {
        self.criteria.thread.is_none()
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let [profile] = profiles else {
            return Err(Error::usage("a page shows one profile; `profpipe diff` compares two"));
        };
        let at_input = |error: Error| error.at(profile.input_name());
        let by_weight: Vec<WeightedProfile> =
            (self.weights(profile, cx).map_err(at_input)?.into_iter())
                .map(|weight| WeightedProfile::new(profile, weight, self.criteria.full_names))
                .collect();
        let functions = &by_weight[0].functions;
        let named = (0..).zip(&functions.all).map(|(id, it)| (functions.name(id), it));
        let weights = by_weight.iter().map(|it| Weight::new(profile, &it.weight.kind));
        let mut explorer = Explorer::new(named, &self.boilerplate, weights.collect());

        let thread = ThreadChoice::new(&by_weight[0], &self.criteria).map_err(at_input)?.thread;
        let (origin, end) = profile.extent();
        let header = &mut explorer.header;
        header.threads = profile.threads.iter().map(name_and_id).collect();
        header.first_thread = thread.map(|id| id.index());
        header.counts_idle = self.idle;
        header.duration = Some(nanoseconds_since(origin, end));
        if let Start::Date(ms) = profile.meta.start {
            header.date = Some(ms + origin);
        }
        explorer.add(Recording {
            by_weight: &Vec::from_iter(&by_weight),
            functions: &Vec::from_iter(0..functions.len()),
            threads: &Vec::from_iter(profile.threads.ids().map(|id| (id, id.index()))),
            origin: Some(origin),
            side: 0,
            factor: 1.0,
        });
        explorer.write(&self.document(profile), out, cx)
    }
}

impl Html {
    /// The one that the page opens with comes first.
    fn weights(&self, profile: &Profile, cx: &mut Context) -> Result<Vec<WeightChoice>> {
        let first = profile.find_weight(self.criteria.weight.name())?;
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

    fn document(&self, profile: &Profile) -> Document {
        let meta = &profile.meta;
        let title = self.title.clone().unwrap_or_else(|| meta.provenance.short_name());
        let facts = [
            Some(meta.product.clone()).filter(|it| !it.is_empty() && *it != title),
            meta.provenance.format.map(|format| format!("{format} format")),
            profile.duration().map(|ms| Scale::MILLISECONDS.show(ms)),
            Some(count(profile.threads.len(), "thread")),
        ];
        let facts = Vec::from_iter(facts.into_iter().flatten()).join(" · ");
        let mut lines = vec![Line::new(facts)];
        lines.extend(caveat_lines(meta.caveats.iter().map(|caveat| &caveat.text)));
        Document { title: Line::new(title), lines, tables: Vec::new() }
    }
}
