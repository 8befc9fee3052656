//! What changed between two builds, whether that is more than noise, and gates for CI.

mod changes;
mod comparison;
mod document;
mod explorer;
mod functions;
mod gate;
mod intake;
mod noise;
mod pairing;
mod run;
mod run_sum;
mod scale;
mod shares;
mod sides;
mod spread;
mod watch;

use std::borrow::Cow;
use std::io::Write;

use profpipe_core::model::{Profile, Side};
use profpipe_core::plugin::{
    Context, Exporter, Plugin, ProfileCount, ProfileStream, require_stacks,
};
use profpipe_core::report::{Percent, Report, Settings, Style};
use profpipe_core::{Error, Result};
use typed_arena::Arena;

use self::comparison::Comparison;
use self::intake::{Intake, first_runs};
use self::run_sum::RunSum;
use crate::highlights::Highlights;

profpipe_core::register_outside_tests! {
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

    fn compare<'p>(
        &self,
        mut profiles: impl Iterator<Item = Result<Cow<'p, Profile>>>,
        out: &mut dyn Write,
        cx: &mut Context,
    ) -> Result<()> {
        let (first, texts) = (first_runs(&mut profiles)?, Arena::new());
        let mut intake = Intake::new(&first, self, &texts, cx)?;
        let mut sums: [RunSum; 2] = Default::default();
        profiles.try_for_each(|profile| intake.add(&*profile?, &mut sums, cx))?;
        let sums = sums.map(RunSum::finish);
        let (sides, paired, watches) = intake.finish(&sums, cx)?;
        if let Some(obstacle) = sides.obstacle() {
            if self.fail_slower.is_some() || self.per_second {
                return Err(Error::new(format!("the totals cannot be compared: {obstacle}")));
            }
            if sides.weight.is_none() || sides.unfinished.is_some() {
                cx.warn(format!("{obstacle}, so the diff compares only shares"));
            }
        }
        // This gives the verdicts, which stand even if the report's reader has left.
        let comparison = Comparison::new(&sides, &paired, &watches, self, cx)?;
        if self.settings.style(cx) == Style::Html {
            for part in &sides.parts {
                require_stacks("html", std::slice::from_ref(part.selection.weighted.profile))?;
            }
            let explorer = explorer::of(&comparison, &paired, &self.highlights.boilerplate);
            return explorer.write(&comparison.document(), out, cx);
        }
        comparison.write(&self.settings, out, cx)
    }
}

impl Exporter for Diff {
    fn profile_count(&self) -> ProfileCount {
        ProfileCount::TwoSides
    }

    fn export(&self, profiles: &[Profile], out: &mut dyn Write, cx: &mut Context) -> Result<()> {
        let in_turn = Side::in_turn(Vec::from_iter(profiles), |it| it.meta.provenance.side);
        self.compare(in_turn.into_iter().map(|profile| Ok(Cow::Borrowed(profile))), out, cx)
    }

    fn takes_stream(&self) -> bool {
        true
    }

    fn export_as_read(
        &self,
        profiles: &mut ProfileStream,
        out: &mut dyn Write,
        cx: &mut Context,
    ) -> Result<()> {
        self.compare(profiles.map(|profile| profile.map(Cow::Owned)), out, cx)
    }
}
