//! What changed between two builds, whether that is more than noise, and gates for CI.

mod changes;
mod comparison;
mod document;
mod explorer;
mod functions;
mod gate;
mod noise;
mod pairing;
mod shares;
mod sides;

use std::io::Write;

use profpipe_core::model::Profile;
use profpipe_core::plugin::{Context, Exporter, Plugin, ProfileCount, require_stacks};
use profpipe_core::report::{Percent, Report, Settings, Style};
use profpipe_core::{Error, Result};

use self::comparison::Comparison;
use self::functions::Paired;
use self::sides::Sides;
use crate::highlights::Highlights;

profpipe_core::register! {
    Plugin::exporter::<Diff>("diff", "What changed between two profiles, or two sets of runs, and whether it is noise", &[])
        .with_options(Diff::OPTIONS)
        .takes_call_graphs()
        .report()
}

profpipe_core::options! {
    struct Diff {
        /// End with status 3 if the busy total, the elapsed time or a watched pattern grows by more than this percentage, and by more than noise
        fail_slower: Option<gate::Limit>,
        /// End with status 3 if a function's self share grows by more than this many points
        fail_above: Option<Percent>,
        /// Divide each run's weights by its duration
        per_second: bool = "false",
        /// The most functions to show in a section
        max_changes: usize = "20",
        ..highlights: Highlights,
        ..settings: Settings,
    }
}

impl Diff {
    fn has_gate(&self) -> bool {
        self.fail_slower.is_some() || self.fail_above.is_some()
    }
}

impl Exporter for Diff {
    fn profile_count(&self) -> ProfileCount {
        ProfileCount::TwoSides
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let sides = Sides::new(profiles, self, cx)?;
        if let Some(obstacle) = sides.obstacle() {
            if self.fail_slower.is_some() || self.per_second {
                return Err(Error::new(format!("the totals cannot be compared: {obstacle}")));
            }
            if sides.weight.is_none() || sides.unfinished.is_some() {
                cx.warn(format!("{obstacle}, so the diff compares only shares"));
            }
        }
        let paired = Paired::new(&sides, &self.highlights);
        // This gives the verdicts, which stand even if the report's reader has left.
        let comparison = Comparison::new(&sides, &paired, self, cx)?;
        if self.settings.style(cx) == Style::Html {
            require_stacks("html", profiles)?;
            let explorer = explorer::of(&comparison, &paired, &self.highlights.boilerplate);
            return explorer.write(&comparison.document(), out, cx);
        }
        comparison.write(&self.settings, out, cx)
    }
}
